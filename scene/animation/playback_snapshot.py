"""How an armature played before a walk, a lock or a cycle took over, so that it can be put back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from bpy.types import Action, Object

from ..core import versions
from ..core.properties import read_property, write_property
from ..core.transaction import Transaction

# The blending with which an active action plays as if there were nothing else.
ALONE = {"action_blend_type": "REPLACE", "action_influence": 1.0, "action_extrapolation": "HOLD"}


@dataclass(frozen=True)
class PlaybackSnapshot:
    """It is saved as JSON, which cannot point to an action. Whoever keeps a snapshot keeps the action too."""

    was_animated: bool = False  # whether the armature had animation data at all
    had_action: bool = False
    slot: str = ""  # the identifier of the action's slot
    blending: dict[str, Any] = field(default_factory=dict)  # the settings that `ALONE` names
    used_nla: bool = True
    silenced_tracks: list[list[str]] = field(default_factory=list)  # those that Footfall muted; see `nla_stack`
    # By data path, what only Footfall keys. A property keeps its last value when its keys go.
    values: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, armature: Object) -> "PlaybackSnapshot":
        animation = armature.animation_data
        if animation is None:
            return cls(blending=dict(ALONE))
        slot = versions.slot_of(animation)
        return cls(
            was_animated=True,
            had_action=animation.action is not None,
            slot=slot.identifier if slot else "",
            blending={name: getattr(animation, name) for name in ALONE},
            used_nla=animation.use_nla,
        )

    @classmethod
    def from_json(cls, text: str) -> "PlaybackSnapshot":
        """Empty text gives a snapshot that restores nothing."""
        return cls(**json.loads(text or "{}"))

    def to_json(self) -> str:
        return json.dumps(vars(self))

    def noting(self, armature: Object, paths: Iterable[str]) -> "PlaybackSnapshot":
        """With the present values of those of these properties that it lacks."""
        present = {path: read_property(armature, path) for path in sorted(set(paths) - self.values.keys())}
        return replace(self, values=self.values | present)

    def slot_in(self, action: Action | None) -> Any:
        return versions.slot_named(action, self.slot)

    def restore_blending(self, armature: Object, change: Transaction) -> None:
        for name, value in self.blending.items():
            change.set(armature.animation_data, name, value)

    def restore_values(self, armature: Object, change: Transaction) -> None:
        for path, value in self.values.items():
            write_property(armature, path, value, change)
