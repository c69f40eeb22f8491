"""A mannequin to walk, and ways to watch what Blender makes of it."""

import bpy
import numpy as np
from mathutils import Vector

from footfall import api
from footfall.scene.core.sampling import evaluated_points, sample_bones, scrubbing, visit

walk = bpy.ops.footfall
OWNERSHIP = "footfall_armature", "footfall_serial"


def mannequin(kind="BIPED"):
    return api.add_mannequin(kind)


def controls(role):
    return sorted((obj for obj in bpy.data.objects if obj.get("footfall_role") == role), key=lambda obj: obj.name)


def places(armature, bone, frames):
    return sample_bones(armature, [bone], list(frames))[bone][:, :3, 3]


def hips(armature, frames):
    return (places(armature, "thigh.L", frames) + places(armature, "thigh.R", frames)) / 2


def joints(armature, frames):
    """(frames, bones, 3)"""
    names = armature.pose.bones.keys()
    sampled = sample_bones(armature, names, list(frames))
    return np.stack([sampled[name][:, :3, 3] for name in names], axis=1)


def knee_jolt(armature, frames):
    """Degrees a second squared, at 24 frames a second."""
    worst = 0
    for side in "LR":
        hip, knee, ankle = (places(armature, f"{bone}.{side}", frames) for bone in ("thigh", "shin", "foot"))
        thigh, shin = knee - hip, ankle - knee
        bend = np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=1), (thigh * shin).sum(axis=1))
        worst = max(worst, np.degrees(np.abs(np.diff(bend, 2)).max()) * 24**2)
    return worst


def planted(armature, sink=2e-3, drift=1e-4):
    """Measure's figures for a walk whose feet neither slide nor sink. The skin has to agree with them."""
    report = api.measure(armature)
    assert report["drift"] < drift * report["leg_length"]
    assert report["sink"] < sink * report["leg_length"]
    assert_skin_holds(armature, report["leg_length"], sink)
    return report


def assert_skin_holds(armature, leg_length, sink=2e-3):
    """In the middle of each footprint's time, some skin on it is still and none is beneath it.

    A character with no skin is judged by its joints, and one with no footprints is not judged.
    """
    meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.find_armature() == armature]
    strips = [strip for track in armature.animation_data.nla_tracks for strip in track.strips if strip.action]
    spans = [(strip.frame_start, strip.frame_end) for strip in strips if strip.action.get("footfall_serial")]
    for footprint in (obj for obj in controls("footprint") if obj["footfall_armature"] == armature):
        down, up = footprint.footfall_footprint.frame_down, footprint.footfall_footprint.frame_up
        if not any(first <= down and up <= last for first, last in spans):
            continue
        frames = down + (up - down) * np.array([0.36, 0.42, 0.54, 0.6])  # A boot is still rocking in the first pair.
        points = np.array(sample_skin(meshes, frames, np.copy)) if meshes else joints(armature, frames)
        near = np.linalg.norm((points[::2] - footprint.matrix_world.translation)[..., :2], axis=2) < 0.3 * leg_length
        steps = np.linalg.norm(points[1::2] - points[::2], axis=2)
        # A round foot rolls on a point between its vertices, so none of those is dead still.
        still = points[::2][near & (steps < max(1e-4 * leg_length, 0.02 * np.median(steps)))]
        assert len(still), f"{footprint.name} slides"
        if meshes:
            gap = min(
                point[2] - ground_height(footprint, point, leg_length) for point in still[:: 1 + len(still) // 200]
            )
            assert -2 * sink < gap / leg_length < 0.03, f"the foot is not on the ground at {footprint.name}"


def ground_height(footprint, point, leg_length):
    """By Blender's own ray cast. A walk with no ground mesh has its footprint's height."""
    [settings] = (obj for obj in controls("settings") if all(obj[key] == footprint[key] for key in OWNERSHIP))
    if (ground := settings.footfall_walk.ground_object) is None or ground.type != "MESH":
        return footprint.matrix_world.translation.z
    to_ground = ground.matrix_world.inverted()
    above = to_ground @ Vector(point + (0, 0, 0.1 * leg_length))
    is_hit, hit, *_ = ground.ray_cast(above, to_ground.to_3x3() @ Vector((0, 0, -1)))
    return (ground.matrix_world @ hit).z if is_hit else -np.inf


def key_speed(speeds):
    [settings] = controls("settings")
    for frame, speed in speeds.items():
        settings.footfall_walk.speed = speed
        settings.footfall_walk.keyframe_insert("speed", frame=frame)
    return settings


def key_bone(armature, name, frame, turn=0.3):
    bone = armature.pose.bones[name]
    bone.rotation_quaternion = (np.cos(turn / 2), np.sin(turn / 2), 0, 0)
    bone.keyframe_insert("rotation_quaternion", frame=frame)
    return armature.animation_data.action


def sample_skin(meshes, frames, keep):
    """What `keep` makes of the meshes' world vertices at each frame."""
    with scrubbing(meshes):
        return [keep(evaluated_points(meshes)) for _ in visit(frames)]
