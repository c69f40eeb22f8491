"""All that the skin shows, for Measure and for Lint."""

from dataclasses import dataclass

from ...geometry.arrays import Floats
from ..faults import Fault
from .floating import airborne_walk, floating_body
from .grounded import GroundedSkin
from .sinking import Dip, dips, sinking_parts
from .stepping import feet_that_do_not_step, swinging_feet
from .tears import torn_skin


@dataclass(frozen=True)
class Verdict:
    faults: tuple[Fault, ...]
    deepest_foot: Dip | None  # None where there is no ground to measure against


def judge_skin(grounded: GroundedSkin, scenery_gaps: Floats) -> Verdict:
    """`scenery_gaps` is how far the body is over the scene's meshes at each foothold: NaN where none is under it."""
    found = dips(grounded)
    # A body that is off its ground has no foot on it, and that need not be said of each.
    footwork = [*floating_body(grounded, scenery_gaps)] or [
        *feet_that_do_not_step(grounded),
        *airborne_walk(grounded),
        *swinging_feet(grounded),
    ]
    faults = (*footwork, *torn_skin(grounded), *sinking_parts(grounded, found))
    return Verdict(faults, next((dip for dip in found if dip.is_foot), None))
