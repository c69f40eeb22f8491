"""Clips whose feet slide, made from Footfall's own walks, and an outside look at how far they do."""

import bpy
import numpy as np

from footfall import api
from footfall.scene.animation import keys
from footfall.scene.core import versions
from footfall.scene.core.sampling import sample_bones
from footfall.scene.rig.rig import read_rig

LAST = 60


def baked_walk(armature, last=LAST, **settings):
    api.generate_walk(armature, frame_start=1, frame_end=last, **settings)
    api.bake(armature)
    return armature


def spoil(armature, share=0.12, shake=0.004, last=LAST):
    """As after a careless retarget: the travel is off by a share, and the body shakes by so many legs."""
    frames, legs = np.arange(1.0, last + 1), read_rig(armature).bone_map.legs
    sampled = sample_bones(armature, [leg.segments[0] for leg in legs], frames)
    hips = np.mean([sampled[leg.segments[0]][:, :3, 3] for leg in legs], axis=0)
    shaking = np.sin(np.outer(frames, (0.9, 0.7, 0.5))) * shake * leg_length(armature)
    places = sampled[""][:, :3, 3] + share * (hips - hips[0]) * (1, 1, 0) + shaking
    animation = armature.animation_data
    keys.write(animation.action, [keys.Channel("location", frames, places)], versions.slot_of(animation))
    animation.action.update_tag()
    bpy.context.scene.frame_set(1)
    return armature


def leg_length(armature):
    rig = read_rig(armature)
    leg = rig.bone_map.legs[0]
    joints = np.array([rig.skeleton.head(bone) for bone in (*leg.segments, leg.foot) if bone])
    return np.linalg.norm(np.diff(joints, axis=0), axis=1).sum()


def feet(armature):
    return [(*leg.toes, leg.foot or leg.segments[-1])[0] for leg in read_rig(armature).bone_map.legs]


def rests(armature, last=LAST):
    """Of a sound walk: the middle of each spell in which a ball is still, as (bone, frames), between frames too."""
    frames, found = np.arange(4, 4 * last + 1) / 4, []
    sampled, still = sample_bones(armature, feet(armature), frames), 2e-4 * leg_length(armature)
    for bone in feet(armature):
        steps = np.linalg.norm(np.diff(sampled[bone][:, :3, 3], axis=0), axis=1)
        edges = np.flatnonzero(np.diff(np.r_[0, steps < still, 0])).reshape(-1, 2)
        found += [(bone, frames[a + (b - a) // 4 : b - (b - a) // 4]) for a, b in edges if b - a >= 8]
    assert found
    return found


def skates(armature, spells):
    """In each spell, how far the ball strays, in millimetres on a person."""
    paths = (sample_bones(armature, [bone], frames)[bone][:, :3, 3] for bone, frames in spells)
    return np.array([np.linalg.norm(path - path[0], axis=1).max() for path in paths]) * 850 / leg_length(armature)
