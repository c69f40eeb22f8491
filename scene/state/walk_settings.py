"""A walk's settings: the same table makes `generate_walk`'s keywords and the properties of the settings empty."""

import re
from collections.abc import Mapping
from functools import cache, partial
from math import isfinite
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Collection, Object

from ...errors import Refusal
from ...solver import gaits, style
from ...solver.likeness import PARTS
from ...solver.planning.gait_settings import GaitSettings
from ...solver.style import PRESETS, SliderKeys, Style, StyleTrack
from ..core.owner import ROLE, SERIAL
from ..core.transaction import Transaction
from ..world.grounds import find_ground

WalkSettings = dict[str, Any]  # by keyword; those in `NAMED` are Blender data or None


class Like(NamedTuple):
    """The settings that choose one clip to walk like, by keyword."""

    action: str
    object: str
    start: str
    end: str
    learned: str  # what the clip taught, as text; it is saved as a setting is, but it is no keyword


WALK_LIKE, RUN_LIKE = LIKES = tuple(Like(*(f"{like}_{part}" for part in Like._fields)) for like in ("like", "run_like"))
LEARNED = tuple(like.learned for like in LIKES)
SLIDERS = (*(key for key, slider in style.SLIDERS.items() if slider.is_in_presets), "seed")  # those that a style sets
KEYED_SLIDERS = tuple(
    style.SLIDERS
)  # The setting of one that has keys is a list: its value on each of the walk's frames.
POSE_SLIDERS = tuple(key for key, slider in style.SLIDERS.items() if not slider.moves_footprints)
ROUTE = "path", "marks", "end_mark"
HANDS = {-1: "hand_left", 1: "hand_right"}
TARGETS = "look_at", *HANDS.values()
# All that Update Walk can apply.
POSE_SETTINGS = (*POSE_SLIDERS, *TARGETS, "style", "blend_time", "clip", "clip_part", "footfall_markers", "jump_power")
_SHORTEST_STANCE = 0.15


def _slider(key: str, slider: style.Slider) -> Any:
    return FloatProperty(
        name=key.replace("_", " ").title(),
        description=slider.description,
        default=getattr(Style, key),
        min=slider.low,
        max=slider.high,
        subtype="ANGLE" if slider.is_angle else "FACTOR",
    )


def _items(names: Any) -> list[tuple[str, str, str]]:
    """A saved file holds an item's place in the list, so new items go at its end."""
    return [(name, name.replace("_", " ").title(), "") for name in names]


PLAIN: dict[str, Any] = {
    "frame_start": IntProperty(name="Start", description="The walk's first frame", default=1),
    "frame_end": IntProperty(name="End", description="The walk's last frame", default=250),
    "gait": EnumProperty(
        name="Gait", description="Auto chooses by speed and body", items=_items((gaits.AUTO, *gaits.NAMES))
    ),
    "speed": FloatProperty(
        name="Speed", min=0, unit="VELOCITY",
        description="0 is this body's natural pace. It can be keyframed, and then 0 stands",
    ),
    "step_length": FloatProperty(
        name="Step Length", min=0, unit="LENGTH", step=1,
        description="From one foot to the other. 0 follows from the speed",
    ),
    "stance": FloatProperty(
        name="Stance", min=0, max=0.9, subtype="FACTOR",
        description="The share of a stride that a foot is down. 0 is the gait's own",
    ),
    "phases": StringProperty(
        name="Phases",
        description="When in the stride each foot lands, from 0 to 1, in pairs from back to front, left first: "
        "0, 0.5, 0.25, 0.75. Empty is the gait's own",
    ),
    "path_offset": FloatProperty(
        name="Path Offset", unit="LENGTH", description="How far to the right of its curve the character walks"
    ),
    "pauses": StringProperty(
        name="Pauses", description="Stops between two steps, each as its frame and how many it lasts: 60:24, 130:10"
    ),
    "jumps": BoolProperty(name="Jumps", description="Jump the gaps, drops and ledges on the route"),
    "jump_power": FloatProperty(
        name="Jump Power", default=1, min=0.25, max=50, soft_max=5,
        description="How far and high the character can jump. 1 is a fit person or animal, and 2 is twice that",
    ),
    "footfall_markers": BoolProperty(name="Footfall Markers", description="Show each landing on the timeline"),
    "from_standing": BoolProperty(name="From Standing", description="Start from rest, instead of in mid-stride"),
    "to_standing": BoolProperty(name="To Standing", description="Come to rest by the last frame"),
    "hand_over": BoolProperty(
        name="Hand Over", default=True,
        description="Start from the animation that plays before the walk, and end in what plays after it",
    ),
    "blend_time": FloatProperty(
        name="Blend Time", min=0, max=10, unit="TIME_ABSOLUTE", step=10,
        description="Seconds in which the walk takes over from another pose, or hands over to one. 0 is natural",
    ),
    "clip_part": EnumProperty(
        name="Clip Plays", description="What is left to the clip",
        items=_items(("UPPER_BODY", "ARMS", "LEFT_ARM", "RIGHT_ARM", "HEAD", "TAIL")),
    ),
    "style": EnumProperty(name="Style", description="Sets all of the style's sliders", items=_items(PRESETS)),
    **{key: _slider(key, slider) for key, slider in style.SLIDERS.items()},
    "seed": IntProperty(name="Seed", description="Another number gives other variations", min=0),
    "like_part": EnumProperty(name="Like Part", description="What moves as the clip does", items=_items(PARTS)),
    **{
        key: IntProperty(name=name, description=f"The clip's {which} frame to learn from. 0 is its own")
        for like, title in zip(LIKES, ("Like", "Run Like"), strict=True)
        for key, name, which in ((like.start, f"{title} Start", "first"), (like.end, f"{title} End", "last"))
    },
}  # fmt: skip

NAMED = {
    "path": ("Path", "A curve to follow, or an animated object to keep up with. Without one, straight ahead"),
    "marks": (
        "Marks",
        "A collection of places to reach, each facing along its -Y, with its frame, wait, foot and jump",
    ),
    "end_mark": ("End Mark", "An object to stop at by the last frame, facing along its -Y"),
    "ground": ("Ground", "A mesh or a collection to walk on. Without one, the level floor"),
    "clip": ("Clip", "An action to play a part of the body, such as the arms, in place of the walk"),
    "look_at": ("Look At", "An object or another character for the head to turn to"),
    "hand_left": ("Hand Left", "An object for the left wrist to hold, or a curve for it to slide along"),
    "hand_right": ("Hand Right", "An object for the right wrist to hold, or a curve for it to slide along"),
    "like_action": ("Like Action", "An action to walk like: one of the character's own, or of Like Object"),
    "like_object": ("Like Object", "An armature to walk like, such as an imported capture"),
    "run_like_action": ("Run Like Action", "A second action, to run like at higher speeds"),
    "run_like_object": ("Run Like Object", "A second armature, to run like at higher speeds"),
}


_POINTERS = tuple(key for key in NAMED if key != "ground")  # The ground has two properties, for its two kinds.


def redefined(definition: Any, **changes: Any) -> Any:
    return definition.function(**(definition.keywords | changes))


def _apply_style(settings: Any, context: Any) -> None:
    for slider, value in _preset(settings.style).items():
        setattr(settings, slider, value)


def _like_properties(like: Like) -> dict[str, Any]:
    def forget(settings: Any, context: Any) -> None:
        """Only choosing calls this. A clip that is deleted leaves what it taught."""
        setattr(settings, like.learned, "")

    return {
        like.action: redefined(_pointer(like.action, Action, lambda action: not action.get(SERIAL)), update=forget),
        like.object: redefined(
            _pointer(like.object, Object, lambda obj: obj.type == "ARMATURE" and not obj.get(ROLE)), update=forget
        ),
        like.learned: StringProperty(options={"HIDDEN"}),
    }


def _pointer(key: str, kind: Any, accepts: Any) -> Any:
    name, description = NAMED[key]
    return PointerProperty(name=name, description=description, type=kind, poll=lambda _, data: accepts(data))


class FootfallWalkSettings(bpy.types.PropertyGroup):
    # Only what is read over time takes keys.
    __annotations__ = {
        key: redefined(each, options={"ANIMATABLE"} if key in ("speed", *KEYED_SLIDERS) else set())
        for key, each in PLAIN.items()
    } | {
        "style": redefined(PLAIN["style"], options=set(), update=_apply_style),
        **{key: _pointer(key, Object, lambda obj: not obj.get(ROLE)) for key in ("path", "end_mark", *TARGETS)},
        "marks": _pointer("marks", Collection, lambda collection: not collection.is_property_set("footfall")),
        "clip": _pointer("clip", Action, lambda action: not action.get(SERIAL)),
        "ground_object": _pointer("ground", Object, lambda obj: obj.type == "MESH" or obj.instance_collection),
        "ground_collection": _pointer("ground", Collection, lambda collection: True),
        **_like_properties(WALK_LIKE),
        **_like_properties(RUN_LIKE),
    }

    @property
    def learned(self) -> tuple[str, ...]:
        """For presets, which cannot point to a clip."""
        return tuple(getattr(self, key) for key in LEARNED)

    @learned.setter
    def learned(self, texts: tuple[str, ...]) -> None:
        for like, text in zip(LIKES, texts, strict=True):
            for key, value in _without_clip(like).items():
                setattr(self, key, value)
            setattr(self, like.learned, text)


def _without_clip(like: Like) -> WalkSettings:
    return dict(zip(like, (None, None, 0, 0, ""), strict=True))


def defaults() -> WalkSettings:
    scene = bpy.context.scene
    return _plain_defaults() | dict.fromkeys(NAMED) | {"frame_start": scene.frame_start, "frame_end": scene.frame_end}


@cache
def _plain_defaults() -> WalkSettings:
    properties: Any = FootfallWalkSettings.bl_rna.properties
    return {key: properties[key].default for key in (*PLAIN, *LEARNED)}


def read_settings(saved: Any) -> WalkSettings:
    ground = saved.ground_object or saved.ground_collection
    return {key: getattr(saved, key) for key in (*PLAIN, *_POINTERS, *LEARNED)} | {"ground": ground}


def write_settings(saved: Any, settings: WalkSettings, change: Transaction) -> None:
    old = read_settings(saved)
    keep_clips(old, change)
    change.on_failure(partial(_write, saved, old))
    _write(saved, settings)


def keep_clips(settings: WalkSettings, change: Transaction) -> None:
    """For settings that are about to go, and may be the only user of a clip."""
    for key in ("clip", *(like.action for like in LIKES)):
        change.keep(settings[key])


def _write(saved: Any, settings: WalkSettings) -> None:
    ground = settings["ground"]
    for key in (*PLAIN, *_POINTERS, *LEARNED):  # A style would overwrite its sliders, and a clip what was learned.
        if getattr(saved, key) != settings[key] and not isinstance(settings[key], list):
            setattr(saved, key, settings[key])
    saved.ground_object, saved.ground_collection = (ground, None) if isinstance(ground, Object) else (None, ground)


def with_keywords(settings: WalkSettings, keywords: Mapping[str, Any]) -> WalkSettings:
    """A style sets its sliders, and a slider passed with it wins. A clip to walk like replaces all of the last one."""
    unknown = keywords.keys() - PLAIN.keys() - NAMED.keys()
    if unknown:
        raise TypeError(f"A walk has no setting named {', '.join(sorted(unknown))}")
    merged = settings | (_preset(keywords["style"]) if "style" in keywords else {})
    for like in (like for like in LIKES if keywords.keys() & {like.action, like.object}):
        merged |= _without_clip(like)
    return merged | {key: _checked(key, value) for key, value in keywords.items()}


def is_like_a_clip(settings: WalkSettings) -> bool:
    return any(settings[key] for like in LIKES for key in (like.action, like.object, like.learned))


def gait_settings_of(settings: WalkSettings, legs: int) -> GaitSettings:
    if 0 < settings["stance"] < _SHORTEST_STANCE:
        raise Refusal(
            f"A stance of {settings['stance']:.2f} is too short. "
            f"Use at least {_SHORTEST_STANCE}, or 0 for the gait's own"
        )
    sliders = {key: settings[key] for key in (*KEYED_SLIDERS, "seed")}
    frames = partial(np.linspace, settings["frame_start"], settings["frame_end"])
    keyed = {
        slider: SliderKeys(tuple(frames(len(values))), tuple(values))
        for slider, values in sliders.items()
        if isinstance(values, list)
    }
    track = StyleTrack(Style(**{slider: value for slider, value in sliders.items() if slider not in keyed}), keyed)
    return GaitSettings(
        settings["gait"], settings["step_length"], settings["stance"], _phases(settings["phases"], legs), track
    )


def pauses_in(text: str) -> list[tuple[int, int]]:
    """The frame and the length of each, in order."""
    pairs = [
        re.fullmatch(r"(-?\d+):([1-9]\d*)", word) for word in re.sub(r"\s*:\s*", ":", text).replace(",", " ").split()
    ]
    if not all(pairs):
        raise Refusal(
            f"The pauses '{text}' cannot be read. Give each as its frame and how many it lasts: 60:24, 130:10"
        )
    return sorted((int(pair[1]), int(pair[2])) for pair in pairs if pair)


def pauses_text(pauses: list[tuple[int, int]]) -> str:
    return ", ".join(f"{frame}:{frames}" for frame, frames in sorted(pauses))


def _preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise Refusal(f"There is no style named '{name}'. Choose one of {', '.join(PRESETS)}")
    return {slider: getattr(PRESETS[name], slider) for slider in SLIDERS}


def _checked(key: str, value: Any) -> Any:
    """Names become data, and numbers are held to their range, just as Blender's properties would."""
    if key in NAMED:
        if not isinstance(value, str):
            return value
        if key == "ground" or not value:
            return find_ground(value)
        kind = FootfallWalkSettings.__annotations__[key].keywords["type"].__name__.lower()
        shelf = getattr(bpy.data, f"{kind}s")
        if value not in shelf:
            raise Refusal(
                f"There is no {kind} named '{value}' to be the {NAMED[key][0].lower()}. Check its name in the Outliner"
            )
        return shelf[value]
    if not isinstance(value, str) and not isfinite(value):
        raise Refusal(f"The {key} is {value}. Give it a number")
    limits, value = PLAIN[key].keywords, type(_plain_defaults()[key])(value)
    return min(max(value, limits["min"]), limits.get("max", float("inf"))) if "min" in limits else value


def _phases(text: str, legs: int) -> tuple[float, ...]:
    try:
        phases = tuple(float(word) % 1 for word in text.replace(",", " ").split())
    except ValueError:
        phases = (float("nan"),)
    if phases and (len(phases) != legs or not all(0 <= phase < 1 for phase in phases)):
        raise Refusal(
            f"The phases '{text}' are not {legs} numbers. Give one from 0 to 1 for each leg, or leave them empty"
        )
    return phases
