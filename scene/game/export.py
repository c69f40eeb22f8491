"""Clips for a game engine, through Blender's own exporters, with the settings that keep feet planted."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import bpy
from bpy.types import Collection, Object

from ...errors import Refusal
from ...files import staged
from ..core.reports import resolved, write_report
from ..core.sampling import frames_per_second, posed, scrubbing
from ..core.selection import only_selected
from ..core.shape_keys import shape_values_kept
from .export_clips import GameClip, keys_per_frame, sample_clips, sample_stored_clips
from .export_copy import stand_in
from .game_parts import GameParts, game_parts
from .stored_clips import ClipPlayer, StoredClip


def export(armature: Object, filepath: str | Path, *, whole_set: bool = True) -> Path:
    """Write what the character plays as .glb, .gltf or .fbx, with each clip's speed and footfalls in a .json beside it.

    Where the active action is part of a locomotion set, the whole set is written, unless `whole_set` is false.
    The scene is left as it was. Returns the file's path.
    """
    return _export(armature, filepath, partial(sample_clips, whole_set=whole_set))


def export_stored(
    armature: Object, filepath: Path, player: ClipPlayer, clips: Sequence[StoredClip], scenery: Sequence[Object]
) -> Path:
    """As `export`, with these clips in place of what the character plays, and with the `scenery` as it stands."""
    return _export(armature, filepath, partial(sample_stored_clips, player=player, stored=clips), scenery)


def _export(
    armature: Object,
    filepath: str | Path,
    sample: Callable[[GameParts], list[GameClip]],
    scenery: Sequence[Object] = (),
) -> Path:
    path = resolved(filepath)
    write = WRITERS.get(path.suffix.lower())
    if write is None:
        raise Refusal(f"Cannot export to '{filepath}'. End the file's name in one of {', '.join(WRITERS)}")
    require_description_ours(path)
    metres_per_unit = bpy.context.scene.unit_settings.scale_length
    with ExitStack() as borrowed:
        stage = borrowed.enter_context(staged(path.parent))
        borrowed.enter_context(shape_values_kept([obj for obj in bpy.context.scene.objects if obj.type == "MESH"]))
        borrowed.enter_context(only_selected())
        borrowed.enter_context(posed(armature))
        parts = game_parts(armature)
        borrowed.enter_context(scrubbing([armature, *parts.meshes, *scenery]))
        clips = sample(parts)
        write_description(stage / path.name, clips)
        # glTF is in metres and seconds. Its exporter ignores the scene's units, and samples only whole frames.
        scale, spacing = (metres_per_unit, 1.0) if write is _write_gltf else (1.0, 1 / keys_per_frame())
        with stand_in(parts, clips, scale, spacing) as collection:
            for obj in scenery:
                collection.objects.link(obj)
            _run(write, collection, stage / path.name)
    return path


def require_description_ours(path: Path) -> None:
    """Refuses to replace a stranger's .json beside `path`. The user chose the clip file's name, and not that one."""
    description = path.with_suffix(".json")
    try:
        is_ours = {"format", "file", "clips"} <= set(json.loads(description.read_bytes()))
    except OSError:
        return
    except (ValueError, TypeError):
        is_ours = False
    if not is_ours:
        raise Refusal(f"The clips' description would replace '{description}'. Move that file, or choose another name")


def write_description(path: Path, clips: list[GameClip]) -> None:
    """Writes each clip's speed and footfalls in a .json beside the clip file at `path`."""
    metres_per_unit = bpy.context.scene.unit_settings.scale_length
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
    description = {"format": 1, "file": path.name, "fps": frames_per_second(), "clips": described}
    write_report(description, path.with_suffix(".json"))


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
            export_apply=False,  # That would drop the shape keys. The stand-in has its modifiers applied already.
            export_leaf_bone=False,
            export_cameras=True,
            export_lights=True,
            export_animation_mode="NLA_TRACKS",
            export_frame_range=False,
            export_anim_slide_to_zero=True,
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
        use_mesh_modifiers=False,
        add_leaf_bones=False,
        bake_anim_use_nla_strips=True,
        bake_anim_use_all_actions=False,
        bake_anim_step=1 / keys_per_frame(),
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
    )


WRITERS: dict[str, Callable[[Collection, Path], None]] = {".glb": _write_gltf, ".gltf": _write_gltf, ".fbx": _write_fbx}
