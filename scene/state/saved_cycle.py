"""What an action remembers of being a cycle, and how a cycle takes a live walk's place and gives it back."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import bpy
from bpy.types import Action, Object

from ..animation.actions import assign_action, ensure_animation
from ..animation.playback_snapshot import PlaybackSnapshot
from ..core.properties import read_property, write_property
from ..core.transaction import Transaction
from ..core.versions import playing_curves
from .leg_ties import let_go
from .saved_walk import collection_of
from .walk_sequence import generated_walks

LOOP_SUFFIX = "-loop"  # at the end of a name, it has Godot import the clip as a loop

SPEED = "footfall_speed"  # Blender units a second
DIRECTION = "footfall_direction"  # a name in `solver.cycles.cycle.DIRECTIONS`
ROOT_MOTION = "footfall_root_motion"
FOOTFALLS = "footfall_footfalls"  # each with `foot`, and `down` and `up` in seconds
SET = "footfall_set"  # the same on all cycles of one locomotion set
HOME = "footfall_home"  # where the hips are the object itself: its transform before the cycle moved it, by data path
_PART = "footfall_part"  # a `SetPart`, as JSON
_DISPLACED = "footfall_displaced"  # on a character's collection: the keys that played on top of its walks
_DISPLACED_AS = "footfall_displaced_as"  # beside it: a `PlaybackSnapshot` of them


@dataclass(frozen=True)
class SetPart:
    """What a clip is in its locomotion set. It names the others by their titles."""

    title: str  # such as Walk_Left, whatever the action is called
    position: Sequence[float] | None = None  # in the blend tree: its velocity to the right and forwards
    neighbours: Sequence[str] = ()  # those that it was made to blend with
    follows: str = ""  # of a transition: the cycle whose first pose it starts in,
    leads_to: str = ""  # the one whose first pose it ends in,
    turn: float = 0.0  # and the radians that it turns to the left

    def save(self, action: Action) -> None:
        action[_PART] = json.dumps(asdict(self))

    @classmethod
    def of(cls, action: Action) -> "SetPart | None":
        return cls(**json.loads(action[_PART])) if action.get(_PART) else None


def active_cycle(armature: Object) -> Any:
    """The active action, if it is a cycle."""
    animation = armature.animation_data
    action = animation.action if animation else None
    return action if action is not None and action.get(SPEED) is not None and playing_curves(animation) else None


def set_of(cycle: Action) -> list[Action]:
    """The cycles that were made with this one, itself included."""
    return [each for each in bpy.data.actions if each.get(SET) == cycle[SET]] if cycle.get(SET) else [cycle]


def make_active(armature: Object, action: Action | None, change: Transaction, slot: Any = None) -> None:
    """The action that was active stays in the file."""
    change.keep(ensure_animation(armature, change).action)
    assign_action(armature, action, change, slot)


def enter_cycle(armature: Object, cycle: Action, change: Transaction) -> None:
    """Makes a cycle the active action, at full strength. The character's walks must be muted already.

    The keys that played on top of those walks are put by for `leave_cycle`.
    """
    if generated_walks(armature):
        keys_on_top, played_as = ensure_animation(armature, change).action, PlaybackSnapshot.of(armature).to_json()
        if keys_on_top and not keys_on_top.library:  # The collection may go before they play again.
            change.set(keys_on_top, "use_fake_user", True)
        collection: Any = collection_of(armature)
        change.on_success(partial(collection.__setitem__, _DISPLACED, keys_on_top))
        change.on_success(partial(collection.__setitem__, _DISPLACED_AS, played_as))
        let_go(armature, change)
    make_active(armature, cycle, change)
    change.set(armature.animation_data, "action_blend_type", "REPLACE")
    change.set(armature.animation_data, "action_influence", 1.0)
    if armature.animation_data.action_extrapolation == "NOTHING":
        change.set(armature.animation_data, "action_extrapolation", "HOLD_FORWARD")


def put_object_back(armature: Object, change: Transaction) -> None:
    """Stops a cycle that moves the object, whose bobbing the next one would otherwise take for the floor."""
    if (cycle := active_cycle(armature)) and HOME in cycle and not generated_walks(armature):
        make_active(armature, None, change)
        for path, value in cycle[HOME].items():
            write_property(armature, path, list(value), change)


def leave_cycle(armature: Object, change: Transaction) -> None:
    """Before walks play again: a cycle on top would hide them, and its root would stay wherever it had got to."""
    if not (generated_walks(armature) and (cycle := active_cycle(armature))):
        return
    for curve in playing_curves(armature.animation_data):
        if curve.data_path.endswith("location") and (location := read_property(armature, curve.data_path)):
            location[curve.array_index] = curve.evaluate(cycle.frame_range[0])
            write_property(armature, curve.data_path, location, change)
    collection: Any = collection_of(armature)
    keys_on_top, played_as = collection.get(_DISPLACED), PlaybackSnapshot.from_json(collection.get(_DISPLACED_AS, ""))
    make_active(armature, keys_on_top, change, played_as.slot_in(keys_on_top))
    played_as.restore_blending(armature, change)
