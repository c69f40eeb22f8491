"""How each kind of an animal's leg swings.

The figures for four legs were fitted by `benchmarks/fit_animals.py`. The forefeet's lift was then made earlier, and
the fore hoof's higher: the clips let their toes drag.
"""

from dataclasses import astuple, dataclass

from ...geometry.arrays import Floats
from ...geometry.signals import lerp, linearstep
from ..body.body import Body
from ..strides.swing_samples import SwingSamples, hump

_FULL_BOUND = 4.0  # leg lengths: the stride from which a running animal has all of its run's swing
_LONGEST_PAW = 0.16  # leg lengths; a longer foot curls less
_EARLY, _LATE = 0.28, 0.72  # shares of the swing


@dataclass
class Swing:
    """Lengths are leg lengths."""

    lift: float
    lift_at: float  # a share of the swing
    curl: float  # radians by which the foot hangs back
    curl_at: float
    trail: float  # how far the foot is left behind its plain course, early in the swing
    reach: float  # and how far it is thrown ahead of it, late


# Walking and running.
_OTHER = Swing(0.06, 0.45, 0.7, 0.45, 0.0, 0.0), Swing(0.2, 0.45, 1.13, 0.45, 0.0, 0.0)  # a bird's, or a spider's
SWINGS = {
    "hind hoof": (Swing(0.09, 0.35, 1.31, 0.55, -0.12, 0.0), Swing(0.28, 0.35, 0.61, 0.35, 0.22, -0.09)),
    "fore hoof": (Swing(0.12, 0.42, 1.39, 0.44, -0.06, -0.08), Swing(0.24, 0.45, 0.8, 0.35, -0.08, -0.08)),
    "hind paw": (Swing(0.06, 0.35, 0.9, 0.46, -0.08, 0.04), Swing(0.28, 0.45, 1.47, 0.47, 0.22, -0.02)),
    "fore paw": (Swing(0.12, 0.48, 0.6, 0.5, -0.12, -0.02), Swing(0.21, 0.47, 1.5, 0.39, 0.0, 0.02)),
}


def lift(body: Body, swings: SwingSamples) -> Floats:
    height, at, *_ = _swing(body, swings)
    return height * hump(swings.u, at)


def curl(body: Body, swings: SwingSamples) -> Floats:
    """The foot's pitch, toes up."""
    leg, (_, _, angle, at, _, _) = swings.stance.leg, _swing(body, swings)
    shortness = (not body.sprawls) / max(1, leg.foot.length / (_LONGEST_PAW * leg.chain.length)) ** 2
    pitch: Floats = -angle * shortness * linearstep(swings.stride) * hump(swings.u, at)
    return pitch


def ahead(body: Body, swings: SwingSamples) -> Floats:
    *_, trail, reach = _swing(body, swings)
    forwards = linearstep(swings.stride) * (1 - swings.backwards) * (1 - swings.sideways)
    distance: Floats = forwards * (reach * hump(swings.u, _LATE) - trail * hump(swings.u, _EARLY))
    return distance


def _swing(body: Body, swings: SwingSamples) -> list[Floats]:
    """The fields of a `Swing`, at each sample."""
    kind = f"{'fore' if swings.stance.leg.home[1] > body.span / 2 else 'hind'} {'hoof' if body.has_hooves else 'paw'}"
    walking, running = map(astuple, SWINGS[kind] if len(body.legs) == 4 and not body.sprawls else _OTHER)
    bounding = swings.run_weight * linearstep(swings.stride, 0, _FULL_BOUND)
    return [lerp(walk, run, bounding) for walk, run in zip(walking, running, strict=True)]
