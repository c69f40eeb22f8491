"""The bone map that a .blend keeps on an armature object, as `Object.footfall_rig`, for the user to edit.

Empty entries are skipped. A limb's side is not kept, for it follows from the facing.
"""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import cycle, zip_longest
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, PropertyGroup

from ...anatomy.bone_map import SIDES, ArmMap, BoneMap, LegMap, Side
from ...anatomy.doubts import PART_OF
from ...anatomy.skeleton import Skeleton
from ...anatomy.validate_map import arranged, knee_at_rest, knee_choices, require_sound
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ..core.transaction import Transaction
from ..core.versions import resolves
from .read_skeleton import rest_fingerprint

FORMAT = 1

SavedRig = Any  # a FootfallRig; Blender's properties are invisible to the type checker
Plain = dict[str, Any]  # a property group's values, as JSON would hold them

_props: Any = bpy.props  # The stubs say that these functions return nothing.
_NAME = "footfall_rig"
_PARTS = ("forward", "up", "pelvis", "spine", "neck", "head", "tail", "legs", "arms")
_KNEES = (
    ("FORWARD", "Forwards", "As a person's knee does"),
    ("BACKWARD", "Backwards", "As a dog's elbow does"),
    ("UP", "Upwards", "As a spider's knee does"),
    ("REST", "As at Rest", "The way that the rest pose is bent"),
)
_EDITABLE: Plain = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}  # also on a linked character's override


class MapNotes(NamedTuple):
    """What is saved with a map, and is not the user's to edit. See `Skeleton.stance` and `Rig.bypassed`."""

    stance: dict[str, Floats]
    bypassed: tuple[str, ...]


def _bone(name: str, description: str) -> Any:
    return _props.StringProperty(name=name, description=description, **_EDITABLE)


def _list(kind: type, name: str) -> Any:
    return _props.CollectionProperty(type=kind, name=name, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})


def _direction(name: str, description: str, default: tuple[int, int, int]) -> Any:
    return _props.FloatVectorProperty(name=name, description=description, default=default, precision=2, **_EDITABLE)


class FootfallBone(PropertyGroup):
    __annotations__ = {"bone": _bone("Bone", "One bone of the chain, which is listed from the body outwards")}


class FootfallFinger(PropertyGroup):
    __annotations__ = {"bones": _list(FootfallBone, "Finger")}


class FootfallLeg(PropertyGroup):
    __annotations__ = {
        "blade": _bone("Blade", "A shoulder blade, which carries a foreleg and swings with it"),
        "segments": _list(FootfallBone, "Segments"),
        "foot": _bone("Foot", "The bone that rests on the ground: a sole, a paw, a hoof or a tip"),
        "toes": _list(FootfallBone, "Toes"),
        "knee": _props.EnumProperty(name="Knee", description="Where the first joint points", items=_KNEES, **_EDITABLE),
    }


class FootfallArm(PropertyGroup):
    __annotations__ = {
        "clavicle": _bone("Clavicle", "The bone between the chest and the shoulder"),
        "upper_arm": _bone("Upper Arm", "The bone that starts at the shoulder"),
        "forearm": _bone("Forearm", "The bone that starts at the elbow"),
        "hand": _bone("Hand", "The bone that starts at the wrist"),
        "thumb": _list(FootfallBone, "Thumb"),
        "fingers": _list(FootfallFinger, "Fingers"),
    }


class FootfallRig(PropertyGroup):
    __annotations__ = {
        "forward": _direction("Facing", "The way that the rest pose faces, along the armature's own axes", (0, -1, 0)),
        "up": _direction("Up", "The way that the rest pose stands up, along the armature's own axes", (0, 0, 1)),
        "pelvis": _bone("Pelvis", "The bone that carries the hind legs. Empty where that is the armature object"),
        "spine": _list(FootfallBone, "Spine"),
        "neck": _list(FootfallBone, "Neck"),
        "head": _bone("Head", "The bone that carries the skull"),
        "tail": _list(FootfallBone, "Tail"),
        "legs": _list(FootfallLeg, "Legs"),
        "arms": _list(FootfallArm, "Arms"),
        "real_height_m": _props.FloatProperty(
            name="Real Height",
            description="How tall the character really is, in metres, which sets its pace. 0 takes its size literally",
            min=0,
            max=1000,
            soft_max=30,
            **_EDITABLE,
        ),
        "format": _props.IntProperty(**_EDITABLE),
        "detected": _props.StringProperty(
            **_EDITABLE
        ),  # JSON: the parts as they were found, their doubts, the rest pose, and the `MapNotes`
        "is_for_walks": _props.BoolProperty(**_EDITABLE),  # filled unasked, so it goes with the last walk unless edited
    }


def saved_rig(armature: Object) -> SavedRig:
    """None where there is none: merely to read the property would leave a mark on the object."""
    return getattr(armature, _NAME) if armature.is_property_set(_NAME) else None


def require_known_format(armature: Object) -> None:
    saved = saved_rig(armature)
    if saved and saved.format > FORMAT:
        raise Refusal(
            f"The bone map of '{armature.name}' was saved by a newer Footfall (format {saved.format}). Update Footfall"
        )


def load_map(armature: Object, skeleton: Skeleton) -> BoneMap | None:
    """None where it is time to detect: there is no map, or the skeleton has changed and the map holds no edits."""
    require_known_format(armature)
    saved = saved_rig(armature)
    values = _dump(saved) if saved else {}
    if not values or not _holds(armature, values):
        return None
    bone_map, is_edited = _from_plain(values), bool(_edited_parts(values))
    if is_edited:
        require_sound(skeleton, bone_map)
    choices = knee_choices(bone_map)
    legs = tuple(
        replace(leg, knee=choices.get(plain["knee"]) or knee_at_rest(skeleton, bone_map, leg))
        for leg, plain in zip(bone_map.legs, filter(_is_filled, values["legs"]), strict=True)
    )
    bone_map = replace(bone_map, legs=legs)
    return arranged(skeleton, bone_map) if is_edited else bone_map


def has_map(armature: Object) -> bool:
    saved = saved_rig(armature)
    return bool(saved) and _holds(armature, _dump(saved))


def edited_parts(armature: Object) -> set[str]:
    saved = saved_rig(armature)
    return _edited_parts(_dump(saved)) if saved else set()


def part_with(saved: SavedRig, bone: str) -> str:
    """Where the bone is listed: "trunk", "arms" or "legs". One that is not listed counts with the legs."""
    bone_map = _from_plain(_dump(saved))
    if any(bone in arm.bones for arm in bone_map.arms):
        return "arms"
    return "trunk" if bone in bone_map.bones and bone not in bone_map.limb_bones else "legs" if bone else ""


def open_doubts(saved: SavedRig) -> tuple[str, ...]:
    return _open_doubts(_dump(saved))


def save_map(
    armature: Object,
    bone_map: BoneMap,
    change: Transaction,
    stance: Mapping[str, Floats],
    *,
    is_for_walks: bool = False,
    is_users: bool = False,
) -> None:
    """`is_users` keeps it as an edited map, which is never detected afresh unless the user asks."""
    require_known_format(armature)
    before = saved_rig(armature)
    change.on_failure(partial(_load, before, _dump(before)) if before else partial(armature.property_unset, _NAME))
    saved = getattr(armature, _NAME)
    if armature.override_library:  # Blender 5 saves only what differs from a map that the library's object has.
        getattr(armature.override_library.reference, _NAME)
    _load(saved, _to_plain(bone_map) | {"format": FORMAT, "is_for_walks": is_for_walks})
    values = _dump(saved)
    found = {part: values[part] for part in _PARTS} | ({"forward": None} if is_users else {})
    turns = {bone: rotations.to_rotation_vector(turn).tolist() for bone, turn in stance.items()}
    saved.detected = json.dumps(
        found | {"doubts": bone_map.doubts, "rest": rest_fingerprint(armature), "stance": turns}
    )


def load_notes(armature: Object) -> MapNotes:
    saved = saved_rig(armature)
    detected = json.loads(saved.detected or "{}") if saved else {}
    stance = {bone: rotations.from_rotation_vector(np.array(turn)) for bone, turn in detected.get("stance", {}).items()}
    return MapNotes(stance, tuple(detected.get("bypassed", ())))


def is_tried(armature: Object) -> bool:
    """Whether a trial walk has been looked at, for the map and the bones as they are now."""
    saved = saved_rig(armature)
    return bool(saved) and _detected(values := _dump(saved)).get("tried") == _checksum(armature, values)


def save_trial(armature: Object, bypassed: tuple[str, ...], change: Transaction) -> None:
    values = _dump(saved := saved_rig(armature))
    notes = {"tried": _checksum(armature, values), "bypassed": bypassed}
    change.set(saved, "detected", json.dumps(_detected(values) | notes))


def _checksum(armature: Object, values: Plain) -> int:
    return zlib.crc32(json.dumps([values[part] for part in _PARTS]).encode(), rest_fingerprint(armature))


def forget_map(armature: Object, change: Transaction) -> None:
    """Drops a map that only a walk asked for, unless the user has put anything into it."""
    saved = saved_rig(armature)
    if saved and saved.is_for_walks and not saved.real_height_m and not edited_parts(armature):
        change.on_success(partial(armature.property_unset, _NAME))


def add_entry(armature: Object, path: str) -> None:
    """A blank one, with room for the bones that it cannot do without."""
    entry = _entries(armature, path).add()
    if isinstance(entry, FootfallLeg):
        _load(entry, {"segments": [{"bone": ""}] * 2})


def remove_entry(armature: Object, path: str, index: int) -> None:
    entries = _entries(armature, path)
    kept = [_dump(entry) for number, entry in enumerate(entries) if number != index]
    _load_list(entries, kept)


def _entries(armature: Object, path: str) -> Any:
    is_list = saved_rig(armature) and path.startswith(f"{_NAME}.") and resolves(armature, path)
    if not is_list or not hasattr(armature.path_resolve(path), "add"):
        raise Refusal(f"The bone map has no list at '{path}'. Press Detect Rig, and use the Rig panel's buttons")
    return armature.path_resolve(path)


def _detected(values: Plain) -> Plain:
    detected: Plain = json.loads(values["detected"] or "{}")
    return detected


def _edited_parts(values: Plain) -> set[str]:
    detected = _detected(values)
    if "rest" not in detected:  # filled in by hand from the start
        return set(_PARTS) if values["legs"] else set()
    return {part for part in _PARTS if values[part] != detected.get(part)}


def _holds(armature: Object, values: Plain) -> bool:
    return bool(_edited_parts(values)) or _detected(values).get("rest") == rest_fingerprint(armature)


def _open_doubts(values: Plain) -> tuple[str, ...]:
    doubts = _detected(values).get("doubts", ())
    settled = _edited_parts(values) if doubts else set()
    return tuple(doubt for doubt in doubts if PART_OF.get(doubt) not in settled)


def _to_plain(bone_map: BoneMap) -> Plain:
    def chain(bones: Iterable[str]) -> list[Plain]:
        return [{"bone": bone} for bone in bones]

    knees = {direction: choice for choice, direction in knee_choices(bone_map).items()}
    legs = [
        {"blade": leg.blade, "segments": chain(leg.segments), "foot": leg.foot, "toes": chain(leg.toes)}
        | {"knee": knees.get(leg.knee, "REST")}
        for leg in bone_map.legs
    ]
    arms = [
        {"clavicle": arm.clavicle, "upper_arm": arm.upper_arm, "forearm": arm.forearm, "hand": arm.hand}
        | {"thumb": chain(arm.thumb), "fingers": [{"bones": chain(finger)} for finger in arm.fingers]}
        for arm in bone_map.arms
    ]
    single = {part: getattr(bone_map, part) for part in ("forward", "up", "pelvis", "head")}
    chains = {part: chain(getattr(bone_map, part)) for part in ("spine", "neck", "tail")}
    return single | chains | {"legs": legs, "arms": arms}


def _from_plain(values: Plain) -> BoneMap:
    """With the limbs in the order listed and every knee forwards, until the skeleton has been consulted."""

    def chain(entries: list[Plain]) -> tuple[str, ...]:
        return tuple(entry["bone"] for entry in entries if entry["bone"])

    def arm_map(arm: Plain, side: Side) -> ArmMap:
        fingers = tuple(filter(None, (chain(finger["bones"]) for finger in arm["fingers"])))
        digits = (fingers, chain(arm["thumb"])) if arm["hand"] else ((), ())
        return ArmMap(side, arm["clavicle"], arm["upper_arm"], arm["forearm"], arm["hand"], *digits)

    def leg_map(leg: Plain, side: Side) -> LegMap:
        toes = chain(leg["toes"]) if leg["foot"] else ()
        return LegMap(side, chain(leg["segments"]), leg["foot"], toes, tuple(values["forward"]), leg["blade"])

    return BoneMap(
        forward=tuple(values["forward"]),
        up=tuple(values["up"]),
        pelvis=values["pelvis"],
        spine=chain(values["spine"]),
        neck=chain(values["neck"]),
        head=values["head"],
        legs=tuple(map(leg_map, filter(_is_filled, values["legs"]), cycle(SIDES))),
        arms=tuple(arm for arm in map(arm_map, values["arms"], cycle(SIDES)) if arm.bones),
        tail=chain(values["tail"]),
        doubts=_open_doubts(values),
    )


def _is_filled(leg: Plain) -> bool:
    return bool(leg["foot"]) or any(entry["bone"] for entry in leg["segments"])


def _dump(group: Any) -> Plain:
    def plain(value: Any) -> Any:
        if isinstance(value, str | int | float):
            return value
        return [each if isinstance(each, float) else _dump(each) for each in value]

    return {name: plain(getattr(group, name)) for name in group.__annotations__}


def _load(group: Any, values: Plain) -> None:
    for name, value in values.items():
        if hasattr(getattr(group, name), "add"):
            _load_list(getattr(group, name), value)
        else:
            setattr(group, name, value)


def _load_list(entries: Any, values: list[Plain]) -> None:
    entries.clear()  # An override keeps the entries that came from its library, so those are emptied instead.
    for _ in values[len(entries) :]:
        entries.add()
    for entry, plain in zip_longest(entries, values):
        _load(entry, plain or _emptied(_dump(entry)))


def _emptied(values: Plain) -> Plain:
    return {name: type(value)() for name, value in values.items() if name != "knee"}


CLASSES = (FootfallBone, FootfallFinger, FootfallLeg, FootfallArm, FootfallRig)


def register() -> None:
    setattr(bpy.types.Object, _NAME, _props.PointerProperty(type=FootfallRig, override={"LIBRARY_OVERRIDABLE"}))


def unregister() -> None:
    delattr(bpy.types.Object, _NAME)
