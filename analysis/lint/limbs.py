"""Knees that snap straight or bend the wrong way, and limbs that do not move."""

from collections.abc import Iterator

import numpy as np

from ...anatomy.soles import leg_joints
from ...geometry.arrays import Floats, cross, dot, length, unit
from ...geometry.signals import runs
from ..limbs import measure_limbs
from .context import LintContext
from .curves import Part
from .feet import GroundedFoot
from .findings import Finding

_STRAIGHT = 2.5  # degrees of knee
_SNAP = 60  # degrees a second; a leg that straightens more gently is only standing up
_A_STEP = 0.75  # seconds, in which any arm has swung
_BEHIND = 0.5  # the cosine beyond which a knee points behind the leg, and not out to the side
_BACKWARDS = 12  # degrees of knee; people, and captures of them, overextend by less

# How plainly these show, as lengths in leg lengths:
_SEEN_POP = 0.02
_SEEN_STILL = 0.1


def knee_pops(context: LintContext) -> Iterator[Finding]:
    for foot in context.feet:
        reach = _reach(foot)
        bend = 2 * np.degrees(np.arccos(np.minimum(reach, 1)))
        margin = max(1, round(foot.probe.motion.rate / 12))
        pops = [
            start + int(reach[start:end].argmax())
            for start, end in runs(bend < _STRAIGHT)
            if _holds_a_frame(foot.frames[start:end])
            and _snaps(foot, bend[max(start - margin, 0) : end + margin], reach[start:end])
        ]
        if pops:
            worst = pops[reach[pops].round(4).argmax()]
            again = f" (one of {len(pops)} times)" if len(pops) > 1 else ""
            yield Finding(
                "warning",
                f"The knee above {foot.part.name} pops near frame {foot.frames[worst]:.0f}{again}: the leg is taken to "
                f"{reach[worst]:.0%} of its length. Lower the hips or shorten the step.",
                foot.part,
                worst_frame=foot.frames[worst],
                amount=reach[worst],
                seen=_SEEN_POP,
            )


def _reach(foot: GroundedFoot) -> Floats:
    """(samples,): from the hip to the ankle, or to where the ankle is sent, as a share of the straightened leg."""
    joints = foot.probe.leg.joints
    ankle = joints[:, -1] if foot.aim is None else foot.aim
    unstretched = joints if foot.aim is None else leg_joints(foot.probe.motion.skeleton, foot.probe.leg.map)
    share: Floats = length(ankle - joints[:, 0]) / length(np.diff(unstretched, axis=-2)).sum(axis=-1)
    return share


def _holds_a_frame(times: Floats) -> bool:
    """A knee that is straight only between two frames is never seen so."""
    return bool(np.floor(times[-1] + 0.125) >= times[0] - 0.125)


def _snaps(foot: GroundedFoot, bend: Floats, reach: Floats) -> bool:
    overreaches = reach.max() > 1.001 and np.ptp(bend) > 0
    return bool(overreaches or np.abs(np.diff(bend)).max(initial=0.0) * foot.probe.motion.rate > _SNAP)


def knee_flips(context: LintContext) -> Iterator[Finding]:
    """A knee that goes to the wrong side of the line from the hip to the ankle."""
    for foot in context.feet:
        bend = _signed_bend(foot)
        flips = [span for span in runs(bend < -_BACKWARDS) if _holds_a_frame(foot.frames[slice(*span)])]
        if flips:
            worst = int(bend.round(2).argmin())
            start, end = next((span for span in flips if span[0] <= worst < span[1]), flips[0])
            again = f" (the worst of {len(flips)} times)" if len(flips) > 1 else ""
            yield Finding(
                "warning",
                f"The knee above {foot.part.name} bends {-bend[worst]:.0f}° the wrong way, from frame "
                f"{foot.frames[start]:.0f} to {foot.frames[end - 1]:.0f}{again}: {_why_it_flips(foot)}.",
                foot.part,
                worst_frame=foot.frames[worst],
                amount=-bend[worst],
                seen=float(np.sin(np.radians(-bend[worst]) / 2)),
            )


def _signed_bend(foot: GroundedFoot) -> Floats:
    """(samples,): degrees at the first joint under the hip, negative where it bends against the way that it should."""
    motion, leg = foot.probe.motion, foot.probe.leg
    hip, _, ankle = leg_joints(motion.skeleton, leg.map)[:3]
    hinge_at_rest = unit(cross(motion.skeleton.world[:3, :3] @ leg.map.knee, ankle - hip))
    upper, lower = np.moveaxis(np.diff(leg.joints[:, :3], axis=1), 1, 0)
    normal = cross(unit(upper), unit(lower))
    # A leg may turn far from the hips, in a kick or a turn, but then its foot turns with it.
    carriers = (motion.carried(motion.bone_map.pelvis), *([] if foot.probe.hangs or not leg.map.foot else [leg.foot]))
    sines = np.max([dot(normal, unit(each[:, :3, :3] @ hinge_at_rest)) for each in carriers], axis=0)
    bend = np.degrees(np.arctan2(length(normal), dot(unit(upper), unit(lower))))
    return np.where(sines < -_BEHIND * length(normal), -bend, bend)


def _why_it_flips(foot: GroundedFoot) -> str:
    probe = foot.probe
    if probe.target is None:
        return "its bones are turned so. Key the shin the other way, or set Knee in the Rig panel if it is meant"
    if probe.has_pole:
        return "its IK pole takes it there. Keep the pole in front of the knee, or turn the pole angle by 180°"
    upper, lower = unit(np.diff(leg_joints(probe.motion.skeleton, probe.leg.map)[:3], axis=0))
    if np.degrees(np.arccos(min(upper @ lower, 1))) < _BACKWARDS:
        return (
            "the leg is straight at rest and its IK has no pole, so nothing tells it which way to bend. Move the knee "
            "a little forwards in Edit Mode, or give the IK a pole target"
        )
    return "its IK has no pole. Give it a pole target in front of the knee"


def still_limbs(context: LintContext) -> Iterator[Finding]:
    is_long_enough = context.motion and (
        context.stride_frames or np.ptp(context.motion.frames) > _A_STEP * context.motion.fps
    )
    limbs = measure_limbs(context.motion) if context.motion and is_long_enough and context.walks else []
    if any(limb.kind == "leg" and not limb.still for limb in limbs):  # Otherwise it is only carried along.
        for limb in limbs:
            if limb.still:
                seen = f"The {limb.side.lower()} {limb.kind} is still while the body walks"
                message = f"{seen}: {limb.bone} swings {limb.swing_degrees:.1f}°. Key its swing."
                yield Finding(
                    "warning", message, Part(context.armature, limb.bone), amount=limb.swing_degrees, seen=_SEEN_STILL
                )
