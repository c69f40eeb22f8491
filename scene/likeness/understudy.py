"""A copy of an armature that plays one action by itself, so that the shot need not be touched to look at it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Action, Object

from ..animation.keys import AT_REST
from ..animation.nla import playing_strips
from ..animation.playback_snapshot import ALONE
from ..core import versions
from ..core.owner import TIE_PREFIX
from ..core.properties import split_path


@contextmanager
def understudy(armature: Object, action: Action) -> Iterator[Object]:
    """It stands where the armature does. Of the pose that other animation has left, it has nothing."""
    copy: Any = armature.copy()
    stand = bpy.data.objects.new("", None)
    try:
        bpy.context.scene.collection.objects.link(copy)
        animation = copy.animation_data or copy.animation_data_create()
        _rest_what_is_animated(copy)
        animation.use_tweak_mode = animation.use_nla = False
        animation.action = action
        versions.assign(animation, action, versions.best_slot(animation, copy))
        for name, value in ALONE.items():
            setattr(animation, name, value)
        for constraint in copy.constraints:
            constraint.enabled = False
        _untie(copy)
        if armature.parent:  # That may be on the move, but the action's keys for the object count from it.
            copy.parent, copy.parent_type = stand, "OBJECT"
            copy.matrix_parent_inverse = armature.matrix_world @ armature.matrix_basis.inverted_safe()
        yield copy
    finally:
        bpy.data.batch_remove([copy, stand])
        bpy.context.view_layer.update()


def _untie(copy: Any) -> None:
    """A tie that was only disabled would still have Blender play the whole live walk on each frame."""
    drivers = copy.animation_data.drivers
    copying = (each for bone in copy.pose.bones for each in bone.constraints if each.type == "COPY_TRANSFORMS")
    for tie in (each for each in copying if each.name.startswith(TIE_PREFIX)):
        tie.enabled, tie.target, tie.space_object = False, None, None
        if driver := drivers.find(tie.path_from_id("influence")):
            drivers.remove(driver)


def _rest_what_is_animated(armature: Object) -> None:
    animation = armature.animation_data
    curves = (curve for player in (animation, *playing_strips(animation)) for curve in versions.playing_curves(player))
    for bone, part in {split_path(curve.data_path) for curve in curves}:
        if bone in armature.pose.bones and part in AT_REST:
            setattr(armature.pose.bones[bone], part, AT_REST[part])
