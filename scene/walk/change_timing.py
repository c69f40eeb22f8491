"""Retime Walk and Pause Walk: the same footprints and edits, at other times."""

import bpy
import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...solver.planning.plan_walk import require_frames_enough
from ..core.outcome import Outcome
from ..core.transaction import Transaction, transaction
from ..state import saved_plan, walk_sequence
from ..state.saved_walk import Walk, settings_of
from . import follow
from .adopt import adopt_edits
from .planning import ONE_SUPPORT
from .read_inputs import require_ready
from .retime import insert_pause, make_way, retime_walks


def retime_walk(
    armature: Object, name: str = "", frame_start: int | None = None, frame_end: int | None = None
) -> Outcome:
    """Plays the walk over other frames, and moves later walks along. With only a start, it keeps its length."""
    require_ready(armature)
    with transaction(armature) as change:
        has_changed = adopt_edits(armature, change)
        walk = _generated(walk_sequence.require_walk(armature, name))
        start = walk.frame_start if frame_start is None else frame_start
        end = start + walk.frame_end - walk.frame_start if frame_end is None else frame_end
        walk_sequence.require_frames(start, end)
        walk_sequence.require_room(armature, walk, start, end)
        old, old_start = saved_plan.load_timeline(walk), walk.frame_start
        span = old.first_frame + start - walk.frame_start, old.last_frame + end - walk.frame_end
        make_way(armature, walk, start, end, change)
        retime_walks(armature, {walk.serial: span}, change)
        require_frames_enough(saved_plan.load_plan(walk).cadence, saved_plan.load_timeline(walk), "Give it more frames")
        warnings = _solved(armature, walk, has_changed, min(start, old_start), change)
        return Outcome(f"{walk.name}: the same footprints, on frames {start} to {end}", warnings)


def pause_walk(armature: Object, name: str = "", frame: int | None = None, frames: int = 24) -> Outcome:
    """Stops between two steps near this frame, or the current one. All that follows is so many frames later."""
    require_ready(armature)
    frame = bpy.context.scene.frame_current if frame is None else frame
    if frames < 1:
        raise Refusal(f"A pause cannot last {frames} frames. Give it at least one")
    with transaction(armature) as change:
        has_changed = adopt_edits(armature, change)
        playing = (
            each for each in walk_sequence.generated_walks(armature) if each.frame_start <= frame <= each.frame_end
        )
        walk = _generated((None if name else next(playing, None)) or walk_sequence.require_walk(armature, name))
        _require_free_to_pause(walk, frame)
        walk_sequence.require_frames(walk.frame_start, walk.frame_end + frames)
        make_way(armature, walk, walk.frame_start, walk.frame_end + frames, change)
        insert_pause(armature, walk, frame, frames, change)
        warnings = _solved(armature, walk, has_changed, walk.frame_start, change)
        return Outcome(f"{walk.name}: waits {frames} frames near frame {frame}, and ends on {walk.frame_end}", warnings)


def _generated(walk: Walk) -> Walk:
    if walk.kind != "WALK":
        raise Refusal(f"'{walk.name}' is a locked clip. Change the timing of its original, and press Update Walk")
    return walk


def _require_free_to_pause(walk: Walk, frame: int) -> None:
    if not walk.frame_start <= frame <= walk.frame_end:
        raise Refusal(
            f"Frame {frame} is not in '{walk.name}' ({walk.frame_start} to {walk.frame_end}). Choose one that is"
        )
    if (settings := settings_of(walk)) and settings.path and settings.path.type != "CURVE":
        raise Refusal(f"'{walk.name}' keeps up with '{settings.path.name}'. Key the pause on that object")
    if len(saved_plan.load_supports(walk)) > 1:
        raise Refusal(ONE_SUPPORT)


def _solved(armature: Object, walk: Walk, from_first: bool, start: int, change: Transaction) -> tuple[str, ...]:
    """Solves the walk and those that its frames bear on. Returns warnings."""
    previous = walk_sequence.neighbours(armature, walk, walk.frame_start)[0]
    did_touch = previous and walk_sequence.touch(previous.frame_end, start)
    warnings = []
    for each in walk_sequence.generated_walks(armature):
        if each == walk:
            warnings += follow.solve_again(walk, follow.next_start_of(walk), change)
        elif from_first or each.frame_start > walk.frame_start or (did_touch and each == previous):
            warnings += follow.solve_unasked(each, follow.next_start_of(each), change)
    last = np.max([each.frame_end for each in walk_sequence.generated_walks(armature)])
    warnings += [f"The walks now end on frame {last}, after the scene does"] * int(last > bpy.context.scene.frame_end)
    return tuple(dict.fromkeys(warnings))
