"""Saves an open file's character, and says what of the input the result leaves out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import bpy
from bpy.types import Object

from ..files import staged
from ..scene.core.console import quiet
from ..scene.core.owner import ROLE
from ..scene.game.export import export_stored, require_description_ours, write_description
from ..scene.game.export_clips import sample_stored_clips
from ..scene.game.game_parts import GameParts, game_parts
from ..scene.game.stored_clips import ClipKeys, StoredClip, changed_paths
from .bvh_writing import is_bvh, write_bvh
from .gltf_file import is_gltf, read_gltf, write_gltf
from .gltf_writing import replace_channels
from .load import CharacterFile, is_blend
from .outputs import save
from .terminal import listed, note


def save_generated(file: CharacterFile, path: Path) -> None:
    """After a new walk or cycle. A .blend has all that the input had, and a file for an engine only the new motion."""
    save(file.armature, path)
    if not (is_blend(path) or is_blend(file.path)):
        for kept, others in (("character", _other_objects(file)), ("new motion", file.clips)):
            if others:
                note(f"'{path.name}' has only the {kept}, and not {listed([each.name for each in others])}")


def save_edited(file: CharacterFile, path: Path) -> None:
    """After the keys that play were edited in place. An import keeps all of its clips."""
    if is_blend(path) or is_blend(file.path) or not file.clips:
        save(file.armature, path)
    else:
        _export_clips(file, file.clips, path)
        print(f"Wrote {path}")


def save_locked(file: CharacterFile, locked: Mapping[StoredClip, ClipKeys], path: Path) -> None:
    """Writes all of the file's clips, with the armature's new keys in the `locked` ones, which may be new clips.

    A .blend has the originals too. A BVH or a glTF that stays of its kind is as it was read, but for those keys.
    """
    if is_blend(path):
        for keys in locked.values():
            keys.action.use_fake_user |= not keys.action.users
        save(file.armature, path)
        return
    every = dict.fromkeys([*file.clips, *locked])
    clips = [clip.with_keys(file.armature, locked[clip]) if clip in locked else clip for clip in every]
    if is_bvh(path):
        [(clip, keys)] = locked.items()
        write_bvh(file.armature, changed_paths(clip.keys[file.armature], keys), file.path, path)
    elif is_gltf(path) and path.suffix.lower() == file.path.suffix.lower():
        _rewrite_gltf(file, locked, clips, path)
    else:
        _export_clips(file, clips, path)
    print(f"Wrote {path}")


def _export_clips(file: CharacterFile, clips: Sequence[StoredClip], path: Path) -> None:
    # Nobody expects the rest of a .blend's scene in a character's file.
    scenery = [] if is_blend(file.path) else _other_objects(file)
    with quiet():
        export_stored(file.armature, path.absolute(), file.player, clips, scenery)
    if animated := [obj.name for obj in scenery if obj.animation_data]:
        note(f"Warning: '{path.name}' has {listed(animated)} without animation. A .blend would keep it")


def _rewrite_gltf(
    file: CharacterFile, locked: Mapping[StoredClip, ClipKeys], clips: Sequence[StoredClip], path: Path
) -> None:
    require_description_ours(path)
    gltf = read_gltf(file.path)
    replace_channels(gltf, file.armature, file.nodes, locked)
    if path.parent.resolve() != gltf.folder.resolve():
        gltf.embed_external_files()
    with staged(path.parent) as stage, quiet():
        write_gltf(gltf, stage / path.name)
        bare = GameParts(file.armature, holders={}, parents={})
        write_description(stage / path.name, sample_stored_clips(bare, file.player, clips))


def _other_objects(file: CharacterFile) -> list[Object]:
    """The meshes, armatures, lights and cameras that are no part of the character."""
    own = {file.armature, *game_parts(file.armature).meshes}
    shown = [obj for obj in bpy.context.scene.objects if obj.data and obj.visible_get() and not obj.get(ROLE)]
    return [obj for obj in shown if obj not in own]
