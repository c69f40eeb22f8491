"""The properties that hold a bone map, as `Object.footfall_rig`, and their values as plain data."""

from itertools import zip_longest
from typing import Any

import bpy
from bpy.types import Object, PropertyGroup

from ...errors import Refusal
from ..core.versions import resolves

SavedRig = Any  # a FootfallRig; Blender's properties are invisible to the type checker
Plain = dict[str, Any]  # a property group's values, as JSON would hold them

_props: Any = bpy.props  # The stubs say that these functions return nothing.
PROPERTY = "footfall_rig"
_KNEES = (
    ("FORWARD", "Forwards", "As a person's knee does"),
    ("BACKWARD", "Backwards", "As a dog's elbow does"),
    ("UP", "Upwards", "As a spider's knee does"),
    ("REST", "As at Rest", "The way that the rest pose is bent"),
)
_EDITABLE: Plain = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}  # also on a linked character's override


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
    return getattr(armature, PROPERTY) if armature.is_property_set(PROPERTY) else None


def add_entry(armature: Object, path: str) -> None:
    """A blank one, with room for the bones that it cannot do without."""
    entry = _entries(armature, path).add()
    if isinstance(entry, FootfallLeg):
        load(entry, {"segments": [{"bone": ""}] * 2})


def remove_entry(armature: Object, path: str, index: int) -> None:
    entries = _entries(armature, path)
    kept = [dump(entry) for number, entry in enumerate(entries) if number != index]
    _load_list(entries, kept)


def _entries(armature: Object, path: str) -> Any:
    is_list = saved_rig(armature) and path.startswith(f"{PROPERTY}.") and resolves(armature, path)
    if not is_list or not hasattr(armature.path_resolve(path), "add"):
        raise Refusal(f"The bone map has no list at '{path}'. Press Detect Rig, and use the Rig panel's buttons")
    return armature.path_resolve(path)


def dump(group: Any) -> Plain:
    """The values of a property group, and of those within it."""

    def plain(value: Any) -> Any:
        if isinstance(value, str | int | float):
            return value
        return [each if isinstance(each, float) else dump(each) for each in value]

    return {name: plain(getattr(group, name)) for name in group.__annotations__}


def load(group: Any, values: Plain) -> None:
    """Sets those of its values that are given."""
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
        load(entry, plain or _emptied(dump(entry)))


def _emptied(values: Plain) -> Plain:
    return {name: type(value)() for name, value in values.items() if name != "knee"}


CLASSES = (FootfallBone, FootfallFinger, FootfallLeg, FootfallArm, FootfallRig)


def register() -> None:
    setattr(bpy.types.Object, PROPERTY, _props.PointerProperty(type=FootfallRig, override={"LIBRARY_OVERRIDABLE"}))


def unregister() -> None:
    delattr(bpy.types.Object, PROPERTY)
