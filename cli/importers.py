"""Blender's importers, set to keep a clip's frame rate, and with the clips that each one brought."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ..errors import Refusal
from ..geometry import rotations
from ..scene.core import versions
from ..scene.game.fbx_file import read_fbx, takes_of, unit_and_axes
from ..scene.game.gltf_file import read_gltf, write_gltf
from ..scene.game.original_file import OriginalFile
from ..scene.game.stored_clips import ClipKeys, StoredClip, active_keys
from ..scene.measure.playback import turn_to_stand_up
from ..scene.rig.rig import read_rig
from .bvh_file import USUAL_RATES, as_blender_reads, read_bvh

_NODE = "footfall_node"  # an extra that tells which node of a glTF an object or a bone was
_LONGEST_NAME, _LONGEST_LETTER = 63, 4  # bytes


@dataclass(frozen=True)
class Imported:
    clips: list[StoredClip]  # in the file's order
    nodes: dict[Object, dict[str, int]] = field(default_factory=dict)  # a glTF's node for each bone; "" is the object
    original: OriginalFile = OriginalFile()


def import_bvh(path: Path) -> Imported:
    text = as_blender_reads(read_bvh(path))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(text, errors="replace")  # in the system's encoding, which is what the importer reads
        bpy.ops.import_anim.bvh(filepath=str(copy), update_scene_fps=True)
    armature: Any = bpy.context.view_layer.objects.active
    with suppress(Refusal):  # The job says what is wrong with a skeleton.
        if (turn := turn_to_stand_up(read_rig(armature))) is not None:
            armature.rotation_euler = rotations.continuous_eulers(turn[None])[0].tolist()
    return Imported([StoredClip(path.stem, {obj: keys}) for obj in bpy.data.objects if (keys := active_keys(obj))])


def import_gltf(path: Path) -> Imported:
    """No clip plays afterwards, so every node is where the file puts it."""
    gltf, render = read_gltf(path), bpy.context.scene.render
    render.fps = _gltf_frame_rate(gltf.json) or render.fps
    animations = gltf.json.get("animations", [])
    names = [animation.get("name") or f"Anim_{index}" for index, animation in enumerate(animations)]
    *tracks, spare_name = _unique([*names, "Nothing"])
    # The importer plays the first clip, which would overwrite the pose that the others are keyed on top of.
    named = [animation | {"name": track} for animation, track in zip(animations, tracks, strict=True)]
    gltf.json["animations"] = [{"name": spare_name, "channels": [], "samplers": []}, *named]
    for index, node in enumerate(gltf.json.get("nodes", ())):
        node["extras"] = (node["extras"] if isinstance(node.get("extras"), dict) else {}) | {_NODE: index}
    gltf.use_absolute_addresses()
    with tempfile.TemporaryDirectory() as folder:
        write_gltf(gltf, Path(folder, path.name))
        bpy.ops.import_scene.gltf(filepath=str(Path(folder, path.name)), bone_heuristic="BLENDER")
    stashed: dict[str, dict[Any, ClipKeys]] = {track: {} for track in tracks}
    for owner in _animated():
        for track in owner.animation_data.nla_tracks:
            for strip in track.strips if track.name in stashed else ():
                stashed[track.name][owner] = ClipKeys(strip.action, versions.slot_of(strip))
    clips = [StoredClip(names[index], keys, index) for index, keys in enumerate(stashed.values()) if keys]
    return Imported(clips, {obj: _take_nodes(obj) for obj in bpy.data.objects}, OriginalFile(path, gltf=gltf.json))


def import_fbx(path: Path) -> Imported:
    bpy.ops.import_scene.fbx(filepath=str(path))
    top, _ = read_fbx(path)
    takes = takes_of(top)
    keys: list[dict[Any, ClipKeys]] = [{} for _ in takes]
    owners = sorted(_animated(), key=lambda owner: -len(owner.name))
    for action in sorted(bpy.data.actions, key=lambda action: action.session_uid):  # in the order of the takes
        free = ((owner, index) for owner in owners for index in range(len(takes)) if owner not in keys[index])
        for owner, index in free:
            if _is_named_for(action.name, f"{owner.name}|{takes[index]}|"):
                keys[index][owner] = ClipKeys(action, next(iter(versions.slots_of(action, owner)), None))
                break
    clips = [StoredClip(take, each) for take, each in zip(takes, keys, strict=True) if each]
    return Imported(clips, original=OriginalFile(path, *unit_and_axes(top)))


def _is_named_for(action: str, start: str) -> bool:
    """The FBX importer names an action "object|take" or "object|take|layer", as far as a name has room."""
    is_cut_short = len(action.encode()) > _LONGEST_NAME - _LONGEST_LETTER
    return f"{action}|".startswith(start) or (is_cut_short and start.startswith(re.sub(r"\.\d{3}$", "", action)))


def _animated() -> list[Any]:
    return [owner for owner in (*bpy.data.objects, *bpy.data.shape_keys) if owner.animation_data]


def _unique(names: list[str]) -> Iterator[str]:
    """Each name as Blender can hold it, and numbered where an earlier one is the same."""
    used = set()
    for name in names:
        suffixes = (f".{number:03}" if number else "" for number in count())
        fitted = (name.encode()[: _LONGEST_NAME - len(each)].decode(errors="ignore") + each for each in suffixes)
        used.add(unused := next(each for each in fitted if each not in used))
        yield unused


def _take_nodes(obj: Any) -> dict[str, int]:
    """Reads the marks on an object and its bones, and removes them."""
    bones = obj.pose.bones if obj.pose else ()
    marked = [("", obj), *((bone.name, each) for bone in bones for each in (bone, bone.bone))]
    return {name: owner.pop(_NODE) for name, owner in marked if _NODE in owner}


def _gltf_frame_rate(gltf: Any) -> int | None:
    """glTF stores seconds, so the rate is the one that most of its curves were sampled at."""
    try:
        times = [gltf["accessors"][curve["input"]] for clip in gltf["animations"] for curve in clip["samplers"]]
        rates = [(each["count"] - 1) / (each["max"][0] - each["min"][0]) for each in times if each["count"] > 2]
    except (LookupError, TypeError, ArithmeticError):
        return None  # No clips, or a fault that the importer will name.
    votes = Counter(usual for rate in rates for usual in USUAL_RATES if abs(rate / usual - 1) < 0.002)
    return max(votes, key=votes.__getitem__, default=None)
