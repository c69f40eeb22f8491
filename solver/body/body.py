"""A body as the solver knows it. Bone names are only labels here.

Body space: X right, Y forward, Z up, in Blender units, from the floor under the hind hips of the standing body.
Foot space: the same axes for a foot lying flat, from the floor under its ankle.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, X, Y, Z, across, cross, dot, unit, vector
from ...geometry.signals import lerp, linearstep
from .appendages import Appendage
from .cage import Cage
from .foot import Foot
from .leg_ik import LegChain

IMAGINARY = "\0"  # in the name of a link that is no bone; no bone's name can have it

HANGING = rotations.basis(X, -Z)  # the axes of a bone that points straight down, with its hinge across the body
_KNEE_WITH_FOOT = 0.7  # A person's knee points this much where the foot does, and otherwise where the hips do.
_TURNS_AS_A_BOOT = 0.4  # as in `Foot.boot`
_NECK_BASE = 0.3  # of the way from the chest's turn to the head's, where the neck starts
_PLAIN_ELBOW_BENDS = 0.15, 0.35  # sines, between which the rest pose comes to say where an elbow's hinge is
_SPRAWLED_BELOW = 0.75  # of the distance from hip to footprint: the height of hips whose legs stand out to the sides
_LOWEST_HOOFED_HOCK = 0.39  # of the hip's height
_DEEPEST_CROUCH, _LEVEL_CROUCH, _FOLD_USED = (
    0.44,
    0.3,
    0.6,
)  # of the hips' height, on two legs and on more; of a leg's fold
_CROUCH_SHIFTS, _KNEE_CLEARANCE = (-0.3, 0.0, 0.3), 0.05  # of that height, forwards; leg lengths
_LEAST_TURNING_RADIUS = 0.3  # hip heights
_FEET_CLEAR_AT, _GAP_BETWEEN_FEET = 0.9, 0.012  # of a foot's width; leg lengths
_LONGEST_USEFUL_FOOT, _FOOT_ROLLED_OVER = 0.35, 0.8  # leg lengths; of that foot
# A sprawled leg's sweep: in its lengths at rest, and in the reach that it has to spare.
_SPRAWLED_SWEEP, _SPRAWLED_SWEEP_FOR_SAG, _MOST_SPRAWLED_SWEEP = 0.315, 1.4, 0.63
_SPRAWLED_REACH_USED = 1.45


@dataclass(frozen=True)
class Link:
    """One bone of a chain."""

    bone: str
    parent: str  # the link that carries it
    joint: Floats  # body space


@dataclass(frozen=True)
class Leg:
    side: int  # -1 left, 1 right
    links: tuple[Link, ...]  # from the hip down
    chain: LegChain
    foot: Foot
    foot_bone: str  # empty where the last link ends on the ground
    toe_bones: tuple[str, ...]
    home: Floats  # body space: where the foot stands
    cage: Cage
    blade: Link | None = None  # a shoulder blade, which carries the leg and swings with it
    # How many of the last links are imaginary, in a leg whose last bone is its own foot: `foot_bone` stands for them.
    peg_links: int = 0

    @cached_property
    def standing(self) -> Floats:
        """From the hip to the ankle, with the foot at home."""
        return self.home + self.foot.ankle - self.links[0].joint


@dataclass(frozen=True, eq=False)
class Arm:
    side: int
    clavicle: Link | None
    upper: Link
    fore: Link
    wrist: Floats
    hand: str
    clearance: float  # radians out from the side at which the hanging arm misses the body
    fingers: tuple[tuple[Link, ...], ...]
    load: Floats = field(default_factory=lambda: np.empty((0, 3)))  # the far ends of a sword or a staff in the hand

    @property
    def bones(self) -> list[str]:
        """From the clavicle to the hand."""
        return [link.bone for link in (self.clavicle, self.upper, self.fore) if link] + [self.hand] * bool(self.hand)

    @cached_property
    def rest_axes(self) -> tuple[Floats, Floats]:
        """For the upper arm and the forearm: X on the elbow's hinge, Y along the bone."""
        upper, fore = unit(self.fore.joint - self.upper.joint), unit(self.wrist - self.fore.joint)
        usual = unit(cross(upper, Y), X)  # An elbow bends forwards, unless the rest pose plainly says otherwise.
        seen = cross(upper, fore)
        hinge = unit(lerp(usual, unit(seen), linearstep(dot(seen, usual), *_PLAIN_ELBOW_BENDS)))
        return rotations.basis(hinge, upper), rotations.basis(hinge, fore)

    @cached_property
    def to_hanging(self) -> tuple[Floats, Floats]:
        """For the upper arm and the forearm: the turn from rest to pointing straight down, and bending forwards."""
        upper, fore = self.rest_axes
        return HANGING @ upper.T, HANGING @ fore.T

    @cached_property
    def raised_at_rest(self) -> float:
        """Radians from hanging straight down: a quarter turn in a T-pose."""
        return float(np.arccos(np.clip(-self.rest_axes[0][2, 1], -1, 1)))

    @cached_property
    def knuckles(self) -> tuple[Floats, Floats]:
        """For up to three joints of each finger: the axis that it curls about, and how far it is curled at rest."""
        palm, hinges, curls = -self.side * self.rest_axes[1][:, 0], [], []
        for finger in self.fingers:
            directions = unit(np.diff([self.wrist, *(link.joint for link in finger)], axis=0))
            hinge = unit(cross(directions[min(1, len(finger) - 1)], across(palm, directions[0])))
            curls += [*rotations.signed_angle(directions[:-1], directions[1:], hinge), 0.0][:3]
            hinges += [hinge] * len(finger[:3])
        return np.array(hinges), np.maximum(curls, 0)


@dataclass(frozen=True, eq=False)
class Body:
    from_rest: Floats  # (4, 4) world space at rest -> body space
    gravity: float  # Blender units a second squared
    plantigrade: bool  # walks as people do
    pelvis: Link
    spine: tuple[Link, ...]
    neck: tuple[Link, ...]  # ends with the head
    tail: tuple[Link, ...]
    tail_droop: float  # radians that the tail's end may hang below its rest pose
    legs: tuple[Leg, ...]  # in pairs from back to front, the left one first
    arms: tuple[Arm, ...]
    appendages: tuple[Appendage, ...] = ()  # a tail's from its root outwards

    @cached_property
    def hips(self) -> Floats:
        """Between the hind legs' top joints."""
        return (self.legs[0].links[0].joint + self.legs[1].links[0].joint) / 2

    @cached_property
    def shoulders(self) -> Floats:
        """Between the arms' top joints."""
        middle: Floats = np.mean([arm.upper.joint for arm in self.arms], axis=0)
        return middle

    @property
    def has_plain_legs(self) -> bool:
        """A thigh, a shin and a foot each, as a person has."""
        return self.plantigrade and all(len(leg.links) == 2 and not leg.peg_links for leg in self.legs)

    @property
    def has_hooves(self) -> bool:
        """Told by the hock, which is far higher in a horse or a cow than in a dog or a cat."""
        heights = self.legs[0].chain.joints[:, 2]
        return len(self.legs) == 4 and len(heights) > 3 and bool(heights[2] > _LOWEST_HOOFED_HOCK * heights[0])

    @property
    def imaginary_links(self) -> list[tuple[Link, str]]:
        """Those that no bone has, each with the bone that stands for it."""
        of_legs = [(link, leg.foot_bone) for leg in self.legs for link in leg.links[len(leg.links) - leg.peg_links :]]
        return of_legs + [(arm.fore, arm.upper.bone) for arm in self.arms if IMAGINARY in arm.fore.bone]

    @cached_property
    def leg_length(self) -> float:
        return float(np.mean([leg.chain.length for leg in self.legs]))

    @cached_property
    def hip_height(self) -> float:
        """From hip to footprint: the pendulum that sets a body's cadence."""
        return float(np.mean([np.linalg.norm(leg.links[0].joint - leg.home) for leg in self.legs]))

    @cached_property
    def beat_s(self) -> float:
        """The body's own unit of time. A person's is 0.3 s, and a stride takes 3.5 of them."""
        return float(np.sqrt(self.hip_height / self.gravity))

    @cached_property
    def span(self) -> float:
        """From the hind hips to the front ones."""
        return float(self.legs[-1].links[0].joint[1] - self.legs[0].links[0].joint[1])

    @cached_property
    def sprawls(self) -> bool:
        """Whether the legs stand out to the sides, as a spider's do, instead of under the body."""
        return bool(np.mean([leg.links[0].joint[2] for leg in self.legs]) < _SPRAWLED_BELOW * self.hip_height)

    @cached_property
    def turning_radius(self) -> float:
        """How far the feet have to go for each radian that the body turns on the spot."""
        return max(_LEAST_TURNING_RADIUS * self.hip_height, *(float(np.hypot(*leg.home[:2])) for leg in self.legs))

    @cached_property
    def narrowest_track(self) -> float:
        """The least distance between the hind feet at which one clears the other."""
        width = (self.legs[0].foot.width + self.legs[1].foot.width) / 2
        return _FEET_CLEAR_AT * width + _GAP_BETWEEN_FEET * self.leg_length

    @cached_property
    def deepest_crouch(self) -> float:
        """How far the hips can come down over planted feet."""
        share = (_DEEPEST_CROUCH if len(self.legs) == 2 else _LEVEL_CROUCH) * (1 - self.legs[0].peg_links / 2)
        return min(_crouch(leg, share * float(leg.links[0].joint[2])) for leg in self.legs[::2])

    @cached_property
    def along_the_spine(self) -> list[float]:
        """How far each of its links is from turning as the pelvis does, to turning as the chest does.

        Some rigs hang the thighs from the first, which then belongs to the pelvis.
        """
        carriers = [(leg.blade or leg.links[0]).parent for leg in self.legs[:2]]
        return [(link.bone not in carriers) * number / len(self.spine) for number, link in enumerate(self.spine, 1)]

    @cached_property
    def along_the_neck(self) -> list[float]:
        """Likewise, from the chest to the head."""
        return np.linspace(_NECK_BASE, 1, len(self.neck) + 1)[1:].tolist()  # type: ignore[no-any-return]

    @cached_property
    def joints(self) -> dict[str, Floats]:
        """By bone, where each link starts: from the hips, in leg lengths. A rig is known by these at any size."""
        limbs = (*(leg.links for leg in self.legs), *((arm.upper, arm.fore) for arm in self.arms))
        links = (link for chain in (self.spine, self.neck, self.tail, *limbs) for link in chain)
        return {link.bone: (link.joint - self.hips) / self.leg_length for link in links if IMAGINARY not in link.bone}

    def knee_hinge(self, leg: Leg, foot_right: Floats, carrier: Floats) -> Floats:
        """Roughly the axis that the knee bends about, from the foot's X axis and the turn of what carries the leg."""
        # A sole that goes with the shin would scrub if that turned with the hips.
        booted = linearstep(leg.foot.boot, 0, _TURNS_AS_A_BOOT) * (not self.sprawls)
        if self.plantigrade:
            return -lerp(carrier[..., 0], foot_right, lerp(_KNEE_WITH_FOOT, 1, booted))
        hinge = rotations.rotate(carrier, leg.chain.hinge)
        if not booted:
            return hinge
        yaw = rotations.signed_angle(across(carrier[..., 0], Z), across(foot_right, Z), Z)
        return rotations.rotate(rotations.yawed(booted * yaw), hinge)

    def speed_at(self, froude: float) -> float:
        return float(np.sqrt(froude * self.gravity * self.hip_height))

    def froude_at(self, speed: Floats) -> Floats:
        return speed**2 / (self.gravity * self.hip_height)

    def sweep(self, sag: float) -> float:
        """How far the body can travel over a planted foot, if the hips may sink by this share of their height."""
        if not self.sprawls:
            return min(_sweep(leg, sag) for leg in self.legs)
        share = min(_SPRAWLED_SWEEP + _SPRAWLED_SWEEP_FOR_SAG * sag, _MOST_SPRAWLED_SWEEP)
        easy = share * min(leg.chain.standing_length for leg in self.legs)
        return min(easy, float(self.sprawled_sweep(Y[None, :2])[0]))

    def sprawled_sweep(self, ways: Floats) -> Floats:
        """How far a body that sprawls can travel over a planted foot without sinking, along (n, 2) unit vectors."""
        standing, reach = np.array([leg.standing for leg in self.legs]), [leg.chain.reach for leg in self.legs]
        along = np.abs(ways @ standing[:, :2].T)
        spare = np.sqrt(np.maximum(np.square(reach) - dot(standing, standing), 0) + along**2) - along
        sweep: Floats = _SPRAWLED_REACH_USED * spare.min(axis=1)
        return sweep


def _crouch(leg: Leg, wanted: float) -> float:
    """As much of that as the leg can fold by, with its knee, its hock and their skin above the ground."""
    chain = leg.chain
    depth = np.linspace(0, min(wanted, _FOLD_USED * (chain.standing_length - chain.fold)), 9)
    hips = (
        leg.links[0].joint + vector(0, np.multiply(_CROUCH_SHIFTS, leg.links[0].joint[2])[:, None], -depth)
    ).reshape(-1, 3)
    ankles, hinges = (np.broadcast_to(each, hips.shape) for each in (leg.home + leg.foot.ankle, chain.hinge))
    deltas: dict[str, Floats] = dict.fromkeys(
        leg.cage.bones, np.tile(rotations.translation(leg.home) @ leg.foot.to_foot, (len(hips), 1, 1))
    )
    deltas |= zip(
        (link.bone for link in leg.links), chain.solve(hips, ankles, hinges, foot=np.eye(3)[None]), strict=True
    )
    is_above_the_foot = leg.cage.points[:, 2] >= chain.joints[-2:, 2].mean()
    lowest = leg.cage.posed(deltas)[:, is_above_the_foot, 2].min(axis=1).reshape(-1, len(depth))
    is_clear = (lowest > np.minimum(_KNEE_CLEARANCE * chain.length, lowest[:, :1] / 2)).all(axis=0)
    return float(depth[max(np.logical_and.accumulate(is_clear).sum() - 2 + is_clear.all(), 1)])


def _sweep(leg: Leg, sag: float) -> float:
    aside, ahead, below = np.abs(leg.standing)
    level_reach = np.sqrt(max(leg.chain.reach**2 - (below * (1 - sag)) ** 2 - aside**2, 0))  # ahead of the hip
    useful_foot = min(leg.foot.length, _LONGEST_USEFUL_FOOT * leg.chain.length)
    return float(2 * max(level_reach - ahead, level_reach / 2) + _FOOT_ROLLED_OVER * useful_foot)
