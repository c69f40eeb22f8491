"""Takes the travel off the root bone, since the curves of a planted foot are flat only under a still root."""

import bpy

from ..animation.keys import Channel, rotation_property
from ..rig.rig import Rig, root_of
from .rehearsal import Rehearsal


def needs_its_travel(rig: Rig) -> str:
    """The name of something that would be left behind if the root stood still. Empty if there is nothing."""
    root, armature, skin = root_of(rig), rig.armature, rig.skeleton.skin
    if not root:
        return ""
    if skin and skin.close_look[1][:, rig.skeleton.index[root]].any():
        return "its skin"
    for obj in bpy.context.scene.objects:
        aims = [aim for each in obj.constraints for aim in getattr(each, "targets", [each])]
        holds = [(getattr(aim, "target", None), getattr(aim, "subtarget", "")) for aim in aims]
        if (armature, root) in (*holds, (obj.parent, obj.parent_bone if obj.parent_type == "BONE" else "")):
            return f"'{obj.name}'"
    return ""


def carried_by_root(rig: Rig) -> list[str]:
    """The controls that it carries, and any other bone that only hangs from it, as an eye's target may."""
    root, bones = root_of(rig), rig.armature.pose.bones
    if not root:
        return []
    controls = [control.bone for control in rig.control_map.controls if control.carrier == root]
    over_controls = {above for control in rig.control_map.controls for above in rig.skeleton.ancestors(control.bone)}
    others = [bone.name for bone in bones[root].children if not bone.constraints and bone.name not in over_controls]
    return list(dict.fromkeys([*controls, *others]))


def hold_root(rehearsal: Rehearsal, rig: Rig) -> None:
    """As it is on the first frame. What it carries has yet to be posed again."""
    if root := root_of(rig):
        bone = rig.armature.pose.bones[root]
        paths = (bone.path_from_id(part) for part in ("location", rotation_property(bone.rotation_mode)))
        firsts = {path: values[:1] for path in paths if (values := rehearsal.values(path)) is not None}
        rehearsal.write([Channel(path, rehearsal.frames, first, root) for path, first in firsts.items()])
