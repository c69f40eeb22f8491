"""A mannequin to walk, and ways to watch what Blender makes of it."""

import bpy
import numpy as np

from footfall import api
from footfall.scene.core.sampling import evaluated_points, sample_bones, scrubbing, visit

walk = bpy.ops.footfall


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


def planted(armature, sink=2e-3):
    """The figures of a walk whose feet neither slide nor sink."""
    report = api.measure(armature)
    assert report["drift"] < 1e-4 * report["leg_length"]
    assert report["sink"] < sink * report["leg_length"]
    return report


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
