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
from ...geometry.ground import Ground, Level
from ...solver.footfalls import OutOfReach
from ...solver.planning.plan import Plan, plan_walk
from ...solver.planning.plan_trajectory import Journey
from ...solver.posing.handover import Posture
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
from ..state.saved_plan import footprints_of, save_ground_heights, save_plan, sole_shapes
from ..state.saved_walk import Walk, settings_of, speed_keys
from ..state.solved_settings import record_of, save_record
from ..state.walk_settings import Settings, defaults, manner_of, read_settings, with_keywords, write_settings
from ..world.grounds import read_ground
from .read_inputs import Stage, staging
from .read_request import read_journey
from .write import write_motion


@dataclass(frozen=True)
class _Order:
    """One walk to be made."""

    armature: Object
    name: str
    old: Walk | None
    settings: Settings
    keeps_speed_keys: bool
    first_frame: int


@dataclass(frozen=True)
class _Shot:
    stage: Stage
    timeline: Timeline
    journey: Journey
    ground: Ground
    earlier: Plan | None
    posture: Posture | None


def generate_walks(
    armatures: list[Object], name: str, reset: bool, keywords: Mapping[str, Any], progress: Progress | None = None
) -> Outcome:
    """For all of the armatures or for none. All are read before any is written, so Blender evaluates the scene once."""
    naming = partial(_naming, len(armatures) > 1)
    orders, shots, outcomes = list[_Order](), list[_Shot](), list[Outcome]()
    for armature in armatures:
        with naming(armature):
            orders.append(_order(armature, name, reset, keywords))
    orders.sort(key=lambda order: order.first_frame)

    def report() -> None:
        if progress:
            progress((len(shots) + len(outcomes)) / (2 * len(orders)))

    with transaction() as change:
        with staging(armatures, change) as read:
            for order in orders:
                with naming(order.armature):
                    shots.append(_read_shot(order, read, change))
                report()
        for order, shot in zip(orders, shots, strict=True):
            with naming(order.armature):
                outcomes.append(_make(order, shot, change))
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


def _order(armature: Object, name: str, reset: bool, keywords: Mapping[str, Any]) -> _Order:
    name, old = walk_sequence.walk_to_replace(armature, name)
    saved = None if reset else settings_of(old)
    settings = with_keywords(read_settings(saved) if saved else defaults(), keywords)
    first = walk_sequence.claim_frames(armature, old, settings["frame_start"], settings["frame_end"])
    return _Order(armature, name, old, settings, not reset and "speed" not in keywords, first)


def _read_shot(order: _Order, read: Callable[[Object, Floats], Stage], change: Transaction) -> _Shot:
    settings, first, last = order.settings, order.first_frame, order.settings["frame_end"]
    stage = read(order.armature, np.arange(first, last + 1.0))
    body = stage.placement.body
    timeline = Timeline.fitting(first, last, frames_per_second(), body.beat_s)
    keyed = speed_keys(order.old) if order.keeps_speed_keys else None
    journey = read_journey(settings, keyed, stage.placement, timeline, change)
    earlier, posture = walk_sequence.handover_to(order.armature, order.old, first, body)
    floor = earlier.route.at(np.zeros(1)).position[0, 2] if earlier else journey.start.position[2]
    ground = read_ground(settings["ground"]) if settings["ground"] else Level(float(floor))
    return _Shot(stage, timeline, journey, ground, earlier, posture)


def _make(order: _Order, shot: _Shot, change: Transaction) -> Outcome:
    placement, timeline = shot.stage.placement, shot.timeline
    body, manner = placement.body, manner_of(order.settings, len(placement.body.legs))
    plan = plan_walk(body, manner, shot.journey, shot.ground, timeline, shot.earlier)
    try:
        solution = solve(body, manner.style, plan, shot.ground, timeline, shot.posture)
    except OutOfReach as strain:
        x, y, z = plan.footfalls[strain.leg].position[strain.contact].tolist()
        raise Refusal(
            f"The legs cannot reach the ground near frame {timeline.frame_at(np.array(strain.time_s)):.0f}, "
            f"at ({x:.2f}, {y:.2f}, {z:.2f}). "
            "Use a shorter step, a lower speed or less crouch, or a gentler path or ground"
        ) from None

    warnings = [*placement.warnings, *_replacing(order, plan, timeline, change)]
    walk = _entry(order, change)
    remember_rig(order.armature, placement.rig, change)
    prints = footprints_of(plan, timeline)
    warnings += lay_footprints(walk, prints, sole_shapes(body), change)[1]
    warnings += write_motion(walk, shot.stage, solution, change)
    save_plan(walk, plan, timeline, change)
    save_ground_heights(walk, plan, shot.ground, body, change)
    save_record(walk, record_of(walk, order.settings), change)
    distance = float(plan.route.speed[timeline.frames_in(plan.route.times)].mean()) * timeline.duration_s
    return Outcome(f"{order.name}: {len(prints)} footprints over {length_text(distance)}", tuple(warnings))


def _replacing(order: _Order, plan: Plan, timeline: Timeline, change: Transaction) -> list[str]:
    """Warns of what the animator did to the old walk that this one overrules, and mutes overruled speed keys."""
    warnings = walk_sequence.left_behind(order.armature, order.old, plan, timeline)
    if order.old and (edits := count_edits(order.old)):
        warnings.append(f"Replaced footprints, {edits} of them edited. To keep edits, undo and press Update Walk")
    if (keyed := speed_keys(order.old)) and not order.keeps_speed_keys:
        change.set(keyed, "mute", True)
        warnings.append(f"The speed keys on '{order.old.settings.name}' are muted. Unmute them to use them again")
    return warnings


def _entry(order: _Order, change: Transaction) -> Walk:
    walk = order.old or add_walk(order.armature, order.name, "WALK", change)
    empty: Any = ensure_settings(walk, change)
    for end in ("frame_start", "frame_end"):
        change.set(walk, end, order.settings[end])
    make_active(walk, change)
    change.on_success(partial(write_settings, empty.footfall_walk, order.settings))
    return walk
