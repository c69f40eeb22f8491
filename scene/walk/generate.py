"""Generate Walk: read the shot, plan the footfalls, solve the motion, and write it all."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.ground import Ground, LevelGround
from ...solver.footfalls import OutOfReach
from ...solver.gait_curves.procedural import ProceduralGait
from ...solver.planning.plan import Plan, plan_walk
from ...solver.planning.plan_trajectory import TrajectoryRequest
from ...solver.posing.handover import PoseSnapshot
from ...solver.posing.incremental import solve
from ...solver.timeline import Timeline
from ..core.outcome import Outcome
from ..core.progress import Progress
from ..core.sampling import frames_per_second
from ..core.transaction import Transaction, transaction
from ..core.units import length_text
from ..rig.rig import remember_rig
from ..state import walk_sequence
from ..state.control_objects import add_walk, ensure_settings, make_active
from ..state.footprints import count_edits, lay_footprints
from ..state.saved_plan import save_ground_heights, save_plan
from ..state.saved_walk import Walk, settings_of, speed_keys
from ..state.solved_settings import record_of, save_record
from ..state.walk_settings import WalkSettings, defaults, gait_settings_of, read_settings, with_keywords, write_settings
from ..world.grounds import read_ground
from .read_inputs import WalkInputs, reading_inputs
from .read_request import read_request
from .write import write_motion


@dataclass(frozen=True)
class _WalkRequest:
    """One walk to be made."""

    armature: Object
    name: str
    old: Walk | None
    settings: WalkSettings
    keeps_speed_keys: bool
    first_frame: int


@dataclass(frozen=True)
class _SolveInputs:
    inputs: WalkInputs
    timeline: Timeline
    request: TrajectoryRequest
    ground: Ground
    earlier: Plan | None
    last_pose: PoseSnapshot | None


def generate_walks(
    armatures: list[Object], name: str, reset: bool, keywords: Mapping[str, Any], progress: Progress | None = None
) -> Outcome:
    """For all of the armatures or for none. All are read before any is written, so Blender evaluates the scene once."""
    naming = partial(_naming, len(armatures) > 1)
    asked_for, all_inputs, outcomes = list[_WalkRequest](), list[_SolveInputs](), list[Outcome]()
    for armature in armatures:
        with naming(armature):
            asked_for.append(_walk_request(armature, name, reset, keywords))
    asked_for.sort(key=lambda asked: asked.first_frame)

    def report() -> None:
        if progress:
            progress((len(all_inputs) + len(outcomes)) / (2 * len(asked_for)))

    with transaction() as change:
        with reading_inputs(armatures, change) as read:
            for asked in asked_for:
                with naming(asked.armature):
                    all_inputs.append(_read_solve_inputs(asked, read, change))
                report()
        for asked, solve_inputs in zip(asked_for, all_inputs, strict=True):
            with naming(asked.armature):
                outcomes.append(_make(asked, solve_inputs, change))
            report()
    bpy.context.view_layer.update()
    warnings = tuple(dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings))
    return outcomes[0] if len(outcomes) == 1 else Outcome(f"Generated {len(outcomes)} walks", warnings)


@contextmanager
def _naming(is_one_of_many: bool, armature: Object) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if is_one_of_many:
            raise Refusal(f"{armature.name}: {refusal}") from None
        raise


def _walk_request(armature: Object, name: str, reset: bool, keywords: Mapping[str, Any]) -> _WalkRequest:
    name, old = walk_sequence.walk_to_replace(armature, name)
    saved = None if reset else settings_of(old)
    settings = with_keywords(read_settings(saved) if saved else defaults(), keywords)
    first = walk_sequence.claim_frames(armature, old, settings["frame_start"], settings["frame_end"])
    return _WalkRequest(armature, name, old, settings, not reset and "speed" not in keywords, first)


def _read_solve_inputs(
    asked: _WalkRequest, read: Callable[[Object, Floats], WalkInputs], change: Transaction
) -> _SolveInputs:
    settings, first, last = asked.settings, asked.first_frame, asked.settings["frame_end"]
    inputs = read(asked.armature, np.arange(first, last + 1.0))
    body = inputs.placement.body
    timeline = Timeline.fitting(first, last, frames_per_second(), body.beat_s)
    keyed = speed_keys(asked.old) if asked.keeps_speed_keys else None
    request = read_request(settings, keyed, inputs.placement, timeline, change)
    earlier, last_pose = walk_sequence.handover_to(asked.armature, asked.old, first, body)
    floor = earlier.trajectory.at(np.zeros(1)).position[0, 2] if earlier else request.start.position[2]
    ground = read_ground(settings["ground"]) if settings["ground"] else LevelGround(float(floor))
    return _SolveInputs(inputs, timeline, request, ground, earlier, last_pose)


def _make(asked: _WalkRequest, given: _SolveInputs, change: Transaction) -> Outcome:
    """Plans one walk, solves it, and writes its footprints, its keys and its entry."""
    placement, timeline, ground = given.inputs.placement, given.timeline, given.ground
    body, gait_settings = placement.body, gait_settings_of(asked.settings, len(placement.body.legs))
    plan = plan_walk(body, gait_settings, given.request, ground, timeline, given.earlier)
    try:
        solution = solve(body, ProceduralGait(gait_settings.style), plan, ground, timeline, given.last_pose)
    except OutOfReach as strain:
        x, y, z = plan.footfalls[strain.leg].position[strain.contact].tolist()
        raise Refusal(
            f"The legs cannot reach the ground near frame {timeline.frame_at(np.array(strain.time_s)):.0f}, "
            f"at ({x:.2f}, {y:.2f}, {z:.2f}). "
            "Use a shorter step, a lower speed or less crouch, or a gentler path or ground"
        ) from None

    warnings = [*placement.warnings, *_replacing(asked, plan, timeline, change)]
    walk = _entry(asked, change)
    remember_rig(asked.armature, placement.rig, change)
    prints = plan.footprints(timeline)
    warnings += lay_footprints(walk, body, prints, (), change)
    warnings += write_motion(walk, given.inputs, solution, change)
    save_plan(walk, plan, timeline, change)
    save_ground_heights(walk, plan, ground, body, change)
    save_record(walk, record_of(walk, asked.settings), change)
    distance = float(plan.trajectory.speed[timeline.frames_in(plan.trajectory.times)].mean()) * timeline.duration_s
    return Outcome(f"{asked.name}: {len(prints)} footprints over {length_text(distance)}", tuple(warnings))


def _replacing(asked: _WalkRequest, plan: Plan, timeline: Timeline, change: Transaction) -> list[str]:
    """Warns of what the animator did to the old walk that this one overrules, and mutes overruled speed keys."""
    warnings = walk_sequence.left_behind(asked.armature, asked.old, plan, timeline)
    if asked.old and (edits := count_edits(asked.old)):
        warnings.append(f"Replaced footprints, {edits} of them edited. To keep edits, undo and press Update Walk")
    if (keyed := speed_keys(asked.old)) and not asked.keeps_speed_keys:
        change.set(keyed, "mute", True)
        warnings.append(f"The speed keys on '{asked.old.settings.name}' are muted. Unmute them to use them again")
    return warnings


def _entry(asked: _WalkRequest, change: Transaction) -> Walk:
    walk = asked.old or add_walk(asked.armature, asked.name, "WALK", change)
    empty: Any = ensure_settings(walk, change)
    for end in ("frame_start", "frame_end"):
        change.set(walk, end, asked.settings[end])
    make_active(walk, change)
    change.on_success(partial(write_settings, empty.footfall_walk, asked.settings))
    return walk
