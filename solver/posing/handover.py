"""Meeting another walk or a clip: a walk starts or ends in the other's pose, and the difference decays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, Z, length
from ...geometry.offset_decay import OffsetDecay
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..strides.stance import Stance
from ..timeline import Timeline
from .swing import FootTrack

_NATURAL_BLEND_BEATS = 2.5
_TOES_BEATS, _NEVER_S = 0.8, 1e9
_KEPT_CLEARANCE, _CLEAR_BY = 0.5, 0.3  # of a swing's own height; of the time between the seam and the footprint
_ON_TIPTOE = np.radians(-12.0)
_STRETCH_LASTS = 0.5  # of the blend


@dataclass(frozen=True)
class PoseSnapshot:
    """A body at one moment."""

    deltas: dict[str, Floats]  # (4, 4) body space -> world space, by bone
    foot_frames: Floats  # (legs, 4, 4), as in `FootTrack`
    rolls: Floats  # (legs,)
    # Of a clip: its pose a frame further from the walk, which gives its velocity.
    outside: "PoseSnapshot | None" = None
    stretch: Floats | None = None  # (legs,) each one's length against its length at rest, where a clip scales any

    @classmethod
    def of_clip(cls, body: Body, deltas: dict[str, Floats], outside: "PoseSnapshot | None" = None) -> "PoseSnapshot":
        """Takes each foot's pitch for its roll, and finds the footprint that it has rolled on."""
        frames, rolls = zip(*(_foot_frame_and_roll(body, leg, deltas) for leg in body.legs), strict=True)
        return cls(deltas, np.array(frames), np.array(rolls), outside)

    def moved(self, move: Floats) -> "PoseSnapshot":
        deltas: dict[str, Floats] = {bone: move @ delta for bone, delta in self.deltas.items()}
        outside = self.outside and self.outside.moved(move)
        return replace(self, deltas=deltas, foot_frames=move @ self.foot_frames, outside=outside)

    def joints(self, leg: Leg) -> Floats:
        """(joints, 3) from the hip to the ankle."""
        bones = [*(link.bone for link in leg.links), leg.foot_bone or leg.links[-1].bone]
        return rotations.move(np.array([self.deltas[bone] for bone in bones]), leg.chain.joints)


def _foot_frame_and_roll(body: Body, leg: Leg, deltas: dict[str, Floats]) -> tuple[Floats, float]:
    if not leg.foot_bone:
        facing = rotations.yawed(rotations.heading_of(deltas[body.pelvis.bone][:3, 1]))
        ankle = rotations.move(deltas[leg.links[-1].bone], leg.chain.joints[-1])
        return rotations.carrying(facing, leg.foot.ankle, ankle), 0.0
    foot = deltas[leg.foot_bone] @ rotations.undo_rigid(leg.foot.to_foot)
    roll = np.clip(np.arctan2(foot[2, 1], foot[2, 2]), -np.pi / 2, np.pi / 2)
    return foot @ rotations.undo_rigid(leg.foot.rolled(roll[None])[0][0]), float(roll)


@dataclass(frozen=True)
class EndPoses:
    """The poses that a walk must start and end in, where there are any."""

    start: PoseSnapshot | None = None
    end: PoseSnapshot | None = None
    blend_s: float = 0.0  # 0 is natural for the body

    def __bool__(self) -> bool:
        return bool(self.start or self.end)

    def decay(self, inwards: int, body: Body, timeline: Timeline, times: Floats) -> OffsetDecay:
        """Of the offset at the start (1) or at the end (-1). It is over before the other end."""
        blend_s = self.blend_s or _NATURAL_BLEND_BEATS * body.beat_s
        blend_s = min(blend_s, timeline.duration_s) if self.end else blend_s
        return OffsetDecay(times, blend_s, 0.0 if inwards > 0 else timeline.duration_s, inwards)

    def stretch(self, number: int, body: Body, timeline: Timeline, times: Floats) -> Floats:
        return stretch_between(self.handovers(body, timeline, times), number, times)

    def toe_offsets(
        self, number: int, body: Body, timeline: Timeline, track: FootTrack, times: Floats
    ) -> dict[str, Floats]:
        """(times, 4, 4) to go after the delta of each of a leg's toes. None at all where no clip is met."""
        offsets: dict[str, Floats] = {}
        for handover in (each for each in self.handovers(body, timeline, times) if each.pose.outside):
            for toe, offset in handover.toe_offsets(number, body, track).items():
                offsets[toe] = offsets.get(toe, np.eye(4)) @ offset
        return offsets

    def handovers(self, body: Body, timeline: Timeline, times: Floats) -> list["Handover"]:
        ends = ((self.start, 1), (self.end, -1))
        fps = timeline.frames_per_second
        return [Handover(pose, self.decay(inwards, body, timeline, times), fps) for pose, inwards in ends if pose]


@dataclass(frozen=True)
class Handover:
    """The pose at one end of a walk, and how the difference from it decays."""

    pose: PoseSnapshot
    decay: OffsetDecay
    frames_per_second: float

    def at(self, samples: slice) -> "Handover":
        return replace(self, decay=replace(self.decay, times=self.decay.times[samples]))

    def turned(self, bone: str, turns: Floats) -> Floats:
        """A bone's rotations in world space, made to meet the pose."""
        if bone not in self.pose.deltas:
            return turns
        outside = self.pose.outside.deltas[bone] if self.pose.outside else None
        return self.decay.turned(turns, self.pose.deltas[bone][:3, :3], self._spin(self.pose.deltas[bone], outside))

    def shifted(self, bone: str, point: Floats, places: Floats) -> Floats:
        """Where a point of a bone is in world space, made to meet the pose."""
        at_seam, outside = rotations.move(self.pose.deltas[bone], point), self.pose.outside
        rate = (at_seam - rotations.move(outside.deltas[bone], point)) * self.frames_per_second if outside else None
        return self.decay.shifted(places, at_seam, rate)

    def stretch(self, number: int, times: Floats) -> Floats:
        """A leg's length at these times, against its length at rest."""
        decay = replace(self.decay, times=times, duration_s=_STRETCH_LASTS * self.decay.duration_s)
        extra = 0.0 if self.pose.stretch is None else self.pose.stretch[number] - 1
        return 1 + decay.decayed(np.array([extra]))[:, 0]

    def reach(self, number: int, stance: Stance) -> Floats:
        """How far the ankle may be from the hip. A clip may stand on straighter legs than a walk does."""
        chain, decay = stance.leg.chain, replace(self.decay, times=stance.times)
        stretch, (hip, *_, ankle) = self.stretch(number, stance.times), self.pose.joints(stance.leg)
        span = np.clip(length(ankle - hip) / stretch[decay.seam], chain.reach, chain.length)
        reach: Floats = stretch * (chain.reach + decay.decayed(np.array([span - chain.reach]))[:, 0])
        return np.where(decay.elapsed_s < 0, np.inf, reach)

    def toe_offsets(self, number: int, body: Body, track: FootTrack) -> dict[str, Floats]:
        """Toes keep the bend that the pose gives them until their foot has left the ground."""
        leg, inwards = body.legs[number], self.decay.inwards
        aloft_s = inwards * (track.times[track.airborne > 0] - self.decay.seam_s)
        leaves_s = self.decay.seam_s + inwards * aloft_s[aloft_s >= 0].min(initial=_NEVER_S)
        decay = replace(self.decay, seam_s=leaves_s, duration_s=_TOES_BEATS * body.beat_s)
        flat = self.pose.foot_frames[number] @ leg.foot.rolled(self.pose.rolls[[number]])[1][0] @ leg.foot.to_foot
        offsets, middle = {}, rotations.move(rotations.undo_rigid(leg.foot.to_foot), leg.foot.outline.mean(axis=0))
        for toe in leg.toe_bones:
            whole = rotations.undo_rigid(flat) @ self.pose.deltas[toe]
            turn = rotations.from_rotation_vector(decay.decayed(rotations.to_rotation_vector(whole[:3, :3])))
            offsets[toe] = rotations.carrying(
                turn, middle, middle + decay.decayed(rotations.move(whole, middle) - middle)
            )
        return offsets

    def rolled_on(self, leg: int, stance: Stance, roll: Floats) -> Floats:
        """The roll of a foot that is planted at the seam meets the one that the pose has."""
        decay = replace(self.decay, times=stance.times)
        is_at_seam = (stance.contact == stance.contact[decay.seam]) & stance.planted[decay.seam]
        met = decay.shifted(roll, self.pose.rolls[leg])
        if self.pose.outside and self.pose.rolls[leg] < _ON_TIPTOE:  # Laid flat, a clip's foot might be in the floor.
            met = np.minimum(met, self.pose.rolls[leg])
        return np.where(is_at_seam, met, roll)

    def swung_on(self, number: int, leg: Leg, falls: Footfalls, track: FootTrack) -> FootTrack:
        """A foot that is in the air at the seam goes between where the pose has it and its nearest footprint."""
        (latest,), (following,), (swing,) = falls.locate(np.array([self.decay.seam_s]))
        if not swing:
            return track
        contact = following if self.decay.inwards > 0 else latest
        down_s = falls.down[contact] if self.decay.inwards > 0 else falls.up[contact]
        decay = replace(self.decay, times=track.times, duration_s=abs(float(down_s) - self.decay.seam_s))
        first = self.pose.foot_frames[number]
        outside = self.pose.outside.foot_frames[number] if self.pose.outside else None
        rate = None if outside is None else (first - outside)[:3, 3] * self.frames_per_second
        turn = decay.turned(track.frame[:, :3, :3], first[:3, :3], self._spin(first, outside))
        frame = rotations.transform(turn, decay.shifted(track.frame[:, :3, 3], first[:3, 3], rate))
        swung = replace(track, frame=frame, roll=decay.shifted(track.roll, self.pose.rolls[number]))
        return swung if outside is None else _kept_above(leg, swung, track, decay, float(falls.position[contact, 2]))

    def _spin(self, at_seam: Floats, outside: Floats | None) -> Floats | None:
        if outside is None:
            return None
        return rotations.to_rotation_vector(at_seam[:3, :3] @ outside[:3, :3].T) * self.frames_per_second


def stretch_between(handovers: Sequence[Handover], number: int, times: Floats) -> Floats:
    """A leg's length against its length at rest, as it goes from one seam to the other."""
    stretch: Floats = np.prod([np.ones(len(times)), *(each.stretch(number, times) for each in handovers)], axis=0)
    return stretch


def _kept_above(leg: Leg, swung: FootTrack, own: FootTrack, decay: OffsetDecay, floor: float) -> FootTrack:
    """The foot goes no lower than the walk alone, its footprint or the clip would have it.

    Away from the seam it keeps a share of the walk's own clearance, or it would be dragged along the floor.
    """
    near = np.flatnonzero((decay.elapsed_s > 0) & (decay.elapsed_s < decay.duration_s))

    def lowest(track: FootTrack, samples: Ints) -> Floats:
        parts = (track.frame[samples] @ part for part in leg.foot.rolled(track.roll[samples]))
        heights: Floats = leg.foot.skinned(*parts)[..., 2].min(axis=1)
        return heights

    own_height, base = lowest(own, near), min(floor, float(lowest(swung, np.array([decay.seam]))[0]))
    share = _KEPT_CLEARANCE * np.minimum(decay.elapsed_s[near] / (_CLEAR_BY * decay.duration_s), 1)
    allowed = np.minimum(own_height, base + share * (own_height - base))
    frame = swung.frame.copy()
    frame[near, :3, 3] += np.maximum(allowed - lowest(swung, near), 0)[:, None] * Z
    return replace(swung, frame=frame)
