"""What an armature plays: over which frames, on which ground, and the motion itself."""

import math
from dataclasses import replace
from typing import TypeVar

import bpy
import numpy as np
from bpy.types import AnimData, Collection, NlaStrip, Object

from ...analysis.sampled_motion import SampledMotion
from ...analysis.upright import turn_to_upright
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ..animation.keys import cycles_modifier
from ..animation.nla import playing_strips
from ..core.progress import Progress
from ..core.sampling import MOST_FRAMES, Frames, Watcher, frames_per_second, sample_bones
from ..core.versions import playing_curves
from ..rig.rig import Rig
from ..state.saved_walk import active_walk, walk_ground
from ..world.grounds import find_ground

Frame = TypeVar("Frame", int, float)

_SAMPLES_A_SECOND = 90  # Motion blur sees between frames, and stance needs this to be right to a percent.
_SAMPLES_IN_ALL = 10_000
_GLANCES = 23  # samples that show which way up a whole clip is


def playing_range(armature: Object) -> tuple[int, int]:
    """The whole frames within `playing_span`."""
    return whole_frames(*playing_span(armature))


def whole_frames(first: float, last: float) -> tuple[int, int]:
    """The first and the last whole frame within a span."""
    return math.ceil(first - 1e-3), math.floor(last + 1e-3)


def playing_span(armature: Object) -> tuple[float, float]:
    """The first and last frame of the active walk, or else of the keys and strips that move the armature.

    Motion that has no end, such as a cycle or a path, lasts as long as the scene does.
    """
    scene = bpy.context.scene
    moving = movers(armature)
    spans = [span for obj in moving if obj.animation_data for span in _spans(obj.animation_data)]
    first: float
    last: float
    if walk := walk_range(armature):
        first, last = walk
    elif not spans or any(map(_is_endless, moving)):
        first, last = scene.frame_start, scene.frame_end
    else:
        first, last = min(start for start, _ in spans), max(end for _, end in spans)
    if last - first >= MOST_FRAMES:
        raise Refusal(
            f"'{armature.name}' plays for {last - first + 1:,.0f} frames, and the limit is {MOST_FRAMES:,}. "
            "Split the animation, or give its action a manual frame range"
        )
    return first, last


def walk_range(armature: Object) -> tuple[int, int] | None:
    """The frames of the active generated walk, unless it is muted."""
    walk = active_walk(armature)
    strips = playing_strips(armature.animation_data) if walk and walk.kind == "WALK" else []
    return next(((round(s.frame_start), round(s.frame_end)) for s in strips if s.action == walk.action), None)


def ground_source(armature: Object, name: str) -> Object | Collection | None:
    """The mesh or collection of this name, or else the active walk's. None is the level floor."""
    return find_ground(name) or walk_ground(armature)


def sample_motion(
    rig: Rig,
    frames: Frames,
    progress: Progress | None = None,
    more_bones: tuple[str, ...] = (),
    watch: Watcher | None = None,
) -> SampledMotion:
    """The mapped bones, less the fingers, and any `more_bones`, at evenly spaced frames, three or more.

    `watch` is as for `sample_bones`.
    """
    require_posed(rig.armature)
    arms = tuple(replace(arm, fingers=(), thumb=()) for arm in rig.bone_map.arms)
    bones = (*replace(rig.bone_map, arms=arms).bones, *more_bones)
    world = sample_bones(rig.armature, bones, frames, progress, watch=watch)
    for bone in (bone for leg in rig.bone_map.legs for bone in leg.bones):
        if (flat := np.linalg.det(np.nan_to_num(world[bone])) == 0).any():
            raise Refusal(
                f"'{bone}' is scaled to nothing, or its place is not a number, at frame {frames[flat.argmax()]:.0f}. "
                "Mend the keys there"
            )
    return SampledMotion(rig.skeleton, rig.bone_map, np.asarray(frames, float), frames_per_second(), world)


def sample_playing(
    rig: Rig, frames: tuple[float, float] | None = None, progress: Progress | None = None
) -> SampledMotion:
    """From the first to the last of `frames`, or all that the armature plays, finely and without an opening T-pose."""
    first, last = frames or playing_span(rig.armature)  # An import at another frame rate ends between frames.
    first = first_real_frame(rig, first, last)
    require_upright(rig)
    return sample_motion(rig, fine_frames(first, last), progress)


def fine_frames(first: float, last: float) -> Floats:
    per_frame = min(math.ceil(_SAMPLES_A_SECOND / frames_per_second()), most_samples_a_frame(last - first))
    return np.linspace(first, last, round((last - first) * per_frame) + 1)


def require_posed(armature: Object) -> None:
    if armature.data.pose_position == "REST":
        raise Refusal(f"'{armature.name}' is in Rest Position. Choose Pose Position in the armature's properties")


def most_samples_a_frame(frames: float) -> int:
    """A long shot is looked at less often between its frames."""
    return next((count for count in (8, 4, 2) if count * frames <= _SAMPLES_IN_ALL), 1)


def first_real_frame(rig: Rig, first: Frame, last: float) -> Frame:
    """`first`, or the next frame if `first` holds a capture's T-pose."""
    if last - first < 3:
        raise Refusal(
            f"Frames {first:g} to {last:g} are too few to hold a step. Lengthen the animation or the scene's range"
        )
    return first + 1 if sample_motion(rig, first + np.arange(4)).opens_with_a_jump else first


def turn_to_stand_up(rig: Rig) -> Floats | None:
    """(3, 3): the turn that a capture needs if it was imported with the wrong axis up. None if it needs none."""
    if rig.skeleton.skin is not None:
        return None
    first, last = playing_span(rig.armature)
    return turn_to_upright(sample_motion(rig, np.linspace(first + 1, last, _GLANCES))) if last > first + 1 else None


def require_upright(rig: Rig) -> None:
    if (turn := turn_to_stand_up(rig)) is not None:
        about = np.degrees(rotations.to_rotation_vector(turn))
        axis = int(np.abs(about).argmax())
        raise Refusal(
            f"'{rig.armature.name}' walks on a wall, as a clip does that was saved with another axis up. Rotate it "
            f"by {about[axis]:.0f} degrees about {'XYZ'[axis]}, or import it again with that axis for Up"
        )


def movers(armature: Object) -> list[Object]:
    """The armature, and the objects that its bones follow: IK targets, or the source of a retarget."""
    constraints = [each for bone in armature.pose.bones for each in bone.constraints if each.enabled]
    targets = (getattr(constraint, "target", None) for constraint in constraints)
    return list(dict.fromkeys([armature, *filter(None, targets)]))


def _spans(animation: AnimData) -> list[tuple[float, float]]:
    spans = [
        (strip.frame_start, strip.frame_end) for strip in playing_strips(animation) if not _is_hidden(strip, animation)
    ]
    if playing_curves(animation):
        start, end = animation.action.frame_range[:]
        spans.append((start, end))
    return [(start, end) for start, end in spans if end - start > 1]


def _is_hidden(strip: NlaStrip, animation: AnimData) -> bool:
    """Whether the active action replaces all of the strip's channels, at every frame."""
    blending = animation.action_blend_type, animation.action_influence, animation.action_extrapolation
    if blending != ("REPLACE", 1, "HOLD") or animation.use_tweak_mode or any(t.is_solo for t in animation.nla_tracks):
        return False
    above, beneath = (
        {(c.data_path, c.array_index) for c in playing_curves(p) if not c.mute} for p in (animation, strip)
    )
    return bool(beneath) and beneath <= above


def _is_endless(obj: Object) -> bool:
    return any(map(cycles_modifier, playing_curves(obj.animation_data)))
