"""Update Walk, Keep Seconds and Remove Walk."""

import bpy
import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...geometry.arrays import Floats
from ..core.outcome import Outcome
from ..core.sampling import frames_per_second
from ..core.transaction import transaction
from ..lock import lock
from ..state import saved_plan, walk_sequence
from ..state.control_objects import stored
from ..state.footprints import footprint_objects
from ..state.other_animation import other_clips
from ..state.saved_walk import Walk
from . import follow
from .adopt import adopt_edits
from .read_inputs import require_ready
from .retime import close_gap, retime_walks
from .write import discard_walk


def update_walk(armature: Object, name: str = "") -> Outcome:
    """Solves the body again over the footprints as they stand, and has later walks follow on.

    A character that was moved or copied, or whose strip was slid or scaled, takes its footprints along. Changed
    settings that would move footprints are left for `generate_walk`, with a warning that names them.
    """
    if (walk := walk_sequence.find_walk(armature, name)) and walk.kind == "LOCK":
        return lock.update_lock(armature, walk)
    require_ready(armature)
    with transaction(armature) as change:
        has_changed, warnings = adopt_edits(armature, change), []
        walk, walks = walk_sequence.require_walk(armature, name), walk_sequence.generated_walks(armature)
        has_changed = has_changed or (len(walks) > 1 and any(map(follow.has_moved, walks)))
        for earlier in walks[: walks.index(walk)] if has_changed else ():
            warnings += follow.solve_unasked(earlier, follow.next_start_of(earlier), change)
        ending = _ending(walk) if walk != walks[-1] else None
        warnings += follow.solve_again(walk, follow.next_start_of(walk), change)
        if ending is not None and (has_changed or other_clips(armature) or not _is_same(ending, _ending(walk))):
            warnings += follow.follow_on(armature, walk.frame_start, change)
        message = f"{walk.name}: solved again from {len(footprint_objects(walk))} footprints"
    return Outcome(message, tuple(dict.fromkeys([*filter(None, [other_rate(walk)]), *warnings])))


def other_rate(walk: Walk) -> str:
    """What has happened to a walk that was made at another frame rate than the scene's. Empty for any other."""
    if walk.kind != "WALK" or not walk.get(saved_plan.TIMELINE):
        return ""
    made_at, now = saved_plan.load_timeline(walk).frames_per_second, frames_per_second()
    if np.isclose(made_at, now):
        return ""
    return (
        f"'{walk.name}' was made at {made_at:g} frames a second, and Blender keeps frames, so at {now:g} it plays "
        f"{now / made_at:.2g} times as fast. Press Keep Seconds to give it back its speed"
    )


def keep_seconds(armature: Object) -> Outcome:
    """After a change of frame rate, gives all of the character's walks the frames that last as long as theirs did."""
    require_ready(armature)
    with transaction(armature) as change:
        adopt_edits(armature, change)
        walks, now = walk_sequence.generated_walks(armature), frames_per_second()
        if not any(map(other_rate, walks)):
            raise Refusal(f"'{armature.name}' has no walk that was made at another frame rate than the scene's")
        spans, last_old, last_new = {}, None, 0
        for walk in walks:
            old = saved_plan.load_timeline(walk)
            ratio = now / old.frames_per_second
            first = old.first_frame if last_old is None else last_new + round((old.first_frame - last_old) * ratio)
            last_old, last_new = old.last_frame, first + max(1, round((old.last_frame - old.first_frame) * ratio))
            spans[walk.serial] = first, last_new
        retime_walks(armature, spans, change, now)
        warnings = follow.follow_on(armature, walks[0].frame_start - 1, change)
    scene = bpy.context.scene
    warnings += [f"The walks now end on frame {last_new}, after the scene does"] * (last_new > scene.frame_end)
    return Outcome(f"Retimed for {now:g} frames a second", tuple(warnings))


def remove_walk(armature: Object, name: str = "") -> Outcome:
    """Later walks follow on from the one before it."""
    if (walk := walk_sequence.find_walk(armature, name)) and walk.kind == "LOCK":
        return lock.remove_lock(armature, walk)
    require_ready(armature)
    with transaction(armature) as change:
        has_changed = adopt_edits(armature, change)
        walk = walk_sequence.require_walk(armature, name)
        message, (start, end) = f"Removed {walk.name}", (walk.frame_start, walk.frame_end)
        previous, following = walk_sequence.neighbours(armature, walk, start)
        warnings = discard_walk(armature, walk, change)
        if previous and following:
            close_gap(armature, previous, start, end, change)
        if has_changed or (previous and other_clips(armature)):
            warnings += follow.follow_on(armature, -np.inf, change)
        elif following and (previous or other_clips(armature)):
            warnings += follow.follow_on(armature, following.frame_start - 1, change)
    return Outcome(message, tuple(warnings))


def _ending(walk: Walk) -> Floats:
    deltas: Floats = stored(walk, saved_plan.LAST_POSE)["deltas"]
    return deltas


def _is_same(one: Floats, other: Floats) -> bool:
    return len(one) == len(other) and bool(np.allclose(one, other, rtol=0, atol=1e-6))
