"""Which levers the rules need. A lever is how far one unit of a curve's value moves the points of a foot.

Only Blender can tell that, through a rig's constraints and drivers. So they are all asked for here, and measured
before any rule runs.
"""

from collections.abc import Iterator

from .curves import Curve
from .feet import GroundedFoot
from .handles import suspect_keys


def levers_wanted(foot: GroundedFoot) -> dict[float, list[Curve]]:
    """The curves to try out on this foot, by scene frame."""
    wanted: dict[float, list[Curve]] = {}
    for time, curve in dict.fromkeys(_times_and_curves(foot)):
        wanted.setdefault(float(time), []).append(curve)
    return wanted


def _times_and_curves(foot: GroundedFoot) -> Iterator[tuple[float, Curve]]:
    for keys in suspect_keys(foot).values():
        yield from ((keys[0].time, key.curve) for key in keys)
    for curve in foot.curves:
        if not curve.is_dense:  # for the seam of a loop
            ends = curve.times[[0, -1] if curve.prop == "location" else [0]]
            yield from ((time, curve) for time in ends if foot.touches[foot.sample_at(time)])
    yield from ((foot.frames[0], curve) for curve in foot.location_curves)
