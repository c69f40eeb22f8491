"""What the feet are doing, as the few smooth signals that the rest of the body answers.

Taking them from the footfalls, instead of from a clock, makes starts, stops, back steps and moved footprints
need no rules of their own.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..body.body import Body
from ..footfalls import Footfalls
from ..planning.cadence import Pace
from ..planning.trajectory import Route

_USUAL_STEP = 0.84  # leg lengths


@dataclass(frozen=True)
class Rhythm:
    """Of one pair of legs."""

    lead: Floats  # the right foot ahead of the left: about 1 at an ordinary step
    reach: Floats  # both feet ahead of where they stand, likewise
    load: Floats  # the weight: -1 on the left foot, 1 on the right
    track: Floats  # half the distance between the feet, across the body
    straddle: Floats  # how much further apart than in any forward step the feet are across the body: 0 to about 1
    ground: Floats  # the height under them
    scrambling: Floats  # as in `Footfalls`


def rhythm_of(body: Body, pair: int, route: Route, pace: Pace, footfalls: list[Footfalls]) -> Rhythm:
    legs, falls = body.legs[2 * pair : 2 * pair + 2], footfalls[2 * pair : 2 * pair + 2]
    to_body = rotations.yawed(-route.heading)
    paths = [foot.rough_path(route.times) for foot in falls]
    left, right = (rotations.rotate(to_body, path - route.position) for path in paths)
    step = _USUAL_STEP * body.leg_length
    return Rhythm(
        lead=pace.eased(right[:, 1] - left[:, 1], 0.06) / step,
        reach=pace.eased(right[:, 1] + left[:, 1] - legs[0].home[1] - legs[1].home[1], 0.06) / step,
        load=pace.eased(falls[1].support(route.times) - falls[0].support(route.times), 0.09),
        track=pace.eased(np.abs(right[:, 0] - left[:, 0]) / 2, 0.2),
        straddle=pace.eased(np.maximum(np.abs(right[:, 0] - left[:, 0]) / step - 0.45, 0), 0.1),
        ground=pace.eased((paths[0][:, 2] + paths[1][:, 2]) / 2, 0.2),
        scrambling=pace.eased(np.mean([_scrambling(foot, route.times) for foot in falls], axis=0), 0.2),
    )


def _scrambling(falls: Footfalls, times: Floats) -> Floats:
    """A foot in the air already counts the slope that it will land on."""
    latest, following, swing = falls.locate(times)
    scrambling: Floats = falls.scrambling[np.where(swing > 0, following, latest)]
    return scrambling
