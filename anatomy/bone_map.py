"""Which bones make up a body. These are the bones that the skin follows; `control_map` finds the ones that take keys.

A listed bone's head is a joint. Twist and split bones between two joints are left out.
An empty name means that the body has no such bone. A leg with no foot, or an arm with no hand, ends where the skin of
its last bone does.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Side = Literal["LEFT", "RIGHT"]
SIDES: tuple[Side, Side] = ("LEFT", "RIGHT")
MAX_SEGMENTS = 5
Direction = tuple[float, float, float]  # armature space, so that it turns with the character


@dataclass(frozen=True)
class LegMap:
    side: Side  # of the body, whatever the names say
    segments: tuple[str, ...]  # one to five, from the hip down: a human's thigh and shin
    foot: str  # the bone that rests on the ground (a sole, paw, hoof or tip); its head ends the last segment
    toes: tuple[str, ...]  # bones that bend at the ball, side by side
    knee: Direction  # where the joint after the first segment points as it bends
    blade: str = ""  # a shoulder blade, which carries the leg and swings with it

    @property
    def bones(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.blade, *self.segments, self.foot, *self.toes)))


@dataclass(frozen=True)
class ArmMap:
    side: Side
    clavicle: str
    upper_arm: str
    forearm: str  # empty for an arm of one bone
    hand: str
    fingers: tuple[tuple[str, ...], ...] = ()  # each from the knuckle to the tip
    thumb: tuple[str, ...] = ()

    @property
    def digits(self) -> tuple[str, ...]:
        return tuple(bone for finger in (*self.fingers, self.thumb) for bone in finger)

    @property
    def bones(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.clavicle, self.upper_arm, self.forearm, self.hand, *self.digits)))


@dataclass(frozen=True)
class BoneMap:
    forward: Direction
    up: Direction  # the body's own, which differs from the world's where the rest pose leans
    pelvis: str  # carries the hind legs and the spine; empty where that is the armature object itself
    spine: tuple[str, ...]  # after the pelvis, up to the bone that carries the arms or forelegs
    neck: tuple[str, ...]
    head: str
    legs: tuple[LegMap, ...]  # in pairs from back to front, the left one first
    arms: tuple[ArmMap, ...] = ()  # the left one first; wings are not arms
    tail: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # for the user: what detection was unsure of, and how to set it

    @cached_property
    def limb_bones(self) -> tuple[str, ...]:
        limbs = (*(leg.bones for leg in self.legs), *(arm.bones for arm in self.arms))
        return tuple(bone for limb in limbs for bone in limb)

    @cached_property
    def bones(self) -> tuple[str, ...]:
        return (*filter(None, (self.pelvis, *self.spine, *self.neck, self.head, *self.tail)), *self.limb_bones)
