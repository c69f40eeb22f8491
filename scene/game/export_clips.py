"""What an armature plays, sampled as clips for a game, with each one's speed and footfalls."""

import math
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...analysis.contacts.detect import detect_contacts
from ...errors import Refusal
from ...geometry.arrays import Floats
from ..animation.keys import cycles_modifier
from ..animation.nla import playing_strips
from ..core.owner import require_editable
from ..core.sampling import MOST_FRAMES, frames_per_second, sample_bones, scrubbing
from ..core.shape_keys import shape_keys_evaluated, shape_weights
from ..core.versions import assign, playing_curves, slot_of
from ..measure.playback import playing_range, sample_playing
from ..rig.rig import Rig
from ..state.saved_cycle import DIRECTION, FOOTFALLS, ROOT_MOTION, SPEED, SetPart, active_cycle, set_of
from ..state.walk_sequence import generated_walks
from .bake import shot_frames
from .export_options import ExportOptions
from .game_parts import GameParts
from .stored_clips import ClipPlayer, StoredClip


@dataclass(frozen=True)
class Samples:
    """A character on each key of a clip."""

    bones: dict[str, Floats]  # (keys, 4, 4) in the world for each bone, and under "" for the armature object
    rigid_parts: dict[Object, Floats]  # (keys, 4, 4) in the world
    shape_weights: dict[Object, Floats]  # (keys, shape keys after the basis) for each mesh

    @property
    def is_still(self) -> bool:
        every = (*self.bones.values(), *self.rigid_parts.values(), *self.shape_weights.values())
        return all((values == values[0]).all() for values in every)

    def with_bones(self, bones: dict[str, Floats], parts: GameParts) -> "Samples":
        """With the bones moved so, and all that they hold."""
        rigid = dict(self.rigid_parts)
        for obj, holder in parts.holders.items():
            if obj in rigid and bones[holder] is not self.bones[holder]:
                rigid[obj] = bones[holder] @ np.linalg.pinv(self.bones[holder]) @ rigid[obj]
        return replace(self, bones=bones, rigid_parts=rigid)


@dataclass(frozen=True)
class GameClip:
    name: str
    samples: Samples
    keys_per_second: float
    loops: bool
    speed: float | None  # None where the body has no legs to tell it by
    footfalls: list[dict[str, Any]]
    travels: bool | None = None  # whether it has root motion; None where that is not known
    direction: str | None = None  # of a cycle
    turns: bool = False  # whether its root does
    part: SetPart | None = None

    @property
    def duration_s(self) -> float:
        return (len(self.samples.bones[""]) - 1) / self.keys_per_second


def sample_clips(parts: GameParts, options: ExportOptions) -> list[GameClip]:
    """What the character plays: the shot, the active cycle, or with `whole_set` all the cycles of its set."""
    armature, rate = parts.armature, options.keys_per_second
    if (cycle := active_cycle(armature)) is not None:
        cycles = set_of(cycle) if options.whole_set else [cycle]
        return _unnumbered([_sample_cycle(parts, each, rate) for each in cycles])
    clip = _sample_shot(parts, rate)
    if clip.samples.is_still:
        raise Refusal(
            f"'{armature.name}' does not move, so there is no clip to export. Generate a walk or make a cycle"
        )
    return _unnumbered([clip])


def sample_stored_clips(
    parts: GameParts, player: ClipPlayer, stored: Sequence[StoredClip], rate: float
) -> list[GameClip]:
    """Each of a file's clips, under its own name and over its own frames, whether or not it moves."""
    clips = []
    for each in stored:
        with player.alone(each):
            if cycle := active_cycle(parts.armature):
                clips.append(replace(_sample_cycle(parts, cycle, rate), name=each.name))
                continue
            action = parts.armature.animation_data.action
            loops = bool(action and _loop_frames(parts.armature, action))
            clips.append(_sample_measured(parts, each.name, each.span, rate, loops))
    return clips


def _unnumbered(clips: list[GameClip]) -> list[GameClip]:
    """Blender adds .001 to a name that another character's clip has, and that would hide a -loop from Godot."""
    plain = [re.sub(r"(?<=.)\.\d{3}$", "", clip.name) for clip in clips]
    return [
        replace(clip, name=name) if plain.count(name) == 1 else clip for clip, name in zip(clips, plain, strict=True)
    ]


def _sample_cycle(parts: GameParts, cycle: Any, rate: float) -> GameClip:
    armature, span = parts.armature, cycle.frame_range[:]
    with scrubbing([armature]), ExitStack() as restore:
        if cycle != armature.animation_data.action:
            _play_instead(armature, cycle, restore)
        samples = _sample_keys(parts, span, rate)
    footfalls, travels = [dict(each) for each in cycle.get(FOOTFALLS, ())], bool(cycle.get(ROOT_MOTION))
    part = SetPart.of(cycle)
    loops, turns = not (part and part.follows), bool(part and part.turn and travels)
    clip = GameClip(
        cycle.name, samples, rate, loops, cycle[SPEED], footfalls, travels, cycle.get(DIRECTION), turns, part
    )
    return _timed_as_sampled(clip, span)


def _sample_measured(parts: GameParts, name: str, span: tuple[float, float], rate: float, loops: bool) -> GameClip:
    samples, measures = _sample_keys(parts, span, rate), _measured(parts.rig, *map(round, span))
    return _timed_as_sampled(GameClip(name, samples, rate, loops, *measures), span)


def _timed_as_sampled(clip: GameClip, span: tuple[float, float]) -> GameClip:
    """With the speed and the footfalls of a clip that was stretched to end on a key."""
    own_s = (span[1] - span[0]) / frames_per_second()
    if not (own_s and clip.duration_s) or math.isclose(own_s, clip.duration_s, rel_tol=1e-5):
        return clip
    stretch = clip.duration_s / own_s
    footfalls = [each | {end: stretch * each[end] for end in ("down", "up")} for each in clip.footfalls]
    part = clip.part and replace(clip.part, position=clip.part.position and [v / stretch for v in clip.part.position])
    return replace(clip, speed=clip.speed and clip.speed / stretch, footfalls=footfalls, part=part)


def _play_instead(armature: Object, action: Action, restore: ExitStack) -> None:
    animation: Any = armature.animation_data
    require_editable(armature)
    if animation.use_tweak_mode:
        raise Refusal("An NLA strip is being tweaked. Press Tab in the NLA Editor to leave it")
    restore.callback(assign, animation, animation.action, slot_of(animation))
    assign(animation, action, slot_of(animation))


def _sample_shot(parts: GameParts, rate: float) -> GameClip:
    armature, animation = parts.armature, parts.armature.animation_data
    action, strips = animation.action if playing_curves(animation) else None, playing_strips(animation)
    loop = _loop_frames(armature, action) if action and not strips else None
    span = loop or shot_frames(armature) or playing_range(armature)
    walks = [walk for walk in generated_walks(armature) if any(walk.action == strip.action for strip in strips)]
    name = next(each.name for each in (*walks, action, *strips[::-1], armature) if each)
    return _sample_measured(parts, name, span, rate, loop is not None)


def _loop_frames(armature: Object, action: Action) -> tuple[int, int] | None:
    """One turn of an animator's own cycle, unless something carries the character along meanwhile."""
    moving = [curve for curve in playing_curves(armature.animation_data) if len(curve.keyframe_points) > 1]
    repeats = all(map(cycles_modifier, moving))
    start, end = action.frame_range[:]
    is_loop = moving and (repeats or action.use_cyclic) and not armature.constraints and end - start < MOST_FRAMES
    return (round(start), round(end)) if is_loop else None


def _sample_keys(parts: GameParts, span: tuple[float, float], rate: float) -> Samples:
    """A clip that does not end on a key is stretched to the nearest, so that a loop still closes."""
    frames = np.linspace(*span, round((span[1] - span[0]) * rate / frames_per_second()) + 1)
    rigid: dict[Object, Any] = {obj: np.empty((len(frames), 4, 4)) for obj in parts.rigid_parts}
    weights: dict[Object, Any] = {mesh: np.empty((len(frames), len(shape_weights(mesh)))) for mesh in parts.meshes}

    def read_objects(index: int) -> None:
        for obj, matrices in rigid.items():
            matrices[index] = obj.matrix_world
        for mesh, values in weights.items():
            values[index] = shape_weights(mesh)

    bones = [*parts.parents, *(parts.rig.bone_map.bones if parts.rig and parts.parents else ())]
    with shape_keys_evaluated(parts.meshes):
        return Samples(sample_bones(parts.armature, bones, frames, also=read_objects), rigid, weights)


def _measured(rig: Rig | None, first: int, last: int) -> tuple[float | None, list[dict[str, Any]]]:
    if rig is None:
        return None, []
    try:
        motion = sample_playing(rig, (first, last))
    except Refusal:  # Too few frames for a step: still a clip.
        return None, []
    pattern, seconds = detect_contacts(motion), (motion.frames - first) / frames_per_second()
    footfalls = [
        {"foot": motion.legs[each.leg].name, "down": float(seconds[each.start]), "up": float(seconds[each.end - 1])}
        for each in pattern.contacts
    ]
    return float(pattern.body_speed.mean()), footfalls
