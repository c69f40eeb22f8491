"""Characters as asset packs and hobbyists make them, one for each way in which that has fooled detection.

Each builder returns the armature. It faces -Y and stands on Z = 0.
"""

import animal_rigs
import bpy
import numpy as np
from biped_rigs import A_POSE, ANKLE, HIP, KNEE, add_fingers, person
from broken_walks import with_box
from control_rigs import CONTROL, add_ik, connect, constrain, puppet
from mathutils import Matrix, Quaternion, Vector
from rig_builder import Sketch, build


def key(armature, bone, path, values):
    for frame, value in values.items():
        setattr(armature.pose.bones[bone], path, value)
        armature.pose.bones[bone].keyframe_insert(path, frame=frame)
    return armature


def turned(armature, bone, axis, degrees):
    """The bone's rotation that turns it about an axis of the armature."""
    return Quaternion(Vector(axis) @ armature.data.bones[bone].matrix_local.to_3x3(), np.radians(degrees))


def paws_on_the_root():
    """An exported control rig: the paws are skinned to former IK bones, which start beside the ankles."""
    sketch = animal_rigs.dog()
    for paw in ("hind_paw.*", "front_paw.*"):
        bone = sketch.bones[sketch.left(paw)[0]]
        sketch.chain("root", paw, bone.head + Vector((0, 0.015, -0.01)), bone.tail, girth=bone.girth)
    return build(sketch)


def heels_on_ik_targets():
    """Each leg is whole, and its former IK target has kept the skin of the heel."""
    sketch = person(pose=A_POSE)
    return build(sketch.chain("", "target.*", ANKLE, (0.1, 0.1, 0.03), girth=0.04))


def heels_on_the_shins():
    sketch = person(pose=A_POSE).chain("shin.*", "heel.*", ANKLE, (0.1, 0.1, 0.03), girth=0.04)
    return build(sketch.chain("heel.*", "heel.02.*", (0.05, 0.01, 0.02), (0.16, 0.01, 0.02), girth=0.02))


def table_dog():
    """All four legs hang from one bone, and mirror from front to back better than from side to side."""
    sketch = Sketch().chain("", "body", (0, 0.4, 0.7), (0, -0.4, 0.7), girth=0.14)
    sketch.chain("body", "neck head", (0, -0.4, 0.7), (0, -0.55, 0.95), (0, -0.8, 0.95), girth=0.08)
    for name, y in (("back", 0.35), ("front", -0.35)):
        points = (0.1, y, 0.6), (0.1, y - 0.03, 0.32), (0.1, y, 0.05), (0.1, y - 0.07, 0.03)
        sketch.chain("body", f"{name}1.* {name}2.* {name}3.*", *points, girth=0.04)
    for bone in (bone for bone in sketch.bones.values() if bone.name.endswith(".R")):
        bone.head.x, bone.tail.x = bone.head.x - 0.015 * (bone.head.z < 0.5), bone.tail.x - 0.015
    return build(sketch)


def low_lizard():
    """Its short thighs stick straight out, as hip bones do."""
    sketch = Sketch().chain(
        "", "hips chest head", (0, 0.3, 0.25), (0, 0, 0.25), (0, -0.3, 0.28), (0, -0.55, 0.3), girth=0.1
    )
    for name, parent, y in (("back", "hips", 0.25), ("front", "chest", -0.2)):
        points = (0.15, y, 0.25), (0.28, y, 0.25), (0.28, y, 0.03), (0.3, y - 0.05, 0.025), (0.32, y - 0.09, 0.02)
        sketch.chain(parent, f"{name}1.* {name}2.* {name}3.* {name}4.* {name}5.*", *points, girth=0.025)
    return build(sketch)


def high_hipped_dinosaur():
    """Its forelegs are little more than half as long as its hind legs, and close before them."""
    sketch = Sketch().chain(
        "",
        "hips chest neck head",
        (0, 0, 1.1),
        (0, -0.3, 0.95),
        (0, -0.6, 0.9),
        (0, -0.9, 0.95),
        (0, -1.2, 0.9),
        girth=0.12,
    )
    sketch.chain(
        "hips",
        "thigh.* shin.* foot.*",
        (0.17, 0, 1.1),
        (0.2, -0.08, 0.6),
        (0.2, 0.08, 0.06),
        (0.2, -0.08, 0.03),
        girth=0.05,
    )
    sketch.chain(
        "chest",
        "arm.* forearm.* hand.*",
        (0.17, -0.55, 0.66),
        (0.18, -0.52, 0.38),
        (0.18, -0.57, 0.06),
        (0.18, -0.65, 0.03),
        girth=0.035,
    )
    return build(sketch.chain("hips", "tail1 tail2", (0, 0.1, 1.1), (0, 0.7, 1.1), (0, 1.3, 1.05), girth=0.06))


def steep_feet_with_end_bones():
    sketch = animal_rigs.beast()
    sketch.bones = {name: bone for name, bone in sketch.bones.items() if not name.startswith(("hind_paw", "hock"))}
    points = (0.11, 0.27, 0.4), (0.11, 0.4, 0.15), (0.11, 0.4, 0.0)
    return build(sketch.chain("thigh.*", "shin.* paw.* paw_end.*", *points, girth=0.07))


def digits_side_by_side():
    """No bone joins them, and the first bone of each has no skin."""
    sketch = person(leg="thigh.* shin.*", pose=A_POSE)
    for number, x in enumerate((0.1, 0.05, 0.19)):
        sketch.chain("shin.*", f"digit{number}.* tip{number}.*", ANKLE, (x, -0.05, 0.03), (x, -0.2, 0.02), girth=0.03)
        sketch.bare(f"digit{number}.*" * (number > 0))
    return build(sketch)


def spider_with_end_bones():
    """Its knees are so high that each is nearly over the hip of the next leg."""
    sketch = Sketch().chain("", "body head", (0, 0.1, 0.13), (0, -0.05, 0.15), (0, -0.15, 0.16), girth=0.04)
    for i, (y, out) in enumerate(((-0.04, -0.04), (0.0, -0.01), (0.05, 0.02), (0.09, 0.04))):
        points = (0.06, y, 0.12), (0.11, y + out, 0.23), (0.21, y + 2 * out, 0.003)
        sketch.chain("body", f"femur{i}.* tibia{i}.* end{i}.*", *points, girth=0.008)
    return build(sketch)


def spider_on_hip_bones():
    """Every leg is extruded from the body's middle, and ends in the bone below its knee."""
    sketch = Sketch().chain("", "body", (0, 0, 0.5), (0, -0.3, 1), girth=0.3)
    for i, y in enumerate((-0.37, -0.12, 0.1, 0.35)):
        points = (0, 0, 0.5), (0.4, y, 0.45), (1.55, 1.5 * y, 1.1), (1.7, 1.6 * y, 0.02)
        sketch.chain("body", f"hip{i}.* femur{i}.* tibia{i}.*", *points, girth=0.03)
    return build(sketch)


def spine_with_ik():
    """The target rests at the chest's head, so the IK buckles the trunk."""
    sketch = person("hips spine1 spine2 chest", pose=A_POSE)
    armature = connect(build(sketch.chain("hips", "chest_ik", sketch.at("spine2"), **CONTROL)))
    add_ik(armature, "chest", "chest_ik", count=3)
    return armature


def split_legs_with_ik():
    """The thigh and the shin are each two bones, and the IK takes three of them."""
    sketch = puppet()
    middles = (np.add(HIP, KNEE) / 2, np.add(KNEE, ANKLE) / 2)
    sketch.chain("hips", "thigh.* thigh2.* shin.* shin2.*", HIP, middles[0], KNEE, middles[1], ANKLE, girth=0.055)
    sketch.hang("foot.*", "shin2.*")
    armature = connect(build(sketch))
    add_ik(armature, "shin2.*", "foot_ik.*", count=3)
    return armature


def thighs_with_their_own_ik():
    """Each thigh aims at a knee target, and each foot's control has a Child Of in place of a parent."""
    sketch = puppet().chain("root", "knee.*", (0.1, -0.25, 0.5), **CONTROL)
    sketch.hang("foot_ik.*", "")
    armature = connect(build(sketch))
    add_ik(armature, "thigh.*", "knee.*", count=1)
    add_ik(armature, "shin.*", "foot_ik.*")
    constrain(armature, "foot.*", "COPY_ROTATION", "foot_ik.*")
    inverse = armature.data.bones["root"].matrix_local.inverted()
    constrain(armature, "foot_ik.*", "CHILD_OF", "root", inverse_matrix=inverse, set_inverse_pending=False)
    return armature


def _block_figure():
    sketch = Sketch().chain("", "body head", (0, 0, 0.6), (0, 0, 1.15), (0, -0.02, 1.45), girth=0.16)
    return sketch.chain("body", "arm.* forearm.*", (0.24, 0, 1.1), (0.3, 0.01, 0.85), (0.34, -0.03, 0.6), girth=0.06)


def thick_footless_legs():
    """Its thighs are spread wide."""
    return build(
        _block_figure().chain("body", "thigh.* shin.*", (0.08, 0, 0.6), (0.3, 0, 0.42), (0.36, 0, 0.05), girth=0.11)
    )


def long_boots_on_the_shins():
    sketch = _block_figure().chain(
        "body", "thigh.* shin.*", (0.13, 0, 0.6), (0.14, 0, 0.4), (0.14, 0, 0.05), girth=0.07
    )
    armature = build(sketch)
    for side, x in (("L", 0.14), ("R", -0.14)):
        with_box(armature, f"shin.{side}", (x, -0.17, 0.04), (0.14, 0.5, 0.08))
    return armature


def far_from_its_root():
    """As Sketchfab exports them: the rest pose lies on its tail a long way off, and the pose brings it back."""
    away = Matrix.Translation((0, 90, -50)) @ Matrix.Rotation(-np.pi / 2, 4, "X")
    armature = build(animal_rigs.dog())
    for data in (armature.data, armature.children[0].data):
        data.transform(away)
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["root"].head, armature.data.edit_bones["root"].tail = (0, 0, 0), (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.pose.bones["hips"].matrix = away.inverted() @ armature.data.bones["hips"].matrix_local
    return armature


def one_bone_legs():
    return build(_block_figure().chain("body", "leg.*", (0.11, 0, 0.6), (0.11, 0, 0.03), girth=0.08))


def one_bone_legs_on_flat_feet():
    sketch = _block_figure().chain(
        "body", "leg.* foot.*", (0.11, 0, 0.6), (0.11, 0, 0.05), (0.11, -0.12, 0.04), girth=0.05
    )
    return build(sketch)


def one_bone_legs_on_connected_hips():
    points = (0, 0, 0.6), (0.13, 0, 0.58), (0.13, 0, 0.05), (0.13, -0.12, 0.04)
    sketch = (
        _block_figure().chain("", "root", (0, 0, 0), points[0]).chain("root", "hip.* leg.* foot.*", *points, girth=0.05)
    )
    sketch.hang("body", "root")
    return connect(build(sketch))


def block_pig():
    sketch = Sketch().chain("", "body head", (0, 0.4, 0.5), (0, -0.4, 0.5), (0, -0.8, 0.6), girth=0.2)
    for name, y in (("back", 0.32), ("front", -0.3)):
        sketch.chain("body", f"{name}.*", (0.14, y, 0.4), (0.14, y, 0.03), girth=0.08)
    return build(sketch)


def handless_gunman():
    sketch = _block_figure().chain(
        "body", "thigh.* shin.*", (0.11, 0, 0.6), (0.11, -0.01, 0.32), (0.11, 0, 0.03), girth=0.07
    )
    return build(sketch.chain("forearm.R", "gun", (-0.2, -0.5, 0.7), (-0.2, -0.8, 0.7), girth=0.03))


def spine_down_from_the_chest():
    """The hips' bone was extruded down from the neck, so it is connected and cannot move by itself."""
    sketch = person("chest", pose=A_POSE).chain("chest", "hips", (0, 0.02, 1.47), (0, 0, 0.95), girth=0.12)
    sketch.bones["chest"].head.z = 1.2
    sketch.hang("thigh.*", "hips")
    return connect(build(sketch))


def jointed_robot():
    """No bone deforms anything: a box hangs from each."""
    sketch = person(pose=A_POSE)
    armature = build(sketch, skin=False)
    for bone in sketch.bones.values():
        bpy.ops.mesh.primitive_cube_add(size=1)
        part, along = bpy.context.object, bone.tail - bone.head
        size = 1.6 * bone.girth, 1.6 * bone.girth, along.length
        part.data.transform(Matrix.LocRotScale(bone.head + along / 2, along.to_track_quat("Z", "Y"), size))
        for vertex in part.data.vertices:
            vertex.co.z = max(vertex.co.z, 0)
        part.parent, part.parent_type, part.parent_bone = armature, "BONE", bone.name
        bpy.context.view_layer.update()
        part.matrix_world = Matrix()
    bpy.context.view_layer.objects.active = armature
    return armature


def in_a_dance_pose():
    armature = build(person(pose=A_POSE))
    return key(armature, "hips", "rotation_quaternion", {1: turned(armature, "hips", (0, 0, 1), 39)})


def dragging_tail():
    return build(animal_rigs.beast(tail_end=(0, 0.9, 0.02)))


def wings_in_a_downstroke():
    sketch = animal_rigs.dog().chain(
        "chest", "wing1.* wing2.*", (0.1, -0.3, 0.8), (0.6, -0.3, 0.9), (1.4, -0.2, 0.9), girth=0.03
    )
    armature = build(sketch)
    for side, way in (("L", 1), ("R", -1)):
        stroke = {1: Quaternion(), 20: turned(armature, f"wing1.{side}", (0, way, 0), 80)}
        key(armature, f"wing1.{side}", "rotation_quaternion", stroke)
    return armature


def _armed():
    return person(pose=A_POSE).chain("hand.L", "sword", (0.58, -0.08, 0.99), (0.58, -1.2, 0.99), girth=0.02)


def with_a_prop_on_the_root():
    """As a 3ds Max Biped has them. It touches only the fingers."""
    sketch = person(pose=A_POSE)
    add_fingers(sketch, "hand.*", "{}{}.*")
    grip = sketch.bones["middle2.L"].tail
    return build(sketch.chain("", "prop", grip, grip + Vector((0.2, -0.3, 0)), girth=0.015))


def with_a_long_sword():
    return build(_armed())


def with_a_sword_that_a_clip_swings():
    armature = build(_armed())
    return key(
        armature, "sword", "rotation_quaternion", {1: Quaternion(), 20: turned(armature, "sword", (1, 0, 0), 90)}
    )


ON_PEGS = (
    long_boots_on_the_shins,
    thick_footless_legs,
    one_bone_legs,
    one_bone_legs_on_flat_feet,
    one_bone_legs_on_connected_hips,
)


def side_by_side(sketch):
    """An export of a control rig's deforming bones, none of which has a parent."""
    for bone in sketch.bones.values():
        bone.parent = ""
    return build(sketch)


def flat_person():
    return side_by_side(person(pose=A_POSE))


def heels_under_high_ankles():
    """A metarig's heel bone has some of the skin, and is lower than the foot on so short a leg."""
    sketch = person(pose=A_POSE, leg="thigh.* shin.* foot.*")
    sketch.chain(
        "hips", "thigh.* shin.* foot.*", HIP, (0.1, -0.03, 0.66), (0.1, 0.02, 0.38), (0.1, -0.3, 0.055), girth=0.055
    )
    return build(sketch.chain("foot.*", "heel.*", (0.05, 0.12, 0.04), (0.15, 0.12, 0.04), girth=0.04))


def modelled_in_the_air():
    """Its origin is at its hips, and its soles are well above the floor."""
    sketch = person(pose=A_POSE, frame=Matrix.Translation((0, 0, 0.97)))
    armature = build(sketch)
    armature.location.z += 0.3
    return armature


def wolf_on_stumps():
    """Each leg is one bone and an end bone, and its skin lies well ahead of that."""
    sketch = Sketch().chain(
        "", "hips chest head", (0, 0.5, 0.5), (0, 0, 0.5), (0, -0.45, 0.5), (0, -0.8, 0.55), girth=0.15
    )
    for name, parent, y in (("leg", "hips", 0.4), ("arm", "chest", -0.35)):
        sketch.chain(parent, f"{name}.* {name}_end.*", (0.15, y, 0.3), (0.15, y, 0.02), girth=0.05)
    return build(sketch)


def grasshopper():
    sketch = Sketch().chain("", "body head", (0, 0.2, 0.2), (0, -0.25, 0.2), (0, -0.35, 0.25), girth=0.05)
    for name, *points in (
        ("jump", (0.07, 0, 0.17), (0.17, 0.24, 0.5), (0.21, 0.29, 0.005)),
        ("middle", (0.06, -0.15, 0.17), (0.14, -0.1, 0.16), (0.18, -0.07, 0.005)),
        ("front", (0.04, -0.2, 0.17), (0.16, -0.26, 0.16), (0.2, -0.32, 0.005)),
    ):
        sketch.chain("body", f"{name}1.* {name}2.* {name}3.*", *points, girth=0.006)
    return build(sketch)


def crab_with_its_claws_down():
    sketch = animal_rigs.crawler((-50, 0, 50))
    points = (0.06, -0.1, 0.19), (0.25, -0.3, 0.2), (0.12, -0.5, 0.03), (0.04, -0.55, 0.03)
    return build(sketch.chain("body0", "upper_arm.* forearm.* hand.*", *points, girth=0.03))


def twin_tails_with_their_tips_on_the_root():
    """The rest of each tail is on the hips, and a clip wags that."""
    sketch = animal_rigs.dog()
    sketch.chain("hips", "brush1.* brush2.*", (0.05, 0.5, 0.7), (0.2, 0.7, 0.7), (0.3, 0.9, 0.65), girth=0.03)
    armature = build(sketch.chain("root", "tip.*", (0.3, 0.9, 0.65), (0.35, 1.05, 0.6), girth=0.03))
    return key(armature, "brush1.L", "rotation_quaternion", {1: turned(armature, "brush1.L", (0, 0, 1), 60)})


def footless_on_hip_bones(hip=(0.17, 0, 0.66), knee=(0.16, 0, 0.33)):
    """A mole's hip bones slant upwards, as a spider's thighs do. Each leg is a thigh and a shin beyond that."""
    sketch = Sketch().chain("", "hips chest head", (0, 0, 0.6), (0, 0, 0.85), (0, 0, 1.1), (0, 0, 1.4), girth=0.1)
    sketch.chain("chest", "upper.* lower.* hand.*", *((x, 0, 1.05) for x in (0.15, 0.4, 0.6, 0.7)), girth=0.04)
    return build(sketch.chain("hips", "a.* b.* c.*", (0.01, 0, 0.6), hip, knee, (knee[0], 0, 0.03), girth=0.05))


BIPEDS = (
    flat_person,
    *ON_PEGS,
    heels_on_ik_targets,
    heels_on_the_shins,
    digits_side_by_side,
    spine_with_ik,
    split_legs_with_ik,
    thighs_with_their_own_ik,
    handless_gunman,
    spine_down_from_the_chest,
    jointed_robot,
    in_a_dance_pose,
    with_a_prop_on_the_root,
    with_a_long_sword,
    with_a_sword_that_a_clip_swings,
)
QUADRUPEDS = (
    high_hipped_dinosaur,
    steep_feet_with_end_bones,
    block_pig,
    paws_on_the_root,
    table_dog,
    low_lizard,
    dragging_tail,
    wings_in_a_downstroke,
)
