"""The bones that take keys: a plain skeleton's own bones, or a control rig's controls."""

from dataclasses import dataclass, field

TRAVEL = ""  # what a root bone follows: the character's place and heading on the ground


@dataclass(frozen=True)
class Control:
    """A bone to key so that it moves from rest just as the mapped bone that it `follows` does."""

    bone: str
    follows: str
    carrier: str  # the control that moves this one while it is unposed, by parenting or constraints; "" for the object
    translates: bool  # whether it takes location keys as well as rotation keys
    echoes: tuple[str, tuple[float, ...]] | None = None  # a control whose turn the rig adds to this one's, by axis


@dataclass(frozen=True)
class Hock:
    """A control that poses a leg below its IK chain. Rigs carry these on mechanism that only Blender can work out,
    so a walk holds them with a constraint instead of with keys."""

    bone: str
    follows: str


@dataclass(frozen=True)
class ControlMap:
    """With the switches set, the controls keyed and all else at rest, the mapped bones go where they are sent."""

    controls: tuple[Control, ...]  # carriers first
    switches: dict[str, float] = field(default_factory=dict)  # by data path from the armature object, such as IK/FK
    ik_legs: tuple[int, ...] = ()  # which of the map's legs the rig's own IK drives
    hocks: tuple[Hock, ...] = ()  # each leg's from the foot up
    warnings: tuple[str, ...] = ()
