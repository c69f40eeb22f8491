"""Whether a skin is nothing but a weighted mean of what its bones do, so that Blender need not evaluate it."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ..core.shape_keys import shape_keys_of
from ..rig.read_skin import holding_bone

# Before the armature, these make the same mesh on every frame.
_STILL_MODIFIERS = ("MIRROR", "SUBSURF", "SOLIDIFY", "BEVEL", "EDGE_SPLIT", "TRIANGULATE", "WELD")


def follows_bones_alone(armature: Object, meshes: Sequence[Object], armature_moves: bool) -> bool:
    """`armature_moves` is whether the object itself ever does."""
    data: Any = armature.data
    return (
        not _is_animated(data)
        and not any(bone.use_deform and (bone.bbone_segments > 1 or bone.use_envelope_multiply) for bone in data.bones)
        and all(_has_plain_stack(obj, armature) and _is_carried(obj, armature, armature_moves) for obj in meshes)
    )


def _has_plain_stack(obj: Object, armature: Object) -> bool:
    """A mesh of one shape that hangs from a bone, or that a plain Armature modifier moves last of all."""
    stack: list[Any] = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    if not holding_bone(obj, armature) and not (stack and _is_linear(stack.pop(), armature)):
        return False
    is_still = all(each.type in _STILL_MODIFIERS and not getattr(each, "mirror_object", None) for each in stack)
    return is_still and not _is_animated(obj.data) and not _is_animated(shape_keys_of(obj))


def _is_linear(modifier: Any, armature: Object) -> bool:
    if modifier.type != "ARMATURE" or modifier.object != armature or not modifier.use_vertex_groups:
        return False
    return not (modifier.use_deform_preserve_volume or modifier.use_bone_envelopes or modifier.vertex_group)


def _is_carried(obj: Object | None, armature: Object, armature_moves: bool) -> bool:
    """Whether the object goes rigidly with the armature, or with the bone that it hangs from."""
    while obj and obj != armature:
        if _is_animated(obj) or obj.constraints or obj.rigid_body:
            return False
        if obj.parent and obj.parent_type != "OBJECT" and not (obj.parent == armature and _hangs_rigidly(obj)):
            return False
        obj = obj.parent
    return obj == armature or not armature_moves


def _hangs_rigidly(obj: Object) -> bool:
    bone = obj.parent.data.bones.get(obj.parent_bone) if obj.parent_type == "BONE" else None
    return bone is not None and not bone.use_relative_parent


def _is_animated(owner: Any) -> bool:
    animation = owner and owner.animation_data
    return bool(animation and (animation.action or animation.nla_tracks or animation.drivers))
