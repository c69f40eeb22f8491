"""Where the floor is. Unless a ground is named, the feet say: it is the height at which most contacts are keyed."""

from dataclasses import fields

import numpy as np

from ...geometry.arrays import Bools, Floats
from .feet import HOVERING, TOUCHING, FootPath, GroundedFoot

_EXACTLY = 0.003  # leg lengths
_NEARLY = 0.08


def ground_feet(tracks: list[FootPath], on_ground: bool, travels: bool) -> tuple[GroundedFoot, ...]:
    if not on_ground and travels and any(map(_climbs, tracks)):
        return tuple(map(_on_its_own_steps, tracks))
    shared = 0.0 if on_ground else _shown_floor(tracks)
    return tuple(_on_level_floor(track, shared, on_ground) for track in tracks)


def _shown_floor(tracks: list[FootPath]) -> float | None:
    """The likely height on which a good share of the low keys lie."""
    lows = np.concatenate([_low_keys(track) for track in tracks])
    likely = _likely_floors(tracks[0])
    shares = (np.abs(lows[:, None] - likely) < _EXACTLY * tracks[0].length).mean(axis=0)
    return float(likely[shares.argmax()]) if shares.max() >= 0.3 else None


def _likely_floors(track: FootPath) -> Floats:
    """The sole at rest, the scene's floor, and the armature's origin."""
    return np.array([track.probe.leg.sole.heel[2], 0.0, track.probe.motion.skeleton.world[2, 3]])


def _on_level_floor(track: FootPath, shared: float | None, on_ground: bool) -> GroundedFoot:
    own = float(np.median(_low_keys(track)))
    has_skin = track.probe.motion.skeleton.skin is not None and not track.probe.hangs
    likely = _likely_floors(track)[1:]
    nearest = float(likely[np.abs(likely - own).argmin()])
    if shared is None:
        floor = nearest if has_skin and abs(nearest - own) < _NEARLY * track.length else own
    elif on_ground and not has_skin and own < 2 * _NEARLY * track.length:
        floor = max(shared, own)  # The sole is a guess, or there is only an ankle.
    else:
        floor = shared
    planted = max(floor, own) if own - floor < 2 * _NEARLY * track.length else floor
    touches = track.height < planted + TOUCHING * track.length
    return _foot(track, np.full(len(track.frames), floor), shared is not None, touches)


def _low_keys(track: FootPath) -> Floats:
    if track.is_keyed or not track.rests:
        heights = track.height[track.key_samples] if len(track.key_samples) else track.height
        return heights[heights <= np.quantile(heights, 0.4, method="lower") + _EXACTLY * track.length]
    return np.array([np.median(track.height[start:end]) for start, end in track.rests])


def _climbs(track: FootPath) -> bool:
    """Whether its contacts are at different heights, as on stairs or on the uneven floor of a capture."""
    keys = track.key_samples
    held = [keys[slice(*np.searchsorted(keys, (start - 1, end + 1)))] for start, end in track.rests]
    levels = [np.median(track.height[samples]) for samples in held if len(samples)]
    return len(levels) > 1 and np.ptp(levels) > (HOVERING if track.is_keyed else TOUCHING) * track.length


def _on_its_own_steps(track: FootPath) -> GroundedFoot:
    """With no floor to go by, a foot is only held to the keys on either side."""
    touches, floor = np.zeros(len(track.frames), bool), np.full(len(track.frames), -np.inf)
    for start, end in track.rests:
        touches[max(start - 1, 0) : end + 1] = True
    keys = track.key_samples
    if track.is_keyed and len(keys) > 1:
        lower = np.minimum(track.height[keys[:-1]], track.height[keys[1:]])
        floor[keys[0] : keys[-1]] = np.repeat(
            np.where(touches[keys[:-1]] | touches[keys[1:]], lower, -np.inf), np.diff(keys)
        )
    return _foot(track, floor, False, touches)


def _foot(track: FootPath, floor: Floats, is_sure: bool, touches: Bools) -> GroundedFoot:
    known = {field.name: getattr(track, field.name) for field in fields(track)}
    return GroundedFoot(**known, floor=floor, floor_is_sure=is_sure, touches=touches)
