"""Several walks on one armature: their names, their frames, and how each takes over from the one before."""

from itertools import count

import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...geometry.arrays import length
from ...solver.body.body import Body
from ...solver.planning.plan import Plan
from ...solver.posing.handover import PoseSnapshot
from ..core.sampling import MOST_FRAMES
from .migration import require_current_format
from .saved_plan import load_last_pose, load_plan, load_timeline
from .saved_walk import Walk, active_walk, walks_of

_LAST_BLENDER_FRAME = 1_048_574
_LONGEST_NAME_BYTES = 63
_ROUNDING = 1e-4


def find_walk(armature: Object, name: str) -> Walk | None:
    """The walk of this name. No name means the active walk."""
    require_current_format(armature)
    return next((walk for walk in walks_of(armature) if walk.name == name), None) if name else active_walk(armature)


def require_walk(armature: Object, name: str) -> Walk:
    walk, names = find_walk(armature, name), [walk.name for walk in walks_of(armature)]
    if walk is None and names:
        raise Refusal(f"'{armature.name}' has no walk named '{name}'. Choose one of {', '.join(names)}")
    if walk is None:
        raise Refusal(f"'{armature.name}' has no walk. Press Generate Walk or Lock Feet first")
    return walk


def generated_walks(armature: Object, but: Walk | None = None) -> list[Walk]:
    """In order of time."""
    walks = (walk for walk in walks_of(armature) if walk.kind == "WALK" and walk != but)
    return sorted(walks, key=lambda walk: walk.frame_start)


def walk_to_replace(armature: Object, name: str) -> tuple[str, Walk | None]:
    """No name means the active walk, or a first one."""
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        raise Refusal(f"The name '{name}' is too long for an NLA strip. Shorten it")
    walk = find_walk(armature, name)
    if walk and walk.kind != "WALK":
        if name:
            raise Refusal(f"'{name}' is a locked clip. Give the walk another name")
        walk = next(iter(generated_walks(armature)), None)
    return walk.name if walk else name or free_name(armature), walk


def free_name(armature: Object) -> str:
    taken = {walk.name for walk in walks_of(armature)}
    return next(name for name in ("Walk" if n == 1 else f"Walk {n}" for n in count(1)) if name not in taken)


def require_frames(start: int, end: int) -> None:
    if end <= start:
        raise Refusal(f"Frames {start} to {end} are an empty range. Put the end after the start")
    if end - start >= MOST_FRAMES:
        raise Refusal(f"A walk can last {MOST_FRAMES:,} frames, not {end - start + 1:,}. Split it into several")
    if max(-start, end) > _LAST_BLENDER_FRAME:
        raise Refusal(f"Blender has no frames beyond {_LAST_BLENDER_FRAME:,}. Move the walk")


def require_room(armature: Object, old: Walk | None, start: int, end: int) -> None:
    """Refuses frames that another walk has. Those that come after the `old` one will make room."""
    for other in generated_walks(armature, but=old):
        will_follow = old is not None and other.frame_start > max(old.frame_start, start)
        if not will_follow and start < other.frame_end and load_timeline(other).first_frame < end:
            raise Refusal(
                f"Frames {start} to {end} overlap '{other.name}' ({other.frame_start} to {other.frame_end}). "
                "Choose other frames, or that walk's name to replace it"
            )


def neighbours(armature: Object, old: Walk | None, start: int) -> tuple[Walk | None, Walk | None]:
    """The walks before and after one that starts on this frame in place of `old`."""
    others = generated_walks(armature, but=old)
    earlier = [walk for walk in others if walk.frame_start < start]
    return earlier[-1] if earlier else None, next(iter(others[len(earlier) :]), None)


def touch(end: int, start: int) -> bool:
    """Whether a walk that starts on this frame carries straight on from one that ends on that."""
    return start <= end + 1


def ending_of(walk: Walk, body: Body) -> tuple[Plan | None, PoseSnapshot | None]:
    """The walk's plan, with its end as time 0, and its last pose. Either is None if it does not fit this body."""
    plan, last_pose = load_plan(walk, as_edited=True), load_last_pose(walk)
    if len(plan.footfalls) != len(body.legs):
        return None, None
    return plan.from_time(load_timeline(walk).duration_s), last_pose if body.pelvis.bone in last_pose.deltas else None


def are_joined(earlier: Plan, later: Plan) -> bool:
    """Whether each foot is in the same place at time 0."""
    pairs = zip(earlier.footfalls, later.footfalls, strict=False)
    gaps = [length(ours.rough_path(np.zeros(1)) - theirs.rough_path(np.zeros(1))) for ours, theirs in pairs]
    return bool(np.max(gaps) < _ROUNDING * max(1.0, float(np.abs(later.trajectory.position).max())))
