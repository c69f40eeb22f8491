"""Write a file's own clips for a game engine: with root motion, in place, or without the meshes.

All of its clips are written, or with --action that one alone.
"""

from argparse import ArgumentParser, Namespace

from ...errors import Refusal
from ..batch import Source, add_inputs, for_each_input
from ..export_flags import add_export_flags, export_options
from ..saving import save_clips
from ..terminal import SUCCESS


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = "a .glb, .gltf or .fbx file, or a folder (default: NAME_game.glb beside the input, or .fbx for an FBX)"
    parser.add_argument("-o", "--output", metavar="PATH", help=about)
    add_export_flags(parser)


def run(args: Namespace) -> int:
    def job(source: Source) -> int:
        file, suffix = source.file, ".fbx" if source.path.suffix.lower() == ".fbx" else ".glb"
        output = source.output(args.output, f"{source.path.stem}_game{suffix}")
        clips = [clip for clip in file.clips if not args.action or clip == file.playing]
        if not clips:
            raise Refusal(f"'{file.armature.name}' has no clips. Make some with the verb cycle or bake")
        save_clips(file, clips, output, export_options(args, output))
        return SUCCESS

    return for_each_input(args, job)
