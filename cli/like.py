"""Learns from clips in other files, before any character's file is opened."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..errors import Refusal
from ..scene.likeness.source import SourceClip, learn
from ..scene.state.walk_settings import LIKES, Like
from .load import open_character
from .terminal import note

_FLAGS = "like", "run-like"


def add_like_flags(parser: ArgumentParser) -> None:
    for flag, verb in zip(_FLAGS, ("walk", "run"), strict=True):
        about = f"a clip to {verb} like; --{flag}-action and --{flag}-object then choose within that file"
        parser.add_argument(f"--{flag}", metavar="FILE", type=Path, help=about)


def learned_from_files(args: Namespace, keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The keywords that are left for the character's own file, and what was learned, by setting."""
    keywords, learned = dict(keywords), {}
    for like, path in zip(LIKES, (args.like, args.run_like), strict=True):
        if path:
            learned[like.learned] = _learn(path, like, keywords)
            keywords = {key: value for key, value in keywords.items() if key not in like} | {like.action: ""}
    return keywords, learned


def _learn(path: Path, like: Like, keywords: dict[str, Any]) -> str:
    try:
        armature = open_character(path, keywords.get(like.object), keywords.get(like.action))
        stride = learn(SourceClip(armature, None, keywords.get(like.start, 0), keywords.get(like.end, 0)))
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
    note(f"{path}: learned from {stride.source}")
    return stride.as_text()
