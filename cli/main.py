"""Chooses the verb. A verb is a module with a docstring, `add_arguments(parser)` and `run(args) -> exit code`."""

import argparse
import tomllib
from pathlib import Path

from .batch import attempt
from .verbs import bake, cycle, demo, export, lint, lock, measure, review, walk

_VERBS = (demo, walk, measure, lint, review, lock, bake, cycle, export)
_MANIFEST = Path(__file__).parent.parent / "blender_manifest.toml"
_INTERRUPTED = 130


def main(arguments: list[str], program: str = "footfall") -> int:
    try:
        args = _parser(program).parse_args(arguments)
        return attempt(lambda: args.run(args))
    except SystemExit as stop:  # How argparse ends; inside Blender it would print a traceback.
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parser(program: str) -> argparse.ArgumentParser:
    manifest = tomllib.loads(_MANIFEST.read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(
        prog=program,
        description=f"{manifest['tagline']}.",
        epilog="Exit codes: 0 for success, 1 when a check finds a fault, 2 for bad input.",
    )
    parser.add_argument("--version", action="version", version=f"Footfall {manifest['version']}")
    verbs = parser.add_subparsers(metavar="VERB", required=True)
    for verb in _VERBS:
        name, about = verb.__name__.rpartition(".")[2], verb.__doc__ or ""
        options = verbs.add_parser(name, help=about.partition("\n")[0], description=about, allow_abbrev=False)
        verb.add_arguments(options)
        options.set_defaults(run=verb.run)
    return parser
