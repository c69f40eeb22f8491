"""Takes back the slip that shows only once Blender plays a lock.

The solver holds a foot that is rigid and turns as it is told. But a sole's skin may follow the shin too, and a rig may
forbid a turn, such as a twist under IK.
"""

from collections.abc import Sequence

import numpy as np

from ...analysis.contacts.records import Interval
from ...analysis.sampled_motion import LegMotion, SampledMotion
from ...analysis.slip import drift, path_of
from ...analysis.soft_soles import skin_slip
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.offset_decay import bridged
from .clip import TravellingClip, carried
from .leftover_slip import UNSEEN_SLIP
from .pin_feet import PinnedContact, corrected

_EASING = 0.1  # of a hold, at each end


def slips_as_played(clip: TravellingClip, played: SampledMotion) -> Floats:
    """(legs, samples - 1, 3) for all the clip's samples, from its own as Blender plays them locked."""
    played = carried(played, clip.travel) if clip.in_place else played
    # A guessed sole rises and falls as the foot rolls, and that is no sliding.
    own = np.array([skin_slip(played, leg) * (1, 1, leg.has_known_sole) for leg in played.legs])
    if clip.repeat is None:
        return own
    lap = np.pad(own, ((0, 0), (0, clip.lap - own.shape[1]), (0, 0)))  # A rough cycle's last frame does not play.
    turn = clip.repeat[:3, :3]
    return np.concatenate([lap @ turn, lap, lap @ turn.T], axis=1)


def slipping_holds(pins: Sequence[PinnedContact], slips: Floats, leg_length: float) -> list[PinnedContact]:
    """The pins that are meant to hold, and do not. `slips` are all the legs'."""

    def drift_of(pin: PinnedContact) -> float:
        start, end = _planted(pin)
        return drift(slips[pin.contact.leg, start : end - 1])

    return [pin for pin in pins if not pin.phases.slides and drift_of(pin) > UNSEEN_SLIP * leg_length]


def touched_up(foot: LegMotion, pins: Sequence[PinnedContact], slips: Floats, fade: float) -> LegMotion:
    """The held `foot`, moved against the `slips` in each of its pins. It stays on the footprint while it is flat."""
    known, offsets = np.zeros(len(foot.foot), bool), np.zeros_like(foot.ball)
    for pin in pins:
        known[slice(*pin.phases.firm)] = True
    for pin in slipping_holds(pins, slips, foot.length):
        (first, last), (start, end) = pin.phases.firm, pin.phases.firm if pin.phases.is_loose else _planted(pin)
        path = path_of(slips[pin.contact.leg, start : end - 1])
        at = np.clip(np.r_[pin.phases.flattest, first:last], start, end - 1) - start
        offsets[first:last] = path[at[0]] - path[at[1:]]
    return corrected(foot, rotations.translation(bridged(offsets, known, 1.0, fade)))


def _planted(pin: PinnedContact) -> Interval:
    start, end = pin.phases.firm
    easing = int(_EASING * (end - start))
    return start + easing, end - easing
