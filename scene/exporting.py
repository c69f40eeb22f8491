"""Clips for a game engine, through Blender's own exporters, with the settings that keep feet planted."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Collection, Object

from ..anatomy.game_skeleton import game_parents
from ..errors import Refusal
from ..files import staged
from .clips import Clip, keys_per_frame, sample_clips
from .reports import resolved, write_report
from .sampling import frames_per_second, posed, scrubbing
from .selection import only_selected
from .skeletons import read_skeleton
from .skins import holding_bone, meshes_of
from .stand_in import stand_in


def export(armature: Object, filepath: str | Path, *, whole_set: bool = True) -> Path:
    """Write what the character plays as .glb, .gltf or .fbx, with each clip's speed and footfalls in a .json beside it.

    Where the active action is part of a locomotion set, the whole set is written, unless `whole_set` is false.
    The scene is left as it was. Returns the file's path.
    """
    path = resolved(filepath)
    write = WRITERS.get(path.suffix.lower())
    if write is None:
        raise Refusal(f"Cannot export to '{filepath}'. End the file's name in one of {', '.join(WRITERS)}")
    _require_ours(path.with_suffix(".json"))
    meshes = meshes_of(armature)
    meshes = [mesh for mesh in meshes if mesh.visible_get()] or meshes
    metres_per_unit = bpy.context.scene.unit_settings.scale_length
    with staged(path.parent) as stage, posed(armature), scrubbing([armature, *meshes]):
        parents = game_parents(read_skeleton(armature), {holding_bone(mesh, armature) for mesh in meshes})
        clips = sample_clips(armature, list(parents), whole_set)
        write_report(_description(path, clips, metres_per_unit), stage / f"{path.stem}.json")
        # glTF is in metres and seconds. Its exporter ignores the scene's units, and samples only whole frames.
        scale, spacing = (metres_per_unit, 1.0) if write is _write_gltf else (1.0, 1 / keys_per_frame())
        with only_selected(), stand_in(armature, meshes, parents, clips, scale, spacing) as collection:
            _run(write, collection, stage / path.name)
    return path


def _require_ours(description: Path) -> None:
    """The user chose the clip file's name, and never agreed to lose this one."""
    try:
        is_ours = {"format", "file", "clips"} <= set(json.loads(description.read_bytes()))
    except OSError:
        return
    except (ValueError, TypeError):
        is_ours = False
    if not is_ours:
        raise Refusal(f"The clips' description would replace '{description}'. Move that file, or choose another name")


def _description(path: Path, clips: list[Clip], metres_per_unit: float) -> dict[str, Any]:
    described = [
        {
            "name": clip.name,
            "duration": clip.duration_s,
            "loop": clip.loops,
            "root_motion": clip.travels,
            "direction": clip.direction,
            "speed": clip.speed,
            "speed_metres": clip.speed and clip.speed * metres_per_unit,
            "footfalls": clip.footfalls,
        }
        for clip in clips
    ]
    return {"format": 1, "file": path.name, "fps": frames_per_second(), "clips": described}


def _run(write: Callable[[Collection, Path], None], collection: Collection, path: Path) -> None:
    try:
        write(collection, path)
    except (AttributeError, RuntimeError) as error:
        raise Refusal(
            f"Blender's exporter failed: {str(error).strip()}\n"
            "Check that the glTF and FBX add-ons are enabled in Preferences, and that the disk has room"
        ) from error


def _write_gltf(collection: Collection, path: Path) -> None:
    with _gltf_frame_rate(keys_per_frame() * frames_per_second()):
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            collection=collection.name,
            use_active_scene=True,
            export_format="GLB" if path.suffix.lower() == ".glb" else "GLTF_SEPARATE",
            export_texture_dir=f"{path.stem}_textures",
            export_apply=True,
            export_leaf_bone=False,
            export_animation_mode="NLA_TRACKS",
            export_frame_range=False,
            export_optimize_animation_size=True,  # Drops only keys that repeat the one before.
        )


@contextmanager
def _gltf_frame_rate(rate: float) -> Iterator[None]:
    """The exporter multiplies the scene's rate by its base, where the rest of Blender divides."""
    render = bpy.context.scene.render
    before = render.fps, render.fps_base
    render.fps, render.fps_base = round(rate), rate / round(rate)
    try:
        yield
    finally:
        render.fps, render.fps_base = before


def _write_fbx(collection: Collection, path: Path) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        collection=collection.name,
        apply_scale_options="FBX_SCALE_ALL",  # The file states its unit, so no object is scaled by 100.
        add_leaf_bones=False,
        bake_anim_use_nla_strips=True,
        bake_anim_use_all_actions=False,
        bake_anim_step=1 / keys_per_frame(),
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
    )


WRITERS: dict[str, Callable[[Collection, Path], None]] = {".glb": _write_gltf, ".gltf": _write_gltf, ".fbx": _write_fbx}
