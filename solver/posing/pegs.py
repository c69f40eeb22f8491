"""A leg with no foot bone: its last bone carries the sole, so it rolls on its edge just as far as that bone leans."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ..body.body import Leg
from ..strides.stance import Stance
from .swing import FootTrack

_MOST_LEAN, _BISECTIONS = 1.5, 22  # radians
_LIFTS = 3  # Lifting a foot bends the knee, which tips the sole again.


def peg_roll(stance: Stance, hip: Floats) -> Floats:
    """The roll of a planted peg under these hips. It is held through each swing."""
    leg, hip = stance.leg, rotations.move(rotations.undo_rigid(stance.place), hip)
    roll = np.zeros(len(hip))
    for step in _MOST_LEAN / 2 ** np.arange(1, _BISECTIONS + 1):  # The roll moves the ankle.
        roll += np.where(_lean(leg, hip - leg.foot.rolled_ankle(roll)) > roll, step, -step)
    held: Floats = roll[np.maximum.accumulate(np.where(stance.planted, np.arange(len(roll)), 0))]
    return held


def peg_reach(stance: Stance, hip: Floats) -> Floats:
    """How far the ankle may be from these hips. A shin does not lean sideways, so its thigh has to go all that way."""
    chain, foot = stance.leg.chain, stance.leg.foot
    if stance.leg.peg_links > 1:
        return np.full(len(hip), chain.reach)
    thigh, knee = length(chain.joints[1] - chain.joints[0]), rotations.move(foot.to_foot, chain.joints[1])
    aside = rotations.move(rotations.undo_rigid(stance.place), hip)[:, 0]
    in_plane = np.sqrt(np.maximum(thigh**2 - (aside - knee[0]) ** 2, 0)) + length((knee - foot.ankle)[1:])
    reach: Floats = np.minimum(np.hypot(in_plane, aside - foot.ankle[0]) - (chain.length - chain.reach), chain.reach)
    return reach


def hung_from_hip(leg: Leg, track: FootTrack, hip: Floats) -> FootTrack:
    """In the air the sole tips with its bone, and is lifted to keep the clearance that the track gave it."""
    air = np.flatnonzero(track.airborne > 0)
    rolled = leg.foot.rolled(track.roll[air])[0]
    foot: Floats = track.frame[air] @ rolled
    axes, ankle = foot[:, :3, :3], rotations.move(foot, leg.foot.ankle)
    lowest = leg.foot.skinned(foot, foot)[..., 2].min(axis=1)
    for _ in range(_LIFTS + 1):
        lean = _lean(leg, rotations.rotate(rotations.inverse(axes), hip[air] - ankle))
        foot = rotations.carrying(axes @ rotations.pitched(lean), leg.foot.ankle, ankle)
        ankle = ankle + np.maximum(lowest - leg.foot.skinned(foot, foot)[..., 2].min(axis=1), 0)[:, None] * Z
    frame = track.frame.copy()
    frame[air] = foot @ rotations.undo_rigid(rolled)
    return replace(track, frame=frame)


def aimed_at_knee(leg: Leg, deltas: dict[str, Floats]) -> dict[str, Floats]:
    """The deltas of a leg's bones, with a thigh turned to where the peg has its knee. Any other leg's stay."""
    if leg.peg_links != 1:
        return deltas
    (thigh, shin), (hip, knee, _) = (link.bone for link in leg.links), leg.chain.joints
    at = rotations.move(deltas[thigh], hip)
    aim = rotations.between(*(rotations.move(deltas[bone], knee) - at for bone in (thigh, leg.foot_bone)))
    return deltas | {thigh: rotations.carrying(aim, at, at) @ deltas[thigh], shin: deltas[leg.foot_bone]}


def _lean(leg: Leg, to_hip: Floats) -> Floats:
    """How far the peg must tip back about its ankle. `to_hip` is from there, along the axes of foot space."""
    hip, knee, ankle = rotations.move(leg.foot.to_foot, leg.chain.joints)
    top = (knee if leg.peg_links == 1 else hip) - ankle
    towards, upwards = to_hip[:, 1] + 1j * to_hip[:, 2], complex(*top[1:])
    lean: Floats = np.angle(towards / upwards)
    if leg.peg_links > 1:
        return lean
    thigh_in_plane_squared = length(hip - knee) ** 2 - (to_hip[:, 0] - top[0]) ** 2
    cosine = (np.abs(towards) ** 2 + abs(upwards) ** 2 - thigh_in_plane_squared) / (2 * np.abs(towards * upwards))
    bent: Floats = lean - np.copysign(np.arccos(np.clip(cosine, -1, 1)), leg.chain.knee[1])
    return bent
