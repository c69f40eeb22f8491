"""Brings walks and locks that an earlier release saved up to the present format.

That happens as their file is opened, or for an appended character before its first job. No key is touched.
To add a format, raise `saved_walk.FORMAT`, and add one function to `_STEPS`.
"""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Object
from mathutils import Matrix

from ...analysis.sampled_motion import ball_in_foot_space
from ...anatomy.soles import sole_of
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...solver.footfalls import Footfalls
from ...solver.footprints import Footprint
from ...solver.planning.cadence import Cadence
from ...solver.planning.plan import Plan
from ...solver.planning.trajectory import Trajectory
from ...solver.timeline import Timeline
from ..animation.playback_snapshot import ALONE, PlaybackSnapshot
from ..rig.rig import read_rig
from . import footprints, saved_lock, saved_plan, solved_settings
from .control_objects import controls_of
from .saved_walk import FORMAT, Walk, character_of
from .walk_settings import defaults, read_settings


def require_current_format(armature: Object) -> None:
    """Migrates the character's walks if they are older, and refuses them if they are newer."""
    character = character_of(armature)
    if character and character.format > FORMAT:
        raise Refusal(
            f"The walks of '{armature.name}' were saved by a newer Footfall (format {character.format}). "
            "Update Footfall"
        )
    while character and character.format < FORMAT and not character.id_data.library:
        _STEPS[character.format](character)
        character.format += 1


def _from_format_1(character: Any) -> None:
    """Format 1 has unlabelled arrays, a record on each footprint, and a lock's footprints under the ball."""
    locks = [walk for walk in character.walks if walk.kind == "LOCK"]
    balls = _balls_of_the_feet(character.armature) if locks else []  # First, since it may refuse.
    for walk in character.walks:
        objects = controls_of(walk, "footprint", expected=walk.pop("footprints", 0))
        records = {obj: obj.pop("footfall_laid") for obj in objects}
        if walk.kind == "LOCK":
            _lock_from_format_1(walk, records, balls)
        else:
            _walk_from_format_1(walk, records)
    if character.before:
        character.before = _snapshot_from_format_1(json.loads(character.before)).to_json()


def _walk_from_format_1(walk: Walk, records: dict[Object, list[float]]) -> None:
    first_frame, frames_per_second, samples_per_frame = walk.pop("clock")
    timeline = Timeline(int(first_frame), walk.frame_end, frames_per_second, int(samples_per_frame))
    plan, edited, last_pose = _unpacked(walk.pop("plan")), walk.pop("edited"), walk.pop("posture")
    walk[saved_plan.TIMELINE] = asdict(timeline)
    walk[saved_plan.PLAN] = saved_plan.plan_fields(plan)
    walk[saved_plan.EDITED_PLAN] = saved_plan.plan_fields(_unpacked(edited)) if edited else {}
    walk[saved_plan.LAST_POSE] = {"deltas": last_pose.pop("moves"), **last_pose}
    walk[footprints.LAID] = footprints.as_table(plan.footprints(timeline))
    for obj, (leg, number, *_) in records.items():
        obj[footprints.LEG], obj[footprints.NUMBER] = int(leg), int(number)
    # It has no record of what it was solved with, and the settings as they stand are the best guess.
    settings = read_settings(walk.settings.footfall_walk) if walk.settings else defaults()
    record = solved_settings.record_of(walk, settings | {"frame_start": walk.frame_start, "frame_end": walk.frame_end})
    walk[solved_settings.RECORD] = record.as_saved()


def _unpacked(saved: dict[str, Any]) -> Plan:
    legs = len(saved["contacts"])
    samples = np.reshape(saved["samples"], (-1, 7 + 2 * legs))
    times, position, heading, frequency, run_weight, stance, phases = np.split(
        samples, [1, 4, 5, 6, 7, 7 + legs], axis=1
    )
    contacts = [np.reshape(saved["contacts"][str(leg)], (-1, 18)) for leg in range(legs)]
    return Plan(
        Trajectory(times[:, 0], position, heading[:, 0]),
        Cadence(times[:, 0], frequency[:, 0], stance, phases, run_weight[:, 0]),
        [Footfalls(each[:, 0], each[:, 1], each[:, 2:].reshape(-1, 4, 4)) for each in contacts],
    )


def _lock_from_format_1(walk: Walk, records: dict[Any, list[float]], balls: list[Floats]) -> None:
    laid: dict[tuple[int, float], Footprint] = {}
    counts = Counter[int]()
    for leg, down, up in sorted(json.loads(walk.pop("contacts")), key=lambda contact: contact[1]):
        laid[leg, down] = Footprint(leg, counts[leg], down, up, np.eye(4))  # A deleted one has left no place.
        counts[leg] += 1
    for obj, (leg, _, down, _, *place) in records.items():
        contact = int(leg), down
        ball = balls[contact[0]] if contact[0] < len(balls) else np.zeros(3)
        to_ankle = rotations.translation(-ball)
        laid[contact] = replace(laid[contact], place=np.reshape(place, (4, 4)) @ to_ankle)
        obj[footprints.LEG], obj[footprints.NUMBER] = contact[0], laid[contact].number
        obj.matrix_basis @= Matrix(to_ankle.tolist())
        obj.empty_image_offset = np.add(obj.empty_image_offset, ball[:2] / obj.empty_display_size)
        for child in obj.children:
            child.matrix_parent_inverse = Matrix.Translation(ball.tolist()) @ child.matrix_parent_inverse
    walk[footprints.LAID] = footprints.as_table(list(laid.values()))
    walk[saved_lock.DRIFT] = walk.pop("skate")


def _balls_of_the_feet(armature: Object) -> list[Floats]:
    rig = read_rig(armature)
    return [ball_in_foot_space(sole_of(rig.skeleton, rig.bone_map, leg)) for leg in rig.bone_map.legs]


def _snapshot_from_format_1(before: dict[str, Any]) -> PlaybackSnapshot:
    settings = before["settings"]
    return PlaybackSnapshot(
        was_animated=before["was_animated"],
        had_action=before["had_action"],
        blending={name: settings[name] for name in ALONE},
        used_nla=settings["use_nla"],
        values=before["values"],
    )


_STEPS = {1: _from_format_1}  # by the format that each starts from


@persistent  # type: ignore[untyped-decorator]
def _migrate_file(*_: object) -> None:
    collections: Any = bpy.data.collections
    for armature in [each.footfall.armature for each in collections if each.is_property_set("footfall")]:
        with suppress(Refusal):  # The character's next job says it.
            if armature:
                require_current_format(armature)


def register() -> None:
    bpy.app.handlers.load_post.append(_migrate_file)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_migrate_file)
