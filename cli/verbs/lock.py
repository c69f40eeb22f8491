"""Lock the feet of clips, and write each file anew with all of its clips.

Of several clips, those that walk or stand are locked. --action locks that one alone, whatever it does.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import replace

import bpy

from ...errors import Refusal
from ...operators.lock import KEYWORDS
from ...scene.animation.nla import playing_strips
from ...scene.core.console import quiet
from ...scene.core.outcome import Outcome
from ...scene.game.export_options import AUTO, SKELETONS
from ...scene.game.stored_clips import ClipKeys, StoredClip, active_keys
from ...scene.lock.lock import FeetHold, lock_feet, lock_what_plays, locked_copy, prepare_to_lock_copies
from ...scene.state.saved_lock import lock_to_replace, locked_name
from ..batch import Source, add_inputs, for_each_input
from ..bvh_writing import is_bvh
from ..load import CharacterFile, is_blend
from ..outputs import require_savable
from ..saving import save_locked
from ..terminal import SUCCESS, listed, progress, tell

_FORMATS = ("blend", "bvh", "fbx", "glb", "gltf")


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = "a folder, or a file for one input (default: NAME_locked beside the input)"
    parser.add_argument("-o", "--output", metavar="PATH", help=about)
    parser.add_argument("--format", type=str.lower, choices=_FORMATS, help="what to write, if not the input's own kind")
    about = "of a glTF or an FBX. AUTO keeps that of an import, and gives a .blend's character a game skeleton"
    parser.add_argument("--skeleton", type=str.upper, choices=SKELETONS, default=AUTO, help=about)
    for keyword, (_, description) in KEYWORDS.items():
        parser.add_argument(f"--{keyword}", metavar="NAME", help=description)
    parser.add_argument(
        "--frame-end", metavar="N", type=int, help="the scene's last frame, for a cycle that has no end"
    )


def run(args: Namespace) -> int:
    def job(source: Source) -> int:
        file, suffix = source.file, f".{args.format}" if args.format else source.path.suffix
        output = source.output(args.output, f"{source.path.stem}_locked{suffix}")
        if args.format and output.suffix.lower() != suffix:
            raise Refusal(f"'{output}' is not a {args.format} file. Leave out --format, or give a folder")
        if is_bvh(output) and not is_bvh(source.path):
            raise Refusal("Only a BVH can be written as a BVH. Choose another format")
        if output.suffix.lower() != source.path.suffix.lower():  # A BVH or a VRM is only ever rewritten.
            require_savable(output)
        is_one_clip = args.action or args.path or args.ground or args.frame_end is not None
        if is_one_clip or all(clip == file.playing for clip in file.clips):
            locked = _lock_one(file, args, is_bvh(output))
        else:
            locked = _lock_all(file, to_blend=is_blend(output))
        save_locked(file, locked, output, args.skeleton)
        return SUCCESS

    return for_each_input(args, job)


def _lock_one(file: CharacterFile, args: Namespace, to_bvh: bool) -> dict[StoredClip, ClipKeys]:
    file.play_likeliest()
    if args.frame_end is not None:
        bpy.context.scene.frame_end = args.frame_end
    clip = file.playing
    if others := [each.name for each in file.clips if each != clip]:
        print(f"Locking {repr(clip.name) if clip else 'what plays'}, and leaving {listed(others)}")
    with progress("Locking") as show:
        tell(lock_what_plays(file.armature, args.ground, args.path, show, whole_frames=to_bvh))
    return _locked_shot(file, None if args.path else clip)


def _locked_shot(file: CharacterFile, clip: StoredClip | None) -> dict[StoredClip, ClipKeys]:
    """The copy that now plays stands for `clip`. It is a new clip where it has none, or is the sum of NLA strips."""
    keys = active_keys(file.armature)
    assert keys
    if clip is None or playing_strips(file.armature.animation_data):
        clip = StoredClip(keys.action.name, (clip.keys if clip else {}) | {file.armature: keys})
    return {clip: keys}


def _lock_all(file: CharacterFile, to_blend: bool) -> dict[StoredClip, ClipKeys]:
    """Locks each clip that walks or stands, and lists what became of each."""
    armature, playing = file.armature, file.playing
    prepare_to_lock_copies(armature)
    # Strips that play together, or a clip that has footprints, are the user's own choice of what to lock.
    is_shot = bool(playing_strips(armature.animation_data) or lock_to_replace(armature))
    clips = [clip for clip in file.clips if not (is_shot and to_blend and clip == playing)]
    with progress("Locking") as show, quiet():
        results = {}
        for number, clip in enumerate(clips):
            show(number / len(clips))
            results[clip] = _try_to_lock(file, clip, to_blend)
    locked = {clip: result[0] for clip, result in results.items() if isinstance(result, tuple)}
    _list(results)
    if not (locked or is_shot or any(isinstance(result, FeetHold) for result in results.values())):
        raise Refusal("None of its clips was locked. To lock one whatever it does, name it with --action")

    if to_blend and not is_blend(file.path):
        file.play_likeliest()
        playing = file.playing
    if is_shot or (playing in locked and (to_blend or is_blend(file.path))):
        # What plays is locked as it plays, over the scene's frames and with footprints to edit.
        if playing and not is_shot:
            bpy.data.actions.remove(locked.pop(playing).action)
        with quiet():
            outcome = lock_feet(armature)
        if is_shot:
            tell(replace(outcome, message=f"What the scene plays: {outcome.message}"))
        locked |= _locked_shot(file, playing)
    return locked


def _try_to_lock(file: CharacterFile, clip: StoredClip, to_blend: bool) -> tuple[ClipKeys, Outcome] | Refusal:
    """The locked copy's keys, or why there is none."""
    with file.player.alone(clip):
        if (copy := locked_name(file.armature)) == clip.name and is_blend(file.path):
            return FeetHold("it is a locked copy")
        if to_blend and copy in (each.name for each in file.clips):
            return FeetHold("it has a locked copy")
        if file.armature not in clip.keys:
            return Refusal("it moves no bone")
        try:
            outcome = locked_copy(file.armature)
        except Refusal as refusal:
            return refusal
        keys = active_keys(file.armature)
        assert keys
        return keys, outcome


def _list(results: Mapping[StoredClip, tuple[ClipKeys, Outcome] | Refusal]) -> None:
    left: dict[str, list[str]] = {}
    for clip, result in results.items():
        if isinstance(result, Refusal):
            left.setdefault(str(result), []).append(f"'{clip.name}'")
        else:
            outcome = result[1]
            warnings = tuple(f"'{clip.name}': {warning}" for warning in outcome.warnings)
            tell(Outcome(f"'{clip.name}': {outcome.message}", warnings))
    for reason, names in left.items():
        print(f"Left as it was, since {reason}: {', '.join(names)}")
