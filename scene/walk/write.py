"""Puts a solved walk into the scene, and takes it out again."""

import math

import numpy as np
from bpy.types import Object

from ...geometry import rotations
from ...geometry.arrays import Floats, Ints
from ...solver.body.body import Leg
from ...solver.footfalls import Footfalls
from ...solver.posing.clearance import kept_off_ground
from ...solver.posing.handover import EndPoses
from ...solver.posing.riding import Ride, ridden
from ...solver.posing.solve import SolvedMotion
from ...solver.terrain.ground_profile import HIGHEST_STEP
from ..animation.actions import animate, keyed_action, pose_and_animate, rekeyed, retire, store_key_checksums
from ..animation.keys import Channel
from ..core.transaction import Transaction
from ..rig.hocks import hand_over_hocks, resting_hocks
from ..rig.rig import forget_rig, root_of
from ..state import nla_stack
from ..state.control_objects import discard_entry, store
from ..state.footprints import discard_pictures, read_footprints, rest_on
from ..state.ik_helper_rig import LegRig, fit_leg_rig
from ..state.leg_ties import Playing, tie_channels, tie_legs, tie_name, untie
from ..state.saved_plan import save_last_pose
from ..state.saved_walk import Walk, walks_of
from ..state.walk_settings import WalkSettings
from . import control_keys, leg_keys, walk_keys
from .blending import blended_at_seams
from .clip_part import clip_channels
from .markers import discard_markers, show_markers
from .planning import Planned
from .read_acting import missed_holds
from .read_shot import Shot, sample_frames
from .sequel import discard_sequel, write_sequel
from .solve_cache import LastSolve, keep, last_solve
from .solving import Solved

STOPS_FOR_CLIP = "stops_for_clip"  # on the entry of a walk whose last steps were planned for the clip after it
_USERS_OF_A_WALKS_ACTION = 2  # its strip and its entry
_TIES_FADE_BEATS = 1.5


def write_walk(
    walk: Walk, shot: Shot, planned: Planned, solved: Solved, settings: WalkSettings, change: Transaction
) -> list[str]:
    """Replaces the keys on the character and on its controls. Returns warnings."""
    placement, timeline, solution = shot.placement, shot.timeline, solved.solution
    rig, body, frames = placement.rig, placement.body, timeline.frames
    in_world, in_object = _motions(shot, planned, solved)
    last, (legs, warnings) = last_solve(walk), fit_leg_rig(walk, rig, body, change)
    keyed = [bone for bone, tie in legs.ties.items() if tie.keyed]
    leg_channels = leg_keys.leg_channels(placement, solution, in_object, keyed, last.leg_channels if last else [])
    warnings += _write_controls(legs, shot, in_world, solution.ends, leg_channels, change)
    own = walk_keys.character_channels(rig, body, in_object, frames, placement.floor_frame, but=keyed)
    left = clip_channels(rig, settings["clip"], settings["clip_part"], frames)
    layers = (*shot.inputs.static, *resting_hocks(rig, frames), *own, *leg_channels, *left)
    channels = [*{each.data_path: each for each in layers}.values()]
    channels = blended_at_seams(channels, shot, solution, {each.data_path for each in left})
    ties = tie_channels(rig.armature, list(legs.ties), tie_name(walk), frames)
    warnings += discard_sequel(rig.armature, walk, change)
    warnings += _play(walk, shot, [*channels, *ties], change)
    _tie(walk, shot, legs, change)
    warnings += write_sequel(walk, shot, planned, solved, in_object, channels, change)
    store(walk, {STOPS_FOR_CLIP: shot.sequel is not None}, change)
    nla_stack.hold_ends(rig.armature, change)
    _rest_footprints(walk, shot, planned, change)
    keep(walk, LastSolve(shot, solution, leg_channels))
    warnings += _cuts(walk, shot) + missed_holds(solution, settings)
    show_markers(walk, body, solution.plan, timeline, settings["footfall_markers"], change)
    save_last_pose(walk, solution.motion.last_pose(timeline.duration_s), change)
    return warnings


def discard_walk(armature: Object, walk: Walk, change: Transaction) -> list[str]:
    """Removes its keys, constraints, controls and entry. Returns warnings."""
    warnings = discard_sequel(armature, walk, change) + retire(walk.action, change)
    untie(armature, tie_name(walk), change)
    warnings += nla_stack.stop(armature, walk, change)
    discard_pictures(change)
    discard_markers(walk, change)
    if len(walks_of(armature)) == 1:
        forget_rig(armature, change)
    return warnings + discard_entry(walk, change)


def _cuts(walk: Walk, shot: Shot) -> list[str]:
    meetings = (shot.before, shot.timeline.first_frame), (shot.sequel and shot.sequel.meeting, shot.timeline.last_frame)
    return [
        f"'{walk.name}' meets animation that is not on its feet at frame {frame}, so the pose jumps there. "
        "Put a clip between the two that gets up or down, or turn off Hand Over"
        for meeting, frame in meetings
        if meeting and meeting.is_off_its_feet
    ]


def _motions(shot: Shot, planned: Planned, solved: Solved) -> tuple[SolvedMotion, SolvedMotion]:
    """The walk in the world, and as it must be keyed on an armature object that is taken to stand still."""
    body, timeline, plan, motion = shot.placement.body, shot.timeline, solved.solution.plan, solved.solution.motion
    motion = kept_off_ground(shot.placement.body_in(motion), motion, planned.ground, timeline.frames_per_second)
    if shot.scenery is None and shot.object_track is None:
        return motion, motion
    frames = sample_frames(timeline.first_frame, timeline.last_frame)
    to_world: Floats = np.tile(np.eye(4), (1, len(frames), 1, 1))
    supports: list[Ints] = [np.zeros(len(falls), int) for falls in plan.footfalls]
    in_world = motion
    if shot.scenery:
        ground, step = shot.scenery.ground, HIGHEST_STEP * body.hip_height
        to_world = np.array([ground.to_world(support, frames) for support in planned.supports])
        supports = [
            ground.supports_of(planned.supports, _middles(leg, falls), timeline.frame_at(falls.down), step)
            for leg, falls in zip(body.legs, plan.footfalls, strict=True)
        ]
        in_world = ridden(body, motion, plan.footfalls, Ride(to_world, supports), timeline)
    if shot.object_track is None:
        return in_world, in_world
    to_object = shot.object_track[0] @ np.linalg.inv(shot.object_track) @ to_world
    return in_world, ridden(body, motion, plan.footfalls, Ride(to_object, supports), timeline)


def _middles(leg: Leg, falls: Footfalls) -> Floats:
    return rotations.move(falls.place, leg.foot.outline.mean(axis=0))


def _write_controls(
    legs: LegRig, shot: Shot, motion: SolvedMotion, ends: EndPoses, leg_channels: list[Channel], change: Transaction
) -> list[str]:
    placement, timeline, warnings = shot.placement, shot.timeline, []
    for target, track in zip(legs.targets, motion.feet, strict=True):
        warnings += animate(target, control_keys.target_channels(target, track, timeline), change)
    channels = control_keys.helper_channels(legs.helper, placement.body, motion, timeline, ends)
    channels += control_keys.toe_channels(legs, placement, motion, timeline, ends)
    channels += control_keys.keyed_bone_channels(placement.rig, legs, leg_channels)
    channels += control_keys.mark_channels(legs.helper, placement, motion, timeline.frames, shot.object_track)
    return warnings + pose_and_animate(legs.helper, channels, change)


def _play(walk: Walk, shot: Shot, channels: list[Channel], change: Transaction) -> list[str]:
    """Its strip lasts until what plays after it begins."""
    rig, timeline, warnings = shot.placement.rig, shot.timeline, []
    name = f"{rig.armature.name[:36]} {walk.name[:20]}"
    span = timeline.first_frame, nla_stack.just_before(shot.sequel.first_frame) if shot.sequel else timeline.last_frame
    # Hocks are keyed from what then plays, which could not be taken back in place.
    can_stay = nla_stack.plays(rig.armature, walk, span) and not rig.control_map.hocks
    if not (can_stay and rekeyed(walk.action, _USERS_OF_A_WALKS_ACTION, channels, change)):
        warnings += retire(walk.action, change)
        nla_stack.play(rig.armature, walk, keyed_action(name, rig.armature, channels, change), span, change)
    nla_stack.bring_back(rig.armature, change)
    rig.armature.update_tag(refresh={"TIME"})  # New keys in the same action do not show until the frame changes.
    return warnings


def _tie(walk: Walk, shot: Shot, legs: LegRig, change: Transaction) -> None:
    rig, body, timeline = shot.placement.rig, shot.placement.body, shot.timeline
    is_riding = shot.scenery or shot.object_track is not None  # The hidden legs stay behind when the walk ends.
    playing = Playing(
        root=root_of(rig),
        is_placed=bool(body.pelvis.bone),
        leg_length=body.leg_length,
        scale=float(np.linalg.norm(rig.skeleton.world[:3, 0])),
        first_frame=timeline.first_frame,
        last_frame=timeline.last_frame,
        fade_frames=0 if is_riding else math.ceil(_TIES_FADE_BEATS * body.beat_s * timeline.frames_per_second),
    )
    tie_legs(rig.armature, tie_name(walk), legs.helper, legs.ties, playing, change)
    if rig.control_map.hocks:
        hand_over_hocks(rig, walk.action, timeline.last_frame)
        store_key_checksums(walk.action)  # Again, or those keys would pass for the animator's.


def _rest_footprints(walk: Walk, shot: Shot, planned: Planned, change: Transaction) -> None:
    """Parents each footprint to the object that it lies on, if that moves."""
    if shot.scenery is None:
        return
    found, body, scenery = read_footprints(walk), shot.placement.body, shot.scenery
    middles = np.array(
        [rotations.move(each.now.place, body.legs[each.now.leg].foot.outline.mean(axis=0)) for each in found]
    )
    frames = np.array([each.now.frame_down for each in found])
    numbers = scenery.ground.supports_of(planned.supports, middles, frames, HIGHEST_STEP * body.hip_height)
    for each, support in zip(found, (planned.supports[number] for number in numbers), strict=True):
        parent = scenery.objects[support.part]
        if parent is None and not np.allclose(support.inverse, np.eye(4)):
            parent = walk.settings  # Ground that is reached by a ride is not where still space has it.
        rest_on(each.obj, parent, support.inverse, change)
