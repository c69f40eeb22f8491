"""Puts first the findings that the eye would see first, and folds those that it would hardly see."""

from collections.abc import Sequence

import numpy as np

from ...anatomy.skeleton import family
from ...geometry.arrays import length
from .context import LintContext
from .curves import Curve, Part
from .findings import Finding

_A_LIMB = 0.3  # leg lengths; the eye follows a part less, the shorter it is than this
_MOST_NAMED = 3


def seen_on_curve(context: LintContext, curve: Curve, difference: float) -> float:
    """How plainly a difference in a curve's value shows, in leg lengths. A finger shows a turn less than a thigh."""
    if not curve.prop.startswith("rotation") or context.motion is None or curve.part.object != context.armature:
        return abs(difference) * curve.weight
    skeleton, reach = context.motion.skeleton, 1.0
    if curve.part.bone:
        turned = (family(skeleton, (curve.part.bone,)) > 0) & skeleton.deforms  # A control may carry a far pole.
        turned[skeleton.index[curve.part.bone]] = True
        reach = float(length(skeleton.tails[turned] - skeleton.head(curve.part.bone)).max()) / context.motion.leg_length
    radians = abs(difference) * (2 if curve.prop == "rotation_quaternion" else 1)
    return float(radians * min(reach, 1) * min(reach / _A_LIMB, 1))


def prominence(finding: Finding) -> float:
    """For sorting. It is rounded, so that findings about one dip stay in the order of their rules."""
    return float(np.round(finding.seen or 0.0, 4))


def folded(slight: Sequence[Finding], armature: str, what: str) -> Finding:
    """One finding for several of one rule, which repairs all of them that can be."""
    largest = max(slight, key=prominence)
    names = list(dict.fromkeys(finding.part.name for finding in slight))
    others = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return Finding(
        "error" if any(finding.severity == "error" for finding in slight) else "warning",
        f"{len(slight)} {what} are too slight to catch the eye, on {', '.join(names[:_MOST_NAMED])}{others}. "
        f"The largest: {largest.message}",
        Part(armature),
        worst_frame=largest.worst_frame,
        repairs=tuple(repair for finding in slight if finding.fixable for repair in finding.repairs),
        kind="slight",
        rule=largest.rule,
        seen=largest.seen,
    )
