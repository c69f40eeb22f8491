"""Export for a Game: samples the clips, and writes them from a copy of the character."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import bpy
from bpy.types import Object

from ...errors import Refusal
from ...files import staged
from ..core.reports import resolved
from ..core.sampling import posed, scrubbing
from ..core.selection import only_selected
from ..core.shape_keys import shape_values_kept
from .description import name_in_engine, named_for_engine, require_description_ours, write_description
from .export_clips import GameClip, sample_clips, sample_stored_clips
from .export_copy import stand_in
from .export_options import AUTO, GENERIC, KEEP, ExportOptions
from .exporters import WRITERS, ClipFile, write_clip_file
from .game_parts import GameParts, game_parts
from .gltf_file import is_gltf
from .ik_bones import with_ik_bones_keyed
from .original_file import OriginalFile
from .root_motion import with_one_root, with_travel
from .stored_clips import ClipPlayer, StoredClip

_NOT_IN_A_FILES_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]')


def export(
    armature: Object,
    filepath: str | Path,
    *,
    whole_set: bool = True,
    clips_only: bool = False,
    skeleton: str = AUTO,
    engine: str = GENERIC,
    fps: int = 0,
    travel: str = KEEP,
    file_per_clip: bool = False,
) -> Path:
    """Write what the character plays as .glb, .gltf or .fbx, with each clip's speed and footfalls in a .json beside it.

    Where the active action is part of a locomotion set, the whole set is written, unless `whole_set` is false.
    The scene is left as it was. Returns the file's path, or with `file_per_clip` that of the .json, which names them.
    """
    options = ExportOptions(whole_set, clips_only, skeleton, engine, fps, travel, file_per_clip)
    return export_playing(armature, filepath, options, OriginalFile())


def export_playing(armature: Object, filepath: str | Path, options: ExportOptions, original: OriginalFile) -> Path:
    """As `export`, for a character whose file is known."""
    return _export(armature, ClipFile(resolved(filepath), options, original), partial(sample_clips, options=options))


def export_stored(
    armature: Object, file: ClipFile, player: ClipPlayer, clips: Sequence[StoredClip], scenery: Sequence[Object]
) -> Path:
    """As `export`, with these clips in place of what the character plays, and with the `scenery` as it stands."""
    sample = partial(sample_stored_clips, player=player, stored=clips, rate=file.options.keys_per_second)
    return _export(armature, file, sample, scenery)


def _export(
    armature: Object, file: ClipFile, sample: Callable[[GameParts], list[GameClip]], scenery: Sequence[Object] = ()
) -> Path:
    path, options = file.path, file.options
    if path.suffix.lower() not in WRITERS:
        raise Refusal(f"Cannot export to '{path.name}'. End the file's name in one of {', '.join(WRITERS)}")
    require_description_ours(path)
    with ExitStack() as borrowed:
        stage = borrowed.enter_context(staged(path.parent))
        borrowed.enter_context(shape_values_kept([obj for obj in bpy.context.scene.objects if obj.type == "MESH"]))
        borrowed.enter_context(only_selected())
        borrowed.enter_context(posed(armature))
        parts = game_parts(armature, options)
        borrowed.enter_context(scrubbing([armature, *parts.holders, *scenery]))
        clips = [with_ik_bones_keyed(parts, clip) for clip in sample(parts)]
        parts, clips = with_one_root(*with_travel(parts, clips, options.travel))
        files = _by_file(file, [named_for_engine(clip, options) for clip in clips])
        write_description(stage / path.name, files, options)
        # Blender's FBX importer puts a file's unit into the object's scale, and its glTF importer into the bones.
        scales_bones = is_gltf(path) or not parts.is_as_imported
        for name, own in files.items():
            with stand_in(parts, own, file.scale, scales_bones, file.key_spacing) as copy:
                for obj in scenery:
                    copy.collection.objects.link(obj)
                write_clip_file(copy, replace(file, path=stage / name))
    return path.with_suffix(".json") if options.file_per_clip else path


def _by_file(file: ClipFile, clips: list[GameClip]) -> dict[str, list[GameClip]]:
    """The clips of each file, by its name. Unity reads `hero@Walk.fbx` as a clip of `hero.fbx`."""
    path, original = file.path, file.original.path
    if not file.options.file_per_clip:
        return {path.name: clips}
    files: dict[str, list[GameClip]] = {}
    for clip in clips:
        stem = f"{path.stem}@{_NOT_IN_A_FILES_NAME.sub('_', name_in_engine(clip, file.options))}"
        names = (f"{stem}{f'_{number}' if number > 1 else ''}{path.suffix}" for number in count(1))
        name = next(each for each in names if each.casefold() not in map(str.casefold, files))
        if original and path.with_name(name).exists() and path.with_name(name).samefile(original):
            raise Refusal(f"'{original}' is an input, and Footfall never writes over one. Give another output")
        files[name] = [clip]
    return files
