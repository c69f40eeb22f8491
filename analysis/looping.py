"""A motion that ends as it starts is one lap of a loop, and what happens across its seam is seen by repeating it."""

from dataclasses import replace

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Floats, Z, length
from ..geometry.signals import resample
from .sampled_motion import SampledMotion

SAME_POSE, NEARLY_THE_SAME_POSE = 0.004, 0.03  # leg lengths
LONGEST_LOOP_SECONDS = 30
_SHARPEST_LAP = np.radians(75)  # A turn or a pivot ends in its first pose too, but is played once, and is no stride.
_WIDEST_SEAM = 0.15  # leg lengths, beyond a frame's own step


def seam(motion: SampledMotion) -> tuple[float, float]:
    """How far the legs' last pose is from their first, and how far they usually go in a sample, in leg lengths."""
    pose = _leg_poses(motion)
    steps = length(np.diff(pose, axis=0)).max(axis=1)
    return float(length(pose[-1] - pose[0]).max()) / motion.leg_length, float(np.median(steps)) / motion.leg_length


def frames_to_close(motion: SampledMotion) -> int | None:
    """For a cycle, however rough its seam: 0 if it ends on its first pose, and 1 if a frame before. Otherwise None."""
    (apart, per_sample), samples_a_frame = seam(motion), motion.rate / motion.fps
    if len(motion.frames) > LONGEST_LOOP_SECONDS * motion.rate or apart > per_sample * samples_a_frame + _WIDEST_SEAM:
        return None
    pose = _leg_poses(motion).reshape(len(motion.frames), -1)
    onward = (pose[1] - pose[0] + pose[-1] - pose[-2]) / 2 * samples_a_frame
    return int(apart > SAME_POSE and (pose[0] - pose[-1]) @ onward > onward @ onward / 2)


def closed_by_a_frame(motion: SampledMotion) -> SampledMotion:
    """A cycle in place, with one more frame that leads back to its first pose."""
    count = round(motion.rate / motion.fps)
    shares = np.arange(1, count + 1) / count
    world = {
        bone: np.concatenate([each, resample(shares, np.arange(2.0), each[[-1, 0]])])
        for bone, each in motion.world.items()
    }
    return replace(motion, frames=np.r_[motion.frames, motion.frames[-1] + shares], world=world)


def loop_step(motion: SampledMotion, within: float = SAME_POSE) -> Floats | None:
    """(4, 4): the move from the first pose to the last, if the two are the same pose of a loop."""
    [turn] = rotations.wrapped(np.diff(rotations.heading_of(motion.facing[[0, -1]])))
    if seam(motion)[0] > within or abs(turn) > _SHARPEST_LAP:
        return None
    return rotations.carrying(rotations.about(Z, turn), motion.hips[0], motion.hips[-1])


def tile_loop(motion: SampledMotion, step: Floats) -> SampledMotion:
    """With a repeat before it and one after."""
    back, span = rotations.undo_rigid(step), np.ptp(motion.frames)
    frames = np.r_[motion.frames[:-1] - span, motion.frames, motion.frames[1:] + span]
    world = {bone: np.concatenate([back @ each[:-1], each, step @ each[1:]]) for bone, each in motion.world.items()}
    return replace(motion, frames=frames, world=world)


def _leg_poses(motion: SampledMotion) -> Floats:
    """(samples, joints, 3), from the hips and as they face."""
    joints = np.concatenate([leg.joints for leg in motion.legs], axis=1) - motion.hips[:, None]
    return rotations.rotate(rotations.about(Z, -rotations.heading_of(motion.facing))[:, None], joints)
