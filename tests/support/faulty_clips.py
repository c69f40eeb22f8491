"""Clips with the faults that people report, keyed on any two-legged character that faces -Y."""

import bpy
import numpy as np

from footfall.geometry import rotations
from footfall.geometry.arrays import X, Y
from footfall.scene.animation import keys
from footfall.scene.animation.pose_to_keys import basis_channels
from footfall.scene.core import versions
from footfall.scene.core.sampling import sample_bones
from footfall.scene.rig.rig import read_rig


def _write(armature, channels):
    animation = armature.animation_data_create()
    if not animation.action:
        versions.assign(animation, versions.new_action("Clip", armature))
    keys.write(animation.action, channels, versions.slot_of(animation))
    animation.action.update_tag()
    bpy.context.scene.frame_set(1)
    return armature


def _turned(armature, bone, frames, axis, angles):
    """Keys that turn a bone from rest about an axis of the world."""
    rest = rotations.rotation_of(np.array(armature.matrix_world @ armature.data.bones[bone].matrix_local))
    basis = rotations.transform(rest.T @ rotations.about(axis, angles) @ rest, np.zeros(3))
    return basis_channels(armature.pose.bones[bone], frames, basis, translates=False)


def pinned_idle(armature, axis=Y, last=49):
    """The legs sway 5 degrees each way under hips that stay."""
    frames = np.arange(1.0, last + 1)
    sway = np.radians(5) * np.sin(2 * np.pi * (frames - 1) / (last - 1))
    thighs = [leg.segments[0] for leg in read_rig(armature).bone_map.legs]
    return _write(armature, [each for bone in thighs for each in _turned(armature, bone, frames, axis, sway)])


def pinned_squat(armature, last=49):
    """The knees bend under hips that stay, so that the feet rise."""
    frames, channels = np.arange(1.0, last + 1), []
    lean = np.radians(41) * np.sin(np.pi * (frames - 1) / (last - 1)) ** 2
    for leg in read_rig(armature).bone_map.legs:
        for bone, share in ((leg.segments[0], -1), (leg.segments[-1], 2), (leg.foot, -1)):
            channels += _turned(armature, bone, frames, X, share * lean)
    return _write(armature, channels)


def drifting(armature, way, first=1, last=120):
    """The object goes evenly so far, on top of any travel that it has."""
    frames = np.arange(float(first), last + 1)
    places = sample_bones(armature, [], frames)[""][:, :3, 3] + np.linspace(0, way, len(frames))
    return _write(armature, [keys.Channel("location", frames, places)])


def hesitating(armature, at=0.0, dwell=0.12):
    """Its cycle is cut at this share of the stride, and eases to a stop there, as Blender's end keys make it do."""
    animation = armature.animation_data
    first, last = animation.action.frame_range
    shares = np.linspace(0, 1, round(last - first) + 1)
    from_seam = np.minimum(shares, 1 - shares) / dwell
    pace = np.where(from_seam < 1, np.sin(np.pi / 2 * from_seam) ** 2, 1)
    phases = np.r_[0, np.cumsum(pace[1:] + pace[:-1])]
    times = first + (at + phases / phases[-1]) % 1 * (last - first)
    for curve in versions.playing_curves(animation):
        pairs = np.column_stack([first + shares * (last - first), [curve.evaluate(time) for time in times]])
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
        keys.put_keys(curve, {"co": pairs, "interpolation": np.full(len(pairs), keys.LINEAR)})
    return _write(armature, [])


def noisy(armature, degrees=0.3, seed=0):
    """Each rotation key is off by about so much, which is a few millimetres at the next joint."""
    random = np.random.default_rng(seed)
    for curve in versions.playing_curves(armature.animation_data):
        if "rotation" in curve.data_path:
            pairs = keys.pairs_of(curve).reshape(-1, 2)
            pairs[:, 1] += random.normal(0, np.radians(degrees) / (1 + ("quaternion" in curve.data_path)), len(pairs))
            keys.put_keys(curve, {"co": pairs})
            curve.update()
    return _write(armature, [])
