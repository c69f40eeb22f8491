"""A BVH file, read so that it can be written back with only some of its numbers changed."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import Refusal
from ..geometry.arrays import Floats

USUAL_RATES = (24, 25, 30, 48, 50, 60, 90, 100, 120, 240)  # frames a second

_AGAIN = "Export or download it again"
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:\s*(\d+)\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE)
_STATEMENT = re.compile(r"[{}]|[^{}\s][^{}\r\n]*")
_VALUE = re.compile(r"([^\s\0\x1a]+)")  # Old programs end a file with a null or a Ctrl-Z.
_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_ROUNDED_RATE = 0.025  # the most, as a share, that rounding is taken to have changed a Frame Time by


@dataclass
class Joint:
    name: str  # which other joints may have too
    parent: int | None  # its place in `Bvh.joints`
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    end_site: tuple[float, ...] | None = None
    columns: dict[str, int] = field(default_factory=dict)  # of the motion, by channel such as "xrotation", in order

    @property
    def rotation_order(self) -> str:
        """Such as "zxy": the axes as they are listed, and then those that the joint does not turn on."""
        listed = [channel[0] for channel in self.columns if channel.endswith("rotation")]
        return "".join(dict.fromkeys([*listed, *"xyz"]))

    @property
    def has_position(self) -> bool:
        return any(channel.endswith("position") for channel in self.columns)


@dataclass(frozen=True)
class Bvh:
    joints: list[Joint]  # in the file's order
    frame_time_s: float
    values: Floats  # (frames, columns)
    head: str  # the text before the first value
    motion: str  # and the rest

    def positions(self, joint: Joint) -> Floats:
        """(frames, 3) from the parent. An axis that has no channel keeps its offset."""
        return self._channels(joint, "position", joint.offset)

    def angles(self, joint: Joint) -> Floats:
        """(frames, 3) in degrees, about X, Y and Z."""
        return self._channels(joint, "rotation", (0.0, 0.0, 0.0))

    def _channels(self, joint: Joint, kind: str, defaults: tuple[float, ...]) -> Floats:
        found = np.tile(defaults, (len(self.values), 1))
        for index, axis in enumerate("xyz"):
            if axis + kind in joint.columns:
                found[:, index] = self.values[:, joint.columns[axis + kind]]
        return found


def read_bvh(path: Path) -> Bvh:
    """Refuses a file that is cut short or has shifted columns, which Blender's importer takes without a word."""
    text = path.read_bytes().decode(errors="surrogateescape")  # Names in any encoding are written back as they were.
    motion = _MOTION.search(text)
    if motion is None:
        raise Refusal(f"It has no MOTION section with 'Frames:' and 'Frame Time:'. {_AGAIN}, as ASCII or UTF-8 text")
    joints = _read_joints(text[: motion.start()])
    values = _read_values(text[motion.end() :], int(motion[1]), sum(len(joint.columns) for joint in joints))
    return Bvh(joints, _frame_time(motion[2]), values, text[: motion.end()], text[motion.end() :])


def with_columns(bvh: Bvh, columns: dict[int, list[str]]) -> bytes:
    """The file with these columns replaced. All else is as it was, to the byte."""
    pieces = _VALUE.split(bvh.motion)  # Values are at the odd places, between the spaces.
    for column, values in columns.items():
        pieces[1 + 2 * column :: 2 * bvh.values.shape[1]] = values
    return (bvh.head + "".join(pieces)).encode(errors="surrogateescape")


def as_blender_reads(bvh: Bvh) -> str:
    """The same skeleton and motion in the one layout that Blender's importer understands."""
    lines, columns, open_joints = ["HIERARCHY"], [], list[int | None]([None])
    for index, joint in enumerate(bvh.joints):
        while open_joints[-1] != joint.parent:
            lines.append("}")
            open_joints.pop()
        open_joints.append(index)
        channels = [f"{axis}position" for axis in "xyz" if joint.has_position]
        channels += [f"{axis}rotation" for axis in joint.rotation_order]
        columns += [bvh.positions(joint)] if joint.has_position else []
        columns.append(bvh.angles(joint)[:, ["xyz".index(axis) for axis in joint.rotation_order]])
        name = joint.name.encode(errors="replace").decode()
        lines += [f"{'ROOT' if joint.parent is None else 'JOINT'} {name}", "{", _offset_line(joint.offset)]
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        lines += ["End Site", "{", _offset_line(joint.end_site), "}"] if joint.end_site else []
    lines += ["}"] * (len(open_joints) - 1)
    lines += ["MOTION", f"Frames: {len(bvh.values)}", f"Frame Time: {bvh.frame_time_s}"]
    return "\n".join([*lines, *(" ".join(map(str, row)) for row in np.hstack(columns).tolist()), ""])


def _offset_line(offset: tuple[float, ...]) -> str:
    return "OFFSET " + " ".join(map(str, offset))


def _statements(hierarchy: str) -> Iterator[tuple[int, list[str]]]:
    """Each brace, and each run of words between braces, with the number of its line."""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", hierarchy), 1):
        yield from ((number, statement.split()) for statement in _STATEMENT.findall(line))


def _read_joints(hierarchy: str) -> list[Joint]:
    joints: list[Joint] = []
    blocks: list[int | None] = []  # the joint of each open brace, or None for an End Site
    opening: list[int | None] = []  # the same, for the brace that must come next
    column_count = 0
    for number, (keyword, *words) in _statements(hierarchy):
        keyword, owner = keyword.upper(), next((each for each in reversed(blocks) if each is not None), None)
        if keyword == "{" and opening:
            blocks.append(opening.pop())
        elif opening or keyword == "{" or (keyword in ("}", "OFFSET", "CHANNELS", "END", "JOINT") and owner is None):
            raise Refusal(f"Its braces do not match at line {number}. {_AGAIN}")
        elif keyword in ("ROOT", "JOINT"):
            opening.append(len(joints))
            joints.append(Joint(" ".join(words) or "Joint", owner))
        elif keyword == "END":
            opening.append(None)
        elif keyword == "}":
            blocks.pop()
        elif keyword == "OFFSET" and owner is not None:
            if len(words) != 3 or not all(map(_is_number, words)):
                raise Refusal(f"Line {number} is not an OFFSET of three numbers, with points for decimals. {_AGAIN}")
            setattr(joints[owner], "end_site" if blocks[-1] is None else "offset", tuple(map(float, words)))
        elif keyword == "CHANNELS" and owner is not None:
            channels = dict.fromkeys(word.lower() for word in words[1:] if _CHANNEL.fullmatch(word.lower()))
            if words[:1] != [str(len(channels))] or len(words) != 1 + len(channels):
                raise Refusal(f"Line {number} does not list as many channels as it says. {_AGAIN}")
            joints[owner].columns = {channel: column_count + index for index, channel in enumerate(channels)}
            column_count += len(channels)
    if blocks or opening or not column_count:
        raise Refusal(f"Its HIERARCHY is not whole: it has no channels, or a brace is never closed. {_AGAIN}")
    return joints


def _read_values(motion: str, frames: int, columns: int) -> Floats:
    rows = list(filter(None, map(_VALUE.findall, motion.splitlines())))
    words = [word for row in rows for word in row]
    if len(words) == frames * columns and len(rows) != frames:  # Some programs wrap a frame over several lines.
        rows = [words[start : start + columns] for start in range(0, len(words), columns)]
    if len(rows) < max(frames, 1):
        raise Refusal(f"It is cut short, with {len(rows)} of its {frames} frames. {_AGAIN}")
    for number, row in enumerate(rows, 1):
        if len(row) != columns:
            raise Refusal(f"Frame {number} has {len(row)} values with spaces between, and needs {columns}. {_AGAIN}")
        if wrong := next((word for word in row if not _is_number(word)), None):
            raise Refusal(f"Frame {number} has {wrong!a}, which is not a number with a point for decimals. {_AGAIN}")
    return np.array([[float(word) for word in row] for row in rows])


def _frame_time(written: str) -> float:
    """In seconds. 0.033 means a thirtieth; 0.03 and 0.033367 mean what they say."""
    seconds = float(written) if _is_number(written) else 0.0
    if not 0 < seconds <= 1:
        raise Refusal(f"Its Frame Time is {written!a}. Set it to a frame's length in seconds, such as 0.033333")
    last_digit = 10.0 ** -len(np.format_float_positional(seconds).partition(".")[2])
    within = min(last_digit, _ROUNDED_RATE * seconds)
    nearest_whole = round(1 / seconds)
    rates = [*USUAL_RATES, nearest_whole] if last_digit < _ROUNDED_RATE * seconds else USUAL_RATES
    return next((1 / rate for rate in rates if abs(1 / rate - seconds) < within), seconds)


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
