"""Walks that are wrong in ways that bones alone may not show. Each builder returns the armature of a mannequin."""

import bmesh
import bpy
import numpy as np
from mannequin_helpers import mannequin
from mathutils import Matrix

from footfall import api
from footfall.geometry.arrays import X, Y
from footfall.geometry.rotations import about
from footfall.scene.animation import keys
from footfall.scene.core import versions
from footfall.scene.rig.read_skin import meshes_of


def baked_walk(kind="BIPED", frames=60, **keywords):
    armature = mannequin(kind)
    api.generate_walk(armature, frame_end=frames, **keywords)
    api.bake(armature)
    return armature


def key_steadily(armature, path, index, values):
    """Straight lines through {frame: value}, on a property of the object or of a bone."""
    for frame, value in values.items():
        armature.path_resolve(path)[index] = value
        armature.keyframe_insert(path, index=index, frame=frame)
    for curve in versions.playing_curves(armature.animation_data):
        for key in curve.keyframe_points if curve.data_path == path else ():
            key.interpolation = "LINEAR"
    return armature


def add_bone(armature, name, parent):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bone = armature.data.edit_bones.new(name)
    bone.head, bone.tail, bone.parent = (0, 0, 0), (0, 0.2, 0), armature.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")


def reweighted(armature, bones, to):
    """The skin of these bones follows another one."""
    [skin] = meshes_of(armature)
    groups = [skin.vertex_groups[bone] for bone in bones]
    numbers = {group.index for group in groups}
    moved = [vertex.index for vertex in skin.data.vertices if vertex.groups[0].group in numbers]
    for group in groups:
        group.remove(moved)
    (skin.vertex_groups.get(to) or skin.vertex_groups.new(name=to)).add(moved, 1, "REPLACE")
    return armature


def with_box(armature, bone, centre, size):
    """A box in the skin, which follows this bone."""
    [skin] = meshes_of(armature)
    group = (skin.vertex_groups.get(bone) or skin.vertex_groups.new(name=bone)).index
    mesh = bmesh.new()
    mesh.from_mesh(skin.data)
    box = bmesh.ops.create_cube(mesh, size=1, matrix=Matrix.LocRotScale(centre, None, size))["verts"]
    for vertex in box:
        vertex[mesh.verts.layers.deform.active][group] = 1
    mesh.to_mesh(skin.data)
    return armature


def standing(turns, frames=49, period=48):
    """The hips stay, and each bone of {name: (axis, degrees, swings)} turns: to and fro if it swings, else one way."""
    armature, times = mannequin(), np.arange(1.0, frames + 1)
    phase, channels = 2 * np.pi * (times - 1) / period, []
    for name, (axis, degrees, swings) in turns.items():
        bone = armature.pose.bones[name]
        angles = np.radians(degrees) * (np.sin(phase) if swings else (1 - np.cos(phase)) / 2)
        turned = about(axis @ np.array(bone.bone.matrix_local.to_3x3()), angles)
        channels.append(keys.rotation_channel(bone.path_from_id() + ".", bone.rotation_mode, times, turned))
    action = versions.new_action("Standing", armature)
    keys.write(action, channels)
    versions.assign(armature.animation_data_create(), action)
    return armature


def swaying_legs(axis=Y, left=5, right=5, **timing):
    return standing({"thigh.L": (axis, left, True), "thigh.R": (axis, right, True)}, **timing)


def pinned_squat(**timing):
    bends = {"thigh": -40, "shin": 80, "foot": -40}
    return standing({f"{bone}.{side}": (X, bend, False) for bone, bend in bends.items() for side in "LR"}, **timing)
