"""The settings that a walk was last solved with, and which of the changes since then Update Walk can apply.

Most settings decide where the footprints go, and some of those shape the body too. Update Walk lays no footprints, so
it would apply such a setting by half. It goes on with the value that the footprints were laid with instead.
"""

import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ..animation.action_details import curve_checksum
from ..core.owner import ROLE
from ..core.transaction import Transaction
from ..core.versions import playing_curves
from .control_objects import store
from .marks import marks_between
from .saved_walk import Walk, settings_now, settings_of, speed_keys
from .walk_settings import (
    LEARNED,
    NAMED,
    PLAIN,
    POSE_SETTINGS,
    POSE_SLIDERS,
    ROUTE,
    SLIDERS,
    WalkSettings,
    defaults,
    keep_clips,
)

RECORD = "solved_with"  # on a walk's entry
_SHAPED = ("speed", *ROUTE)  # the settings that have a checksum
_KEPT = tuple(key for key in NAMED if key not in _SHAPED)


@dataclass(frozen=True)
class Record:
    """A walk's settings in a form that can be saved and compared."""

    values: dict[str, Any]  # of the plain settings, by keyword
    checksums: dict[str, int]  # of the route and the speed's keys, for those that there are
    data: dict[str, Any]  # the Blender data of the other settings, by keyword

    @property
    def settings(self) -> WalkSettings:
        """Without the route, which only laying footprints needs."""
        return defaults() | self.values | self.data

    @property
    def states(self) -> dict[str, object]:
        """What to compare, by keyword. A keyed speed's checksum replaces its value, which changes with the frame."""
        return self.values | {key: self.checksums.get(key, self.values.get(key)) for key in _SHAPED}

    def as_saved(self) -> dict[str, Any]:
        return {"text": json.dumps({"values": self.values, "checksums": self.checksums}), **self.data}

    def changes_since(self, earlier: "Record") -> list[str]:
        """Keywords, in the order of the table of settings."""
        before = defaults() | earlier.states  # A walk may be older than a setting.
        keywords = [key for key, state in self.states.items() if state != before[key]]
        return keywords + [key for key in _KEPT if self.data[key] != earlier.data[key]]


def record_of(walk: Walk, settings: WalkSettings) -> Record:
    """Of these settings, with the speed keys that the walk has now. Numbers are rounded as Blender saves them."""
    values = {key: settings[key] for key in (*PLAIN, *LEARNED)}
    values |= {key: float(np.float32(value)) for key, value in values.items() if isinstance(value, float)}
    checksums = route_checksums(walk, settings)
    if keyed := speed_keys(walk):
        checksums["speed"] = curve_checksum(keyed)
    return Record(values, checksums, {key: settings[key] for key in _KEPT})


def save_record(walk: Walk, record: Record, change: Transaction) -> None:
    if RECORD in walk:
        keep_clips(last_record(walk).data, change)
    store(walk, {RECORD: record.as_saved()}, change)


def for_update(walk: Walk) -> tuple[Record, list[str]]:
    """What to solve the walk's footprints with, and the keywords of the changes that are left for Generate Walk."""
    solved, saved = last_record(walk), settings_of(walk)
    if saved is None:
        return solved, []
    wanted = record_of(walk, settings_now(walk))
    changed = wanted.changes_since(solved)
    applied = [key for key in changed if key in POSE_SETTINGS]
    if any(key in SLIDERS and key not in POSE_SLIDERS for key in changed):
        # A style is one whole: a sneak's crouch does not suit an upright walk's steps.
        applied = [key for key in applied if key not in (*SLIDERS, "style")]
    values = solved.values | {key: wanted.values[key] for key in applied if key in PLAIN}
    data = solved.data | {key: wanted.data[key] for key in applied if key in _KEPT}
    return replace(solved, values=values, data=data), [key for key in changed if key not in applied]


def left_for_generate(keywords: list[str]) -> list[str]:
    """A warning that names these settings as the panel does, if there are any."""
    if not keywords:
        return []
    titles = {key: name for key, (name, _) in NAMED.items()} | dict.fromkeys(LEARNED, "Walk Like")
    names = ", ".join(dict.fromkeys(titles.get(key) or PLAIN[key].keywords["name"] for key in keywords))
    whole = ". The style's sliders are applied together" if any(key in POSE_SLIDERS for key in keywords) else ""
    return [f"Left for Generate Walk, which lays new footprints: {names}{whole}"]


def route_checksums(walk: Walk, settings: WalkSettings) -> dict[str, int]:
    """By keyword, for those of the path, the marks and the end mark that there are."""
    checksums = {key: shape_checksum(settings[key], walk) for key in ("path", "end_mark") if settings[key]}
    if settings["marks"]:
        marks = marks_between(settings["marks"], settings["frame_start"], settings["frame_end"])
        timings = ((each.footfall_mark.frame, each.footfall_mark.wait, each.footfall_mark.foot) for each in marks)
        jumped = (number for number, each in enumerate(marks) if each.footfall_mark.jump)
        checksums["marks"] = zlib.crc32(
            repr([*(shape_checksum(each, walk) for each in marks), *timings, *jumped]).encode()
        )
    return checksums


def shape_checksum(obj: Object, walk: Walk) -> int:
    """Changes when a path or a mark is moved, reshaped or keyed, or anything that carries it is. The frame does not
    change it, and nor does the walk itself."""
    movers, armature = [obj], walk.id_data.footfall.armature
    for mover in movers:  # It grows meanwhile.
        targets = (getattr(constraint, "target", None) for constraint in mover.constraints)
        movers += [each for each in (mover.parent, *targets) if each and each not in movers]
    shapes = [(_place_of(each), _splines_of(each)) for each in movers if each != armature and not each.get(ROLE)]
    return zlib.crc32(repr(shapes).encode())


def _place_of(obj: Object) -> object:
    animation = obj.animation_data
    strips = [strip for track in animation.nla_tracks for strip in track.strips] if animation else []
    curves: list[FCurve] = [curve for player in (animation, *strips) for curve in playing_curves(player)]
    keyed = [curve_checksum(curve) for curve in curves if not curve.data_path.startswith("pose.")]
    is_animated = keyed or (animation and animation.drivers)
    return keyed if is_animated else [row[:] for row in obj.matrix_basis]  # type: ignore[attr-defined]


def _splines_of(obj: Any) -> object:
    return [
        (
            (spline.type, spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u),
            [point.co[:] for point in spline.points],
            [(*point.co, *point.handle_left, *point.handle_right) for point in spline.bezier_points],
        )
        for spline in (obj.data.splines if obj.type == "CURVE" else ())
    ]


def last_record(walk: Walk) -> Record:
    parts = json.loads(walk[RECORD]["text"])
    return Record(parts["values"], parts["checksums"], {key: walk[RECORD].get(key) for key in _KEPT})
