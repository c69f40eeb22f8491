"""Make the mannequin walk, save it, print its figures and picture a stride."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from ...mannequins import FIGURES
from ...scene.core.console import quiet
from ...scene.measure.measure import measure
from ...scene.review.review import review
from ...scene.rig.mannequin import add_mannequin
from ...scene.walk.generate import generate_walks
from ..load import empty_scene
from ..outputs import save_blend
from ..terminal import FAULT_FOUND, SUCCESS, progress
from .measure import print_figures


def add_arguments(parser: ArgumentParser) -> None:
    about = "where walk.blend and the pictures go (default: footfall-demo)"
    parser.add_argument("-o", "--output", metavar="FOLDER", type=Path, default="footfall-demo", help=about)
    parser.add_argument("--kind", type=str.upper, choices=list(FIGURES), default="BIPED", help="the mannequin")
    parser.add_argument("--review", action=BooleanOptionalAction, default=True, help="render the pictures")


def run(args: Namespace) -> int:
    with quiet():
        empty_scene()
        armature = add_mannequin(args.kind)
    generate_walks([armature], "", False, {})
    save_blend(args.output / "walk.blend")
    report = measure(armature)
    print_figures(report)
    if args.review:
        with progress("Reviewing") as show:
            review(armature, args.output.absolute(), progress=show)
        print(f"Wrote the pictures in {args.output}")
    return FAULT_FOUND if report["faults"] else SUCCESS
