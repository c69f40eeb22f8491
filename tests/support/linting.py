"""What the linter's tests share."""

import bpy
import keyed_scenes as scenes
import numpy as np

from footfall.scene.core import versions
from footfall.scene.lint.lint import lint_curves

LEFT, RIGHT = scenes.CONTROLS


def found(armature, rule=None, **options):
    return [each for each in lint_curves(armature, **options)["findings"] if rule in (None, each["rule"])]


def errors(armature, **options):
    return [each for each in found(armature, **options) if each["severity"] == "error"]


def places(armature, name, first=0, last=40):
    """Where Blender puts a bone or an object, four times a frame."""
    holder, path = scenes.control(armature, name), []
    for frame in np.arange(first * 4, last * 4 + 1) / 4:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        world = holder.matrix_world if holder == holder.id_data else armature.matrix_world @ holder.matrix
        path.append(world.translation[:])
    return np.array(path)


def all_keys():
    """Every key of every action that plays, by action, data path, index and frame."""
    animated = [obj for obj in bpy.data.objects if obj.animation_data]
    curves = [c for obj in animated for player in scenes.players(obj) for c in versions.playing_curves(player)]
    return {
        (curve.id_data.name, curve.data_path, curve.array_index, key.co.x): (
            key.co.y,
            key.handle_left[:],
            key.handle_right[:],
            key.handle_left_type,
            key.handle_right_type,
            key.interpolation,
        )
        for curve in curves
        for key in curve.keyframe_points
    }


def changed_since(before):
    """The data path, index and frame of each key that is not as it was."""
    now = all_keys()
    return {key[1:] for key in now.keys() | before.keys() if now.get(key) != before.get(key)}


def location_path(name):
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"].location'
