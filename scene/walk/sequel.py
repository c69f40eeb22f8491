"""The action that plays after a walk: it carries the animation that goes on to where the walk has got to."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import NlaTrack, Object

from ...anatomy.controls.control_map import TRAVEL
from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ...solver.posing.riding import SAMPLES_PER_FRAME
from ...solver.posing.solve import SolvedMotion
from ..animation.actions import keyed_action, retire
from ..animation.bezier_fit import THIRDS, fitted
from ..animation.keys import Channel
from ..animation.nla import add_strip, add_track, move_strip, remove_strip, set_on_strip
from ..animation.pose_to_keys import along_own_axes, basis_channels, object_channels
from ..core.owner import SEQUEL_OF
from ..core.transaction import Transaction
from ..core.units import length_text
from ..rig.rig import Rig
from ..state import nla_stack
from ..state.control_objects import store
from ..state.other_animation import highest_clip_track, other_clips
from ..state.saved_walk import Walk
from . import walk_keys
from .planning import Planned, seam_after
from .read_seams import Sequel
from .read_shot import Shot
from .solving import Solved

_UNSEEN = 1e-6


def write_sequel(
    walk: Walk,
    shot: Shot,
    planned: Planned,
    solved: Solved,
    motion: SolvedMotion,
    own: list[Channel],
    change: Transaction,
) -> list[str]:
    """`motion` and `own` are the walk as it was keyed. Returns warnings."""
    armature, sequel, seam = shot.placement.rig.armature, shot.sequel, seam_after(shot)
    first, warnings = sequel.first_frame if sequel else shot.timeline.last_frame, []
    ride_frames, ride = _ride_after(shot, planned, first)
    channels = []
    if sequel:
        channels = _held(sequel, own) if seam is None else _put_back(armature, sequel, own)
        _uncover(armature, shot, change)
    if sequel and seam and (seam.is_carried or shot.scenery):
        channels += _carried(shot.placement.rig, sequel, ride_frames, ride @ solved.arrival)
    elif seam and not np.array_equal(solved.arrival, np.eye(4)):
        warnings.append(_gap_warning(walk, shot, solved.arrival))
    elif seam is None and len(ride) > 1:
        channels += _riding(shot, motion, ride_frames, ride @ rotations.undo_rigid(ride[0]))
    store(walk, {nla_stack.HANDS_OVER: sequel is not None}, change)
    if channels:
        channels = [*{each.data_path: each for each in channels}.values()]
        action = keyed_action(f"{armature.name[:30]} After {walk.name[:20]}", armature, channels, change)
        action[SEQUEL_OF] = walk.serial
        add_strip(_track(armature, change), f"After {walk.name[:50]}", action, None, (first, first + 1), change)
        store(walk, {"sequel": action}, change)
    return warnings


def discard_sequel(armature: Object, walk: Walk, change: Transaction) -> list[str]:
    """Returns warnings."""
    if walk.sequel is None:
        return []
    for track, strip in nla_stack.sequel_strips(armature):
        if strip.action == walk.sequel:
            remove_strip(track, strip, change)
    warnings = retire(walk.sequel, change)
    store(walk, {"sequel": None}, change)
    return warnings


def _ride_after(shot: Shot, planned: Planned, first: int) -> tuple[Floats, Floats]:
    """Frames from `first` on, and on each the move from still space to the keys' own. Just one if it is steady."""
    to_world: Floats
    if shot.scenery is None:
        frames, to_world = np.array([float(first)]), np.eye(4)[None]
    else:
        ground = shot.scenery.ground
        frames = ground.frames[ground.frames >= min(first, ground.frames[-1])][:: SAMPLES_PER_FRAME // THIRDS]
        to_world = ground.to_world(planned.supports[-1], frames)
    if shot.object_track is not None:
        return frames[:1], (shot.object_track[0] @ np.linalg.inv(shot.object_track[-1]) @ to_world[0])[None]
    return (frames, to_world) if np.ptp(to_world, axis=0).max() > _UNSEEN else (frames[:1], to_world[:1])


def _held(sequel: Sequel, own: list[Channel]) -> list[Channel]:
    """Where only a part of the body goes on, the rest keeps the walk's last pose."""
    frame = np.array([float(sequel.first_frame)])
    return [replace(each, frames=frame, values=each.values[-1:]) for each in own if each.data_path not in sequel.paths]


def _put_back(armature: Object, sequel: Sequel, own: list[Channel]) -> list[Channel]:
    """What the walk keys and nothing else does would jump to its default after it."""
    before, frame = nla_stack.snapshot_before(armature), np.array([float(sequel.first_frame)])
    animated = {curve.data_path for clip in other_clips(armature) for curve in clip.curves}
    values = before.values if before else {}
    unkeyed = [each for each in own if each.data_path not in animated and values.get(each.data_path)]
    return [replace(each, frames=frame, values=np.array([values[each.data_path]])) for each in unkeyed]


def _uncover(armature: Object, shot: Shot, change: Transaction) -> None:
    """A later strip above the walks must not hold its first pose backwards over them."""
    later = [
        clip.player for clip in other_clips(armature) if clip.is_above and clip.first_frame >= shot.timeline.last_frame
    ]
    for track in armature.animation_data.nla_tracks:
        for strip in track.strips:
            if strip in later and strip.extrapolation == "HOLD":
                set_on_strip(track, strip, "extrapolation", "HOLD_FORWARD", change)


def _carried(rig: Rig, sequel: Sequel, move_frames: Floats, moves: Floats) -> list[Channel]:
    """Keys on all that the body hangs from, which move it so in the world."""
    if np.abs(moves - np.eye(4)).max() < _UNSEEN:
        return []
    armature, channels = rig.armature, []
    frames = max(sequel.frames, move_frames, key=len)
    moves = moves[np.minimum(np.arange(len(frames)), len(moves) - 1)]
    in_object = np.linalg.inv(sequel.object_world) @ moves @ sequel.object_world
    for name, bases in sequel.bases.items():
        bases = bases[np.minimum(np.arange(len(frames)), len(bases) - 1)]
        if name:
            bone = armature.pose.bones[name]
            rest = np.array(bone.bone.matrix_local)
            carried = np.linalg.inv(rest) @ in_object @ rest @ along_own_axes(bone, bases)
            channels += basis_channels(bone, frames, _unscaled(carried), translates=True)
        else:
            carried = bases[0] @ in_object @ np.linalg.inv(bases[0]) @ bases
            channels += object_channels(armature, frames, rotations.rotation_of(carried), carried[:, :3, 3])
    return [*map(fitted, channels)] if len(frames) > THIRDS else channels


def _unscaled(transforms: Floats) -> Floats:
    return rotations.transform(rotations.rotation_of(transforms), transforms[:, :3, 3])


def _riding(shot: Shot, motion: SolvedMotion, frames: Floats, moves: Floats) -> list[Channel]:
    """The walk's last pose, going along with its ground."""
    placement = shot.placement
    deltas = {bone: moves @ delta[-1] for bone, delta in motion.deltas.items()}
    last = SolvedMotion(moves @ motion.travel[-1], deltas, {}, [])
    carried = {control.bone for control in placement.rig.control_map.controls if control.carrier not in (TRAVEL, "")}
    channels = walk_keys.character_channels(
        placement.rig, placement.body, last, frames, placement.floor_frame, but=carried
    )
    return [fitted(each) for each in channels if each.data_path not in placement.rig.control_map.switches]


def _gap_warning(walk: Walk, shot: Shot, arrival: Floats) -> str:
    assert shot.sequel and (seam := seam_after(shot))
    gap = float(length(rotations.move(arrival, seam.place.position) - seam.place.position))
    turn = abs(float(np.degrees(rotations.heading_of(arrival[:3, 1]))))
    return (
        f"'{walk.name}' ends {length_text(gap)} and {turn:.0f}\N{DEGREE SIGN} from where the character's animation "
        f"goes on, so it jumps at frame {shot.sequel.first_frame}. End the walk there, or clear its path, mark and "
        "speed and give it frames enough to get there"
    )


def _track(armature: Object, change: Transaction) -> NlaTrack:
    """The sequels' own, which has to be above all that they carry."""
    animation: Any = armature.animation_data
    tracks, highest = list(animation.nla_tracks), highest_clip_track(armature)
    if own := next((each for each in tracks[tracks.index(highest) :] if each.name == nla_stack.SEQUELS), None):
        return own  # type: ignore[no-any-return]
    new = add_track(animation, nla_stack.SEQUELS, change, above=highest)
    for track, strip in nla_stack.sequel_strips(armature):
        move_strip(strip, track, new, change)
    return new
