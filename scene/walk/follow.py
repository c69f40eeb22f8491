"""Solves a walk again for its shot as that now is, and has the later walks follow on. Edited footprints are kept."""

from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import Ground, LevelGround
from ...geometry.moving_ground import Support
from ...solver.footprints import kept_edits
from ...solver.planning.plan import Plan
from ...solver.terrain.ground_snap import levelled
from ..core.transaction import Transaction
from ..state import saved_plan, walk_sequence
from ..state.control_objects import ensure_settings
from ..state.footprints import FootprintRefusal, edits_of, laid_footprints, read_footprints, singled_out
from ..state.other_animation import other_clips
from ..state.saved_walk import Walk, settings_of, speed_keys
from ..state.solved_settings import Record, for_update, left_for_generate, route_checksums, save_record
from ..state.walk_settings import ROUTE, WalkSettings, is_like_a_clip, write_settings
from ..world.grounds import read_ground
from ..world.moving_grounds import may_move
from ..world.paths import can_move
from .make import WalkJob, make_walk, read_givens
from .planning import Planned, has_free_route, seam_after
from .read_inputs import reading_inputs, refreshed
from .read_shot import Shot, read_shot
from .solve_cache import LastSolve, last_solve
from .solving import arrival_of, fitted_to_clips, solve_as_edited
from .write import STOPS_FOR_CLIP, write_walk

_SAME_PLACE = 1e-5  # of the largest number in the armature's matrix


def solve_again(walk: Walk, next_start: int | None, change: Transaction) -> list[str]:
    """Over the walk's footprints, or over new ones with the same edits if its plan no longer fits. Returns warnings."""
    record, left = for_update(walk)
    settings = _with_route(walk, record)
    last = last_solve(walk)
    shot, ground = _read(walk, last, settings, next_start, change)
    planned = _saved_plan(walk, shot, ground, settings)
    if planned is None:
        warnings = _make_again(walk, shot, record, settings, next_start, change)
        return left_for_generate([key for key in left if key not in ROUTE]) + warnings
    found = read_footprints(walk)
    if off_ground := saved_plan.stranded(walk, found, planned.plan, planned.ground, shot.placement.body):
        raise singled_out(
            off_ground[0].obj,
            f"is no longer on the ground '{settings['ground'].name}', which was moved or reshaped. "
            "Press Generate Walk to lay new footprints, or put the ground back",
        )
    solved = solve_as_edited(shot, planned, walk, found, settings, last.solution if last else None)
    _restore_settings(walk, settings, change)
    saved_plan.save_edited(walk, solved.solution.plan, change)
    save_record(walk, record, change)
    return left_for_generate(left) + write_walk(walk, shot, planned, solved, settings, change)


def solve_unasked(walk: Walk, next_start: int | None, change: Transaction) -> list[str]:
    """As `solve_again`, for a walk that another's change has reached. A refusal names it."""
    try:
        return solve_again(walk, next_start, change)
    except Refusal as refusal:
        raise Refusal(f"'{walk.name}' would have to change too, and cannot. {refusal}") from None


def follow_on(armature: Object, after_frame: float, change: Transaction) -> list[str]:
    """Solves each walk that starts after this frame. Returns warnings."""
    later = [walk for walk in walk_sequence.generated_walks(armature) if walk.frame_start > after_frame]
    return [warning for walk in later for warning in solve_unasked(walk, next_start_of(walk), change)]


def next_start_of(walk: Walk) -> int | None:
    following = walk_sequence.neighbours(walk.id_data.footfall.armature, walk, walk.frame_start)[1]
    return following.frame_start if following else None


def has_moved(walk: Walk) -> bool:
    """Whether the character may have been moved since the walk was solved."""
    return _move_since_solved(walk, np.array(walk.id_data.footfall.armature.matrix_world)) is not None


def _move_since_solved(walk: Walk, world: Floats) -> Floats | None:
    solved_at = saved_plan.load_placing(walk)[0]
    if solved_at is None or np.abs(world - solved_at).max() <= _SAME_PLACE * np.abs(world).max():
        return None
    turn = levelled(world @ np.linalg.inv(solved_at))[:3, :3]
    return rotations.carrying(turn, solved_at[:3, 3], world[:3, 3])


def _with_route(walk: Walk, record: Record) -> WalkSettings:
    """The record has only checksums of the route."""
    saved = settings_of(walk)
    return record.settings | {key: getattr(saved, key) for key in ROUTE if saved and key in record.checksums}


def _read(
    walk: Walk, last: LastSolve | None, settings: WalkSettings, next_start: int | None, change: Transaction
) -> tuple[Shot, Ground | None]:
    armature, timeline, ground = walk.id_data.footfall.armature, saved_plan.load_timeline(walk), settings["ground"]
    if last and _is_still_plain(last.shot, walk, settings) and (inputs := refreshed(last.shot.inputs, armature)):
        previous = walk_sequence.neighbours(armature, walk, walk.frame_start)[0]
        earlier, pose = walk_sequence.ending_of(previous, inputs.placement.body) if previous else (None, None)
        return Shot(inputs, timeline, next_start, earlier, pose), ground and read_ground(ground)
    with reading_inputs([armature], change) as read:
        inputs = read(armature, timeline.frames)
        surface = ground and read_ground(ground)
        return read_shot(inputs, timeline, settings, walk, next_start, change), surface


def _is_still_plain(known: Shot, walk: Walk, settings: WalkSettings) -> bool:
    """Whether no seam and no moving ground can have come up since, given that the other animation is the same."""
    armature = walk.id_data.footfall.armature
    walks = walk_sequence.generated_walks(armature)
    may_ride = armature.constraints or can_move(armature.parent) or may_move(settings["ground"], None)
    others = (for_update(each)[0].settings for each in walks)
    may_meet = (known.has_neighbours or len(walks) > 1) and (
        other_clips(armature) or any(each["clip"] or is_like_a_clip(each) for each in others)
    )
    return known.is_plain and known.timeline == saved_plan.load_timeline(walk) and not (may_ride or may_meet)


def _saved_plan(walk: Walk, shot: Shot, ground: Ground | None, settings: WalkSettings) -> Planned | None:
    """None if the character was moved, or if the plan does not fit the ground's motion or what plays around it."""
    plan: Plan | None = saved_plan.load_plan(walk)
    assert plan
    if len(plan.footfalls) != len(shot.placement.body.legs):
        raise Refusal("The walk was made for another number of legs. Press Generate Walk")
    supports = _saved_supports(walk, shot)
    if supports is None or _move_since_solved(walk, shot.placement.rig.skeleton.world) is not None:
        return None
    if not _fits_the_sequence(walk, shot, plan, settings) or (plan := fitted_to_clips(shot, plan)) is None:
        return None
    return Planned(plan, (shot.scenery.ground.frozen(supports) if shot.scenery else ground) or LevelGround(), supports)


def _saved_supports(walk: Walk, shot: Shot) -> list[Support] | None:
    saved, objects = saved_plan.load_supports(walk), shot.scenery.objects if shot.scenery else []
    if bool(saved) != bool(objects) or any(obj not in objects for obj, _, _ in saved):
        return None
    return [Support(objects.index(obj), inverse, frame) for obj, inverse, frame in saved]


def _fits_the_sequence(walk: Walk, shot: Shot, plan: Plan, settings: WalkSettings) -> bool:
    seam, timeline = seam_after(shot), shot.timeline
    if shot.earlier and not walk_sequence.are_joined(shot.earlier, saved_plan.load_plan(walk, as_edited=True)):
        return False
    if bool(shot.sequel) != bool(walk.get(STOPS_FOR_CLIP)) or (
        shot.sequel and shot.sequel.first_frame == timeline.last_frame + 1
    ):
        return False
    could_go_there = seam and not seam.is_carried and has_free_route(settings) and not speed_keys(walk)
    return not (could_go_there and not np.array_equal(arrival_of(shot, plan), np.eye(4)))


def _make_again(
    walk: Walk, shot: Shot, record: Record, settings: WalkSettings, next_start: int | None, change: Transaction
) -> list[str]:
    armature, move = shot.placement.rig.armature, _move_since_solved(walk, shot.placement.rig.skeleton.world)
    move = np.eye(4) if move is None else move
    route = [key for key in ROUTE if settings[key]]
    # A route goes along with the character, unless the animator has moved it too.
    is_as_it_was = route_checksums(walk, settings).items() <= record.checksums.items()
    route_move = move @ saved_plan.load_placing(walk)[1] if is_as_it_was and settings["path"] != armature else np.eye(4)
    found, laid = read_footprints(walk), laid_footprints(walk)
    keep = partial(kept_edits, laid, edits_of(walk, found), move, bool(route))
    job = WalkJob(armature, walk.name, walk, settings, (), route_move, shot.timeline.frames_per_second, keep)
    _restore_settings(walk, settings, change)
    with reading_inputs([armature], change) as read:
        givens = read_givens(job, read, next_start, change)
    try:
        return list(make_walk(job, givens, change)[1].warnings)
    except FootprintRefusal as refusal:  # It names a footprint that is about to go again.
        raise Refusal(str(refusal)) from None


def _restore_settings(walk: Walk, settings: WalkSettings, change: Transaction) -> None:
    """Where the animator has deleted the settings empty."""
    was_deleted = walk.settings is None
    empty: Any = ensure_settings(walk, change)
    if was_deleted:
        write_settings(empty.footfall_walk, settings, change)
