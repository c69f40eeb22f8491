"""Saves an open file's character, and says what of the input the result leaves out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import bpy
from bpy.types import Object

from ..files import staged
from ..scene.core.console import quiet
from ..scene.core.owner import ROLE
from ..scene.game.description import require_description_ours, write_description
from ..scene.game.export import export_playing, export_stored
from ..scene.game.export_clips import sample_stored_clips
from ..scene.game.export_options import GAME, IMPORTED, ExportOptions
from ..scene.game.exporters import ClipFile
from ..scene.game.game_parts import GameParts, carried_objects, rig_of
from ..scene.game.gltf_file import is_gltf, read_gltf, write_gltf
from ..scene.game.stored_clips import ClipKeys, StoredClip, changed_paths
from .bvh_writing import is_bvh, write_bvh
from .gltf_writing import replace_channels
from .load import CharacterFile, is_blend
from .outputs import require_savable, save_blend
from .terminal import listed, note

_USUAL = ExportOptions()


def save_generated(file: CharacterFile, path: Path, options: ExportOptions = _USUAL) -> None:
    """After a new walk or cycle. A .blend has all that the input had, and a file for an engine only the new motion."""
    _save_playing(file, path, options)
    if not (is_blend(path) or is_blend(file.path) or options.clips_only):
        for kept, others in (("character", _other_objects(file)), ("new motion", file.clips)):
            if others:
                note(f"'{path.name}' has only the {kept}, and not {listed([each.name for each in others])}")


def save_edited(file: CharacterFile, path: Path) -> None:
    """After the keys that play were edited in place. An import keeps all of its clips, and its skeleton."""
    if is_blend(path) or is_blend(file.path) or not file.clips:
        _save_playing(file, path, _USUAL)
    else:
        save_clips(file, file.clips, path, ExportOptions(skeleton=IMPORTED))


def save_clips(file: CharacterFile, clips: Sequence[StoredClip], path: Path, options: ExportOptions) -> None:
    """Writes these of the file's clips for an engine."""
    # Nobody expects the rest of a .blend's scene in a character's file.
    scenery = [] if is_blend(file.path) or options.clips_only else _other_objects(file)
    with quiet():
        export_stored(file.armature, ClipFile(path.absolute(), options, file.original), file.player, clips, scenery)
    if animated := [obj.name for obj in scenery if obj.animation_data]:
        note(f"Warning: '{path.name}' has {listed(animated)} without animation. A .blend would keep it")
    _tell_written(path, options)


def save_locked(file: CharacterFile, locked: Mapping[StoredClip, ClipKeys], path: Path, skeleton: str) -> None:
    """Writes all of the file's clips, with the armature's new keys in the `locked` ones, which may be new clips.

    A .blend has the originals too. A BVH or a glTF that stays of its kind is as it was read, but for those keys.
    """
    if is_blend(path):
        for keys in locked.values():
            keys.action.use_fake_user |= not keys.action.users
        save_blend(path)
        return
    every = dict.fromkeys([*file.clips, *locked])
    clips = [clip.with_keys(file.armature, locked[clip]) if clip in locked else clip for clip in every]
    if is_bvh(path):
        [(clip, keys)] = locked.items()
        write_bvh(file.armature, changed_paths(clip.keys[file.armature], keys), file.path, path)
    elif is_gltf(path) and path.suffix.lower() == file.path.suffix.lower() and skeleton != GAME:
        _rewrite_gltf(file, locked, clips, path)
    else:
        is_import = not is_blend(file.path)
        save_clips(file, clips, path, ExportOptions(skeleton=IMPORTED if is_import and skeleton != GAME else skeleton))
        return
    print(f"Wrote {path}")


def _save_playing(file: CharacterFile, path: Path, options: ExportOptions) -> None:
    if is_blend(require_savable(path)):
        save_blend(path)
        return
    with quiet():
        export_playing(file.armature, path.absolute(), options, file.original)
    _tell_written(path, options)


def _tell_written(path: Path, options: ExportOptions) -> None:
    print(f"Wrote {path.with_stem(f'{path.stem}@*') if options.file_per_clip else path}")


def _rewrite_gltf(
    file: CharacterFile, locked: Mapping[StoredClip, ClipKeys], clips: Sequence[StoredClip], path: Path
) -> None:
    require_description_ours(path)
    gltf = read_gltf(file.path)
    replace_channels(gltf, file.armature, file.original.nodes, locked)
    if path.parent.resolve() != gltf.folder.resolve():
        gltf.embed_external_files()
    with staged(path.parent) as stage, quiet():
        write_gltf(gltf, stage / path.name)
        bare = GameParts(file.armature, holders={}, parents={}, rig=rig_of(file.armature))
        sampled = sample_stored_clips(bare, file.player, clips, _USUAL.keys_per_second)
        write_description(stage / path.name, {path.name: sampled}, _USUAL)


def _other_objects(file: CharacterFile) -> list[Object]:
    """The meshes, armatures, lights and cameras that are no part of the character."""
    own = {file.armature, *carried_objects(file.armature)}
    shown = [obj for obj in bpy.context.scene.objects if obj.data and obj.visible_get() and not obj.get(ROLE)]
    return [obj for obj in shown if obj not in own]
