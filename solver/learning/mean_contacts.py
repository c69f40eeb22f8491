"""When in a clip's mean stride each foot is to be down.

That is more than where it holds still, for a keyed foot often skates, digs in or hovers as it comes and goes.
"""

import numpy as np

from ...analysis.contacts.records import ContactPattern
from ...analysis.sampled_motion import BALL
from ...errors import Refusal
from ...geometry.arrays import Bools, Floats
from ...geometry.loops import SAMPLES, blurred, loop_at
from ...geometry.signals import runs
from .cut_clip import CutClip

_COUNT = 4 * SAMPLES
_PHASES = np.arange(_COUNT) / _COUNT
_CONTACT_BLUR = 0.025  # strides
_LEAST_CONTRAST = 0.25  # between how often a foot is down at one phase and at another
_LEAST_SUSPENSION = 0.05  # of the stride
_GOING_BACK = 0.3  # of a planted foot's pace
_STANCE_RANGE, _LONGEST_RUN_STANCE, _SHORTEST_WALK_STANCE = (0.15, 0.88), 0.46, 0.52
# In leg lengths: how high a foot may be and still be down, and how high all feet fly or how far the hips sink in a run.
_LOW_IN_A_RUN, _LOW_IN_A_WALK, _FLIGHT, _DIP = 0.01, 0.1, 0.06, 0.006


def mean_contacts(clip: CutClip, pattern: ContactPattern) -> tuple[Floats, Floats, bool]:
    """The phase at which each foot lands, the share of the stride for which it stays, and whether that is a run."""
    motion, legs = clip.motion, range(len(clip.motion.legs))
    held = np.array([_held(clip, pattern, leg) for leg in legs])
    soles = np.array([_height(clip, leg.skin_height if leg.has_known_sole else leg.lowest) for leg in motion.legs])
    soles -= np.array([[np.median(sole[down])] for sole, down in zip(soles, held, strict=True)])

    # A walk vaults over its leg, and a run sinks into it.
    hips = _height(clip, motion.legs[0].joints[:, 0, 2] + motion.legs[1].joints[:, 0, 2]) / 2
    sinks = hips.mean() - hips[held[:2].any(axis=0)].mean() > _DIP
    flies = soles.min(axis=0).max() > _FLIGHT * (0.3 if sinks else 1)
    trots = len(legs) > 2 and (~held.any(axis=0)).mean() > _LEAST_SUSPENSION  # Its feet may only skim the floor.
    is_run = bool(held.mean() < _LONGEST_RUN_STANCE and (flies or trots))

    is_low = soles < (_LOW_IN_A_RUN if is_run else _LOW_IN_A_WALK)
    landing, stance = np.array([_stretch(clip, leg, held[leg], is_low[leg], soles[leg]) for leg in legs]).T
    lacking = 0 if is_run or len(legs) > 2 else max(_SHORTEST_WALK_STANCE - stance.mean(), 0)
    return (landing - lacking / 2) % 1, np.clip(stance + lacking, *_STANCE_RANGE), is_run


def _height(clip: CutClip, heights: Floats) -> Floats:
    return loop_at(clip.mean(clip.cut(heights)), _PHASES) / clip.motion.leg_length


def _held(clip: CutClip, pattern: ContactPattern, leg: int) -> Bools:
    """Where the foot has a contact in most strides."""
    down = blurred(clip.cut(1.0 * pattern.down[:, leg], _COUNT)[:-1].mean(axis=1), _CONTACT_BLUR)
    if np.ptp(down) < _LEAST_CONTRAST:
        does = "never leaves the ground" if down.min() > 0.5 else "never comes down"
        raise Refusal(
            f"It has no whole stride: '{clip.motion.legs[leg].name}' {does}. Choose other frames or another clip"
        )
    held: Bools = down > (down.min() + down.max()) / 2
    return held


def _stretch(clip: CutClip, leg: int, held: Bools, is_low: Bools, sole: Floats) -> tuple[float, float]:
    """The start and the length of the longest contact, drawn out for as long as the foot is low and goes back."""
    ahead = loop_at(clip.vector(clip.motion.legs[leg].marks[:, BALL] - clip.motion.hips)[:, 1], _PHASES)
    backwards = np.roll(ahead, 1) - np.roll(ahead, -1)
    down = held | (is_low & (backwards > _GOING_BACK * backwards[held].mean()))
    highest = int(np.where(down, -np.inf, sole).argmax())
    start, end = max(runs(np.roll(down, -highest)), key=lambda run: np.roll(held, -highest)[slice(*run)].sum())
    return (start - 0.5 + highest) / _COUNT, (end - start) / _COUNT
