"""Try, and look: before a bone map's first walk, a few poses of a stride are evaluated and checked.

Constraints that spoil them are turned off. If that is not enough, the next likeliest map is tried.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice

import bpy
import numpy as np

from ...anatomy.trial_faults import (
    STRETCHED,
    TrialFault,
    dragged_feet,
    hovering_feet,
    left_behind,
    missing_legs,
    stray_bones,
    stretch_of,
    sunken_skin,
    torn_skin,
)
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.ground import LevelGround
from ...solver.footfalls import OutOfReach
from ...solver.gait_curves.procedural import ProceduralGait
from ...solver.planning.choose_cadence import stride_duration
from ...solver.planning.gait_settings import GaitSettings
from ...solver.planning.natural_pace import natural_speed
from ...solver.planning.plan_walk import plan_walk
from ...solver.planning.request import TrajectoryRequest
from ...solver.posing.clearance import kept_off_ground
from ...solver.posing.solve import SolvedMotion, solve_motion
from ...solver.timeline import Timeline
from ..animation.keys import Channel
from ..core.properties import overwrite_properties, write_properties
from ..core.sampling import evaluated, evaluated_points, posed
from ..core.transaction import Transaction
from ..rig import saved_bone_map
from ..rig.bone_map_properties import saved_rig
from ..rig.hocks import aimed_hocks, aiming_passes
from ..rig.placement import Placement, posed_delta, read_placement
from ..rig.read_constraints import constraint_owners, read_constraints
from ..rig.read_skin import skin_meshes
from ..rig.rig import Rig, detected_rigs
from ..rig.static_channels import static_channels
from ..state.other_animation import unanimated
from .low_parts import low_parts_at_rest
from .walk_keys import character_channels

_POSES = 6  # through one stride
_FRAMES_A_POSE = 4
_NEARLY = 0.75  # of a stretch that shows; so much in a few poses may be all of it in those between
_SETTLING_PASSES = 3  # Bones in a dependency cycle lag behind a jump in time.
_MOST_MAPS, _MOST_BYPASSES = 4, 3

# The bones that were bypassed for each kind of character that has passed. To pose one of several linked copies has
# Blender evaluate them all, so a trial for each would take time by the square of their number.
Passed = dict[Hashable, tuple[str, ...]]


class MapRefusal(Refusal):
    """No bone map walks rightly. It comes with the likeliest, and the bone at fault."""

    def __init__(self, message: str, rig: Rig, bone: str) -> None:
        super().__init__(message)
        self.rig, self.bone = rig, bone


def tried(rig: Rig, passed: Passed) -> Placement:
    """The character's placement with the first rig that passes. One that the user has asked for is only warned of."""
    armature = rig.armature
    if saved_bone_map.is_tried(armature):
        return read_placement(rig)
    if (kind := _kind_of(rig)) in passed:
        return read_placement(replace(rig, bypassed=passed[kind]))
    is_edited = bool(saved_bone_map.edited_parts(armature))
    others = () if is_edited else (each for each in detected_rigs(armature) if _is_a_rival(each, rig))
    placement, faults = _best(islice(chain([replace(rig, bypassed=())], others), _MOST_MAPS))
    if not faults:
        passed[_kind_of(placement.rig)] = placement.rig.bypassed
        return placement
    fault, saved = max(faults, key=lambda each: each.is_grave), saved_rig(armature)
    if fault.is_grave and not is_edited and not (saved and saved.format and not saved.is_for_walks):
        remedy = "Press Detect Rig in the Rig panel, and then correct the bone map or walk with it as it is"
        remedy = (
            f"{fault.remedy}, or press Detect Rig in the Rig panel to walk all the same" if fault.remedy else remedy
        )
        raise MapRefusal(f"'{armature.name}' would not walk rightly: {fault.what}. {remedy}", placement.rig, fault.bone)
    remedy = fault.remedy or "Check its part of the bone map in the Rig panel"
    warning = f"{fault.what[0].upper()}{fault.what[1:]}. {remedy}"
    return replace(placement, warnings=(*placement.warnings, warning))


def _kind_of(rig: Rig) -> Hashable:
    """The same for the linked copies that make up a crowd."""
    constraints = read_constraints(rig.armature, ()).constraints
    meshes = tuple((obj.data, *(each.type for each in obj.modifiers)) for obj in skin_meshes(rig.armature))
    return rig.armature.data, rig.bone_map, tuple(constraints.items()), frozenset(meshes)


def _best(candidates: Iterable[Rig]) -> tuple[Placement, list[TrialFault]]:
    """The first that no other map or bypass could better, or else the one with the slightest faults."""
    trials = []
    for placement, faults in chain.from_iterable(map(_with_bypasses, candidates)):
        if all(fault.remedy for fault in faults):
            return placement, faults
        trials.append((placement, faults))
    return min(trials, key=lambda trial: _weight(trial[1]))


def _is_a_rival(other: Rig, likeliest: Rig) -> bool:
    """A far-fetched map can pass too, with the body on its side and an arm for a leg."""
    return other.bone_map != likeliest.bone_map and len(other.bone_map.doubts) <= len(likeliest.bone_map.doubts)


def _weight(faults: list[TrialFault]) -> tuple[bool, int]:
    return any(fault.is_grave for fault in faults), len(faults)


def _with_bypasses(rig: Rig) -> Iterator[tuple[Placement, list[TrialFault]]]:
    """As it is, then without the constraints on each stray bone in turn, and at last without any."""
    placement = read_placement(rig)
    try:
        motion = _a_stride(placement)
    except OutOfReach as strain:
        thigh = rig.bone_map.legs[strain.leg].segments[0]
        yield placement, [TrialFault(thigh, f"the leg with '{thigh}' cannot reach the ground")]
        return
    of_the_map = [*dragged_feet(rig.skeleton, rig.bone_map), *missing_legs(rig.skeleton, rig.bone_map)]
    everyone = constraint_owners(rig.armature)
    for attempt in range(_MOST_BYPASSES + 2):
        strays, of_skin = _look(placement, motion, _FRAMES_A_POSE)
        yield placement, [*strays, *of_skin, *of_the_map]
        left = [bone for bone in everyone if bone not in rig.bypassed]
        if not (strays and left):
            return
        culprits = [
            bone for bone in constraint_owners(rig.armature, [each.bone for each in strays[:1]]) if bone in left
        ]
        rig = replace(rig, bypassed=(*rig.bypassed, *((culprits or left) if attempt < _MOST_BYPASSES else left)))
        placement = read_placement(rig)


def _a_stride(placement: Placement) -> SolvedMotion:
    body, settings, frames = placement.body, GaitSettings(), _POSES * _FRAMES_A_POSE
    timeline = Timeline.fitting(
        0, frames, frames / stride_duration(body, settings, natural_speed(body, settings)), body.beat_s
    )
    floor = LevelGround(float(placement.resting.position[2]))
    plan = plan_walk(body, settings, TrajectoryRequest(placement.resting), floor, timeline)
    return kept_off_ground(body, solve_motion(body, ProceduralGait(settings.style), plan, floor, timeline), floor)


def _look(placement: Placement, motion: SolvedMotion, frames_a_pose: int) -> tuple[list[TrialFault], list[TrialFault]]:
    """The bones that stray, and the skin that tears or sinks."""
    rig, body, frames = placement.rig, placement.body, np.arange(len(motion.travel), dtype=float)
    channels = [
        *static_channels(rig, set(), frames),
        *low_parts_at_rest(placement, set(), np.array([bpy.context.scene.frame_current_final])),
        *character_channels(rig, body, motion, frames, placement.floor_frame),
    ]
    from_rest = {bone: rotations.after(deltas, body.from_rest) for bone, deltas in motion.deltas.items()}
    rows, bones = range(1, len(frames), frames_a_pose), [bone for bone in rig.bone_map.bones if bone in motion.deltas]
    meshes, seen, posed_skins = skin_meshes(rig.armature), [], []
    moving = [channel for channel in channels if len(channel.values) > 1]
    with evaluated([rig.armature, *meshes]), posed(rig.armature), unanimated(rig.armature), ExitStack() as restore:
        restore.callback(bpy.context.view_layer.update)
        # The pose is put back once, and so only the first writing of each property has to be remembered.
        write_properties(rig.armature, _values(channels, rows[0]), Transaction(restore))
        for row in rows:
            overwrite_properties(rig.armature, _values(moving, row))
            _settle(rig)
            for _ in aiming_passes(rig):
                hocks = aimed_hocks(rig, {bone: deltas[row] for bone, deltas in from_rest.items()})
                write_properties(rig.armature, _values(hocks, 0), Transaction(restore))
                _settle(rig)
            seen.append([posed_delta(rig, bone) for bone in bones])
            posed_skins.append(evaluated_points(meshes))
    sent = {bone: from_rest[bone][rows] for bone in bones}
    strays = stray_bones(rig.skeleton, rig.bone_map, sent, dict(zip(bones, np.swapaxes(seen, 0, 1), strict=True)))
    skin = rig.skeleton.skin
    if skin is None or any(len(points) != len(skin.points) for points in posed_skins):
        return strays, []
    skins = np.array(posed_skins)
    stretch, edge = stretch_of(skin, skins)
    if frames_a_pose > 1 and _NEARLY * STRETCHED < stretch < STRETCHED:
        return _look(placement, motion, 1)
    heights = skins[..., 2] - placement.resting.position[2]
    tears = left_behind(rig.skeleton, rig.bone_map, skins)
    tears += torn_skin(rig.skeleton, rig.bone_map, stretch, edge)
    of_the_floor = (check(rig.skeleton, rig.bone_map, heights) for check in (sunken_skin, hovering_feet))
    return strays, [*tears, *chain.from_iterable(of_the_floor)]


def _values(channels: list[Channel], row: int) -> dict[str, list[float]]:
    return {channel.data_path: channel.values[min(row, len(channel.values) - 1)].tolist() for channel in channels}


def _settle(rig: Rig) -> None:
    for _ in range(_SETTLING_PASSES if any(bone.constraints for bone in rig.armature.pose.bones) else 1):
        rig.armature.update_tag()
        bpy.context.view_layer.update()
