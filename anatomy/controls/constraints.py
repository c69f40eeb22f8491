"""How a rig's constraints tie its bones together, as plain records."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import Enum, auto


class ConstraintKind(Enum):
    FOLLOW = auto()  # moves just as its target does
    TURN = auto()  # turns as its target does
    PLACE = auto()  # stays at its target
    AIM = auto()  # points at its target
    IK = auto()
    LIMIT = auto()
    ECHO = auto()  # adds its target's own turn to its own, so it does nothing while that is unposed
    BLEND = auto()  # anything partial or unknown
    FOREIGN = auto()  # tied to another object, which a walk cannot key
    IDLE = auto()  # off already


@dataclass(frozen=True)
class Constraint:
    """One constraint."""

    kind: ConstraintKind
    off: tuple[str, float]  # the switch that disables it
    target: str = ""
    pole: str = ""
    chain: tuple[str, ...] = ()  # the bones that an IK constraint turns, from the tip
    stretch: str = ""  # the data path of the switch that lets an IK constraint squash and stretch its chain, if it does
    shares: tuple[float, ...] = ()  # how much an echo takes of the turn about each axis
    is_local: bool = False  # whether it reads only the target's own pose, and not where that has been carried


@dataclass(frozen=True)
class RigConstraints:
    constraints: dict[str, tuple[Constraint, ...]] = field(default_factory=dict)  # by bone, in order
    mechanism: frozenset[str] = frozenset()  # bones that an animator is not meant to key for a walk
    connected: frozenset[str] = frozenset()  # bones that cannot leave their parent's tail
    hinged: frozenset[str] = frozenset()  # bones that do not turn with their parent
    switches: dict[str, float] = field(default_factory=dict)  # the settings under which all this holds

    def without(self, bones: Collection[str]) -> "RigConstraints":
        """With all of the constraints on these bones switched off."""
        kept = {bone: own for bone, own in self.constraints.items() if bone not in bones}
        off = dict(constraint.off for bone in bones for constraint in self.constraints.get(bone, ()))
        return replace(
            self, constraints=kept, switches=self.switches | off, mechanism=self.mechanism if kept else frozenset()
        )
