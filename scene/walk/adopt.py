"""Takes over what the animator did with Blender's own tools: copying a character, and sliding or scaling a strip."""

from typing import Any

import bpy
from bpy.types import NlaStrip, Object

from ..animation.actions import assign_action
from ..core.owner import OWNER, ROLE, SEQUEL_OF, SERIAL
from ..core.transaction import Transaction
from ..core.versions import slot_of
from ..state import footprints, nla_stack, saved_plan, solved_settings, walk_sequence
from ..state.control_objects import add_walk, adopt, control_name, discard_controls, store, stored
from ..state.migration import require_current_format
from ..state.saved_walk import Walk, character_of, settings_of, walks_of
from ..state.walk_settings import read_settings, write_settings
from .markers import MARK_NAMES
from .retime import retime_walks
from .write import STOPS_FOR_CLIP

_COPIED = (
    *("frame_start", "frame_end", footprints.LAID, solved_settings.RECORD, nla_stack.HANDS_OVER, STOPS_FOR_CLIP),
    *(saved_plan.TIMELINE, saved_plan.PLAN, saved_plan.EDITED_PLAN, saved_plan.LAST_POSE),
    *(saved_plan.PLACING, saved_plan.SUPPORTS, saved_plan.GROUND_HEIGHTS, MARK_NAMES),
)


def adopt_edits(armature: Object, change: Transaction) -> bool:
    """Brings the character's entries into line with its strips. Says whether its walks now need solving again."""
    original = original_of(armature)
    if original:
        _copy_walks(original, armature, change)
    spans = {}
    for walk in walk_sequence.generated_walks(armature):
        timeline = saved_plan.load_timeline(walk)
        solved = timeline.first_frame, timeline.last_frame
        strip = next((strip for _, strip in nla_stack.walk_strips(armature) if strip.action == walk.action), None)
        if strip and (played := (_played_on(strip, solved[0]), _played_on(strip, solved[1]))) != solved:
            spans[walk.serial] = played
    if spans:
        retime_walks(armature, _without_overlaps(armature, spans), change)
    return bool(original or spans)


def original_of(armature: Object) -> Object | None:
    """The character that this one is a copy of, if it plays that one's walks and has none of its own."""
    if walks_of(armature) or not nla_stack.walk_strips(armature):
        return None
    owners = (tie.target.get(OWNER) for tie in nla_stack.ties_of(armature) if tie.target)
    return next((owner for owner in owners if owner != armature and walk_sequence.generated_walks(owner)), None)


def _played_on(strip: NlaStrip, action_frame: int) -> int:
    return round(strip.frame_start + (action_frame - strip.action_frame_start) * strip.scale)


def _without_overlaps(armature: Object, spans: dict[int, tuple[int, int]]) -> dict[int, tuple[int, int]]:
    """A strip that was slid into a later one pushes that on."""
    timelines = {walk.serial: saved_plan.load_timeline(walk) for walk in walk_sequence.generated_walks(armature)}
    every = {serial: (each.first_frame, each.last_frame) for serial, each in timelines.items()} | spans
    spans, free_from = dict(spans), None
    for serial, (first, last) in sorted(every.items(), key=lambda pair: pair[1]):
        if free_from is not None and first < free_from:
            first, last = spans[serial] = free_from, last + free_from - first
        free_from = last
    return spans


def _copy_walks(original: Object, copy: Object, change: Transaction) -> None:
    require_current_format(original)
    # Controls that were copied along with the character are in the original's collection, and its own replace them.
    discard_controls([obj for obj in bpy.data.objects if obj.get(ROLE) and obj.get(OWNER) == copy], change)
    actions = {strip.action[SERIAL]: strip.action for _, strip in nla_stack.walk_strips(copy)}
    sequels = {strip.action[SEQUEL_OF]: strip.action for _, strip in nla_stack.sequel_strips(copy)}
    for theirs in (walk for walk in walk_sequence.generated_walks(original) if walk.serial in actions):
        ours = add_walk(copy, theirs.name, "WALK", change, theirs.serial)
        played = {"action": actions[theirs.serial], "sequel": sequels.get(theirs.serial)}
        store(ours, {name: stored(theirs, name) for name in _COPIED} | played, change)
        _copy_controls(theirs, ours, change)
    if character := character_of(copy):
        character.before, character.active_index = character_of(original).before, character_of(original).active_index


def _copy_controls(theirs: Walk, ours: Walk, change: Transaction) -> None:
    settings = read_settings(settings_of(theirs)) if theirs.settings else solved_settings.last_record(theirs).settings
    write_settings(settings_of(ours), settings, change)
    animation: Any = theirs.settings and theirs.settings.animation_data
    if animation and animation.action:
        assign_action(ours.settings, change.made(animation.action.copy()), change, slot_of(animation))
    for footprint in footprints.footprint_objects(theirs):
        twin = change.made(footprint.copy())
        twin.name = control_name(ours, footprint.name.rpartition(" ")[2])
        adopt(ours, "footprint", twin)
