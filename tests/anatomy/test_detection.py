"""Detection finds the same body whatever the rig's layout, names, tails and proportions."""

import json
from dataclasses import asdict
from random import Random

import animal_rigs
import biped_rigs
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from rig_builder import Sketch, build, reshaped, scramble_names, scramble_tails

from footfall.anatomy import doubts
from footfall.anatomy.validate_map import require_sound
from footfall.errors import Refusal
from footfall.scene.rig.rig import read_rig

BODIES = (*biped_rigs.PEOPLE, *animal_rigs.ANIMALS)
# Where nothing but a name tells: a banner from a head, a centaur's arms from antlers, or tiny arms from fins.
NEED_NAMES = (biped_rigs.swordsman, animal_rigs.centaur, animal_rigs.tyrannosaur)
# Where nothing but skin tells: a leg from its double, or a foot from a spur.
NEED_SKIN = (biped_rigs.miku, animal_rigs.hen)


def found(armature, names=None):
    """What a sketch says should be found, under the names that it gave."""
    bone_map, old = read_rig(armature).bone_map, {new: old for old, new in (names or {}).items()}

    def named(*bones):
        return tuple(old.get(bone, bone) for bone in bones if bone)

    return {
        "forward": (np.array(armature.matrix_world.to_3x3().normalized()) @ bone_map.forward).round(2).tolist(),
        "legs": [named(*leg.segments, leg.foot) for leg in bone_map.legs if leg.side == "LEFT"],
        "arm": named(*(bone for arm in bone_map.arms[:1] for bone in (arm.upper_arm, arm.forearm, arm.hand))),
        "head": named(bone_map.head),
        "tail": named(*bone_map.tail[:1]),
    }


def expected(sketch):
    parts = {part: sketch.left(getattr(sketch, part)) for part in ("arm", "head", "tail")}
    return {"forward": [0, -1, 0], "legs": [sketch.left(leg) for leg in sketch.legs], **parts}


@pytest.mark.parametrize("make", BODIES)
def test_a_body_is_found_with_and_without_skin_names_and_tails(scene, make):
    sketch, random = make(), Random(1)
    for skin in (True,) if make in NEED_SKIN else (True, False):
        armature = build(sketch, skin)
        assert found(armature) == expected(sketch)
        scramble_tails(armature, random)
        names = None if make in NEED_NAMES else scramble_names(armature, random)
        assert found(armature, names) == expected(sketch)


@pytest.mark.parametrize("make", [make for make in BODIES if make not in NEED_NAMES])
def test_other_proportions_are_found_too(scene, make):
    for seed in range(2):
        sketch = reshaped(make(), Random(seed))
        assert found(build(sketch)) == expected(sketch)


@pytest.mark.parametrize("make", biped_rigs.FAMILIES)
def test_the_usual_families_leave_no_doubt(scene, make):
    assert read_rig(build(make())).bone_map.doubts == ()


@pytest.mark.parametrize("make", [biped_rigs.mixamo, biped_rigs.unreal, biped_rigs.daz, biped_rigs.character_creator])
def test_fingers_are_found_without_palms_or_end_bones(scene, make):
    arm = read_rig(build(make())).bone_map.arms[0]
    assert [len(finger) for finger in (arm.thumb, *arm.fingers)] == [3] * 5
    assert all("thumb" in bone for bone in arm.thumb)


def test_a_shoulder_blade_carries_a_foreleg(scene):
    assert [leg.blade for leg in read_rig(build(animal_rigs.dog())).bone_map.legs] == ["", "", "scapula.L", "scapula.R"]


def test_sides_come_from_the_body_and_not_from_its_names(scene):
    bone_map = read_rig(build(biped_rigs.person(sides=("R", "L")))).bone_map
    assert (bone_map.legs[0].side, bone_map.legs[0].foot, bone_map.arms[0].hand) == ("LEFT", "foot.R", "hand.R")


def test_a_staff_that_reaches_below_the_feet_does_not_make_an_arm_a_leg(scene):
    sketch = biped_rigs.person(pose=biped_rigs.A_POSE).chain(
        "hand.L", "staff", (0.6, -0.1, 1), (0.6, -0.1, 0.05), girth=0.02
    )
    assert found(build(sketch)) == expected(sketch)


@pytest.mark.parametrize("degrees", [45, 90, -90])
def test_a_rest_pose_that_leans_or_lies_is_stood_up(scene, degrees):
    armature, tipped = build(biped_rigs.person()), Matrix.Rotation(np.radians(degrees), 4, "X")
    for data in (armature.data, armature.children[0].data):
        data.transform(tipped)
    bone_map = read_rig(armature).bone_map
    assert np.allclose([bone_map.forward, bone_map.up], np.array(tipped)[:3, 1:3].T * [[-1], [1]], atol=0.05)


def test_arms_are_found_on_a_trunk_that_leans_aside(scene):
    sketch = biped_rigs.person(pose=((0.18, 0.02, 1.42), (0.22, 0.04, 1.13), (0.24, -0.04, 0.88), (0.24, -0.06, 0.8)))
    upper = [
        bone
        for bone in sketch.bones.values()
        if bone.name.split(".")[0] not in ("hips", "thigh", "shin", "foot", "toe")
    ]
    lean = Matrix.Translation((0, 0, 1)) @ Matrix.Rotation(0.3, 4, "Y") @ Matrix.Translation((0, 0, -1))
    for bone in upper:
        bone.head, bone.tail = lean @ bone.head, lean @ bone.tail
    assert found(build(sketch, skin=False)) == expected(sketch)


def test_doubts_say_what_was_guessed(scene):
    assert read_rig(build(animal_rigs.mech())).bone_map.doubts == (doubts.KNEES,)
    stilts = Sketch().chain("", "hips spine", (0, 0, 1), (0, 0, 1.3), (0, 0, 1.6))
    stilts.chain("hips", "a.* b.*", (0.1, 0, 1), (0.1, 0, 0.5), (0.1, 0, 0))
    armature = build(stilts, skin=False)
    scramble_names(armature, Random(0))
    assert {doubts.FACING, doubts.FEET} <= set(read_rig(armature).bone_map.doubts)


def test_a_pair_of_legs_that_is_held_up_raises_a_doubt(scene):
    sketch = animal_rigs.crawler((-50, 0, 50))
    for bone in (bone for bone in sketch.bones.values() if bone.name[:-2] in ("tibia2", "tarsus2")):
        bone.head.z, bone.tail.z = bone.head.z + 0.03, bone.tail.z + 0.08
    bone_map = read_rig(build(sketch)).bone_map
    assert (len(bone_map.legs), bone_map.doubts) == (4, (doubts.MORE_LEGS,))


def snake():
    return Sketch().chain("", animal_rigs.numbered("part{}", 12), *animal_rigs.line((0, 1, 0), (0, -1, 0), 12))


def torso():
    sketch = biped_rigs.person(pose=biped_rigs.A_POSE)
    sketch.bones = {name: bone for name, bone in sketch.bones.items() if bone.head.z > 0.95}
    return sketch


def pegs():
    sketch = Sketch().chain("", "body head", (0, 0, 0.5), (0, 0, 1), (0, 0, 1.4))
    return sketch.chain("body", "leg.*", (0.1, 0, 0.5), (0.1, 0, 0)).chain("body", "arm.*", (0.3, 0, 1), (0.3, 0, 0.5))


@pytest.mark.parametrize("make", [Sketch, snake, torso, pegs])
def test_an_armature_with_no_legs_is_refused(scene, make):
    with pytest.raises(Refusal, match=r"No legs were found.*Map by Hand"):
        read_rig(build(make(), skin=False))


def test_any_heap_of_bones_is_mapped_soundly_or_refused(scene):
    for seed in range(60):
        random, sketch = Random(seed), Sketch()
        for number in range(random.randint(1, 6)):
            parent = random.choice(["", *sketch.bones]).replace(".L", ".*").replace(".R", ".*")
            sided, count = "*" in parent or random.random() < 0.6, random.randint(1, 5)
            points = [
                (sided * random.randint(0, 2), random.randint(-1, 1), 5 - i * random.randint(0, 2))
                for i in range(count)
            ]
            names = animal_rigs.numbered(f"b{number}_{{}}" + ".*" * sided, count)
            for name, point, above in zip(names.split(), points, (parent, *names.split()), strict=False):
                sketch.chain(above, name, point, np.add(point, (0, 0.3, -1)), girth=0.2)
        try:
            rig = read_rig(build(sketch, skin=seed % 2))
        except Refusal as refusal:
            assert "No legs" in str(refusal)
        else:
            require_sound(rig.skeleton, rig.bone_map)
            assert rig.control_map.controls


def _shared_files(yardstick):
    labels = json.loads((yardstick.DATA / "joints.json").read_text())
    for path in sorted(yardstick.DATA.glob("c*/*")):
        opens = path.name != "m2m_human_control_rig.blend" or bpy.app.version >= (4, 5)
        if opens and path.name in labels:
            yield path.name, yardstick.load(path).armature, labels[path.name]


@pytest.mark.thorough
def test_real_characters_and_clips_are_found_and_survive_a_disguise(yardstick):
    for name, armature, labels in _shared_files(yardstick):
        bone_map = read_rig(armature).bone_map
        legs = sorted([*leg.segments, leg.foot][:3] for leg in bone_map.legs)
        assert legs == sorted(leg[:3] for leg in labels["legs"]), name
        assert [[arm.upper_arm, arm.forearm] for arm in bone_map.arms] == labels["arms"], name

        if read_rig(armature).skeleton.stance:  # It stands only by its clip, which a disguise takes away.
            continue
        scramble_tails(armature, Random(0))
        names = scramble_names(armature, Random(0))
        disguised = read_rig(armature).bone_map
        assert np.allclose(disguised.forward, bone_map.forward, atol=1e-3), name
        for part in ("legs", "arms", "spine", "pelvis", "tail"):
            assert _renamed(asdict(bone_map)[part], names) == _renamed(asdict(disguised)[part], {}), (name, part)


def _renamed(value, names):
    if isinstance(value, str | float):
        return names.get(value, value) if isinstance(value, str) else round(value, 2)
    return [_renamed(each, names) for each in (value.values() if isinstance(value, dict) else value)]
