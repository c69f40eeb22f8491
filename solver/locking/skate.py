"""How far the feet slide, before and after."""

from collections.abc import Sequence

import numpy as np

from ...analysis.contacts.underside import ankle_of, ball_of, is_known, slips
from ...analysis.sampled_motion import LegMotion, Motion
from ...analysis.slip import drift
from ...geometry.rotations import undo_rigid
from .clip import Clip, carried
from .pin_feet import Plant, corrected


def skate_before_and_after(clip: Clip, plants: Sequence[Plant], after: Motion) -> tuple[float, float]:
    """The furthest that whatever is held strays in a contact. `after` has the clip's own samples, as they now play."""
    after = carried(after, clip.carriage) if clip.in_place else after
    levelled = [_levelled(leg, index, plants, clip.own.start) for index, leg in enumerate(after.legs)]
    return _skate(clip.motion.legs, plants, 0), _skate(levelled, plants, clip.own.start)


def _levelled(leg: LegMotion, index: int, plants: Sequence[Plant], first: int) -> LegMotion:
    """With each contact taken back off its slope, where a foot that rolls downhill would seem to drop."""
    back = np.tile(np.eye(4), (len(leg.foot), 1, 1))
    for plant in (plant for plant in plants if plant.contact.leg == index):
        start, end = plant.grip.firm
        back[_between(start, end + 1, first)] = undo_rigid(plant.shift)
    return corrected(leg, back)


def _skate(legs: Sequence[LegMotion], plants: Sequence[Plant], first: int) -> float:
    worst = 0.0
    for index, leg in enumerate(legs):
        steps, pins = slips(leg) * is_known(leg), np.diff([ball_of(leg), ankle_of(leg)], axis=1)
        for grip in (plant.grip for plant in plants if plant.contact.leg == index and plant.grip.is_loose):
            for spells, pin_steps in zip((grip.ball, grip.ankle), pins, strict=True):
                for between in (_between(*spell, first) for spell in spells):
                    steps[between] = pin_steps[between]
            worst = max(worst, drift(steps[_between(*grip.firm, first)]))
    return worst


def _between(start: int, end: int, first: int) -> slice:
    return slice(max(start - first, 0), max(end - first - 1, 0))
