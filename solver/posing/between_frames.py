"""A leg's pose between frames, so that its own keys hold the foot when no constraint does."""

from statistics import median

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import runs
from ..body.body import Leg
from ..body.leg_ik import unstretched
from ..timeline import Timeline
from .pegs import aimed_at_knee
from .solve import SolvedMotion, foot_deltas
from .swing import FootTrack

_KEYS_A_STANCE = 44  # Between straight keys a foot strays by the square of their gap: about 0.05 mm at this rate.
_LONGEST_STANCE_S = 0.9  # A foot that stands for longer still lands and leaves in about this time.
_MOST_KEYS_A_SAMPLE = 4
SAME_KEY = 0.02  # frames; Blender merges keys that are within half of this


def key_offsets(track: FootTrack, timeline: Timeline) -> Floats:
    """When to key a leg, in frames from the walk's first: on each frame, and between them while its foot is down."""
    frames = np.arange(timeline.last_frame - timeline.first_frame + 1.0)
    is_down = track.airborne == 0
    whole = [(start, end) for start, end in runs(is_down) if start > 0 and end < len(is_down)]
    stances_s = [track.times[end - 1] - track.times[start] for start, end in whole]
    stance_frames = min(median(stances_s or [np.inf]), _LONGEST_STANCE_S) * timeline.frames_per_second
    # The foot's roll has a corner at each of its samples, so those are among the keys.
    samples = timeline.samples_per_frame
    per_frame = samples * int(np.clip(np.ceil(_KEYS_A_STANCE / (samples * stance_frames)), 1, _MOST_KEYS_A_SAMPLE))
    down_at = track.times[is_down] * timeline.frames_per_second
    down_at = down_at[(down_at >= 0) & (down_at < frames[-1])]
    between = np.unique(np.floor(down_at + SAME_KEY))[:, None] + np.arange(1, per_frame) / per_frame
    is_apart = np.abs((down_at * per_frame + 0.5) % 1 - 0.5) > SAME_KEY * per_frame
    offsets: Floats = np.unique(np.r_[frames, between.ravel(), down_at[is_apart]].clip(max=frames[-1]))
    return offsets


def leg_at(
    leg: Leg,
    track: FootTrack,
    motion: SolvedMotion,
    timeline: Timeline,
    offsets: Floats,
    carrier: Floats,
    stretch: Floats,
) -> dict[str, Floats]:
    """The deltas of a leg's bones at these offsets. `carrier` is that of the bone which the leg hangs from."""
    ankle, of_the_foot = foot_deltas(leg, *track.at(offsets / timeline.frames_per_second))
    bones = [link.bone for link in leg.links]
    turns = [rotations.interpolated_turns(motion.deltas[bone][:, :3, :3], offsets) for bone in bones]
    hip = rotations.move(carrier, leg.links[0].joint)
    segments = leg.chain.reach_from(turns, hip, unstretched(hip, ankle, stretch))
    return aimed_at_knee(leg, dict(zip(bones, segments, strict=True)) | of_the_foot)
