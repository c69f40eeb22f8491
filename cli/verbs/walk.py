"""Make a character walk, and save the scene.

A flag that is left out keeps the value that the file's walk has.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

import bpy

from ...scene.core.sampling import frames_per_second
from ...scene.state.saved_walk import active_walk
from ...scene.walk.generate import generate_walks
from ..batch import Source, add_inputs, add_real_height, for_each_input
from ..flags import add_keyword_flags, given_keywords, operator
from ..like import add_like_flags, learned_from_files
from ..load import is_blend
from ..outputs import require_savable
from ..saving import save_generated
from ..terminal import SUCCESS, tell

_IMPORTS_WALK_S = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = "a .blend, .glb, .gltf or .fbx file, or a folder (default: NAME_walk.blend beside the input)"
    parser.add_argument("-o", "--output", metavar="PATH", help=about)
    add_walk_flags(parser)


def run(args: Namespace) -> int:
    keywords, learned = learned_from_files(args, walk_keywords(args))

    def job(source: Source) -> int:
        output = require_savable(source.output(args.output, f"{source.path.stem}_walk.blend"))
        generate(source, keywords, learned)
        save_generated(source.file, output)
        return SUCCESS

    return for_each_input(args, job)


def add_walk_flags(parser: ArgumentParser) -> None:
    add_real_height(parser)
    add_like_flags(parser)
    add_keyword_flags(parser, operator("generate_walk"), without=("selected",))


def walk_keywords(args: Namespace) -> dict[str, Any]:
    return given_keywords(args, operator("generate_walk"))


def generate(source: Source, keywords: dict[str, Any], learned: dict[str, str]) -> None:
    """An import has no shot of its own, so its scene is the walk. A .blend's scene grows to hold the walk."""
    scene, is_import = bpy.context.scene, not is_blend(source.path)
    settings = {key: value for key, value in keywords.items() if key not in ("name", "reset")}
    if is_import:
        start = settings.setdefault("frame_start", 1)
        settings.setdefault("frame_end", start + round(_IMPORTS_WALK_S * frames_per_second()))
    name, reset = keywords.get("name", ""), keywords.get("reset", False)
    tell(generate_walks([source.armature], name, reset, settings, learned=learned))
    walk = active_walk(source.armature)
    first, last = (walk.frame_start, walk.frame_end) if is_import else (scene.frame_start, scene.frame_end)
    scene.frame_start, scene.frame_end = min(first, walk.frame_start), max(last, walk.frame_end)
