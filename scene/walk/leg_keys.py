"""A solved walk as keys on the legs, close enough together to hold the feet when the ties let go."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...anatomy.controls.control_map import TRAVEL
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...solver.posing.between_frames import key_offsets, leg_at
from ...solver.posing.incremental import Solution
from ...solver.posing.solve import SolvedMotion
from ..animation.keys import Channel, without_spins
from ..animation.pose_to_keys import control_channels
from ..rig.placement import Placement
from .walk_keys import scale_channel, with_travel

_LARGEST_STEP = np.pi / 2  # of an Euler angle from key to key; more is another way of writing the same rotation


def leg_channels(
    placement: Placement, solution: Solution, motion: SolvedMotion, tied: Collection[str], earlier: list[Channel]
) -> list[Channel]:
    """Keys for the `tied` controls. `earlier` are those of the solution that this one was set into, if it was."""
    timeline = solution.timeline
    if solution.changed_frames and earlier:
        first, last = solution.changed_frames  # The keys between those frames and the next ones out change too.
        parts = _over(first - 1, last + 1, placement, solution, motion, tied)
        channels = [_set_in(whole, part) for whole, part in zip(earlier, parts, strict=True)]
        turns = (each.values for each in channels if each.data_path.endswith(("euler", "axis_angle")))
        if all(np.abs(np.diff(values, axis=0)).max() < _LARGEST_STEP for values in turns):
            return channels
    return _over(timeline.first_frame, timeline.last_frame, placement, solution, motion, tied)


def _set_in(whole: Channel, part: Channel) -> Channel:
    start, end = np.searchsorted(whole.frames, part.frames[[0, -1]]) + (0, 1)

    def joined(old: Floats, new: Floats) -> Floats:
        return np.concatenate([old[:start], new, old[end:]])

    return without_spins(
        replace(whole, frames=joined(whole.frames, part.frames), values=joined(whole.values, part.values))
    )


def _over(
    first: int, last: int, placement: Placement, solution: Solution, motion: SolvedMotion, tied: Collection[str]
) -> list[Channel]:
    """From the first to the last of these frames."""
    rig, body, timeline, ends, channels = placement.rig, placement.body, solution.timeline, solution.ends, []
    skeleton, controls = rig.skeleton.moved(body.from_rest), {each.bone: each for each in rig.control_map.controls}
    on_frames = with_travel(body, motion, placement.floor_frame)
    for number, (leg, track, mapped) in enumerate(zip(body.legs, motion.feet, rig.bone_map.legs, strict=True)):
        own = {bone for bone, control in controls.items() if bone in tied and control.follows in mapped.bones}
        # Each bone that carries the leg plays between frames about the head of its own control.
        hips = leg.links[0].parent
        pivots = {hips: skeleton.head(hips) if hips else skeleton.world[:3, 3]}
        for bone in own:
            while (bone := controls[bone].carrier) in controls:
                pivots[controls[bone].follows] = skeleton.head(bone)
        offsets = key_offsets(track, timeline)
        offsets = offsets[(offsets >= first - timeline.first_frame) & (offsets <= last - timeline.first_frame)]
        carriers = (bone for bone in pivots if bone in on_frames and (bone not in mapped.bones or bone == mapped.blade))
        deltas = {bone: rotations.interpolated(on_frames[bone], offsets, pivots[bone]) for bone in carriers}
        times = offsets / timeline.frames_per_second
        stretch = ends.stretch(number, body, timeline, times)
        deltas |= leg_at(leg, track, motion, timeline, offsets, deltas[hips], stretch)
        for toe, offset in ends.toe_offsets(number, body, timeline, track, times).items():
            deltas[toe] = deltas[toe] @ offset
        world = rig.skeleton.world
        if not body.pelvis.bone:
            world = rotations.interpolated(on_frames[TRAVEL], offsets, skeleton.world[:3, 3]) @ skeleton.world
        frames = timeline.first_frame + offsets
        channels += control_channels(rig.armature, skeleton, rig.control_map, frames, deltas, world, own)
        scales = {leg.links[0].bone: stretch, leg.foot_bone: 1 / stretch} if np.ptp(stretch) else {}
        for control in (controls[bone] for bone in sorted(own) if controls[bone].follows in scales):
            channels.append(scale_channel(rig.armature.pose.bones[control.bone], frames, scales[control.follows]))
    return channels
