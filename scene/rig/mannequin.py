"""Builds one of the wooden figures as an armature with a skinned mesh."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Material, Mesh, Object

from ...errors import Refusal
from ...geometry.rotations import basis
from ...mannequins import FIGURES
from ...mannequins.figure import ROOT, Figure, Wood
from ...mannequins.shapes import faces_of
from ..core.edit_mode import editing_bones
from ..core.selection import select
from ..core.transaction import Transaction, transaction

_COLOURS: dict[Wood, tuple[float, float, float, float]] = {
    "Maple": (0.78, 0.52, 0.27, 1.0),
    "Walnut": (0.2, 0.085, 0.035, 1.0),
}
_ROUGHNESS = 0.42
_CREASE_ANGLE = np.radians(65)


def add_mannequin(kind: str = "BIPED") -> Object:
    """Add a skinned character, life size, at the 3D cursor. Returns its armature, which is made active."""
    if kind not in FIGURES:
        raise Refusal(f"There is no mannequin of the kind '{kind}'. Choose one of {', '.join(FIGURES)}")
    figure, scene = FIGURES[kind](), bpy.context.scene
    units_per_metre = 1 / scene.unit_settings.scale_length
    with transaction() as change:
        armature = change.made(bpy.data.objects.new(figure.name, change.made(bpy.data.armatures.new(figure.name))))
        skin = change.made(bpy.data.objects.new(f"{figure.name} Body", _mesh(change, figure, units_per_metre)))
        for obj in (armature, skin):
            _home().objects.link(obj)
        armature.location = scene.cursor.location
        _add_bones(armature, figure, units_per_metre)
        _bind(skin, armature, figure)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    select([armature], armature)
    bpy.context.view_layer.update()
    return armature


def _home() -> Collection:
    """The active collection, unless that is hidden or linked."""
    layer = bpy.context.view_layer.active_layer_collection
    usable = layer.is_visible and not (layer.collection.library or layer.collection.override_library)
    return layer.collection if usable else bpy.context.scene.collection


def _add_bones(armature: Object, figure: Figure, scale: float) -> None:
    with editing_bones(armature) as bones:
        bones.data.display_type = "STICK"
        for bone in figure.bones:
            made = bones.new(bone.name)
            made.head, made.tail = bone.head * scale, bone.tail * scale
            made.align_roll(basis(bone.hinge, bone.tail - bone.head)[:, 2])
            made.parent = bones.get(bone.parent)
            made.use_deform = bone.name != ROOT


def _mesh(change: Transaction, figure: Figure, scale: float) -> Mesh:
    points: list[list[float]] = []
    faces: list[list[int]] = []
    woods: list[int] = []
    for part in figure.parts:
        faces += faces_of(part.rings, first_vertex=len(points))
        points += (part.rings.reshape(-1, 3) * scale).tolist()
        woods += [list(_COLOURS).index(part.wood)] * (len(faces) - len(woods))
    mesh = change.made(bpy.data.meshes.new(f"{figure.name} Body"))
    mesh.from_pydata(points, [], faces, shade_flat=False)
    mesh.set_sharp_from_angle(angle=_CREASE_ANGLE)
    for wood in _COLOURS:
        mesh.materials.append(_material(change, wood))
    mesh.polygons.foreach_set("material_index", woods)
    return mesh


def _material(change: Transaction, wood: Wood) -> Material:
    name = f"Mannequin {wood}"
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material = change.made(bpy.data.materials.new(name))
    material.diffuse_color, material.roughness = _COLOURS[wood], _ROUGHNESS
    nodes: Any = material.node_tree.nodes if material.node_tree else ()
    for node in nodes:
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = _COLOURS[wood]
            node.inputs["Roughness"].default_value = _ROUGHNESS
    return material


def _bind(skin: Object, armature: Object, figure: Figure) -> None:
    first = 0
    for part in figure.parts:
        count = part.rings.size // 3
        group = skin.vertex_groups.get(part.bone) or skin.vertex_groups.new(name=part.bone)
        group.add(range(first, first + count), 1.0, "REPLACE")
        first += count
    skin.parent = armature
    modifier = skin.modifiers.new("Armature", "ARMATURE")
    assert isinstance(modifier, bpy.types.ArmatureModifier)
    modifier.object = armature
