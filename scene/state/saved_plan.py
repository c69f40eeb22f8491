"""A walk's plan and its last pose, as its entry holds them.

The plan is what `update_walk` measures the animator's edits against. It also holds the contacts just outside the
walk's frames, which have no footprints but which the first and the last swing come from and go to.
Each array is saved flat, under the name that its field has in the solver.
"""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from bpy.types import Object

from ...geometry.arrays import Floats
from ...geometry.ground import Ground, LevelGround
from ...geometry.moving_ground import Support
from ...solver.body.body import Body
from ...solver.footfalls import Footfalls
from ...solver.planning.cadence import Cadence
from ...solver.planning.plan import Plan
from ...solver.planning.trajectory import Trajectory
from ...solver.posing.handover import PoseSnapshot
from ...solver.timeline import Timeline
from ..core.transaction import Transaction
from .control_objects import store
from .footprints import FootprintObject
from .saved_walk import Walk

TIMELINE, PLAN, EDITED_PLAN, LAST_POSE = "timeline", "plan", "edited_plan", "last_pose"
PLACING, SUPPORTS, GROUND_HEIGHTS = "placing", "supports", "ground_heights"
_GROUND_SLACK = 2e-3  # hip heights; a ground that has moved by less leaves no gap that could be seen


def save_plan(walk: Walk, plan: Plan, timeline: Timeline, change: Transaction) -> None:
    store(walk, {TIMELINE: asdict(timeline), PLAN: plan_fields(plan), EDITED_PLAN: {}}, change)


def save_edited(walk: Walk, plan: Plan, change: Transaction) -> None:
    """Saves the plan as the footprints have changed it, for the next walk to carry on from."""
    store(walk, {EDITED_PLAN: plan_fields(plan)}, change)


def plan_fields(plan: Plan) -> dict[str, Any]:
    stalled = () if plan.cadence.stalled is None else ("stalled",)
    return {
        "trajectory": _flat(plan.trajectory, "times", "position", "heading"),
        "cadence": _flat(plan.cadence, "frequency", "stance", "phases", "run_weight", *stalled),
        "footfalls": [_flat(falls, "down", "up", "place") for falls in plan.footfalls],
        **(_flat(plan, "marks_s") if len(plan.marks_s) else {}),
    }


def load_plan(walk: Walk, as_edited: bool = False) -> Plan:
    saved = walk[EDITED_PLAN] if as_edited and len(walk[EDITED_PLAN]) else walk[PLAN]
    trajectory, cadence, legs = saved["trajectory"], saved["cadence"], len(saved["footfalls"])
    times = np.array(trajectory["times"])
    stance, phases = (np.reshape(cadence[name], (-1, legs)) for name in ("stance", "phases"))
    stalled = np.array(cadence["stalled"]) if "stalled" in cadence else None
    return Plan(
        Trajectory(times, np.reshape(trajectory["position"], (-1, 3)), np.array(trajectory["heading"])),
        Cadence(
            times, np.array(cadence["frequency"]), stance, phases, np.array(cadence["run_weight"]), stalled=stalled
        ),
        [
            Footfalls(np.array(each["down"]), np.array(each["up"]), _matrices(each["place"]))
            for each in saved["footfalls"]
        ],
        np.array(saved.get("marks_s", ())),
    )


def load_timeline(walk: Walk) -> Timeline:
    """It has the frame rate that the walk was made at: its keys and footprints are in those frames."""
    return Timeline(**walk[TIMELINE].to_dict())


def save_last_pose(walk: Walk, last_pose: PoseSnapshot, change: Transaction) -> None:
    """Saves the pose that the next walk starts in."""
    saved = {"bones": json.dumps([*last_pose.deltas]), "deltas": np.array([*last_pose.deltas.values()]).ravel()}
    store(walk, {LAST_POSE: saved | _flat(last_pose, "foot_frames", "rolls")}, change)


def load_last_pose(walk: Walk) -> PoseSnapshot:
    saved = walk[LAST_POSE]
    deltas = dict(zip(json.loads(saved["bones"]), _matrices(saved["deltas"]), strict=True))
    return PoseSnapshot(deltas, _matrices(saved["foot_frames"]), np.array(saved["rolls"]))


def save_placing(walk: Walk, world: Floats, route_move: Floats, change: Transaction) -> None:
    """Saves where the armature object was, and how far the path and the mark are taken along with it."""
    store(walk, {PLACING: {"world": world.ravel(), "route_move": route_move.ravel()}}, change)


def load_placing(walk: Walk) -> tuple[Floats | None, Floats]:
    """A walk from format 1 does not know where its armature was."""
    if not (saved := walk.get(PLACING)):
        return None, np.eye(4)
    return _matrices(saved["world"])[0], _matrices(saved["route_move"])[0]


def save_supports(walk: Walk, supports: list[Support], objects: list[Object | None], change: Transaction) -> None:
    """`objects` has one for each part of the moving ground."""
    saved = [
        {"object": objects[each.part], "inverse": each.inverse.ravel(), "from_frame": each.from_frame}
        for each in supports
    ]
    store(walk, {SUPPORTS: saved or None}, change)


def load_supports(walk: Walk) -> list[tuple[Object | None, Floats, float]]:
    """The object, the inverse and the frame of each. A walk on ground that stands still has none."""
    return [(each.get("object"), _matrices(each["inverse"])[0], each["from_frame"]) for each in walk.get(SUPPORTS, ())]


def save_ground_heights(walk: Walk, plan: Plan, ground: Ground, body: Body, change: Transaction) -> None:
    """Saves the height under each contact, to tell later whether the ground is still where it was."""
    legs = () if isinstance(ground, LevelGround) else enumerate(_ground_heights(plan, ground, body))
    store(walk, {GROUND_HEIGHTS: {str(leg): heights.astype(float) for leg, heights in legs}}, change)


def stranded(walk: Walk, found: list[FootprintObject], plan: Plan, ground: Ground, body: Body) -> list[FootprintObject]:
    """The untouched footprints that the ground has moved from since they were laid."""
    if not (saved := walk.get(GROUND_HEIGHTS)):
        return []
    is_as_laid = [
        np.isclose(heights, np.array(saved[str(leg)]), rtol=0, atol=_GROUND_SLACK * body.hip_height, equal_nan=True)
        for leg, heights in enumerate(_ground_heights(plan, ground, body))
    ]
    return [each for each in found if not (each.is_edited or is_as_laid[each.laid.leg][each.laid.number])]


def _ground_heights(plan: Plan, ground: Ground, body: Body) -> list[Floats]:
    return [ground.under(falls.position, body.hip_height / 2)[0] for falls in plan.footfalls]


def _flat(record: object, *names: str) -> dict[str, Floats]:
    return {name: np.array(getattr(record, name), float).ravel() for name in names}


def _matrices(numbers: Any) -> Floats:
    return np.reshape(numbers, (-1, 4, 4))
