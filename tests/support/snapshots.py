"""A file's state as plain data, to compare before and after a job."""

import bpy
import numpy as np

from footfall.scene.core import versions

KINDS = ("objects", "meshes", "curves", "armatures", "actions", "collections", "images", "scenes", "materials")


def keys_of(action):
    bags = [bag for layer in getattr(action, "layers", ()) for strip in layer.strips for bag in strip.channelbags]
    curves = [curve for bag in bags for curve in bag.fcurves] if versions.HAS_SLOTS else action.fcurves
    keys = {}
    for curve in curves:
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
    return {
        "data": {kind: sorted((data.name, data.users) for data in getattr(bpy.data, kind)) for kind in KINDS},
        "objects": {obj.name: (_rounded(obj.matrix_basis), obj.hide_viewport) for obj in bpy.data.objects},
        "animation": {obj.name: animation_of(obj) for obj in bpy.data.objects},
        "poses": {obj.name: pose_of(obj) for obj in bpy.data.objects},
        "keys": {action.name: keys_of(action) for action in bpy.data.actions},
        "walks": [(walk.name, walk.frame_end) for each in bpy.data.collections for walk in _walks(each)],
        "time": (scene.frame_current_final, scene.frame_start, scene.frame_end),
        "markers": sorted((marker.frame, marker.name) for marker in scene.timeline_markers),
        "mode": bpy.context.mode,
    }


def _walks(collection):
    return collection.footfall.walks if collection.is_property_set("footfall") else ()


def _rounded(matrix):
    return (np.array(matrix).round(5) + 0.0).tobytes()
