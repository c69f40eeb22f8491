"""The flags of the verbs that write for a game engine."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import Refusal
from ..scene.game.export_options import ExportOptions
from .flags import add_keyword_flags, flag_of, given_keywords, operator
from .load import is_blend

_RATE = {"fps", "engine"}  # They also set the rate that a cycle is made for.


def add_export_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("for a game engine")
    add_keyword_flags(group, operator("export"), without=("filepath", "whole_set"))


def export_options(args: Namespace, output: Path) -> ExportOptions:
    """Refuses a flag that would do nothing."""
    keywords = given_keywords(args, operator("export"))
    for key in sorted(keywords.keys() - _RATE) if is_blend(output) else ():
        raise Refusal(f"{flag_of(key)} is for a glTF or an FBX. Leave it out, or write one of those")
    return ExportOptions(**keywords)
