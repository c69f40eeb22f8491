"""Rigs sketched in a few lines and built in Blender, with or without skin, names and true tails.

A sketch is in metres, stands on Z = 0 and faces -Y. A name with * is added on both sides; its points are the left's.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

LETTERS = "abcxyz \"'\\[].éñüßЖ骨"
ROTATION_MODES = ("QUATERNION", "XYZ", "ZXY", "YZX", "AXIS_ANGLE")


@dataclass
class Bone:
    name: str
    parent: str
    head: Vector
    tail: Vector
    girth: float  # the radius of its skin; 0 for none
    deforms: bool


@dataclass
class Sketch:
    """The last four fields say what detection should find. A leg or an arm is its bones, ending with a foot or hand."""

    sides: tuple[str, str] = ("L", "R")
    frame: Matrix = field(default_factory=Matrix)  # the object's matrix, as its importer would leave it
    bones: dict[str, Bone] = field(default_factory=dict)
    legs: list[str] = field(default_factory=list)  # from back to front
    arm: str = ""
    head: str = ""
    tail: str = ""

    def chain(self, parent, names, *points, girth=0.0, deforms=True):
        """Each bone runs from its point to the next; with one point too few, the last is a short end bone."""
        names, points = names.split(), [Vector(point) for point in points]
        if len(points) == len(names):
            onward = points[-1] - points[-2] if len(points) > 1 else Vector((0, 0, 1))
            points.append(points[-1] + 0.04 * onward.normalized())
            girths = [girth] * (len(names) - 1) + [0.0]
        else:
            girths = [girth] * len(names)
        for side, mirror in zip(self.sides, (1, -1), strict=True):
            lineage = [name.replace("*", side) for name in (parent, *names)]
            placed = [point * Vector((mirror if "*" in names[0] else 1, 1, 1)) for point in points]
            for (above, name), ends, radius in zip(pairwise(lineage), pairwise(placed), girths, strict=True):
                self.bones[name] = Bone(name, above, *ends, radius, deforms)
        return self

    def left(self, names):
        return tuple(names.replace("*", self.sides[0]).split())

    def at(self, name):
        return self.bones[self.left(name)[0]].head

    def hang(self, name, parent):
        for side in self.sides:
            self.bones[name.replace("*", side)].parent = parent.replace("*", side)

    def bare(self, names):
        """Takes the skin off these bones."""
        for name in (name.replace("*", side) for name in names.split() for side in self.sides):
            self.bones[name].girth = 0.0


def reshaped(sketch, random):
    """The same creature with other proportions, and with each joint a little out of line."""
    top = max(bone.head.z for bone in sketch.bones.values())
    levels = np.linspace(0, top, 6)
    heights = np.cumsum([0, *(random.uniform(0.7, 1.4) for _ in levels[1:])]) * top / 5
    width, depth, nudges = random.uniform(0.8, 1.5), random.uniform(0.8, 1.25), {}

    def moved(point):
        key = tuple(round(each, 4) for each in (abs(point.x), point.y, point.z))
        x, y = nudges.setdefault(key, (random.uniform(0.95, 1.05), random.uniform(-0.004, 0.004) * top))
        z = np.interp(point.z, [*levels, 2 * top], [*heights, heights[-1] + top])
        return Vector((width * x * point.x, depth * point.y + y, z))

    for bone in sketch.bones.values():
        bone.head, bone.tail = moved(bone.head), moved(bone.tail)
    return sketch


def build(sketch, skin=True):
    armature = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    armature.select_set(True)
    armature.matrix_world, inward = sketch.frame, sketch.frame.inverted()
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for bone in sketch.bones.values():
        new = bones.new(bone.name)
        new.head, new.tail, new.use_deform = inward @ bone.head, inward @ bone.tail, bone.deforms
    for bone in sketch.bones.values():
        bones[bone.name].parent = bones.get(bone.parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    if skin:
        _add_skin(armature, [bone for bone in sketch.bones.values() if bone.girth])
    return armature


def _add_skin(armature, bones):
    """A capsule on each bone, flattened where it meets the floor."""
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    points, faces = [], []
    for bone in bones:
        along, start = bone.tail - bone.head, len(points)
        turn = along.to_track_quat("Z", "Y")
        for share, beyond, width in ((0, -0.9, 0.4), (0, 0, 1), (0.5, 0, 1), (1, 0, 0.9), (1, 0.6, 0.4)):
            ring = (Vector((width * np.cos(a), width * np.sin(a), beyond)) * bone.girth for a in angles)
            points += [bone.head + share * along + turn @ offset for offset in ring]
        rings = start + np.arange(40).reshape(5, 8)
        faces += [(a[i - 1], a[i], b[i], b[i - 1]) for a, b in pairwise(rings.tolist()) for i in range(8)]
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata([armature.matrix_world.inverted() @ Vector((x, y, max(z, 0))) for x, y, z in points], [], faces)
    skin = bpy.data.objects.new("Skin", mesh)
    bpy.context.scene.collection.objects.link(skin)
    skin.parent = armature
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    for number, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone.name).add(range(40 * number, 40 * number + 40), 1.0, "REPLACE")


def scramble_names(armature, random):
    """Returns the new names by the old."""
    bones = list(armature.data.bones)
    order = random.sample(range(len(bones)), len(bones))
    names = {
        bone.name: "".join(random.choices(LETTERS, k=6)) + str(number)
        for bone, number in zip(bones, order, strict=True)
    }
    for bone in bones:
        bone.name = names[bone.name]
    return names


def scramble_tails(armature, random):
    """Puts the armature in its rest pose, and leaves the parts that hang from its bones where they are."""
    armature.animation_data_clear()
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    bpy.context.view_layer.update()
    parts = {part: part.matrix_world.copy() for part in armature.children if part.parent_type == "BONE"}
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in armature.data.edit_bones:
        bone.use_connect = False
    for bone in armature.data.edit_bones:
        direction = Vector([random.gauss(0, 1) for _ in range(3)]).normalized()
        bone.tail, bone.roll = bone.head + direction * bone.length * random.uniform(0.3, 3), random.uniform(-3, 3)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()
    for part, world in parts.items():
        part.matrix_world = world


def disguise(armature, random):
    """All that can differ between two rigs of the same character in the same place. Returns the new names."""
    scramble_tails(armature, random)
    for bone in armature.pose.bones:
        bone.rotation_mode = random.choice(ROTATION_MODES)
    world, holder = armature.matrix_world.copy(), bpy.data.objects.new("Holder", None)
    bpy.context.scene.collection.objects.link(holder)
    holder.rotation_euler = Euler([random.uniform(-3, 3) for _ in range(3)])
    holder.location, holder.scale = (1, -2, 0.5), [10 ** random.uniform(-2, 2)] * 3
    armature.parent = holder
    armature.matrix_parent_inverse.identity()
    armature.matrix_basis = holder.matrix_basis.inverted() @ world
    bpy.context.view_layer.update()
    return scramble_names(armature, random)
