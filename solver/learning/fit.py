"""Fits a learned stride to a body: its limbs point as the clip's did, and its own lengths then set the steps."""

import numpy as np

from ...anatomy.skeleton import Skeleton
from ...errors import Refusal
from ...geometry.arrays import Floats
from .. import gaits
from ..body.body import Body
from ..likeness import FittedStride
from .bulks import Bulk, bulks_of
from .fit_arms import fitted_arms
from .fit_legs import fitted_legs
from .fit_trunk import UNRAISED, fitted_trunk
from .learned_stride import LearnedStride


def fit_strides(learned: list[LearnedStride], skeleton: Skeleton, body: Body) -> tuple[FittedStride, ...]:
    """One stride, which may be a run, or a walk's and then a run's."""
    legs = len(body.legs)
    for each in (each for each in learned if len(each.landing) != legs):
        raise Refusal(
            f"The clip has {len(each.landing)} legs, and this body has {legs}. Choose a clip with as many legs"
        )
    bulks, can_run = bulks_of(skeleton, body), any(gait.bounces for gait in gaits.Repertoire.of(body).gaits)
    if len(learned) == 1:
        return (_fit(learned[0], body, bulks, learned[0].is_run and can_run),)
    if not can_run:
        raise Refusal(f"A body with {legs} legs has no run. Clear Run Like")
    walk, run = _fit(learned[0], body, bulks, is_run=False), _fit(learned[1], body, bulks, is_run=True)
    if run.speed <= walk.speed:
        raise Refusal("The clip for running is no faster than the one for walking. Swap the two, or clear Run Like")
    return walk, run


def _fit(learned: LearnedStride, body: Body, bulks: list[Bulk], is_run: bool) -> FittedStride:
    is_own = learned.is_of(body)
    trunk = fitted_trunk(learned, body, is_own)
    legs, stride, shift = fitted_legs(learned, body, trunk.hips(UNRAISED))
    return FittedStride(
        gait=_nearest_gait(body, learned, is_run),
        speed=stride / (learned.beats * body.beat_s),
        length=stride,
        legs=legs,
        shift=trunk.centre + shift,
        pelvis=trunk.pelvis,
        chest=trunk.chest,
        head=trunk.head,
        kinks=trunk.kinks,
        blades=trunk.blades,
        arms=fitted_arms(learned, trunk, bulks, is_own),
        is_own=is_own,
        tail=learned.tail if is_own else learned.tail[:, :0],
        digits=_by_bone(learned.digit_names, learned.digits) if is_own else {},
        extras=_by_bone(learned.extra_names, learned.extras) if is_own else {},
    )


def _by_bone(bones: tuple[str, ...], loops: Floats) -> dict[str, Floats]:
    return dict(zip(bones, loops.swapaxes(0, 1), strict=True))


def _nearest_gait(body: Body, learned: LearnedStride, is_run: bool) -> gaits.Gait:
    legs = len(learned.landing)

    def likeness(gait: gaits.Gait) -> float:
        return float(abs(np.exp(2j * np.pi * (learned.landing - gait.phases(legs))).sum()))

    rows = gaits.Repertoire.of(body).gaits
    return max((gait for gait in rows if gait.bounces), key=likeness) if is_run else rows[0]
