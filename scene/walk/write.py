"""Puts a solved walk into the scene, and takes it out again."""

from bpy.types import Object

from ...solver.posing.incremental import Solution
from ..animation.actions import animate, keyed_action, rekeyed, retire, store_key_checksums
from ..core.transaction import Transaction
from ..rig.hocks import hand_over_hocks, resting_hocks
from ..rig.rig import forget_rig
from ..state import nla_stack
from ..state.control_objects import discard_entry
from ..state.footprints import discard_pictures
from ..state.ik_helper_rig import constraint_name, fit_leg_rig, set_copy_constraints
from ..state.saved_plan import save_last_pose
from ..state.saved_walk import Walk, walks_of
from .read_inputs import WalkInputs
from .solve_cache import keep
from .walk_keys import character_channels, helper_channels, influence_channels, target_channels

_USERS_OF_A_WALKS_ACTION = 2  # its strip and its entry


def write_motion(walk: Walk, inputs: WalkInputs, solution: Solution, change: Transaction) -> list[str]:
    """Replaces the keys on the character and on its controls. Returns warnings."""
    motion, timeline = solution.motion, solution.timeline
    rig, body, frames = inputs.placement.rig, inputs.placement.body, timeline.frames
    legs, warnings = fit_leg_rig(walk, rig, body, change)
    for target, track in zip(legs.targets, motion.feet, strict=True):
        warnings += animate(target, target_channels(target, track, timeline), change)
    warnings += animate(legs.helper, helper_channels(legs.helper, body, motion, timeline), change)

    moving = character_channels(rig, body, motion, frames, inputs.placement.floor_frame, inputs.world)
    moving += influence_channels(rig.armature, legs.followers, constraint_name(walk), frames)
    channels = [*{each.data_path: each for each in (*inputs.static, *resting_hocks(rig, frames), *moving)}.values()]
    name, span = f"{rig.armature.name[:36]} {walk.name[:20]}", (timeline.first_frame, timeline.last_frame)
    # Hocks are keyed from what then plays, which could not be taken back in place.
    can_stay = nla_stack.plays(rig.armature, walk, span) and not rig.control_map.hocks
    if not (can_stay and rekeyed(walk.action, _USERS_OF_A_WALKS_ACTION, channels, change)):
        warnings += retire(walk.action, change)
        nla_stack.play(rig.armature, walk, keyed_action(name, rig.armature, channels, change), span, change)
    nla_stack.bring_back(rig.armature, change)
    rig.armature.update_tag(refresh={"TIME"})  # New keys in the same action do not show until the frame changes.
    if rig.control_map.hocks:
        hand_over_hocks(rig, walk.action, timeline.last_frame)
        store_key_checksums(walk.action)  # Again, or those keys would pass for the animator's.
    keep(walk, inputs, solution)
    save_last_pose(walk, motion.last_pose(timeline.duration_s), change)
    return warnings


def discard_walk(armature: Object, walk: Walk, change: Transaction) -> list[str]:
    """Its keys, constraints, controls and entry. Returns warnings."""
    warnings = retire(walk.action, change)
    warnings += nla_stack.stop(armature, walk, change)
    set_copy_constraints(armature, constraint_name(walk), None, {}, change)
    discard_pictures(change)
    if len(walks_of(armature)) == 1:
        forget_rig(armature, change)
    return warnings + discard_entry(walk, change)
