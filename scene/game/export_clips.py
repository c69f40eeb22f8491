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
from ..rig.rig import read_rig
from ..state.saved_cycle import DIRECTION, FOOTFALLS, ROOT_MOTION, SPEED, active_cycle, set_of
from ..state.walk_sequence import generated_walks
from .bake import shot_frames
from .game_parts import GameParts
from .stored_clips import ClipPlayer, StoredClip

_FEWEST_KEYS_A_SECOND = 47  # Engines draw straight lines between keys, and halving their gap quarters a foot's slip.


@dataclass(frozen=True)
class Samples:
    """A character on each key of a clip."""

    bones: dict[str, Floats]  # (keys, 4, 4) in the world for each bone, and under "" for the armature object
    rigid_meshes: dict[Object, Floats]  # (keys, 4, 4) in the world
    shape_weights: dict[Object, Floats]  # (keys, shape keys after the basis) for each mesh

    @property
    def is_still(self) -> bool:
        every = (*self.bones.values(), *self.rigid_meshes.values(), *self.shape_weights.values())
        return all((values == values[0]).all() for values in every)


@dataclass(frozen=True)
class GameClip:
    name: str
    samples: Samples
    loops: bool
    speed: float | None  # None where the body has no legs to tell it by
    footfalls: list[dict[str, Any]]
    travels: bool | None = None  # of a cycle: whether it has root motion
    direction: str | None = None  # of a cycle

    @property
    def duration_s(self) -> float:
        return (len(self.samples.bones[""]) - 1) / (keys_per_frame() * frames_per_second())


def keys_per_frame() -> int:
    return math.ceil(_FEWEST_KEYS_A_SECOND / frames_per_second())


def sample_clips(parts: GameParts, whole_set: bool) -> list[GameClip]:
    """What the character plays: the shot, the active cycle, or with `whole_set` all the cycles of its set."""
    armature = parts.armature
    cycle = active_cycle(armature)
    if cycle is not None:
        return _unnumbered([_sample_cycle(parts, each) for each in (set_of(cycle) if whole_set else [cycle])])
    clip = _sample_shot(parts)
    if clip.samples.is_still:
        raise Refusal(
            f"'{armature.name}' does not move, so there is no clip to export. Generate a walk or make a cycle"
        )
    return _unnumbered([clip])


def sample_stored_clips(parts: GameParts, player: ClipPlayer, stored: Sequence[StoredClip]) -> list[GameClip]:
    """Each of a file's clips, under its own name and over its own frames, whether or not it moves."""
    clips = []
    for each in stored:
        with player.alone(each):
            if cycle := active_cycle(parts.armature):
                clips.append(replace(_sample_cycle(parts, cycle), name=each.name))
                continue
            start, end = each.span
            action = parts.armature.animation_data.action
            loops = bool(action and _loop_frames(parts.armature, action))
            samples = _sample_keys(parts, start, end)
            clips.append(GameClip(each.name, samples, loops, *_measured(parts.armature, round(start), round(end))))
    return clips


def _unnumbered(clips: list[GameClip]) -> list[GameClip]:
    """Blender adds .001 to a name that another character's clip has, and that would hide a -loop from Godot."""
    plain = [re.sub(r"(?<=.)\.\d{3}$", "", clip.name) for clip in clips]
    return [
        replace(clip, name=name) if plain.count(name) == 1 else clip for clip, name in zip(clips, plain, strict=True)
    ]


def _sample_cycle(parts: GameParts, cycle: Any) -> GameClip:
    armature, (first, last) = parts.armature, map(round, cycle.frame_range)
    with scrubbing([armature]), ExitStack() as restore:
        if cycle != armature.animation_data.action:
            _play_instead(armature, cycle, restore)
        samples = _sample_keys(parts, first, last)
    footfalls = [dict(each) for each in cycle.get(FOOTFALLS, ())]
    return GameClip(
        cycle.name, samples, True, cycle[SPEED], footfalls, bool(cycle.get(ROOT_MOTION)), cycle.get(DIRECTION)
    )


def _play_instead(armature: Object, action: Action, restore: ExitStack) -> None:
    animation: Any = armature.animation_data
    require_editable(armature)
    if animation.use_tweak_mode:
        raise Refusal("An NLA strip is being tweaked. Press Tab in the NLA Editor to leave it")
    restore.callback(assign, animation, animation.action, slot_of(animation))
    assign(animation, action, slot_of(animation))


def _sample_shot(parts: GameParts) -> GameClip:
    armature, animation = parts.armature, parts.armature.animation_data
    action, strips = animation.action if playing_curves(animation) else None, playing_strips(animation)
    loop = _loop_frames(armature, action) if action and not strips else None
    first, last = loop or shot_frames(armature) or playing_range(armature)
    samples = _sample_keys(parts, first, last)
    walks = [walk for walk in generated_walks(armature) if any(walk.action == strip.action for strip in strips)]
    name = next(each.name for each in (*walks, action, *strips[::-1], armature) if each)
    return GameClip(name, samples, loop is not None, *_measured(armature, first, last))


def _loop_frames(armature: Object, action: Action) -> tuple[int, int] | None:
    """One turn of an animator's own cycle, unless something carries the character along meanwhile."""
    moving = [curve for curve in playing_curves(armature.animation_data) if len(curve.keyframe_points) > 1]
    repeats = all(map(cycles_modifier, moving))
    start, end = action.frame_range[:]
    is_loop = moving and (repeats or action.use_cyclic) and not armature.constraints and end - start < MOST_FRAMES
    return (round(start), round(end)) if is_loop else None


def _sample_keys(parts: GameParts, first: float, last: float) -> Samples:
    """A clip that does not end on a key is stretched to the nearest, so that a loop still closes."""
    frames = np.linspace(first, last, round((last - first) * keys_per_frame()) + 1)
    rigid: dict[Object, Any] = {mesh: np.empty((len(frames), 4, 4)) for mesh in parts.rigid_meshes}
    weights: dict[Object, Any] = {mesh: np.empty((len(frames), len(shape_weights(mesh)))) for mesh in parts.meshes}

    def read_meshes(index: int) -> None:
        for mesh, matrices in rigid.items():
            matrices[index] = mesh.matrix_world
        for mesh, values in weights.items():
            values[index] = shape_weights(mesh)

    with shape_keys_evaluated(parts.meshes):
        return Samples(sample_bones(parts.armature, parts.parents, frames, also=read_meshes), rigid, weights)


def _measured(armature: Object, first: int, last: int) -> tuple[float | None, list[dict[str, Any]]]:
    try:
        motion = sample_playing(read_rig(armature), (first, last))
    except Refusal:  # No legs, or too few frames for a step: still a clip.
        return None, []
    pattern, seconds = detect_contacts(motion), (motion.frames - first) / frames_per_second()
    footfalls = [
        {"foot": motion.legs[each.leg].name, "down": float(seconds[each.start]), "up": float(seconds[each.end - 1])}
        for each in pattern.contacts
    ]
    return float(pattern.body_speed.mean()), footfalls
