"""Update Walk and Remove Walk."""

import numpy as np
from bpy.types import Object

from ..errors import Refusal
from ..solver.footfalls import OutOfReach
from ..solver.ground import Level
from ..solver.plan import Plan
from ..solver.refitting import Edit, most_moved, refit
from ..solver.solving import solve
from ..solver.timeline import Timeline
from . import layers, locking, sequence
from .controls import ensure_settings
from .footprints import Found, read_footprints, require_in_order, singled_out
from .grounds import read_ground
from .last_solved import last_solved
from .outcome import Outcome
from .owner import require_editable
from .saved_plan import edits_from, load_plan, save_edited
from .saved_walk import require_walk, settings_of
from .staging import refreshed, staging
from .transaction import transaction
from .walk_settings import defaults, manner_of, read_settings
from .walk_writing import discard_walk, write_motion


def update_walk(armature: Object, name: str = "") -> Outcome:
    walk = require_walk(armature, name)
    if walk.kind == "LOCK":
        return locking.update_lock(armature, walk)
    plan, timeline = load_plan(walk)
    saved = settings_of(walk)
    settings = read_settings(saved) if saved else defaults()
    stage, earlier = last_solved(walk)
    with transaction() as change:
        if (stage := stage and refreshed(stage, armature)) is None:
            with staging([armature], change) as read:
                stage = read(armature, timeline.frames)
        found = read_footprints(walk)
        ground = read_ground(settings["ground"]) if settings["ground"] else Level()
        body = stage.placement.body
        require_in_order(found)
        edits = edits_from(found, plan, timeline, body, ground)
        edited, style = refit(body, plan, edits), manner_of(settings, len(body.legs)).style
        start = sequence.posture_before(armature, walk, edited, body)
        try:
            solution = solve(body, style, edited, ground, timeline, start, earlier)
        except OutOfReach as strain:
            raise _out_of_reach(strain, found, plan, edits, timeline) from None
        ensure_settings(walk, change)
        warnings = write_motion(walk, stage, solution, change)
        warnings += sequence.left_behind(armature, walk, edited, timeline)
        save_edited(walk, edited, change)
    return Outcome(f"{walk.name}: solved again from {len(found)} footprints", tuple(warnings))


def remove_walk(armature: Object, name: str = "") -> Outcome:
    walk = require_walk(armature, name)
    if walk.kind == "LOCK":
        return locking.remove_lock(armature, walk)
    require_editable(armature)
    layers.require_playable(armature)
    message = f"Removed {walk.name}"
    with transaction() as change:
        warnings = discard_walk(armature, walk, change)
    return Outcome(message, tuple(warnings))


def _out_of_reach(strain: OutOfReach, found: list[Found], plan: Plan, edits: list[Edit], timeline: Timeline) -> Refusal:
    """The leg that gives out is not always the one whose footprint was moved."""
    strained = strain.leg, int(edits[strain.leg].planned[strain.contact])
    leg, number = most_moved(plan, edits, strain.time_s) or strained
    own = [each for each in found if each.now.leg == leg]
    culprit = min(own, key=lambda each: abs(each.now.number - number))
    frame = float(timeline.frame_at(np.array(strain.time_s)))
    return singled_out(culprit.obj, f"is out of the legs' reach near frame {frame:.0f}. Move it nearer to the others")
