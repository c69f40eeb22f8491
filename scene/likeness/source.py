"""The clip that a walk is to be like, and learning from it."""

import math
import zlib
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.records import ContactPattern
from ...analysis.flipped_feet import without_flipped_feet
from ...analysis.sampled_motion import SampledMotion
from ...analysis.steady_strides import ClipStride, steady_strides
from ...anatomy.skeleton import family
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ...solver.body.body import Body
from ...solver.body.from_skeleton import build_body
from ...solver.learning.learn import learn_stride
from ...solver.learning.learned_stride import LearnedStride
from ...solver.planning.natural_pace import usual_duration
from ..animation.keys import pairs_of
from ..animation.nla import playing_strips
from ..core import versions
from ..core.sampling import MOST_FRAMES, frames_per_second, sample_bones
from ..measure.playback import fine_frames, first_real_frame, movers, playing_span, require_posed, turn_to_stand_up
from ..rig.placement import gravity_for
from ..rig.rig import Rig, read_rig
from ..rig.static_channels import with_movers
from .understudy import understudy

# Blender imports a capture one sample to a frame unless it is told otherwise, and so plays it in slow motion.
_CAPTURE_RATES = 60, 120
_SLOWEST = 2.0  # times the usual duration of a stride of that length
_RANGES_NAMED = 3


@dataclass(frozen=True)
class SourceClip:
    armature: Object
    action: Action | None  # None is whatever the armature plays
    start: int = 0  # frames; 0 is the clip's own
    end: int = 0

    def __post_init__(self) -> None:
        if self.armature.type != "ARMATURE":
            raise Refusal(f"'{self.armature.name}' is no armature, so it has no walk to learn. Choose an armature")

    @property
    def name(self) -> str:
        return (self.action or self.armature).name

    @property
    def curves(self) -> list[FCurve]:
        if self.action:
            return versions.all_curves(self.action)
        animations = [obj.animation_data for obj in movers(self.armature)]
        players = (player for animation in animations for player in (animation, *playing_strips(animation)))
        return [curve for player in players for curve in versions.playing_curves(player)]

    @property
    def checksum(self) -> int:
        """Changes when there is something else to learn."""
        checksum = zlib.crc32(repr((self.start, self.end)).encode())
        for curve in self.curves:
            checksum = zlib.crc32(pairs_of(curve).data, checksum)
        return checksum


def learn(source: SourceClip, rig: Rig | None = None) -> LearnedStride:
    """`rig` is that of the source's armature, if it has been read. The scene is left as it was."""
    armature, action = source.armature, source.action
    if action and not moves_bones(action, armature):
        raise Refusal(
            f"The action '{action.name}' moves no bone of '{armature.name}'. "
            "Under Walk Like, also choose the armature that it was made for"
        )
    try:
        rig = rig or read_rig(armature)
        require_posed(armature)
        extras = _extras(rig)
        with understudy(armature, action) if action else nullcontext(armature) as player:
            motion, bases = _sample(replace(rig, armature=player), source, extras)
        body = build_body(rig.skeleton, rig.bone_map, gravity_for(rig))
        pattern, strides = _strides_of(motion, source)
        if rig.skeleton.skin is None and _has_a_key_a_frame(source) and not pattern.loops:
            motion = replace(motion, fps=_true_rate(motion, body, strides))
            pattern, strides = (pattern, strides) if motion.fps == frames_per_second() else _strides_of(motion, source)
        return learn_stride(body, motion, pattern, strides, bases, _told(source, motion, strides), source.checksum)
    except Refusal as refusal:
        raise Refusal(f"Cannot learn from '{source.name}'. {refusal}") from None


def moves_bones(action: Action, armature: Object) -> bool:
    return any(curve.data_path.startswith("pose.") for curve in versions.fitting_curves(action, armature))


def _strides_of(motion: SampledMotion, source: SourceClip) -> tuple[ContactPattern, list[ClipStride]]:
    pattern = detect_contacts(motion)
    return pattern, steady_strides(motion, pattern, takes_all=bool(source.start and source.end))


def _extras(rig: Rig) -> list[str]:
    """The bones that a walk has no use for, less those that could put a foot in the floor."""
    skeleton, bone_map = rig.skeleton, rig.bone_map
    controls = [control.bone for control in rig.control_map.controls]
    on_legs = family(skeleton, tuple(leg.segments[0] for leg in bone_map.legs))
    taken = with_movers(rig, [*bone_map.bones, *controls, *(skeleton.names[i] for i in np.flatnonzero(on_legs))])
    return [bone for bone in skeleton.names if bone not in taken]


def _sample(rig: Rig, source: SourceClip, extras: list[str]) -> tuple[SampledMotion, dict[str, Floats]]:
    """Standing up, and with each of the extras' bases."""
    first, last = source.action.frame_range[:] if source.action else playing_span(rig.armature)
    first, last = max(first, source.start or first), min(last, source.end or last)
    if last - first >= MOST_FRAMES:
        raise Refusal(f"It has more than {MOST_FRAMES:,} frames. Give the frames to learn from")
    frames, bones = fine_frames(first_real_frame(rig, first, last), last), rig.armature.pose.bones
    every_bone: Any = np.empty((len(bones), 4, 4), np.float32)
    rows, bases = [bones.find(bone) for bone in extras], np.empty((len(frames), len(extras), 4, 4), np.float32)

    def read_bases(index: int, played: Object) -> None:
        played.pose.bones.foreach_get("matrix_basis", every_bone.reshape(-1))
        bases[index] = every_bone[rows]

    world = sample_bones(rig.armature, rig.bone_map.bones, frames, watch=read_bases)
    if (turn := turn_to_stand_up(rig)) is not None:
        world = {bone: rotations.transform(turn, np.zeros(3)) @ each for bone, each in world.items()}
    motion = SampledMotion(rig.skeleton, rig.bone_map, frames, frames_per_second(), world)
    motion = motion if rig.skeleton.skin else without_flipped_feet(motion)
    return motion, dict(zip(extras, bases.transpose(1, 0, 3, 2), strict=True))


def _told(source: SourceClip, motion: SampledMotion, strides: list[ClipStride]) -> str:
    """Such as "3 strides of 'Take 1', frames 20 to 75 and 130 to 158"."""
    ranges: list[list[float]] = []
    for stride in strides:
        start, end = np.interp([stride.start, stride.end], np.arange(len(motion.frames)), motion.frames).tolist()
        if ranges and math.isclose(ranges[-1][1], start):
            start = ranges.pop()[0]
        ranges.append([start, end])
    if len(ranges) > _RANGES_NAMED:
        frames = f"between frames {ranges[0][0]:.0f} and {ranges[-1][1]:.0f}"
    else:
        frames = "frames " + " and ".join(f"{start:.0f} to {end:.0f}" for start, end in ranges)
    rate = "" if motion.fps == frames_per_second() else f", taken to be at {motion.fps:g} frames a second"
    return f"{len(strides)} stride{'s' * (len(strides) > 1)} of '{source.name}', {frames}{rate}"


def _has_a_key_a_frame(source: SourceClip) -> bool:
    return all((np.diff(pairs_of(curve).reshape(-1, 2)[:, 0]) == 1).all() for curve in source.curves[:1])


def _true_rate(motion: SampledMotion, body: Body, strides: list[ClipStride]) -> float:
    """Frames a second. If nobody could take so long over such strides, the capture was made at a higher rate."""
    duration_s = np.median([each.end - each.start for each in strides]) / motion.rate
    slowness = duration_s / usual_duration(body, float(np.median([length(each.travel) for each in strides])))
    rates = [rate for rate in _CAPTURE_RATES if rate > motion.fps and slowness > _SLOWEST]
    return min(rates, key=lambda rate: abs(math.log(slowness * motion.fps / rate)), default=motion.fps)
