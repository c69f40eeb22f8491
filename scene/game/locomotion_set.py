"""Make Locomotion Set."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import bpy
import numpy as np
from bpy.types import Action, Object

from ...errors import Refusal
from ...solver import gaits
from ...solver.body.body import Body
from ...solver.cycles.blend_set import BlendSet, Ring, solve_blend_set
from ...solver.cycles.cycle import DIRECTIONS, Cycle, running, slow_speed
from ...solver.cycles.idle import solve_idle
from ...solver.cycles.passages import WALK_TITLE, solve_passages
from ...solver.cycles.transitions import Transition
from ...solver.planning.gait_settings import GaitSettings
from ..animation.actions import is_edited
from ..core.outcome import Outcome
from ..core.sampling import frames_per_second
from ..core.transaction import Transaction
from ..core.units import length_text, speed_text
from ..state import saved_cycle
from ..state.saved_cycle import SetPart
from ..state.walk_settings import WalkSettings
from .cycles import cycle_context, cycle_settings, within_reach


def make_locomotion_set(
    armature: Object,
    *,
    name: str = "",
    walk_speed: float = 0.0,
    run_speed: float = 0.0,
    sprint_speed: float = 0.0,
    diagonals: bool = False,
    transitions: bool = False,
    loop_suffix: bool = False,
    style: str = "",
    root_motion: bool = False,
    add_root: bool = False,
) -> Outcome:
    """Idle, and a slow walk, a walk and a run in each direction, with the walk forwards made active.

    `name` starts their names. It replaces the earlier set of that name, but for clips that are edited or in use.
    """
    walk, speeds = cycle_settings(armature, style), (walk_speed, run_speed, sprint_speed)
    return make_set_of(armature, walk, name, *speeds, diagonals, transitions, loop_suffix, root_motion, add_root)


def make_set_of(
    armature: Object,
    walk: WalkSettings,
    name: str = "",
    walk_speed: float = 0.0,
    run_speed: float = 0.0,
    sprint_speed: float = 0.0,
    diagonals: bool = False,
    transitions: bool = False,
    loop_suffix: bool = False,
    root_motion: bool = False,
    add_root: bool = False,
) -> Outcome:
    """As `make_locomotion_set`, from the settings of a walk that the character need not have."""
    for speed in (each for each in (walk_speed, run_speed, sprint_speed) if not 0 <= each < np.inf):
        raise Refusal(f"A cycle cannot have a speed of {speed}. Give one above 0, or 0 for the natural one")
    set_name = f"{armature.name}/{name}"
    with cycle_context(armature, root_motion, add_root) as context, within_reach("the set"):
        body, own = context.placement.body, context.gait_settings(walk | {"gait": gaits.AUTO})
        rings = _rings(body, own, (walk_speed, run_speed, sprint_speed), diagonals)
        blends = solve_blend_set(body, solve_idle(body, own, frames_per_second()), rings, frames_per_second())
        old = [each for each in bpy.data.actions if each.get(saved_cycle.SET) == set_name and not each.library]
        actions = {}
        for part, clip in _parts(body, blends, transitions):
            suffix = saved_cycle.LOOP_SUFFIX if loop_suffix and isinstance(clip, Cycle) else ""
            action = actions[part.title] = context.write(f"{name}_" * bool(name) + part.title + suffix, clip)
            action[saved_cycle.SET] = set_name
            part.save(action)
        saved_cycle.enter_cycle(armature, actions[WALK_TITLE], context.change)
        kept = [warning for action in old for warning in _retire(action, context.change)]
    made = f"Made {len(actions)} {'clips' if transitions else 'cycles'}"
    return Outcome(made, (*context.warnings, *_sinking(blends), *kept))


def _rings(body: Body, own: GaitSettings, speeds: tuple[float, float, float], diagonals: bool) -> list[Ring]:
    walk = GaitSettings(own.repertoire(body).named(gaits.AUTO).name, style=own.style, likeness=own.likeness)
    (run, natural_run_speed), (walk_speed, run_speed, sprint_speed) = running(body, walk), speeds
    directions, run_speed = list(DIRECTIONS)[:: 1 if diagonals else 2], run_speed or natural_run_speed
    rings = [
        Ring("Slow", walk, slow_speed(body, walk, walk_speed), directions),
        Ring("Walk", walk, walk_speed, directions, label_within="Stroll"),
        Ring("Run", run, run_speed, directions, label_within="Jog"),
    ]
    if not sprint_speed:
        return rings
    if sprint_speed <= run_speed:
        raise Refusal(f"A sprint must be faster than the run's {speed_text(run_speed)}. Raise its speed, or give 0")
    return [*rings, Ring("Sprint", replace(run, gait=gaits.AUTO), sprint_speed, directions[:1], label_within="Dash")]


def _parts(body: Body, blends: BlendSet, transitions: bool) -> Iterator[tuple[SetPart, Cycle | Transition]]:
    for title, cycle in blends.cycles.items():
        angle, speed = cycle.order.angle, cycle.speed
        position = round(-speed * float(np.sin(angle)), 6) + 0.0, round(speed * float(np.cos(angle)), 6) + 0.0
        yield SetPart(title, position, blends.neighbours(title)), cycle
    for each in solve_passages(body, blends) if transitions else ():
        turn = each.clip.turn if isinstance(each.clip, Transition) else 0.0
        yield SetPart(each.title, follows=each.follows, leads_to=each.leads_to, turn=turn), each.clip


def _sinking(blends: BlendSet) -> list[str]:
    (first, second), depth = max(blends.depths.items(), key=lambda item: item[1])
    if depth <= blends.deepest_allowed:
        return []
    remedy = "Switch between them, or use the engine's foot IK"
    return [f"A blend of {first} and {second} puts a foot {length_text(depth)} into the floor. {remedy}"]


def _retire(action: Action, change: Transaction) -> list[str]:
    """A clip of the set that is being replaced."""
    if not is_edited(action) and action.users == action.use_fake_user:
        change.discard(action)
        return []
    change.on_success(partial(action.pop, saved_cycle.SET))
    change.rename(action, f"{action.name[:50]} (old)")
    return [f"'{action.name}' was edited or is in use, so it is kept beside the new set"]
