"""Bake a character's walks to plain keys, and write them for a game engine.

With any of the walk's flags, and for a glTF, FBX or BVH file, which cannot hold a walk, it generates one first.
"""

from argparse import ArgumentParser, Namespace

from ...errors import Refusal
from ...scene.game.bake import bake
from ...scene.state.saved_walk import walks_of
from ..batch import Source, add_inputs, for_each_input
from ..export_flags import add_export_flags, export_options
from ..like import learned_from_files
from ..load import is_blend
from ..outputs import require_savable
from ..saving import save_generated
from ..terminal import SUCCESS, tell
from .walk import add_walk_flags, generate, walk_keywords


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = "a .glb, .gltf, .fbx or .blend file, or a folder (default: NAME_baked.glb beside the input)"
    parser.add_argument("-o", "--output", metavar="PATH", help=about)
    parser.add_argument("--sparse", action="store_true", help="few keys, placed as an animator would place them")
    add_walk_flags(parser)
    add_export_flags(parser)


def run(args: Namespace) -> int:
    keywords, learned = learned_from_files(args, walk_keywords(args))

    def job(source: Source) -> int:
        output = require_savable(source.output(args.output, f"{source.path.stem}_baked.glb"))
        options = export_options(args, output)
        if keywords.keys() - {"name"} or not is_blend(source.path):
            generate(source, keywords, learned)
        if not walks_of(source.armature):
            raise Refusal(
                f"'{source.armature.name}' has no walk to bake. To generate one first, add a flag such as --gait AUTO"
            )
        tell(bake(source.armature, keywords.get("name", ""), sparse=args.sparse))
        save_generated(source.file, output, options)
        return SUCCESS

    return for_each_input(args, job)
