"""The ways in which people rig legs by hand. Each builder returns the armature; its foot control is `foot_ik.L`."""

from math import atan2, pi

import animal_rigs
import bpy
from biped_rigs import A_POSE, ANKLE, BALL, HIP, KNEE, TIP, person
from mathutils import Vector
from rig_builder import build

CONTROL = {"deforms": False}


def constrain(armature, bone, kind, target, **settings):
    for side in "LR":
        constraint = armature.pose.bones[bone.replace("*", side)].constraints.new(kind)
        constraint.target, constraint.subtarget = armature, target.replace("*", side)
        for name, value in settings.items():
            setattr(constraint, name, value)
        if "*" not in bone:
            return


def add_ik(armature, bone, target, pole="", count=2):
    constrain(armature, bone, "IK", target, chain_count=count)
    for side in "LR" if pole else ():
        tip, bones = armature.pose.bones[bone.replace("*", side)], armature.data.bones
        ik, root = tip.constraints[-1], tip.parent_recursive[count - 2].bone
        ik.pole_target, ik.pole_subtarget = armature, pole.replace("*", side)
        outward, axes = bones[ik.pole_subtarget].head_local - root.head_local, root.matrix_local.to_3x3().col
        normal = (tip.bone.tail_local - root.head_local).cross(outward)
        angle = atan2(-axes[0].dot(normal), axes[2].dot(normal))
        towards = axes[0] * axes[2].dot(normal) - axes[2] * axes[0].dot(normal)
        ik.pole_angle = angle if towards.dot(outward) > 0 else (angle + 2 * pi) % (2 * pi) - pi


def connect(armature):
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in armature.data.edit_bones:
        bone.use_connect = bool(bone.parent) and (bone.parent.tail - bone.head).length < 1e-6
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def puppet(pole_parent="root"):
    sketch = person(pose=A_POSE, root="root")
    sketch.bones["root"].deforms = False
    sketch.chain("root", "foot_ik.*", ANKLE, BALL, **CONTROL)
    return sketch.chain(pole_parent, "knee.*", (0.1, -0.6, 0.5), **CONTROL)


def copied_foot():
    """The foot copies the turn of the control that the shin reaches for."""
    armature = connect(build(puppet()))
    add_ik(armature, "shin.*", "foot_ik.*", "knee.*")
    constrain(armature, "foot.*", "COPY_ROTATION", "foot_ik.*")
    return armature


def carried_foot():
    """The foot is the control's child, and is kept on the shin's end. The pole goes with the control."""
    sketch = puppet("foot_ik.*")
    sketch.hang("foot.*", "foot_ik.*")
    armature = connect(build(sketch))
    add_ik(armature, "shin.*", "foot_ik.*", "knee.*")
    constrain(armature, "foot.*", "COPY_LOCATION", "shin.*", head_tail=1)
    return armature


def local_foot():
    """A control that points backwards and has no parent, a foot that copies it in local space, and no pole."""
    sketch = person(pose=A_POSE).chain("", "foot_ik.*", ANKLE, (0.1, 0.2, 0.08), **CONTROL)
    armature = connect(build(sketch))
    add_ik(armature, "shin.*", "foot_ik.*")
    constrain(
        armature, "foot.*", "COPY_ROTATION", "foot_ik.*", owner_space="LOCAL", target_space="LOCAL", invert_x=True
    )
    for side in "LR":
        armature.data.bones[f"foot.{side}"].use_inherit_rotation = False
    return armature


def foot_as_target():
    sketch = puppet()
    for side in "LR":
        del sketch.bones[f"foot_ik.{side}"]
    sketch.hang("foot.*", "root")
    armature = connect(build(sketch))
    add_ik(armature, "shin.*", "foot.*", "knee.*")
    for side in "LR":
        armature.data.bones[f"foot.{side}"].name = f"foot_ik.{side}"
    return armature


def reverse_foot():
    """Pivots at the heel, the tip and the ball carry the target, and the foot and the toe aim at them."""
    sketch = puppet().chain("root", "foot_ik.*", (0.1, 0.08, 0), (0.1, -0.18, 0), **CONTROL)
    sketch.chain("foot_ik.*", "heel.* tip.* ball.* ankle.*", (0.1, 0.08, 0), TIP, BALL, ANKLE, **CONTROL)
    armature = connect(build(sketch))
    add_ik(armature, "shin.*", "ankle.*", "knee.*")
    add_ik(armature, "foot.*", "ball.*", count=1)
    constrain(armature, "toe.*", "DAMPED_TRACK", "tip.*")
    return armature


def switchable():
    """The skin's bones copy an FK chain and, by a driven influence, an IK chain. A torso control carries the hips."""
    sketch = puppet().chain("root", "torso", (0, 0, 1.0), (0, 0.3, 1.0), **CONTROL)
    sketch.hang("hips", "torso")
    for mode in ("fk", "mch"):
        sketch.chain("hips", f"thigh_{mode}.* shin_{mode}.* foot_{mode}.*", HIP, KNEE, ANKLE, BALL, **CONTROL)
    armature = connect(build(sketch))
    add_ik(armature, "shin_mch.*", "foot_ik.*", "knee.*")
    constrain(armature, "foot_mch.*", "COPY_ROTATION", "foot_ik.*")
    armature.pose.bones["root"]["ik"] = 1.0
    for part in ("thigh", "shin", "foot"):
        for mode in ("fk", "mch"):
            constrain(armature, f"{part}.*", "COPY_TRANSFORMS", f"{part}_{mode}.*")
        for side in "LR":
            driver = armature.pose.bones[f"{part}.{side}"].constraints[-1].driver_add("influence").driver
            variable, driver.expression = driver.variables.new(), "var"
            variable.targets[0].id, variable.targets[0].data_path = armature, 'pose.bones["root"]["ik"]'
    return armature


def all_ik():
    """The hands have IK too, the head looks at a target, and the knees have limits and may stretch."""
    sketch = puppet().chain("root", "hand_ik.*", *A_POSE[2:], **CONTROL)
    sketch.chain("root", "elbow.*", (0.37, 0.5, 1.25), **CONTROL).chain("root", "gaze", (0, -1, 1.58), **CONTROL)
    armature = connect(build(sketch))
    for middle, end, pole in (("shin", "foot", "knee"), ("forearm", "hand", "elbow")):
        add_ik(armature, f"{middle}.*", f"{end}_ik.*", f"{pole}.*")
        constrain(armature, f"{end}.*", "COPY_ROTATION", f"{end}_ik.*")
    constrain(armature, "head", "DAMPED_TRACK", "gaze", track_axis="TRACK_Z")
    for side in "LR":
        armature.pose.bones[f"shin.{side}"].ik_stretch = armature.pose.bones[f"thigh.{side}"].ik_stretch = 0.1
        limit = armature.pose.bones[f"foot_ik.{side}"].constraints.new("LIMIT_LOCATION")
        limit.use_min_z, limit.min_z = True, 0.08
    return armature


def _hound():
    sketch = animal_rigs.dog()
    for control, paw in (("foot_ik.*", "hind_paw.*"), ("hand_ik.*", "front_paw.*")):
        bone = sketch.bones[sketch.left(paw)[0]]
        sketch.chain("root", control, bone.head, bone.tail, **CONTROL)
    return sketch


def three_bone_ik():
    armature = connect(build(_hound()))
    for last, control, paw in (("hock.*", "foot_ik.*", "hind_paw.*"), ("pastern.*", "hand_ik.*", "front_paw.*")):
        add_ik(armature, last, control, count=3)
        constrain(armature, paw, "COPY_ROTATION", control)
    return armature


def hock_targets():
    """The IK stops at the hock. The hind target has a pivot at the paw; the front one is the control's child."""
    sketch = _hound()
    sketch.chain("foot_ik.*", "pivot.* hock_ik.*", sketch.at("hind_paw.*"), sketch.at("hock.*"), **CONTROL)
    sketch.chain("hand_ik.*", "pastern_ik.*", sketch.at("pastern.*"), **CONTROL)
    sketch.chain("root", "knee.*", sketch.at("shin.*") + Vector((0, -0.4, 0)), **CONTROL)
    armature = connect(build(sketch))
    add_ik(armature, "shin.*", "hock_ik.*", "knee.*")
    add_ik(armature, "forearm.*", "pastern_ik.*")
    for last, control, paw in (("hock.*", "foot_ik.*", "hind_paw.*"), ("pastern.*", "hand_ik.*", "front_paw.*")):
        constrain(armature, last, "DAMPED_TRACK", control)
        constrain(armature, paw, "COPY_ROTATION", control)
    return armature


BIPED_CONTROL_RIGS = (copied_foot, carried_foot, local_foot, foot_as_target, reverse_foot, switchable, all_ik)
CONTROL_RIGS = (*BIPED_CONTROL_RIGS, three_bone_ik, hock_targets)
