"""Opens a file as the scene, and finds its character."""

import math
from collections.abc import Callable
from pathlib import Path

import bpy
from bpy.types import Object

from ..errors import Refusal
from ..scene.console import quiet
from ..scene.owner import ROLE, armature_of
from ..scene.skins import meshes_of
from ..scene.versions import assign
from .importers import import_bvh, import_fbx, import_gltf


def open_character(path: Path, armature_name: str | None = None, action_name: str | None = None) -> Object:
    """The file's armature, made active. An imported or a named action gives the scene its frame range."""
    _open(path)
    armature = _choose_armature(armature_name, trust_active=is_blend(path))
    objects = bpy.context.view_layer.objects
    if objects.active and objects.active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    objects.active = armature
    if action_name:
        _play(armature, action_name)
    if action_name or not is_blend(path):
        _fit_frame_range(armature)
    return armature


def is_blend(path: Path) -> bool:
    return path.suffix.lower() == ".blend"


def empty_scene() -> None:
    """In metres and at 24 frames a second, whatever the user's startup file holds."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _open_blend(path: Path) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)


_READERS: dict[str, Callable[[Path], None]] = {
    ".blend": _open_blend,
    ".glb": import_gltf,
    ".gltf": import_gltf,
    ".fbx": import_fbx,
    ".bvh": import_bvh,
}


def _open(path: Path) -> None:
    if not path.is_file():
        raise Refusal("This is a folder. Name the files in it" if path.is_dir() else "No such file. Check the path")
    if path.suffix.lower() not in _READERS:
        raise Refusal(f"Footfall does not read this kind of file. Give it one of {', '.join(_READERS)}")
    if not path.stat().st_size:
        raise Refusal("The file is empty. Save or download it again")
    with quiet(errors_too=True):
        empty_scene()
        try:
            _READERS[path.suffix.lower()](path.absolute())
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


def _play(armature: Object, name: str) -> None:
    actions = bpy.data.actions
    # Importers join an object's name to each clip's.
    renamed = {f"{name}_{armature.name}", f"{armature.name}|{name}"}
    action = actions.get(name) or next((each for each in actions if each.name in renamed), None)
    if action is None:
        names = ", ".join(f"'{each.name}'" for each in actions)
        raise Refusal(f"There is no action named '{name}'. " + (f"Choose from {names}" if names else "It has none"))
    assign(armature.animation_data or armature.animation_data_create(), action)


def _fit_frame_range(armature: Object) -> None:
    action = armature.animation_data.action if armature.animation_data else None
    if action is not None:
        first, last = round(action.frame_range[0], 2), round(action.frame_range[1], 2)
        scene = bpy.context.scene
        scene.frame_start, scene.frame_end = math.ceil(first), max(math.ceil(first), math.floor(last))
        scene.frame_set(scene.frame_start)
