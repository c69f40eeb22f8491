"""An FBX's own elements, through the reader and the writer of Blender's add-on, which must have run already."""

from pathlib import Path
from typing import Any

_MADE_UP = b"Armature\0\1Model"  # what the importer calls the object that it puts over bones which have no parent
_UNMOVED = {b"Lcl Translation": 0.0, b"Lcl Rotation": 0.0, b"Lcl Scaling": 1.0}
_SLACK = 1e-3
_ADDERS = {
    "B": "bool", "C": "char", "Z": "int8", "Y": "int16", "I": "int32", "L": "int64", "F": "float32", "D": "float64",
    "R": "bytes", "S": "string", "b": "bool_array", "c": "byte_array", "i": "int32_array", "l": "int64_array",
    "f": "float32_array", "d": "float64_array",
}  # fmt: skip


def read_fbx(path: Path) -> tuple[Any, int]:
    """The top element, and the format's version."""
    from io_scene_fbx import parse_fbx  # type: ignore[import-not-found]

    top, version = parse_fbx.parse(str(path))
    return top, version


def takes_of(top: Any) -> list[str]:
    stacks = _within(top, b"Objects", b"AnimationStack")
    return [stack.props[1].partition(b"\0\1")[0].decode(errors="replace") for stack in stacks]


def unit_and_axes(top: Any) -> tuple[float, tuple[str, str]]:
    """The file's unit in centimetres, and its up and forward axes."""
    from io_scene_fbx.fbx_utils import RIGHT_HAND_AXES  # type: ignore[import-not-found]

    stated = {each.props[0]: each.props[-1] for each in _within(top, b"GlobalSettings", b"Properties70", b"P")}
    key = tuple((stated.get(axis), stated.get(axis + b"Sign")) for axis in (b"UpAxis", b"FrontAxis", b"CoordAxis"))
    axes = next((names for names, each in RIGHT_HAND_AXES.items() if each == key), ("Y", "-Z"))
    return float(stated.get(b"UnitScaleFactor", 1.0)), axes


def drop_made_up_armature(path: Path) -> None:
    """Takes out the node that the importer put over a skeleton, which is one named Armature that does nothing.

    Unity finds a bone by its whole path, so with that node no clip would fit the original.
    """
    from io_scene_fbx import encode_bin

    top, version = read_fbx(path)
    model = next((each for each in _within(top, b"Objects", b"Model") if each.props[1] == _MADE_UP), None)
    if model is None or not _is_unmoved(model):
        return
    links, number = _within(top, b"Connections", b"C"), model.props[0]
    own = {each.props[1] for each in links if each.props[2] == number}
    own -= {each.props[0] for each in _within(top, b"Objects", b"Model")}
    gone = {number} | own | {each.props[1] for each in links if each.props[2] in own}
    above = next(each.props[2] for each in links if each.props[1] == number)
    for link in (each for each in links if each.props[2] == number):
        link.props[2] = above
    for section in _within(top, b"Objects"):
        section.elems[:] = [each for each in section.elems if each.props[0] not in gone]
    for section in _within(top, b"Connections"):
        section.elems[:] = [each for each in section.elems if each.props[1] not in gone]
    for pose in _within(top, b"Objects", b"Pose"):
        pose.elems[:] = [each for each in pose.elems if [number] not in (node.props for node in _within(each, b"Node"))]
        for count in _within(pose, b"NbPoseNodes"):
            count.props[0] = len(_within(pose, b"PoseNode"))
    encode_bin.write(str(path), _encoded(top, encode_bin.FBXElem), version)


def _within(element: Any, *ids: bytes) -> list[Any]:
    found = [element]
    for wanted in ids:
        found = [child for each in found for child in each.elems if child.id == wanted]
    return found


def _is_unmoved(model: Any) -> bool:
    stated = (each.props for each in _within(model, b"Properties70", b"P") if each.props[0] in _UNMOVED)
    return all(abs(value - _UNMOVED[props[0]]) < _SLACK for props in stated for value in props[-3:])


def _encoded(element: Any, new_element: Any) -> Any:
    made = new_element(element.id)
    for kind, value in zip(element.props_type, element.props, strict=True):
        getattr(made, f"add_{_ADDERS[chr(kind)]}")(value)
    made.elems = [_encoded(child, new_element) for child in element.elems]
    return made
