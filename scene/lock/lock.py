"""Locks the feet of what an armature plays, in a copy of its action."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...analysis.contacts.drift import worst_drift
from ...errors import Refusal
from ...geometry.arrays import length
from ...solver.footprints import FootprintEdit
from ...solver.locking.lock import lock
from ...solver.locking.screening import sole_outside_legs, why_not_this_clip
from ..animation import actions
from ..animation.playback_snapshot import PlaybackSnapshot
from ..core import versions
from ..core.outcome import Outcome
from ..core.owner import require_editable
from ..core.progress import Progress, part_of
from ..core.transaction import Transaction, transaction
from ..core.units import length_text
from ..measure.measure import measure_contacts
from ..measure.playback import playing_span, require_upright
from ..rig.rig import forget_rig, read_rig, remember_rig
from ..state import control_objects, nla_stack, walk_sequence
from ..state import saved_lock as record
from ..state.migration import require_current_format
from ..state.saved_lock import LockSettings, release_lock
from ..state.saved_walk import Walk
from ..world.grounds import find_ground
from . import report
from .along_path import find_path
from .job import LockJob, play_draft
from .lock_footprints import read_edits, require_in_reach, show_pins
from .source_action import playing_paths

_UNSEEN_DRIFT, _MOST_MISS_UNASKED = 0.001, 0.02  # leg lengths
_FEWEST_FRAMES = 3


class FeetHold(Refusal):
    """The clip needs no lock."""


def lock_feet(
    armature: Object, *, ground: str | None = None, path: str | None = None, progress: Progress | None = None
) -> Outcome:
    """Makes a copy of what the armature plays, in which the feet do not slide, and makes that the active action.

    `ground` names a mesh or a collection to put the contacts on, and `path` a curve to send a cycle along. On a clip
    that is locked already, one that is left out keeps its saved value, and an empty string clears it.
    """
    return lock_what_plays(armature, ground, path, progress)


def lock_what_plays(
    armature: Object, ground: str | None, path: str | None, progress: Progress | None, whole_frames: bool = False
) -> Outcome:
    """As `lock_feet`. With `whole_frames` there are no keys between frames, as a BVH has none, and the drift that is
    reported is what that leaves."""
    _require_lockable(armature)
    again = record.lock_to_replace(armature)
    saved = record.saved_settings(again)
    settings = LockSettings(
        saved.ground if ground is None else find_ground(ground),
        saved.path if path is None else find_path(path),
        whole_frames,
    )
    with transaction(armature) as change:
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
    with transaction(armature) as change:
        remember_rig(armature, rig, change)


def locked_copy(armature: Object) -> Outcome:
    """Plays a locked copy of the action, as a plain action with no footprints. The character's own lock stays.

    It is for clips that the user did not pick, so it refuses one that neither walks nor stands, or would not gain.
    The refusal is then a clause, such as "it falls, sits or lies".
    """
    with transaction(armature) as change:
        rig, name = read_rig(armature), record.locked_name(armature)
        if np.ptp(playing_span(armature)) < _FEWEST_FRAMES:
            raise Refusal("it is too short to hold a step")
        before = measure_contacts(rig, None)
        draft = play_draft(rig, None, change)
        job = LockJob(rig, draft, None)
        request = job.request(())
        solved = lock(request)
        if reason := why_not_this_clip(job.motion, request.clip, solved):
            raise Refusal(reason)
        size = job.motion.leg_length
        if worst_drift(before) < _UNSEEN_DRIFT * size and not request.clip.mends:
            raise FeetHold("its feet hold already")
        result = job.keyed(request, solved, before)
        if result.spoiled or result.rig_miss > _MOST_MISS_UNASKED * size:
            raise Refusal("the rig keeps its feet from where they would hold")
        actions.store_checksums(draft.action, name, change)
    return Outcome(report.message(result), tuple(report.warnings(result)))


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
    with transaction(armature) as change:
        edits = read_edits(walk)
        record.play_source(armature, walk, change)
        return _lock(armature, walk, record.saved_settings(walk), edits, [], change, None)


def remove_lock(armature: Object, walk: Walk) -> Outcome:
    """Goes back to the original, unless the animator has since chosen another action."""
    require_editable(armature)
    nla_stack.require_playable(armature)
    if above := walk_sequence.generated_walks(armature):
        raise Refusal(f"The locked clip plays beneath '{above[0].name}'. Remove or bake that walk first")
    with transaction(armature) as change:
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
    name, snapshot = record.locked_name(armature), PlaybackSnapshot.of(armature)
    before = measure_contacts(rig, None if settings.path else settings.ground, part_of(progress, 0, 0.2))
    draft = play_draft(rig, settings.path, change)
    job = LockJob(rig, draft, settings.ground, progress)
    if not animated and not job.keyer.cuts:
        raise Refusal(f"'{armature.name}' has no action to lock. Give it one, or press Generate Walk")
    record.remember_before(armature, walk, snapshot.noting(armature, job.keyer.paths - animated), change)

    request = job.request(edits)
    solved = lock(request)
    if not any(pin.edit or not pin.phases.slides for pin in solved.pins):
        raise Refusal(
            f"No foot of '{armature.name}' rests on the ground in frames {draft.frames[0]:.0f} to "
            f"{draft.frames[-1]:.0f}, so there is nothing to lock. Choose a clip in which it walks or stands"
        )
    if edits:
        require_in_reach(walk, request.clip.motion, solved)
    result = job.keyed(request, solved, before)
    if job.only_holds(request) and (spoiled := result.spoiled):
        raise Refusal(
            f"A lock would make '{spoiled.foot}' slide more than it does, by {length_text(spoiled.drift)} in frames "
            f"{spoiled.frame_start:.0f} to {spoiled.frame_end:.0f}. Look for limits or drivers that keep that leg "
            "from its keys, and bake or remove them"
        )
    if settings.whole_frames and draft.frames[1] - draft.frames[0] < 1:
        result = job.on_whole_frames(result)

    warnings = [*warnings, *(draft.playback.warnings if draft.playback else ())]
    warnings += report.warnings(result) + actions.retire(walk.action, change, walk.source)
    control_objects.ensure_settings(walk, change)
    warnings += show_pins(walk, request.body, request.clip.motion, result.solved.pins, change)
    actions.store_checksums(draft.action, name, change)
    record.save_lock(walk, draft.action, draft.frames, settings, result.drift, change)
    remember_rig(armature, rig, change)
    _refresh(armature)
    speed = float(length(draft.playback.velocity)) if draft.playback else None
    return Outcome(f"{report.message(result, speed)}. The copy is '{name}'", tuple(warnings))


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


def _refresh(armature: Object) -> None:
    armature.update_tag(refresh={"TIME"})
    bpy.context.view_layer.update()
