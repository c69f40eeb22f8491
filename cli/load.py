"""Opens a file as the scene, and finds its character."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ..errors import Refusal
from ..scene.core.console import quiet
from ..scene.core.owner import ROLE, armature_of
from ..scene.core.shape_keys import shape_keys_of
from ..scene.core.transaction import transaction
from ..scene.game.gltf_file import is_gltf
from ..scene.game.original_file import OriginalFile
from ..scene.game.stored_clips import ClipPlayer, StoredClip, active_keys, best_keys, clips_in_blend
from ..scene.rig.read_skin import meshes_of
from .importers import Imported, import_bvh, import_fbx, import_gltf
from .terminal import listed, note

_LIKELY_WORDS = ("walk", "trot", "jog", "run", "gallop", "idle")  # in a clip's name, the likeliest first


@dataclass(frozen=True)
class CharacterFile:
    """A file that is open as the scene."""

    path: Path
    armature: Object  # active, in Object Mode
    clips: list[StoredClip]  # the character's
    player: ClipPlayer
    original: OriginalFile

    @property
    def playing(self) -> StoredClip | None:
        """The clip whose action is the active one."""
        keys = active_keys(self.armature)
        return next((clip for clip in self.clips if keys and clip.keys.get(self.armature) == keys), None)

    def play(self, clip: StoredClip | None) -> None:
        """The clip gives the scene its frame range."""
        with transaction() as change:
            self.player.play(clip, change)
        if clip:
            first, last = (round(frame, 2) for frame in clip.span)
            scene = bpy.context.scene
            scene.frame_start, scene.frame_end = math.ceil(first), max(math.ceil(first), math.floor(last))
            scene.frame_set(scene.frame_start)

    def play_likeliest(self) -> None:
        """An import of several clips has no active one, so the one whose name sounds most like a plain walk plays."""
        if self.clips and not self.playing and not is_blend(self.path):
            named = ([clip for clip in self.clips if word in clip.name.lower()] for word in _LIKELY_WORDS)
            self.play(min(next(filter(None, named), self.clips[:1]), key=lambda clip: len(clip.name)))


def open_file(path: Path, armature_name: str | None = None, action_name: str | None = None) -> CharacterFile:
    """A .blend plays as it was saved, and an import plays its only clip, or none of several, unless one is named."""
    imported = _open(path)
    armature = _choose_armature(armature_name, trust_active=is_blend(path))
    objects = bpy.context.view_layer.objects
    if objects.active and objects.active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    objects.active = armature
    if paths := _python_drivers(armature):
        note(f"Warning: drivers that need Python do not run here, so these keep their saved values: {listed(paths)}")
    clips = clips_in_blend(armature) if is_blend(path) else _clips_that_move(armature, imported.clips)
    player = ClipPlayer(armature, clips, from_rest=not is_gltf(path))
    original = replace(imported.original, path=path, nodes=imported.nodes.get(armature, {}))
    file = CharacterFile(path, armature, clips, player, original)
    if action_name:
        file.play(_clip_named(file, action_name))
    elif not is_blend(path):
        file.play(clips[0] if len(clips) == 1 else None)
    return file


def open_character(path: Path, armature_name: str | None = None, action_name: str | None = None) -> Object:
    """The file's armature, playing the named clip or else the likeliest."""
    file = open_file(path, armature_name, action_name)
    file.play_likeliest()
    return file.armature


def is_blend(path: Path) -> bool:
    return path.suffix.lower() == ".blend"


def empty_scene() -> None:
    """In metres and at 24 frames a second, whatever the user's startup file holds."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _open_blend(path: Path) -> Imported:
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    return Imported([])


_READERS: dict[str, Callable[[Path], Imported]] = {
    ".blend": _open_blend,
    ".glb": import_gltf,
    ".gltf": import_gltf,
    ".vrm": import_gltf,
    ".fbx": import_fbx,
    ".bvh": import_bvh,
}


def _open(path: Path) -> Imported:
    if not path.is_file():
        raise Refusal("This is a folder. Name the files in it" if path.is_dir() else "No such file. Check the path")
    if path.suffix.lower() not in _READERS:
        raise Refusal(f"Footfall does not read this kind of file. Give it one of {', '.join(_READERS)}")
    if not path.stat().st_size:
        raise Refusal("The file is empty. Save or download it again")
    with quiet(errors_too=True):
        empty_scene()
        try:
            return _READERS[path.suffix.lower()](path.absolute())
        except Refusal:
            raise
        except (RuntimeError, ValueError) as error:
            remedy = "Save or download it again" + (", or use the Blender that saved it" if is_blend(path) else "")
            raise Refusal(f"Blender cannot read it ({_reason(error)}). {remedy}") from error


def _reason(error: Exception) -> str:
    """An importer's last word, without its traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").rstrip(".") if lines else "no reason given"


def _choose_armature(name: str | None, trust_active: bool) -> Object:
    objects = bpy.context.view_layer.objects
    armatures = [obj for obj in objects if obj.type == "ARMATURE" and not obj.get(ROLE)]
    names = ", ".join(f"'{obj.name}'" for obj in armatures)
    if not armatures:
        raise Refusal("The file has no armature. Give a rigged character or a clip")
    if name:
        likely = [obj for obj in armatures if obj.name == name]
        if not likely:
            raise Refusal(f"There is no armature named '{name}'. Choose from {names}")
    else:
        likely = [obj for obj in armatures if meshes_of(obj)] or armatures
        likely = [obj for obj in likely if trust_active and obj == armature_of(objects.active)] or likely
    if len(likely) > 1:
        raise Refusal(f"The file has several armatures. Choose from {names} with --armature")
    return likely[0]


def _python_drivers(armature: Object) -> list[str]:
    """The data paths of those on the character. Running them would run whatever the file's author wrote."""
    owners: list[Any] = [armature, armature.data, *filter(None, map(shape_keys_of, meshes_of(armature)))]
    curves = (curve for owner in owners if owner.animation_data for curve in owner.animation_data.drivers)
    scripted = (curve for curve in curves if curve.driver.type == "SCRIPTED" and not curve.mute)
    return list(dict.fromkeys(curve.data_path for curve in scripted if not curve.driver.is_simple_expression))


def _clips_that_move(armature: Object, clips: list[StoredClip]) -> list[StoredClip]:
    """Those that key the armature, what hangs from it or carries it, or its meshes' shape keys."""
    parts = {armature, *armature.children_recursive, *meshes_of(armature)}
    carrier = armature.parent
    while carrier:
        parts.add(carrier)
        carrier = carrier.parent
    owners = parts | {shape_keys_of(obj) for obj in parts}
    return [clip for clip in clips if not owners.isdisjoint(clip.keys)]


def _clip_named(file: CharacterFile, name: str) -> StoredClip:
    """By its name in the file, or its action's in Blender, or without the object's name that exporters join to it."""
    joined = f"{name}_{file.armature.name}"
    found = [clip for clip in file.clips if clip.name == name]
    found += [clip for clip in file.clips if any(keys.action.name in (name, joined) for keys in clip.keys.values())]
    found += [clip for clip in file.clips if clip.name.endswith(f"|{name}") or clip.name == joined]
    if found:
        return found[0]
    if is_blend(file.path) and (action := bpy.data.actions.get(name)):  # another character's
        file.clips.append(StoredClip(name, {file.armature: best_keys(action, file.armature)}))
        return file.clips[-1]
    names = ", ".join(f"'{clip.name}'" for clip in file.clips)
    raise Refusal(f"There is no action named '{name}'. " + (f"Choose from {names}" if names else "It has none"))
