"""Make Cycle, and what a locomotion set shares with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Action, Object

from ...errors import Refusal
from ...solver import gaits
from ...solver.body.body import Body
from ...solver.cycles.cycle import DIRECTIONS, Cycle, order_stride, solve_cycle, steady
from ...solver.cycles.idle import IDLE, solve_idle
from ...solver.cycles.transitions import Transition
from ...solver.footfalls import OutOfReach
from ...solver.planning.gait_settings import GaitSettings
from ..animation.keys import Channel
from ..animation.nla import playing_strips
from ..core.outcome import Outcome
from ..core.sampling import frames_per_second
from ..core.transaction import Transaction, transaction
from ..core.units import speed_text
from ..core.versions import playing_curves
from ..likeness.likeness import gait_settings_for, with_learned
from ..rig.placement import Placement
from ..rig.rig import remember_rig, root_of
from ..rig.root_bone import add_root as add_root_bone
from ..rig.static_channels import static_channels
from ..state import saved_cycle, walk_sequence
from ..state.saved_lock import release_lock
from ..state.saved_walk import settings_of
from ..state.walk_settings import WalkSettings, defaults, read_settings, with_keywords
from ..walk.low_parts import low_parts_at_rest
from ..walk.read_inputs import reading_inputs
from .cycle_keys import clip_action
from .off_the_floor import Trimmings

_TIMING = ("gait", "speed", "step_length", "stance", "phases")
_OFFER = "Turn on Add Root Bone (add_root) to give it one"
_LONGEST_NAME_BYTES = 59  # Blender's limit, less the .001 that it may add


@dataclass(frozen=True)
class CycleContext:
    """A character that is ready to be given cycles."""

    placement: Placement
    trimmings: Trimmings
    static: list[Channel]
    root_motion: bool
    change: Transaction
    warnings: tuple[str, ...]

    def gait_settings(self, settings: WalkSettings) -> GaitSettings:
        own = gait_settings_for(with_learned(settings, self.placement.rig)[0], self.placement)
        return replace(own, style=steady(own.style))

    def write(self, name: str, clip: Cycle | Transition) -> Action:
        if len(name.encode()) > _LONGEST_NAME_BYTES:
            raise Refusal(f"The name '{name}' is too long for an action. Shorten it")
        return clip_action(name, self.trimmings, self.static, clip, self.root_motion, self.change)


def make_cycle(
    armature: Object,
    *,
    name: str = "",
    gait: str = gaits.AUTO,
    speed: float = 0.0,
    direction: str = "FORWARD",
    style: str = "",
    root_motion: bool = False,
    add_root: bool = False,
) -> Outcome:
    """One seamless stride from frame 0, in a new action that is made active.

    What is not given comes from the character's walk, if it has one, or else is natural to its body.
    """
    walk = cycle_settings(armature, style)
    return make_cycle_of(armature, walk, name, gait, speed, direction, root_motion, add_root)


def make_cycle_of(
    armature: Object,
    walk: WalkSettings,
    name: str = "",
    gait: str = gaits.AUTO,
    speed: float = 0.0,
    direction: str = "FORWARD",
    root_motion: bool = False,
    add_root: bool = False,
) -> Outcome:
    """As `make_cycle`, from the settings of a walk that the character need not have."""
    if direction not in DIRECTIONS:
        raise Refusal(f"There is no direction named '{direction}'. Choose one of {', '.join(DIRECTIONS)}")
    if not 0 <= speed < np.inf:
        raise Refusal(f"A cycle cannot have a speed of {speed}. Give one above 0, or 0 for the natural one")
    settings = _timed(walk, gait, speed, direction)
    with cycle_context(armature, root_motion, add_root) as context:
        gait_settings = context.gait_settings(settings)
        cycle = _solve(context.placement.body, gait_settings, settings["speed"], direction)
        action = context.write(name or _title(cycle.order.settings.gait, direction), cycle)
        saved_cycle.enter_cycle(armature, action, context.change)
    pace = f" at {speed_text(cycle.speed)}" if cycle.speed else ""
    return Outcome(f"{action.name}: {cycle.last_frame} frames{pace}", context.warnings)


def cycle_settings(armature: Object, style: str) -> WalkSettings:
    saved = settings_of(walk_sequence.walk_to_replace(armature, "")[1])
    return with_keywords(read_settings(saved) if saved else defaults(), {"style": style} if style else {})


def _timed(walk: WalkSettings, gait: str, speed: float, direction: str) -> WalkSettings:
    """The walk's timing suits only its own gait, and its step only its own speed, forwards."""
    is_same_gait = gait == gaits.AUTO or gait == walk["gait"]
    dropped = _TIMING if not is_same_gait else ("step_length",) if speed else ()
    settings = walk | {key: defaults()[key] for key in dropped}
    if direction != "FORWARD":
        settings |= {"speed": 0.0, "step_length": 0.0}
    return settings | ({} if is_same_gait else {"gait": gait}) | ({"speed": speed} if speed else {})


@contextmanager
def cycle_context(armature: Object, root_motion: bool, add_root: bool) -> Iterator[CycleContext]:
    had_walk = bool(walk_sequence.generated_walks(armature))
    with transaction(armature) as change:
        warnings = release_lock(armature, change)
        saved_cycle.put_object_back(armature, change)
        with reading_inputs([armature], change) as read:
            placement = read(armature, np.zeros(1)).placement
            if add_root and not root_of(placement.rig):
                warnings.append(f"Added the root bone '{add_root_bone(placement, change)}'")
                placement = read(armature, np.zeros(1)).placement
            if root_motion and not root_of(placement.rig):
                warnings.append(f"'{armature.name}' has no root bone, so its hips carry the travel. {_OFFER}")
            static = static_channels(placement.rig, _animated_paths(armature), np.zeros(1))
            static += low_parts_at_rest(placement, set(), np.zeros(1))
            trimmings = Trimmings.of(placement)
        remember_rig(armature, placement.rig, change, is_tried=True)
        warnings += ["The walk is muted. Update Walk plays it again"] if had_walk else []
        yield CycleContext(placement, trimmings, static, root_motion, change, (*placement.warnings, *warnings))


def _animated_paths(armature: Object) -> set[str]:
    """What the cycle must hold still. The active action is leaving, and need not leave the object pinned."""
    animation = armature.animation_data
    leaving = {curve.data_path for curve in playing_curves(animation) if curve.data_path.startswith("pose.")}
    return leaving | {curve.data_path for strip in playing_strips(animation) for curve in playing_curves(strip)}


@contextmanager
def within_reach(title: str) -> Iterator[None]:
    try:
        yield
    except OutOfReach:
        raise Refusal(f"The legs cannot reach such steps ({title}). Use a lower speed or less crouch") from None


def _solve(body: Body, settings: GaitSettings, speed: float, direction: str) -> Cycle:
    if settings.gait == IDLE:
        return solve_idle(body, settings, frames_per_second())
    with within_reach(_title(settings.gait, direction)):
        return solve_cycle(body, order_stride(body, settings, speed, direction, frames_per_second()))


def _title(gait: str, direction: str) -> str:
    return (gait if gait == IDLE else f"{gait}_{direction}").title()
