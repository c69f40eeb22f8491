"""The red and blue skeleton, drawn over the viewport. It changes no data, so there is nothing to put back."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...review import theme
from ...review.stick_figure import StickFigure, figure_of
from ..core.cache import per_file
from ..rig.rig import read_rig

_LINE_PIXELS = 4

_figures: dict[int, StickFigure] = per_file({})  # by the armature's session ID, which outlasts renaming and undo
_handlers: list[Any] = []


def is_shown(armature: Object) -> bool:
    return armature.session_uid in _figures


def show(armature: Object) -> None:
    rig = read_rig(armature)
    _figures[armature.session_uid] = figure_of(rig.skeleton, rig.bone_map)
    if not _handlers:
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def hide(armature: Object) -> None:
    _figures.pop(armature.session_uid, None)
    if not _figures:
        hide_all()


def hide_all() -> None:
    _figures.clear()
    if _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


def lines(armature: Object) -> list[tuple[list[list[float]], tuple[float, ...]]]:
    """World points and a colour for each line, as the armature now stands. None, if a bone has been taken away."""
    figure, bones, world = _figures[armature.session_uid], armature.pose.bones, armature.matrix_world
    if not all(bone in bones for bone in figure.bones):
        return []
    joints = figure.pose(lambda bone: np.array(world @ bones[bone].matrix))
    return [(joints[each.joints].tolist(), (*np.divide(theme.SIDES[each.side], 255), 1)) for each in figure.strokes]


def _draw() -> None:
    import gpu  # Not there in every build without a window.
    from gpu_extras.batch import batch_for_shader

    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("NONE")
    shader.bind()
    shader.uniform_float("viewportSize", (bpy.context.region.width, bpy.context.region.height))
    shader.uniform_float("lineWidth", _LINE_PIXELS * bpy.context.preferences.system.ui_scale)
    for armature in filter(is_shown, bpy.context.view_layer.objects):
        for points, colour in lines(armature):
            shader.uniform_float("color", colour)
            batch_for_shader(shader, "LINE_STRIP", {"pos": points}).draw(shader)
    gpu.state.blend_set("NONE")
