"""A walk's plan as it is saved, and its footfalls to and from footprints.

The plan is what `update_walk` measures the animator's edits against. It also holds the contacts just outside the
walk's frames, which have no footprints but which the first and the last swing come from and go to.
"""

import json
from dataclasses import replace

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints
from ...geometry.ground import Ground, Level
from ...solver.body.body import Body
from ...solver.body.foot import Foot
from ...solver.footfalls import Footfalls
from ...solver.planning.apply_edits import Edit
from ...solver.planning.cadence import Pace
from ...solver.planning.plan import Plan
from ...solver.planning.trajectory import Route
from ...solver.posing.handover import Posture
from ...solver.terrain.footholds import out_of_risers
from ...solver.terrain.ground_snap import on_surface
from ...solver.timeline import Timeline
from ..core.transaction import Transaction
from .control_objects import store
from .footprints import Footprint, Found, SoleShape
from .saved_walk import Walk

_GROUND_SLACK = 2e-3  # hip heights; a ground that has moved by less leaves no gap that could be seen


def save_plan(walk: Walk, plan: Plan, timeline: Timeline, change: Transaction) -> None:
    clock = [float(timeline.first_frame), timeline.frames_per_second, float(timeline.samples_per_frame)]
    store(walk, {"clock": clock, "plan": _packed(plan), "edited": {}}, change)


def save_edited(walk: Walk, plan: Plan, change: Transaction) -> None:
    """The plan as the footprints have changed it, for the next walk to carry on from."""
    store(walk, {"edited": _packed(plan)}, change)


def load_plan(walk: Walk, as_edited: bool = False) -> tuple[Plan, Timeline]:
    """The timeline has the frame rate that the walk was made at: its keys and footprints are in those frames."""
    saved = walk["edited"] if as_edited and len(walk["edited"]) else walk["plan"]
    legs = len(saved["contacts"])
    samples = np.array(saved["samples"]).reshape(-1, 7 + 2 * legs)
    times, position, heading, frequency, bounce, stance, phases = np.split(samples, [1, 4, 5, 6, 7, 7 + legs], axis=1)
    contacts = [np.array(saved["contacts"][str(leg)]).reshape(-1, 18) for leg in range(legs)]
    plan = Plan(
        Route(times[:, 0], position, heading[:, 0]),
        Pace(times[:, 0], frequency[:, 0], stance, phases, bounce[:, 0]),
        [Footfalls(each[:, 0], each[:, 1], each[:, 2:].reshape(-1, 4, 4)) for each in contacts],
    )
    first, rate, samples_per_frame = walk["clock"]
    return plan, Timeline(int(first), walk.frame_end, rate, int(samples_per_frame))


def save_posture(walk: Walk, posture: Posture, change: Transaction) -> None:
    """The walk's last, for the next walk to start in."""
    moves, frames = np.array([*posture.moves.values()]).ravel(), posture.foot_frames.ravel()
    saved = {"bones": json.dumps([*posture.moves]), "moves": moves, "foot_frames": frames, "rolls": posture.rolls}
    store(walk, {"posture": saved}, change)


def load_posture(walk: Walk) -> Posture:
    saved = walk["posture"]
    moves, frames = (np.reshape(saved[part], (-1, 4, 4)) for part in ("moves", "foot_frames"))
    return Posture(dict(zip(json.loads(saved["bones"]), moves, strict=True)), frames, np.array(saved["rolls"]))


def save_ground_heights(walk: Walk, plan: Plan, ground: Ground, body: Body, change: Transaction) -> None:
    """Under each contact, to tell later whether the ground is still where the footprints were laid on it."""
    legs = () if isinstance(ground, Level) else enumerate(_ground_heights(plan, ground, body))
    store(walk, {"ground_heights": {str(leg): heights.astype(float) for leg, heights in legs}}, change)


def stranded(walk: Walk, found: list[Found], plan: Plan, ground: Ground, body: Body) -> list[Found]:
    """The untouched footprints that the ground has moved from since they were laid."""
    if not (saved := walk.get("ground_heights")):
        return []
    is_as_laid = [
        np.isclose(heights, np.array(saved[str(leg)]), rtol=0, atol=_GROUND_SLACK * body.hip_height, equal_nan=True)
        for leg, heights in enumerate(_ground_heights(plan, ground, body))
    ]
    return [each for each in found if each.now is each.laid and not is_as_laid[each.laid.leg][each.laid.number]]


def _ground_heights(plan: Plan, ground: Ground, body: Body) -> list[Floats]:
    return [ground.under(falls.position, 0.5 * body.hip_height)[0] for falls in plan.footfalls]


def first_solved_frame(walk: Walk) -> int:
    return int(walk["clock"][0])


def _packed(plan: Plan) -> dict[str, object]:
    route, pace = plan.route, plan.pace
    samples = route.times, route.position, route.heading, pace.frequency, pace.bounce, pace.stance, pace.phases
    contacts = (np.column_stack([falls.down, falls.up, falls.place.reshape(-1, 16)]) for falls in plan.footfalls)
    return {
        "samples": np.column_stack(samples).ravel(),
        "contacts": {str(leg): each.ravel() for leg, each in enumerate(contacts)},
    }


def footprints_of(plan: Plan, timeline: Timeline) -> list[Footprint]:
    prints = []
    for leg, falls in enumerate(plan.footfalls):
        down, up = timeline.frame_at(falls.down).tolist(), timeline.frame_at(falls.up).tolist()
        prints += [Footprint(leg, i, down[i], up[i], falls.place[i]) for i in _shown(falls, timeline)]
    return prints


def sole_shapes(body: Body) -> list[SoleShape]:
    least = 0.05 * body.leg_length
    ends = [leg.foot.outline[[0, -1], 1].tolist() for leg in body.legs]
    return [
        SoleShape(leg.side, min(back, -least), max(front, least))
        for leg, (back, front) in zip(body.legs, ends, strict=True)
    ]


def edits_from(found: list[Found], plan: Plan, timeline: Timeline, body: Body, ground: Ground) -> list[Edit]:
    if len(plan.footfalls) != len(body.legs):
        raise Refusal("The walk was made for another number of legs. Press Generate Walk")
    edits = []
    for number, (leg, planned) in enumerate(zip(body.legs, plan.footfalls, strict=True)):
        own = [each for each in found if each.now.leg == number]
        if not own:
            raise Refusal("One foot has no footprints left. Undo their deletion, or press Generate Walk")
        numbers = np.array([each.now.number for each in own])
        falls = planned[numbers]
        for i, each in enumerate(own):
            if each.now is not each.laid:
                falls.down[i], falls.up[i] = timeline.time_at(np.array([each.now.frame_down, each.now.frame_up]))
                falls.place[i] = (
                    each.now.place if isinstance(ground, Level) else _grounded(each, leg.foot, ground, body)
                )
        edits.append(_with_unshown(Edit(falls, numbers), planned, _shown(planned, timeline)))
    return edits


def _shown(falls: Footfalls, timeline: Timeline) -> list[int]:
    """The contacts within the walk's frames; for a foot that is in the air throughout, the one that it left."""
    within = np.flatnonzero((falls.up >= 0) & (falls.down <= timeline.duration_s)).tolist()
    return within or [int(falls.locate(np.zeros(1))[0][0])]


def _grounded(found: Found, foot: Foot, ground: Ground, body: Body) -> Floats:
    """A footprint that was slid along, or into, the ground lies on it. One that was lifted or tilted is left so."""
    place, laid = found.now.place, found.laid.place
    settled, exists = on_surface(foot, ground, out_of_risers(body, foot, ground, place)[None], body.hip_height)
    slid = abs(place[2, 3] - laid[2, 3]) < 1e-4 * body.hip_height and abs(place[2, 2] - laid[2, 2]) < 1e-4
    return settled[0] if exists[0] and (slid or place[2, 3] < settled[0, 2, 3]) else place


def _with_unshown(edit: Edit, planned: Footfalls, shown: list[int]) -> Edit:
    """The contacts beyond each end go with the footprint at that end: they move with it, or are deleted with it."""
    falls, numbers = edit.footfalls, edit.planned

    def following(end: int, beyond: Ints) -> Footfalls:
        was = planned[numbers[[end]]]
        later_s = falls.up[end] - was.up[0] if end else falls.down[end] - was.down[0]
        outer = planned[beyond]
        shift = rotations.translation(falls.position[end] - was.position[0])
        return replace(outer, down=outer.down + later_s, up=outer.up + later_s, place=shift @ outer.place)

    before = np.arange(shown[0] if numbers[0] == shown[0] else 0)
    after = np.arange(shown[-1] + 1 if numbers[-1] == shown[-1] else len(planned), len(planned))
    return Edit(following(0, before) + falls + following(-1, after), np.r_[before, numbers, after])
