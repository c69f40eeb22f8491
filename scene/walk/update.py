"""Update Walk and Remove Walk."""

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...errors import Refusal
from ...geometry.ground import Ground, LevelGround
from ...solver.body.body import Body
from ...solver.footfalls import OutOfReach
from ...solver.gait_curves.procedural import ProceduralGait
from ...solver.planning.apply_edits import EditedFootfalls, edited_footfalls, most_moved, refit
from ...solver.planning.plan import Plan
from ...solver.posing.ground_check import InGround
from ...solver.posing.incremental import solve
from ...solver.timeline import Timeline
from ..core.outcome import Outcome
from ..core.owner import require_editable
from ..core.sampling import frame_kept
from ..core.transaction import Transaction, transaction
from ..lock import lock
from ..state import nla_stack, walk_sequence
from ..state.control_objects import ensure_settings
from ..state.footprints import FootprintObject, edits_of, read_footprints, require_in_order, singled_out
from ..state.saved_plan import load_plan, load_timeline, save_edited, stranded
from ..state.saved_walk import Walk
from ..state.solved_settings import for_update, left_for_generate, save_record
from ..state.walk_sequence import require_walk
from ..state.walk_settings import WalkSettings, gait_settings_of, write_settings
from ..world.grounds import read_ground
from .read_inputs import reading_inputs, refreshed
from .solve_cache import last_solved
from .write import discard_walk, write_motion


def update_walk(armature: Object, name: str = "") -> Outcome:
    """Solves the body again over the footprints as they stand.

    Changed settings that would move footprints are left for `generate_walk`, with a warning that names them.
    """
    walk = require_walk(armature, name)
    if walk.kind == "LOCK":
        return lock.update_lock(armature, walk)
    plan, timeline = load_plan(walk), load_timeline(walk)
    record, left = for_update(walk)
    settings = record.settings
    inputs, earlier = last_solved(walk)
    with transaction() as change:
        if (inputs := inputs and refreshed(inputs, armature)) is None:
            with reading_inputs([armature], change) as read:
                inputs = read(armature, timeline.frames)
        found, body = read_footprints(walk), inputs.placement.body
        ground = _ground_as_laid(record.ground, walk, found, plan, body) if record.ground else LevelGround()
        require_in_order(found)
        edits = edited_footfalls(body, plan, edits_of(walk, found), ground, timeline)
        edited, style = refit(body, plan, edits), gait_settings_of(settings, len(body.legs)).style
        start = walk_sequence.pose_before(armature, walk, edited, body)
        try:
            solution = solve(body, ProceduralGait(style), edited, ground, timeline, start, earlier)
        except OutOfReach as strain:
            raise _out_of_reach(strain, found, plan, edits, timeline) from None
        except InGround as fault:
            raise _in_ground(fault, found, plan, edits) from None
        _restore_settings(walk, settings, change)
        warnings = left_for_generate(left) + write_motion(walk, inputs, solution, change)
        warnings += walk_sequence.left_behind(armature, walk, edited, timeline)
        save_edited(walk, edited, change)
        save_record(walk, record, change)
    return Outcome(f"{walk.name}: solved again from {len(found)} footprints", tuple(warnings))


def remove_walk(armature: Object, name: str = "") -> Outcome:
    walk = require_walk(armature, name)
    if walk.kind == "LOCK":
        return lock.remove_lock(armature, walk)
    require_editable(armature)
    nla_stack.require_playable(armature)
    message = f"Removed {walk.name}"
    with transaction() as change:
        warnings = discard_walk(armature, walk, change)
    return Outcome(message, tuple(warnings))


def _ground_as_laid(
    source: Object | Collection, walk: Walk, found: list[FootprintObject], plan: Plan, body: Body
) -> Ground:
    """Refuses one that has left the footprints in the air, or buried them."""
    ground = read_ground(source)
    if not stranded(walk, found, plan, ground, body):
        return ground
    with frame_kept():  # It may be animated, and the footprints were laid on it as it is on the first frame.
        bpy.context.scene.frame_set(load_timeline(walk).first_frame)
        ground = read_ground(source)
    if off_ground := stranded(walk, found, plan, ground, body):
        raise singled_out(
            off_ground[0].obj,
            f"is no longer on the ground '{source.name}', which was moved or reshaped. "
            "Press Generate Walk to lay new footprints, or put the ground back",
        )
    return ground


def _restore_settings(walk: Walk, settings: WalkSettings, change: Transaction) -> None:
    """Where the animator has deleted the settings empty."""
    was_deleted = walk.settings is None
    empty: Any = ensure_settings(walk, change)
    if was_deleted:
        change.on_success(partial(write_settings, empty.footfall_walk, settings))


def _out_of_reach(
    strain: OutOfReach, found: list[FootprintObject], plan: Plan, edits: list[EditedFootfalls], timeline: Timeline
) -> Refusal:
    """The leg that gives out is not always the one whose footprint was moved."""
    strained = strain.leg, int(edits[strain.leg].planned[strain.contact])
    leg, number = most_moved(plan, edits, strain.time_s) or strained
    own = [each for each in found if each.now.leg == leg]
    culprit = min(own, key=lambda each: abs(each.now.number - number))
    frame = float(timeline.frame_at(np.array(strain.time_s)))
    return singled_out(culprit.obj, f"is out of the legs' reach near frame {frame:.0f}. Move it nearer to the others")


def _in_ground(fault: InGround, found: list[FootprintObject], plan: Plan, edits: list[EditedFootfalls]) -> Refusal:
    """Blames the footprint that was moved most near that time, or else the ground."""
    moved = most_moved(plan, edits, fault.time_s)
    culprit = next((each for each in found if (each.now.leg, each.now.number) == moved), None)
    if culprit:
        return singled_out(culprit.obj, f"is where {fault.what}. Move it to clearer ground")
    return Refusal(f"The footprints do not fit the ground, for {fault.what}. Press Generate Walk to lay new ones")
