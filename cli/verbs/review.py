"""Picture one stride: strip.png, loop.gif, curves.png and report.json."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...scene.review.review import STRIP, review
from ..batch import Source, add_inputs, for_each_input
from ..flags import add_keyword_flags, given_keywords, operator
from ..terminal import SUCCESS, progress


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = "where the files go (default: NAME_review beside the input); several inputs each get such a folder in it"
    parser.add_argument("-o", "--output", "--directory", metavar="FOLDER", help=about)
    add_keyword_flags(parser, operator("review"), without=("directory",))


def run(args: Namespace) -> int:
    def job(source: Source) -> int:
        own = f"{source.path.stem}_review"
        folder = Path(args.output or source.path.parent, "" if args.output and len(args.files) == 1 else own)
        source.outputs.claim(None, folder / STRIP)
        source.choose_clip()
        with progress("Reviewing") as show:
            review(source.armature, folder.absolute(), progress=show, **given_keywords(args, operator("review")))
        print(f"Wrote {folder}")
        return SUCCESS

    return for_each_input(args, job)
