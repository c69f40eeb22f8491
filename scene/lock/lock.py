"""Locks the feet of what an armature plays, in a copy of its action."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, Object

from ...analysis.contacts.drift import worst_drift
from ...analysis.looping import loop_step
from ...errors import Refusal
from ...geometry.arrays import Floats, length
from ...solver.body.from_skeleton import build_body
from ...solver.footprints import FootprintEdit
from ...solver.locking.clip import TravellingClip, as_played
from ...solver.locking.lock import Lock, lock
from ...solver.locking.screening import sole_outside_legs, why_not_this_clip
from ..animation import actions
from ..animation.playback_snapshot import PlaybackSnapshot
from ..core import versions
from ..core.outcome import Outcome
from ..core.owner import require_editable
from ..core.progress import Progress, part_of
from ..core.transaction import Transaction, transaction
from ..core.units import length_text
from ..measure.playback import first_real_frame, playing_span, require_upright, sample_motion, whole_frames
from ..measure.walking_span import walking_span
from ..rig.placement import gravity_for
from ..rig.rig import Rig, forget_rig, read_rig, remember_rig
from ..state import control_objects, nla_stack, walk_sequence
from ..state import saved_lock as record
from ..state.migration import require_current_format
from ..state.saved_lock import LockSettings, release_lock
from ..state.saved_walk import Walk
from ..world.grounds import find_ground, read_ground
from .along_path import PathPlayback, find_path, play_along_path
from .lock_footprints import read_edits, require_in_reach, show_pins
from .lock_keys import LockKeyer
from .source_action import key_frames, play_copy, playing_paths

_VISIBLE_DRIFT, _VISIBLE_MISS, _VISIBLE_STRAIN = 0.001, 0.002, 0.2  # leg lengths
_MOST_MISS_UNASKED = 0.02  # leg lengths
_FEWEST_FRAMES = 3


class FeetHold(Refusal):
    """The clip needs no lock."""


@dataclass(frozen=True)
class _Draft:
    """The copy, playing as the original did."""

    action: Action
    frames: Floats
    t_pose: Floats  # a capture's T-pose, which comes before them
    idle: Floats  # the whole frames that play before and after a walk in place
    playback: PathPlayback | None


def lock_feet(
    armature: Object, *, ground: str | None = None, path: str | None = None, progress: Progress | None = None
) -> Outcome:
    """Makes a copy of what the armature plays, in which the feet do not slide, and makes that the active action.

    `ground` names a mesh or a collection to put the contacts on, and `path` a curve to send a cycle along. On a clip
    that is locked already, one that is left out keeps its saved value, and an empty string clears it.
    """
    _require_lockable(armature)
    again = record.lock_to_replace(armature)
    saved = record.saved_settings(again)
    settings = LockSettings(
        saved.ground if ground is None else find_ground(ground), saved.path if path is None else find_path(path)
    )
    with transaction() as change:
        if again is None:
            warnings = release_lock(armature, change)
            return _lock(armature, record.add_lock(armature, change), settings, (), warnings, change, progress)
        edits, warnings = read_edits(again), []
        if edits and settings.path != saved.path:
            edits, warnings = [], ["The path is another, so the footprints that you had edited are laid afresh"]
        record.play_source(armature, again, change)
        return _lock(armature, again, settings, edits, warnings, change, progress)


def prepare_to_lock_copies(armature: Object) -> None:
    """Refuses a character of which no clip could be locked rightly, and saves its bone map for all the clips to use."""
    _require_lockable(armature)
    rig = read_rig(armature)
    require_upright(rig)
    rig.control_map  # noqa: B018 - refuses a character that cannot be posed
    if bone := sole_outside_legs(rig.skeleton, rig.bone_map):
        raise Refusal(
            f"The soles of '{armature.name}' follow '{bone}', which is in none of the legs that were found, so a lock "
            "would pull the legs from their feet. Correct the legs in Blender's Rig panel, and lock the .blend"
        )
    with transaction() as change:
        remember_rig(armature, rig, change)


def locked_copy(armature: Object) -> Outcome:
    """Plays a locked copy of the action, as a plain action with no footprints. The character's own lock stays.

    It is for clips that the user did not pick, so it refuses one that neither walks nor stands, or would not gain.
    The refusal is then a clause, such as "it falls, sits or lies".
    """
    with transaction() as change:
        rig, name = read_rig(armature), record.locked_name(armature)
        if np.ptp(playing_span(armature)) < _FEWEST_FRAMES:
            raise Refusal("it is too short to hold a step")
        draft = _play_draft(rig, None, change)
        keyer = LockKeyer(rig, draft.frames)
        poses = keyer.sample(draft.frames)
        motion = keyer.motion(poses)
        clip = as_played(motion)
        solved = lock(build_body(rig.skeleton, rig.bone_map, gravity_for(rig)), clip, None, ())
        if reason := why_not_this_clip(motion, clip, solved):
            raise Refusal(reason)
        result, miss = keyer.write(draft.action, poses, solved, draft.t_pose, draft.idle, None)
        drift = worst_drift(motion), worst_drift(keyer.motion(result))
        if drift[0] < _VISIBLE_DRIFT * motion.leg_length:
            raise FeetHold("its feet hold already")
        if drift[1] >= drift[0] or miss > _MOST_MISS_UNASKED * motion.leg_length:
            raise Refusal("the rig keeps its feet from where they would hold")
        actions.store_checksums(draft.action, name, change)
    return Outcome(_message(solved, drift, None), tuple(_doubts(clip, solved, miss)))


def update_lock(armature: Object, walk: Walk) -> Outcome:
    """Solves again from the original, and the footprints as they now stand."""
    _require_lockable(armature)
    if record.has_lost_source(walk):
        raise Refusal("The original of the locked action was deleted. Press Lock Feet to start from what plays now")
    if not record.is_current(armature, walk):
        raise Refusal(
            "The locked action is not the active one. Choose it in the Action Editor, or press Lock Feet to lock "
            "what plays now"
        )
    with transaction() as change:
        edits = read_edits(walk)
        record.play_source(armature, walk, change)
        return _lock(armature, walk, record.saved_settings(walk), edits, [], change, None)


def remove_lock(armature: Object, walk: Walk) -> Outcome:
    """Goes back to the original, unless the animator has since chosen another action."""
    require_editable(armature)
    nla_stack.require_playable(armature)
    if above := walk_sequence.generated_walks(armature):
        raise Refusal(f"The locked clip plays beneath '{above[0].name}'. Remove or bake that walk first")
    with transaction() as change:
        if record.has_lost_source(walk):
            warnings = [*release_lock(armature, change), "The original action was deleted, so the locked one stays"]
        else:
            warnings = record.undo_lock(armature, walk, change)
        forget_rig(armature, change)
    _refresh(armature)
    return Outcome("Removed the lock", tuple(warnings))


def _lock(
    armature: Object,
    walk: Walk,
    settings: LockSettings,
    edits: Sequence[FootprintEdit],
    warnings: list[str],
    change: Transaction,
    progress: Progress | None,
) -> Outcome:
    """The armature is playing the original."""
    rig, animated = read_rig(armature), playing_paths(armature)
    require_upright(rig)
    name, before = record.locked_name(armature), PlaybackSnapshot.of(armature)
    draft = _play_draft(rig, settings.path, change)
    keyer = LockKeyer(rig, draft.frames)
    if not animated and not keyer.cuts:
        raise Refusal(f"'{armature.name}' has no action to lock. Give it one, or press Generate Walk")
    record.remember_before(armature, walk, before.noting(armature, keyer.paths - animated), change)

    poses = keyer.sample(draft.frames, part_of(progress, 0, 0.45))
    motion = keyer.motion(poses)
    clip = draft.playback.clip(motion) if draft.playback else as_played(motion)
    body = build_body(rig.skeleton, rig.bone_map, gravity_for(rig))
    solved = lock(body, clip, read_ground(settings.ground) if settings.ground else None, edits)
    if not any(pin.edit or not pin.phases.slides for pin in solved.pins):
        raise Refusal(
            f"No foot of '{armature.name}' rests on the ground in frames {draft.frames[0]:.0f} to "
            f"{draft.frames[-1]:.0f}, so there is nothing to lock. Choose a clip in which it walks or stands"
        )
    if edits:
        require_in_reach(walk, clip.motion, solved)
    result, miss = keyer.write(draft.action, poses, solved, draft.t_pose, draft.idle, part_of(progress, 0.55, 1))
    drift = worst_drift(motion), worst_drift(keyer.motion(result))

    warnings = [*warnings, *(draft.playback.warnings if draft.playback else ())]
    warnings += _doubts(clip, solved, miss) + actions.retire(walk.action, change, walk.source)
    control_objects.ensure_settings(walk, change)
    warnings += show_pins(walk, body, clip.motion, solved.pins, change)
    actions.store_checksums(draft.action, name, change)
    record.save_lock(walk, draft.action, draft.frames, settings, drift, change)
    remember_rig(armature, rig, change)
    _refresh(armature)
    return Outcome(f"{_message(solved, drift, draft.playback)}. The copy is '{name}'", tuple(warnings))


def _play_draft(rig: Rig, path: Object | None, change: Transaction) -> _Draft:
    if path:
        action, playback = play_along_path(rig, path, change)
        return _Draft(action, playback.frames, np.zeros(0), np.zeros(0), playback)
    whole = playing_span(rig.armature)
    start, end = walking_span(rig, whole)
    first, last = whole_frames(start, end)
    frames = key_frames(first_real_frame(rig, first, last), last)
    if end - start > last - first + 0.01 and loop_step(sample_motion(rig, np.linspace(start, end, 3))) is not None:
        frames = np.linspace(start, end, len(frames))  # An imported cycle seldom closes on a whole frame.
    t_pose = np.arange(first, math.floor(frames[0]))
    played = np.arange(math.ceil(whole[0]), math.floor(whole[1]) + 1)
    idle = played[(played < first) | (played > frames[-1])]
    return _Draft(play_copy(rig.armature, np.sort(np.r_[t_pose, idle, frames]), change), frames, t_pose, idle, None)


def _require_lockable(armature: Object) -> None:
    require_editable(armature)
    require_current_format(armature)
    nla_stack.require_playable(armature)
    if walks := walk_sequence.generated_walks(armature):
        raise Refusal(
            f"'{walks[0].name}' is a generated walk, whose feet hold already. To lock keys of your own with it, press "
            "Bake first; to lock the action beneath it, press Remove Walk"
        )
    if armature.animation_data and versions.lacks_slot(armature.animation_data):
        raise Refusal(
            f"The action of '{armature.name}' has no slot, so it does not play. Choose one in the Action Editor"
        )
    if getattr(armature.data, "pose_position", "") == "REST":
        raise Refusal(f"'{armature.name}' is shown in Rest Position. Choose Pose Position in its Armature properties")


def _message(solved: Lock, drift: tuple[float, float], playback: PathPlayback | None) -> str:
    held = sum(not pin.phases.slides for pin in solved.pins)
    speed = f" at {length_text(float(length(playback.velocity)))}/s" if playback else ""
    before, after = map(length_text, drift)
    return f"Locked {held} contact{'s' * (held != 1)}{speed}. Drift before: {before}; after: {after}"


def _doubts(clip: TravellingClip, solved: Lock, rig_miss: float) -> list[str]:
    motion, doubts = clip.motion, []
    if clip.in_place:
        speed = float(length(clip.travel[-1, :3, 3])) * motion.rate / (len(clip.travel) - 1)
        doubts.append(
            f"The clip walks in place, so its feet are locked to a floor that moves at {length_text(speed)}/s. "
            "Give it a path to make it travel"
        )
    if gliding := [pin for pin in solved.pins if pin.phases.slides and not pin.edit]:
        doubts.append(
            f"A foot slides further than a leg's length near frame {motion.frames[gliding[0].phases.flattest]:.0f}, "
            "and is left to slide. If that is not meant, slow the character's travel"
        )
    for amounts, visible, fault in (
        (solved.misses, _VISIBLE_MISS, "A leg falls {} short of its footprint"),
        (solved.strains, _VISIBLE_STRAIN, "The body gives way by {} to reach a footprint"),
    ):
        if max(amounts) > visible * motion.leg_length:
            frame = motion.frames[solved.pins[int(np.argmax(amounts))].phases.flattest]
            doubts.append(
                f"{fault.format(length_text(max(amounts)))} near frame {frame:.0f}. Move that footprint, or match the "
                "character's travel to its stride"
            )
    if rig_miss > _VISIBLE_MISS * motion.leg_length:
        doubts.append(
            f"The rig keeps a foot {length_text(rig_miss)} from its place. Look for limits or drivers on its legs"
        )
    return doubts


def _refresh(armature: Object) -> None:
    armature.update_tag(refresh={"TIME"})
    bpy.context.view_layer.update()
