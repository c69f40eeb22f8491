"""Runs a verb's job on each input file, and goes on past a bad one."""

import traceback
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bpy.types import Object

from .load import CharacterFile, open_file
from .outputs import Outputs
from .terminal import BAD_INPUT, complain, note

_TALLEST_M = 1000


@dataclass(frozen=True)
class Source:
    """An input file, now open as the scene."""

    file: CharacterFile
    outputs: Outputs

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def armature(self) -> Object:
        return self.file.armature

    def choose_clip(self) -> None:
        """For the verbs that look at one clip. Where the file has several, it says which that is."""
        self.file.play_likeliest()
        if len(self.file.clips) > 1 and (clip := self.file.playing):
            note(f"Playing '{clip.name}', one of {len(self.file.clips)} clips. Choose another with --action")

    def output(self, asked: str | None, default_name: str) -> Path:
        """Where to write: see `Outputs.claim`. Ask before the work, so that a refusal comes at once."""
        return self.outputs.claim(asked, self.path.with_name(default_name))


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="a .blend, glTF, FBX or BVH file")
    parser.add_argument("--armature", metavar="NAME", help="the character, where a file has several")
    parser.add_argument("--action", metavar="NAME", help="the clip to use, where a file has several")


def add_real_height(parser: ArgumentParser) -> None:
    """For the verbs that set a pace."""
    about = "how tall the character really is, where it is not modelled in the scene's units"
    parser.add_argument("--real-height", metavar="METRES", type=_height, help=about)


def _height(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= _TALLEST_M:
            return float(text)
    raise ArgumentTypeError(f"'{text}' is not a height in metres, up to {_TALLEST_M}")


def for_each_input(args: Namespace, job: Callable[[Source], int]) -> int:
    """The highest of the jobs' exit codes."""
    outputs = Outputs(args.files)

    def open_and_run(path: Path) -> int:
        file = open_file(path, args.armature, args.action)
        armature: Any = file.armature
        if getattr(args, "real_height", None):
            armature.footfall_rig.real_height_m = args.real_height
        return job(Source(file, outputs))

    codes, is_batch = [], len(args.files) > 1
    for number, path in enumerate(args.files, 1):
        if is_batch:
            note(f"[{number}/{len(args.files)}] {path}")
        codes.append(attempt(partial(open_and_run, path), about=f"{path}: "))
    failed = [f"\n  {path}" for path, code in zip(args.files, codes, strict=True) if code == BAD_INPUT]
    if failed and is_batch:
        complain(f"{len(failed)} of {len(codes)} files failed:{''.join(failed)}")
    return max(codes)


def attempt(job: Callable[[], int], about: str = "") -> int:
    """A job's exit code. Its failure becomes a message."""
    try:
        return job()
    except (RuntimeError, OSError) as error:  # A `Refusal` is a RuntimeError, and so is an operator's ERROR report.
        complain(about + str(error).strip().removeprefix("Error: "))
    except Exception:
        complain(f"{about}Footfall itself failed. Please report this:\n{traceback.format_exc()}")
    return BAD_INPUT
