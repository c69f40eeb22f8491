"""Poses a control rig again, to the same result, so that its root and its planted feet's controls hold still."""

from dataclasses import dataclass, field

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import runs
from ...solver.footfalls import Footfalls
from ..animation.keys import Channel, rotation_property
from ..animation.pose_to_keys import basis_channels
from ..rig.rig import Rig
from .foot_roll import SplitFoot, split_roll
from .rehearsal import Rehearsal
from .roll_controls import HEEL_UP, FootControls
from .still_root import carried_by_root, hold_root

# Shares of the usual tolerance. A knee shows an error of the hips or the foot several times over.
_HIPS, _SWINGING, _TOES, _PLANTED = 0.2, 0.5, 0.08, 0.025


@dataclass(frozen=True)
class Care:
    """What one bone's curves need."""

    tolerance: Floats  # at each sample, as a share of the usual one
    frames: Floats = field(default_factory=lambda: np.empty(0))  # to have keys on


def plant_feet(
    rehearsal: Rehearsal, rig: Rig, feet: list[FootControls], footfalls: list[Footfalls], leg_length: float
) -> dict[str, Care]:
    """Returns an entry for each bone that it has keyed."""
    frames, bones = rehearsal.frames, rehearsal.player.pose.bones
    moved, toes = [*carried_by_root(rig), *(foot.control for foot in feet)], [toe for foot in feet for toe in foot.toes]
    poses, usual = rehearsal.poses([*moved, *toes]), np.ones(len(frames))
    cares = {bone: Care(usual) for bone in moved}
    cares |= {
        each.bone: Care(_HIPS * usual) for each in rig.control_map.controls if each.follows == rig.bone_map.pelvis
    }
    splits = []
    for foot, falls in zip(feet, footfalls, strict=True):
        (latest, following, swing), dense = falls.locate(frames), poses[foot.control]
        ups = falls.place[np.where(swing > 0.5, following, latest), :3, 2] @ rotations.rotation_of(rig.skeleton.world)
        splits.append(split := split_roll(foot, dense, ups, falls, frames, leg_length))
        poses[foot.control], tolerance = split.pose, np.where(swing == 0, _PLANTED, _SWINGING)
        soles = (rotations.move(dense[:, None], foot.points[1:]) * ups[:, None]).sum(axis=2).min(axis=1)
        turns_round = (np.diff(soles)[1:] * np.diff(soles)[:-1] < 0) & (swing[1:-1] > 0)
        extremes = np.rint(frames[1:-1][turns_round])
        cares |= {foot.control: Care(tolerance, extremes)} | {bone: Care(usual) for bone in split.turns}
        cares |= {toe: Care(np.where(swing == 0, _TOES, 2 * usual), extremes) for toe in foot.toes}
        turned = {bone: rotations.transform(turn, np.zeros(3)) for bone, turn in split.turns.items()}
        rehearsal.write([each for bone in turned for each in basis_channels(bones[bone], frames, turned[bone], False)])
    hold_root(rehearsal, rig)
    rehearsal.put({bone: poses[bone] for bone in moved})
    rehearsal.put({bone: poses[bone] for bone in toes}, translates=False)
    for foot, split in zip(feet, splits, strict=True):
        if HEEL_UP in foot.rolls and not foot.rolls[HEEL_UP].carries_toes:
            rehearsal.write([_held_too(rehearsal, toe, split) for toe in foot.toes])
    return cares


def _held_too(rehearsal: Rehearsal, toe: str, split: SplitFoot) -> Channel:
    """The rig keeps the toes on the ground by itself."""
    bone = rehearsal.player.pose.bones[toe]
    values = rehearsal.values(path := bone.path_from_id(rotation_property(bone.rotation_mode)))
    assert values is not None
    for start, end in runs(split.is_held):
        values[start:end] = np.median(values[start:end], axis=0)
    return Channel(path, rehearsal.frames, values, toe)
