"""Make a seamless cycle or a whole locomotion set, and write it for a game engine."""

from argparse import ArgumentParser, Namespace

import bpy

from ...errors import Refusal
from ...operators.bake import CYCLE, SET
from ...scene.game.cycles import cycle_settings, make_cycle_of
from ...scene.game.locomotion_set import make_set_of
from ...scene.state.walk_settings import LIKES, with_keywords
from ..batch import Source, add_inputs, add_real_height, for_each_input
from ..export_flags import add_export_flags, export_options
from ..flags import add_keyword_flags, flag_of, given_keywords, operator
from ..like import add_like_flags, learned_from_files
from ..outputs import require_savable
from ..saving import save_generated
from ..terminal import SUCCESS, tell
from .walk import walk_keywords

_CHOOSING_A_CLIP = {key for like in LIKES for key in like} | {"like_amount", "like_part"}


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = "a .glb, .gltf, .fbx or .blend file, or a folder (default: NAME_cycle.glb or NAME_set.glb beside the input)"
    parser.add_argument("-o", "--output", metavar="PATH", help=about)
    add_real_height(parser)
    add_export_flags(parser)
    add_like_flags(parser)
    add_keyword_flags(parser, operator("generate_walk"), without=set(_walk_keywords()) - _CHOOSING_A_CLIP)
    add_keyword_flags(parser, operator("make_cycle"))
    group = parser.add_argument_group("a locomotion set")
    group.add_argument("--set", action="store_true", help="make idle, and three paces in each direction")
    shared = operator("make_cycle").get_rna_type().properties.keys()
    add_keyword_flags(group, operator("make_locomotion_set"), without=shared)


def _walk_keywords() -> list[str]:
    return list(operator("generate_walk").get_rna_type().properties.keys())


def run(args: Namespace) -> int:
    keywords = given_keywords(args, operator("make_cycle")) | given_keywords(args, operator("make_locomotion_set"))
    for key in keywords.keys() & (CYCLE if args.set else SET):
        raise Refusal(f"{flag_of(key)} is for {'one cycle. Leave out' if args.set else 'a locomotion set. Add'} --set")
    like = {key: value for key, value in walk_keywords(args).items() if key in _CHOOSING_A_CLIP}
    like, learned = learned_from_files(args, like)
    style = keywords.pop("style", "")

    def job(source: Source) -> int:
        output = require_savable(source.output(args.output, f"{source.path.stem}_{'set' if args.set else 'cycle'}.glb"))
        options = export_options(args, output)
        if fps := options.fps or options.needs.fps:  # A cycle holds best at the rate that it was made for.
            bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = fps, 1
        walk = with_keywords(cycle_settings(source.armature, style), like) | learned
        tell((make_set_of if args.set else make_cycle_of)(source.armature, walk, **keywords))
        save_generated(source.file, output, options)
        return SUCCESS

    return for_each_input(args, job)
