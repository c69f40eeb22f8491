"""A file's state as plain data, to compare before and after a job."""

import bpy
import numpy as np

from footfall.scene.core import versions

KINDS = ("objects", "meshes", "curves", "armatures", "actions", "collections", "images", "scenes", "materials")
GROUPS = ("footfall", "footfall_walk", "footfall_footprint", "footfall_mark", "footfall_rig")


def curves_of(action):
    bags = [bag for layer in getattr(action, "layers", ()) for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags for curve in bag.fcurves] if versions.HAS_SLOTS else action.fcurves


def keys_of(action):
    keys = {}
    for curve in curves_of(action):
        points = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", points)
        keys[curve.data_path, curve.array_index] = curve.mute, points.tobytes()
    return keys


def animation_of(obj):
    animation = obj.animation_data
    if animation is None:
        return None
    tracks = [
        (track.name, track.mute, [(s.action.name, s.frame_start, s.frame_end, s.extrapolation) for s in track.strips])
        for track in animation.nla_tracks
    ]
    return animation.action and animation.action.name, animation.action_extrapolation, animation.use_nla, tracks


def pose_of(obj):
    return [
        (bone.name, _rounded(bone.matrix_basis), [(each.name, each.influence) for each in bone.constraints])
        for bone in (obj.pose.bones if obj.pose else ())
    ]


def snapshot():
    bpy.context.view_layer.update()
    scene = bpy.context.scene
    objects = [obj for obj in bpy.data.objects if not obj.library]  # A linked one is not saved, and may share a name.
    return {
        "data": {kind: sorted((data.name, _users(data)) for data in getattr(bpy.data, kind)) for kind in KINDS},
        "objects": {obj.name: (_rounded(obj.matrix_basis), obj.hide_viewport) for obj in objects},
        "animation": {obj.name: animation_of(obj) for obj in objects},
        "poses": {obj.name: pose_of(obj) for obj in objects},
        "keys": {action.name: keys_of(action) for action in bpy.data.actions},
        "walks": [(walk.name, walk.frame_end) for each in bpy.data.collections for walk in _walks(each)],
        "time": (scene.frame_current_final, scene.frame_start, scene.frame_end),
        "markers": sorted((marker.frame, marker.name) for marker in scene.timeline_markers),
        "mode": bpy.context.mode,
    }


def records():
    """All that Footfall saves beside its keys, and the drivers: a job that fails must leave these alone too."""
    owners = (each for kind in ("objects", "collections", "actions") for each in getattr(bpy.data, kind))
    return {(type(each).__name__, each.name_full): _record_of(each) for each in owners}


def differences(before, after, where=()):
    """Between two snapshots or records, each in a short line."""
    if isinstance(before, dict) and isinstance(after, dict):
        keys = before | after
        return [line for key in keys for line in differences(before.get(key), after.get(key), (*where, key))]
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return differences(dict(enumerate(before)), dict(enumerate(after)), where)
    return [] if before == after else [f"{where}: {before!r:.80} became {after!r:.80}"]


def _users(data):
    """When a copy of an override is removed, Blender goes on counting it among the linked original's users."""
    return 0 if data.library else data.users


def _record_of(data):
    groups = [name for name in GROUPS if name in data.bl_rna.properties and data.is_property_set(name)]
    record = {name: _plain(getattr(data, name)) for name in groups} | _custom(data, but=GROUPS)
    drivers = data.animation_data.drivers if getattr(data, "animation_data", None) else ()
    record["drivers"] = {each.data_path: each.driver.expression for each in drivers}
    return {name: value for name, value in record.items() if value != {}}


def _custom(owner, but):
    return {name: _plain(value) for name, value in owner.items() if name not in but}


def _plain(value):
    """Of a group of properties, only those that are not at their defaults."""
    if isinstance(value, bpy.types.ID):
        return value.name_full
    if isinstance(value, bpy.types.PropertyGroup):
        known = value.bl_rna.properties
        given = {name: _plain(getattr(value, name)) for name in value.keys() if name in known}  # noqa: SIM118
        own = {name: each for name, each in given.items() if each != getattr(known[name], "default", None)}
        return {name: each for name, each in own.items() if each not in ([], {})} | _custom(value, but=known)
    if hasattr(value, "to_dict"):
        return _custom(value, but=())
    if hasattr(value, "to_list") or isinstance(value, bpy.types.bpy_prop_array):
        return np.array(value, float).tobytes()
    return [*map(_plain, value)] if isinstance(value, list | bpy.types.bpy_prop_collection) else value


def _walks(collection):
    return collection.footfall.walks if collection.is_property_set("footfall") else ()


def _rounded(matrix):
    return (np.array(matrix).round(5) + 0.0).tobytes()
