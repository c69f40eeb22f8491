"""Taking over from another walk: this one starts in that one's last pose, and the difference decays."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.offset_decay import OffsetDecay
from ..footfalls import Footfalls
from ..strides.stance import Stance
from .swing import FootTrack


@dataclass(frozen=True)
class PoseSnapshot:
    """A body at one moment."""

    deltas: dict[str, Floats]  # (4, 4) body space -> world space, by bone
    foot_frames: Floats  # (legs, 4, 4), as in `FootTrack`
    rolls: Floats  # (legs,)


@dataclass(frozen=True)
class Handover:
    """The pose to start in, at time 0, and how the difference from it decays."""

    pose: PoseSnapshot
    decay: OffsetDecay

    def at(self, samples: slice) -> "Handover":
        return Handover(self.pose, replace(self.decay, times=self.decay.times[samples]))

    def rolled_on(self, leg: int, stance: Stance, roll: Floats) -> Floats:
        """The roll of a foot that is planted at time 0 starts from the one that it had."""
        decay = replace(self.decay, times=stance.times)
        is_first = (stance.contact == stance.contact[decay.start]) & stance.planted[decay.start]
        return np.where(is_first, decay.shifted(roll, self.pose.rolls[leg]), roll)

    def swung_on(self, leg: int, falls: Footfalls, track: FootTrack) -> FootTrack:
        """A foot that is in the air at time 0 goes from where it is to its footprint."""
        _, (following,), (swing,) = falls.locate(np.zeros(1))
        if not swing:
            return track
        decay, first = OffsetDecay(track.times, float(falls.down[following])), self.pose.foot_frames[leg]
        turn = decay.turned(track.frame[:, :3, :3], first[:3, :3])
        frame = rotations.transform(turn, decay.shifted(track.frame[:, :3, 3], first[:3, 3]))
        return replace(track, frame=frame, roll=decay.shifted(track.roll, self.pose.rolls[leg]))
