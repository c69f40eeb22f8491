"""Blender's own exporters, with the settings that keep feet planted and give each engine its units."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...errors import Refusal
from .export_copy import StandIn
from .export_options import ExportOptions
from .fbx_file import drop_made_up_armature
from .gltf_edits import drop_scale_tracks, order_children, put_on_original_nodes
from .gltf_file import is_gltf, read_gltf, write_gltf
from .original_file import OriginalFile

_CENTIMETRES = 100  # in a metre


@dataclass(frozen=True)
class ClipFile:
    """A file that is about to be written."""

    path: Path
    options: ExportOptions
    original: OriginalFile

    @property
    def unit_m(self) -> float:
        if is_gltf(self.path):
            return 1.0
        if self.options.is_as_imported:
            return self.original.fbx_unit_cm / _CENTIMETRES
        return 1 / _CENTIMETRES if self.options.needs.wants_centimetres else _metres_per_unit()

    @property
    def scale(self) -> float:
        """The file's units in one of the scene's."""
        return _metres_per_unit() / self.unit_m

    @property
    def key_spacing(self) -> float:
        """In frames. The glTF exporter samples whole ones only, and a glTF states no rate."""
        return 1.0 if is_gltf(self.path) else self.options.file_fps / self.options.keys_per_second


def write_clip_file(copy: StandIn, file: ClipFile) -> None:
    try:
        WRITERS[file.path.suffix.lower()](copy, file)
    except (AttributeError, RuntimeError) as error:
        raise Refusal(
            f"Blender's exporter failed: {str(error).strip()}\n"
            "Check that the glTF and FBX add-ons are enabled in Preferences, and that the disk has room"
        ) from error


def _metres_per_unit() -> float:
    return bpy.context.scene.unit_settings.scale_length


def _write_gltf(copy: StandIn, file: ClipFile) -> None:
    path, rate = file.path, file.options.keys_per_second
    # The exporter multiplies the scene's rate by its base, where the rest of Blender divides.
    with _frame_rate(round(rate), rate / round(rate)):
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            collection=copy.collection.name,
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
    gltf = read_gltf(path)
    drop_scale_tracks(gltf, copy.unscaled_bones)
    if file.options.is_as_imported:
        order_children(gltf, copy.part_names)
    if file.original.gltf and file.options.clips_only and file.options.is_as_imported:
        put_on_original_nodes(gltf, file.original)
    write_gltf(gltf, path)


def _write_fbx(copy: StandIn, file: ClipFile) -> None:
    is_as_imported, rate = file.options.is_as_imported, file.options.file_fps
    up, forward = (file.original if is_as_imported else OriginalFile()).fbx_axes
    with _frame_rate(round(rate), round(rate) / rate):
        bpy.ops.export_scene.fbx(
            filepath=str(file.path),
            collection=copy.collection.name,
            # The stand-in is in the file's units already, so these only state the unit, and scale no object.
            apply_scale_options="FBX_SCALE_ALL",
            apply_unit_scale=False,
            global_scale=file.unit_m,
            axis_up=up,  # type: ignore[arg-type]
            axis_forward=forward,  # type: ignore[arg-type]
            use_mesh_modifiers=False,
            add_leaf_bones=False,
            bake_anim_use_nla_strips=True,
            bake_anim_use_all_actions=False,
            bake_anim_step=file.key_spacing,
            bake_anim_simplify_factor=0.0,
            path_mode="COPY",
            embed_textures=True,
        )
    if is_as_imported and copy.is_still:
        drop_made_up_armature(file.path)


@contextmanager
def _frame_rate(fps: int, fps_base: float) -> Iterator[None]:
    render = bpy.context.scene.render
    before = render.fps, render.fps_base
    render.fps, render.fps_base = fps, fps_base
    try:
        yield
    finally:
        render.fps, render.fps_base = before


WRITERS: dict[str, Callable[[StandIn, ClipFile], None]] = {
    ".glb": _write_gltf,
    ".gltf": _write_gltf,
    ".fbx": _write_fbx,
}
