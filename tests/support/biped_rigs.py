"""Two-legged rigs laid out as the usual tools lay them out, and some unusual bodies. All are made up."""

from math import pi

from mathutils import Matrix, Vector
from rig_builder import Sketch

CENTIMETRES_Y_UP = Matrix.Rotation(pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
HIP, KNEE, ANKLE = (0.09, 0, 0.93), (0.1, -0.01, 0.5), (0.1, 0.03, 0.08)
BALL, TIP = (0.11, -0.1, 0.02), (0.11, -0.18, 0.02)
COLLAR = (0.04, 0, 1.43)
T_POSE = (0.18, 0.02, 1.42), (0.46, 0.03, 1.42), (0.72, 0.02, 1.42), (0.81, 0.02, 1.42)
A_POSE = (0.18, 0.02, 1.42), (0.37, 0.04, 1.21), (0.54, -0.06, 1.04), (0.59, -0.09, 0.97)


def between(a, b, share):
    return Vector(a).lerp(Vector(b), share)


def person(
    trunk="hips spine chest",
    neck="neck head",
    leg="thigh.* shin.* foot.* toe.*",
    arm="clavicle.* upper_arm.* forearm.* hand.*",
    pose=T_POSE,
    root="",
    **options,
):
    sketch = Sketch(**options)
    trunk_bones, neck_bones, leg_bones, arm_bones = (names.split() for names in (trunk, neck, leg, arm))
    if root:
        sketch.chain("", root, (0, 0, 0), (0, 0.2, 0))
    spine = (between((0, 0, 0.97), (0, 0.02, 1.47), i / len(trunk_bones)) for i in range(len(trunk_bones) + 1))
    sketch.chain(root, trunk, *spine, girth=0.13)
    nape = [between((0, 0.02, 1.47), (0, 0, 1.58), i / (len(neck_bones) - 1)) for i in range(len(neck_bones))]
    sketch.chain(trunk_bones[-1], " ".join(neck_bones[:-1]), *nape, girth=0.045)
    sketch.chain(neck_bones[-2], neck_bones[-1], nape[-1], (0, -0.02, 1.72), girth=0.09)
    sketch.chain(trunk_bones[0], leg, *(HIP, KNEE, ANKLE, BALL, TIP)[: len(leg_bones) + 1], girth=0.055)
    sketch.chain(trunk_bones[-1], arm, *(COLLAR, *pose)[-len(arm_bones) - 1 :], girth=0.04)
    sketch.legs, sketch.arm, sketch.head = [" ".join(leg_bones[:3])], " ".join(arm_bones[-3:]), neck_bones[-1]
    return sketch


def add_fingers(sketch, hand, pattern, palms=False, ends=False):
    bone = sketch.bones[sketch.left(hand)[0]]
    along = bone.tail - bone.head
    for number, finger in enumerate(("thumb", "index", "middle", "ring", "pinky")):
        fan = Vector((0, 0.02 * number - 0.05, 0))
        steps = (0.3, 0.7, 1.0, 1.25) if finger == "thumb" else (0.3,) * palms + (1.0, 1.4, 1.7, 1.95)
        names = " ".join(pattern.format(finger, joint) for joint in range(len(steps) - 1 + ends))
        sketch.chain(hand, names, *(bone.head + step * along + fan * min(step, 1.2) for step in steps), girth=0.008)


def add_twists(sketch, bone, names, chained=False, girth=0.05):
    """Beside the bone's child, not in line with it."""
    host, names = sketch.bones[sketch.left(bone)[0]], names.split()
    first = 0 if chained else 1
    points = [between(host.head, host.tail, i / (len(names) + first)) for i in range(first, len(names) + first + 1)]
    for number, name in enumerate(names):
        sketch.chain(names[number - 1] if chained and number else bone, name, *points[number : number + 2], girth=girth)


def add_skirt(sketch, parent, hem, panels=((0.08, -0.14), (0.17, 0), (0.08, 0.14)), joints=4):
    for number, (x, y) in enumerate(panels):
        points = [between((x, y, 0.95), (1.9 * x, 1.9 * y, hem), i / (joints - 1)) for i in range(joints)]
        sketch.chain(parent, " ".join(f"Skirt{number}_{i}_*" for i in range(joints)), *points, girth=0.04)


def mixamo():
    sketch = person(
        "Hips Spine Spine1 Spine2",
        "Neck Head",
        "*UpLeg *Leg *Foot *ToeBase",
        "*Shoulder *Arm *ForeArm *Hand",
        sides=("Left", "Right"),
        frame=CENTIMETRES_Y_UP,
    )
    sketch.chain("Head", "HeadTop_End", (0, -0.03, 1.8)).chain("*ToeBase", "*Toe_End", TIP)
    add_fingers(sketch, "*Hand", "*Hand{}{}", ends=True)
    return sketch


def unreal():
    sketch = person(
        "pelvis spine_01 spine_02 spine_03 spine_04 spine_05",
        "neck_01 neck_02 head",
        "thigh_* calf_* foot_* ball_*",
        "clavicle_* upperarm_* lowerarm_* hand_*",
        A_POSE,
        "root",
        sides=("l", "r"),
        frame=Matrix.Scale(0.01, 4),
    )
    add_fingers(sketch, "hand_*", "{}_0{}_*", palms=True)
    for limb in ("thigh", "calf", "upperarm", "lowerarm"):
        add_twists(sketch, f"{limb}_*", f"{limb}_twist_01_* {limb}_twist_02_*")
        at = sketch.at(f"{limb}_*")
        sketch.chain(f"{limb}_*", f"{limb}_correctiveRoot_*", at)
        for name, y in (("fwd", -0.06), ("bck", 0.06)):
            sketch.chain(f"{limb}_correctiveRoot_*", f"{limb}_{name}_*", at + Vector((0, y, 0)), at, girth=0.02)
    sketch.chain("foot_*", "ankle_fwd_*", (0.1, -0.03, 0.1), (0.1, -0.05, 0.1), girth=0.02)
    sketch.chain("foot_*", "ankle_bck_*", (0.1, 0.08, 0.07), (0.1, 0.09, 0.07), girth=0.02)
    for name in ("ik_foot_root", "ik_hand_root", "interaction", "center_of_mass"):
        sketch.chain("root", name, (0, 0, 0))
    sketch.chain("ik_foot_root", "ik_foot_*", ANKLE).chain("ik_hand_root", "ik_hand_gun", (-0.54, -0.06, 1.04))
    return sketch.chain("ik_hand_gun", "ik_hand_*", A_POSE[2])


def vroid():
    sketch = person(
        "J_Bip_C_Hips J_Bip_C_Spine J_Bip_C_Chest J_Bip_C_UpperChest",
        "J_Bip_C_Neck J_Bip_C_Head",
        "J_Bip_*_UpperLeg J_Bip_*_LowerLeg J_Bip_*_Foot J_Bip_*_ToeBase",
        "J_Bip_*_Shoulder J_Bip_*_UpperArm J_Bip_*_LowerArm J_Bip_*_Hand",
        root="Root",
        frame=Matrix.Rotation(pi, 4, "Z"),
    )
    add_fingers(sketch, "J_Bip_*_Hand", "J_Bip_*_{}{}")
    add_skirt(sketch, "J_Bip_*_UpperLeg", 0.55)
    sketch.chain(
        "J_Bip_C_UpperChest", "J_Sec_*_Bust1 J_Sec_*_Bust2", (0.06, -0.08, 1.3), (0.07, -0.14, 1.3), girth=0.05
    )
    sketch.chain("J_Bip_C_Head", "J_Adj_*_FaceEye", (0.03, -0.05, 1.64))
    twin_tail = [(0.1 + 0.03 * i, 0.08 + 0.02 * i, 1.72 - 0.24 * i) for i in range(6)]
    sketch.chain("J_Bip_C_Head", " ".join(f"J_Sec_Hair{i}_*" for i in range(6)), *twin_tail, girth=0.04)
    cowlick = (0, 0, 1.77), (0, -0.03, 1.85), (0, -0.1, 1.88)
    sketch.chain("J_Bip_C_Head", "J_Sec_Hair1_01 J_Sec_Hair2_01 J_Sec_Hair3_01", *cowlick, girth=0.01)
    sleeve = (0.6, 0.02, 1.38), (0.6, 0.02, 1.2), (0.6, 0.02, 1.02)
    return sketch.chain("J_Bip_*_LowerArm", "J_Sec_*_Sleeve1 J_Sec_*_Sleeve2 J_Sec_*_Sleeve3", *sleeve, girth=0.05)


def max_biped():
    sketch = person(
        "Pelvis Spine Spine1 Spine2",
        "Neck Head",
        "*_Thigh *_Calf *_Foot *_Toe0",
        "*_Clavicle *_UpperArm *_Forearm *_Hand",
        A_POSE,
        frame=Matrix.Rotation(-pi / 2, 4, "Z") @ Matrix.Scale(0.0254, 4),
    )
    sketch.chain("", "Bip01", (0, 0, 0.97)).chain("Bip01", "Footsteps", (0, 0, 0))
    for bone, parent in (("Pelvis", "Bip01"), ("*_Thigh", "Spine"), ("*_Clavicle", "Neck")):
        sketch.hang(bone, parent)
    sketch.chain("Head", "HeadNub", (0, 0, 1.8)).chain("*_Toe0", "*_Toe0Nub", TIP)
    sketch.chain("*_UpperArm", "*_ForeTwist *_ForeTwist1", A_POSE[1], between(*A_POSE[1:3], 0.5), A_POSE[2], girth=0.04)
    add_fingers(sketch, "*_Hand", "*_Finger{}{}", ends=True)
    return sketch.chain("*_Hand", "*_Prop1", (0.58, -0.1, 0.98))


def daz():
    sketch = person(
        "hip abdomenLower abdomenUpper chestLower chestUpper",
        "neckLower neckUpper head",
        "*ThighBend *Shin *Foot *Toe",
        "*Collar *ShldrBend *ForearmBend *Hand",
        A_POSE,
        sides=("l", "r"),
    )
    sketch.bare("hip")
    sketch.chain("hip", "pelvis", (0, 0, 1.02), (0, 0, 0.86), girth=0.13).hang("*ThighBend", "pelvis")
    for bone, child in (("*Thigh", "*Shin"), ("*Shldr", "*ForearmBend"), ("*Forearm", "*Hand")):
        middle = between(sketch.at(f"{bone}Bend"), sketch.at(child), 0.45) + Vector((0.004, 0.004, 0))
        sketch.chain(f"{bone}Bend", f"{bone}Twist", middle, sketch.at(child), girth=0.045).hang(child, f"{bone}Twist")
    sketch.chain("*Foot", "*Metatarsals", (0.1, 0.01, 0.06), BALL, girth=0.03)
    for i in range(5):
        x = 0.08 + 0.015 * i
        sketch.chain("*Toe", f"*Toe{i} *Toe{i}_2", (x, -0.12, 0.02), (x, -0.15, 0.015), (x, -0.18, 0.01), girth=0.01)
    add_fingers(sketch, "*Hand", "*{}{}", palms=True)
    sketch.chain("chestLower", "*Pectoral", (0.03, -0.02, 1.33), (0.1, -0.15, 1.3), girth=0.05)
    sketch.chain("head", "*Eye", (0.03, -0.07, 1.65)).chain("head", "*Ear", (0.08, 0, 1.63))
    sketch.chain("head", "upperFaceRig", (0, -0.01, 1.66)).chain("upperFaceRig", "CenterBrow", (0, -0.1, 1.68))
    return sketch.chain("head", "lowerJaw tongue01 tongue02", (0, -0.02, 1.6), (0, -0.04, 1.58), (0, -0.07, 1.58))


def character_creator():
    """The skin is on the twist bones, and none is on the limbs themselves."""
    sketch = person(
        "Hip Waist Spine01 Spine02",
        "NeckTwist01 NeckTwist02 Head",
        "*_Thigh *_Calf *_Foot *_ToeBase",
        "*_Clavicle *_Upperarm *_Forearm *_Hand",
        root="BoneRoot",
        frame=Matrix.Scale(0.01, 4),
    )
    sketch.chain("Hip", "Pelvis", (0, 0, 0.97), (0, 0, 1.03), girth=0.13).hang("*_Thigh", "Pelvis")
    sketch.bare("Hip *_Thigh *_Calf *_Upperarm *_Forearm")
    for limb in ("Thigh", "Calf", "Upperarm", "Forearm"):
        add_twists(sketch, f"*_{limb}", f"*_{limb}Twist01 *_{limb}Twist02", chained=True)
    sketch.chain("*_Calf", "*_KneeShareBone", KNEE, (0.1, -0.01, 0.45), girth=0.05)
    sketch.chain("*_Foot", "*_ToeBaseShareBone", BALL).chain("*_Forearm", "*_ElbowShareBone", T_POSE[1])
    for i in range(5):
        sketch.chain(
            "*_ToeBase", f"*_Toe{i}", (0.08 + 0.015 * i, -0.14, 0.015), (0.08 + 0.015 * i, -0.18, 0.01), girth=0.01
        )
    add_fingers(sketch, "*_Hand", "*_{}{}")
    sketch.chain("Spine02", "*_RibsTwist *_Breast", (0.08, -0.08, 1.32), (0.09, -0.13, 1.31), girth=0.04)
    sketch.chain("Head", "FacialBone JawRoot Tongue01", (0, 0, 1.58), (0, -0.02, 1.6), (0, -0.05, 1.58))
    return sketch.chain("FacialBone", "*_Eye", (0.03, -0.07, 1.65))


def auto_rig_export():
    sketch = person(
        "root.x spine_01.x spine_02.x",
        "neck.x head.x",
        "thigh_stretch.* leg_stretch.* foot.* toes_01.*",
        "shoulder.* arm_stretch.* forearm_stretch.* hand.*",
        A_POSE,
        "c_traj",
        sides=("l", "r"),
    )
    for limb in ("thigh", "leg", "arm", "forearm"):
        add_twists(sketch, f"{limb}_stretch.*", f"{limb}_twist.*", chained=limb in {"thigh", "arm"})
    add_fingers(sketch, "hand.*", "c_{}{}.*", palms=True)
    return sketch


def low_poly():
    """Exported with its IK baked, so the feet and the poles hang from the root."""
    sketch = person("Body Hips Abdomen Torso", "Neck Head", "UpperLeg.* LowerLeg.* Foot.*", root="Root")
    sketch.hang("Foot.*", "Root")
    sketch.chain("LowerLeg.*", "LowerLeg.*_end", ANKLE).chain("Foot.*", "Foot.*_end", BALL)
    return sketch.chain("Root", "PoleTarget.* PoleTarget.*_end", (0.1, -0.6, 0.5), (0.1, -0.75, 0.5))


def miku():
    """The skin follows doubles of the legs, which hang beside them."""
    sketch = person(
        "下半身 上半身 上半身2",
        "首 頭",
        "*足D *ひざD *足首D *足先EX",
        "*肩 *腕 *ひじ *手首",
        A_POSE,
        sides=("左", "右"),
    )
    sketch.chain("", "全ての親 センター グルーブ 腰", (0, 0, 0), (0, 0, 0.65), (0, 0, 0.67), (0, 0.03, 0.95))
    sketch.chain("腰", "下半身", (0, 0, 1.1), (0, 0, 0.9), girth=0.13).hang("上半身", "腰")
    sketch.chain("下半身", "*足 *ひざ *足首 *つま先", HIP, KNEE, ANKLE, (0.11, -0.16, 0))
    sketch.chain("全ての親", "*足IK親 *足ＩＫ *つま先ＩＫ", (0.1, 0.03, 0), ANKLE, (0.11, -0.16, 0))
    add_skirt(sketch, "下半身", 0.65)
    hair = [(0.12 + 0.03 * i, 0.08 + 0.02 * i, 1.72 - 0.22 * i) for i in range(8)]
    return sketch.chain("頭", " ".join(f"*髪{i}" for i in range(8)), *hair, girth=0.05)


def gown():
    sketch = person(pose=A_POSE)
    add_skirt(sketch, "hips", 0.0, joints=5)
    cape = [(0.12, 0.14 + 0.07 * i, 1.42 - 0.35 * i) for i in range(5)]
    return sketch.chain("chest", " ".join(f"cape{i}.*" for i in range(5)), *cape, girth=0.05)


def demon():
    sketch = person(pose=A_POSE)
    wing = (0.06, 0.12, 1.35), (0.4, 0.35, 1.7), (0.9, 0.45, 1.9), (1.5, 0.5, 1.5)
    sketch.chain("chest", "wing1.* wing2.* wing3.*", *wing, girth=0.03)
    tail = (0, 0.1, 0.93), (0, 0.3, 0.7), (0, 0.5, 0.4), (0, 0.8, 0.2), (0, 1.1, 0.15)
    sketch.chain("hips", "tail1 tail2 tail3 tail4", *tail, girth=0.03).tail = "tail1"
    return sketch.chain("head", "horn1.* horn2.*", (0.06, 0, 1.72), (0.12, 0, 1.85), (0.1, 0, 2.0), girth=0.02)


def ape():
    """Upright, with hands that hang below its knees."""
    return person(pose=((0.25, 0.02, 1.42), (0.36, 0.06, 0.88), (0.4, -0.04, 0.36), (0.4, -0.06, 0.2)))


def high_heels():
    sketch = person(pose=A_POSE)
    leg = HIP, (0.08, 0, 0.55), (0.07, 0.03, 0.17), (0.07, -0.05, 0.02), (0.07, -0.12, 0.02)
    sketch.chain("hips", "thigh.* shin.* foot.* toe.*", *leg, girth=0.04)
    return sketch.chain("foot.*", "heel.*", (0.07, 0.05, 0.13), (0.07, 0.05, 0), girth=0.012)


def chibi():
    sketch = Sketch(legs=["thigh.* shin.* foot.*"], arm="upper_arm.* forearm.* hand.*", head="head")
    sketch.chain("", "hips chest", (0, 0, 0.22), (0, 0, 0.32), (0, 0, 0.45), girth=0.1)
    sketch.chain("chest", "head", (0, 0, 0.45), (0, 0, 0.75), girth=0.2)
    leg = (0.06, 0, 0.2), (0.06, -0.005, 0.125), (0.06, 0, 0.05), (0.06, -0.07, 0.02)
    sketch.chain("hips", sketch.legs[0], *leg, girth=0.04)
    sketch.chain("chest", sketch.arm, (0.1, 0, 0.41), (0.18, 0, 0.39), (0.26, 0, 0.37), (0.31, 0, 0.36), girth=0.03)
    ear = (0.08, 0, 0.85), (0.12, 0, 1.0), (0.16, 0, 1.15), (0.22, 0, 1.25)
    return sketch.chain("head", "ear1.* ear2.* ear3.*", *ear, girth=0.04)


def satyr():
    sketch = person(leg="thigh.* shin.* cannon.* hoof.*")
    leg = HIP, (0.12, -0.18, 0.62), (0.12, 0.12, 0.36), (0.12, 0.02, 0.08), (0.12, -0.06, 0.02)
    sketch.legs = ["thigh.* shin.* cannon.* hoof.*"]
    return sketch.chain("hips", sketch.legs[0], *leg, girth=0.05)


def swordsman():
    """Props on one side only, and hip bones between the pelvis and the thighs."""
    sketch = person(pose=A_POSE, root="root")
    sketch.chain("hips", "hip.*", (0, 0, 0.97), HIP, girth=0.06).hang("thigh.*", "hip.*")
    sketch.chain("hand.R", "sword blade", (-0.58, -0.09, 0.98), (-0.58, -0.3, 0.98), (-0.58, -1.2, 0.98), girth=0.02)
    sketch.chain("hips", "sheath1 sheath2", (0.2, 0, 0.95), (0.22, 0.2, 0.55), (0.24, 0.4, 0.15), girth=0.02)
    sketch.chain("chest", "banner1 banner2", (0, 0.18, 1.3), (0, 0.2, 1.9), (0, 0.2, 2.4), girth=0.02)
    return sketch.chain("clavicle.*", "pauldron.*", (0.15, 0.02, 1.5), (0.3, 0.02, 1.45), girth=0.07)


FAMILIES = (mixamo, unreal, vroid, max_biped, daz, character_creator, auto_rig_export, low_poly, miku)
PEOPLE = (person, *FAMILIES, gown, demon, ape, high_heels, chibi, satyr, swordsman)
