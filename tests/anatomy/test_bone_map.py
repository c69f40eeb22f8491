"""The saved bone map: what fills it, what a user can change in it, and what is refused."""

import animal_rigs
import biped_rigs
import bpy
import numpy as np
import pytest
from mannequin_helpers import places, planted, walk
from rig_builder import Sketch, build
from snapshots import snapshot

from footfall.anatomy import doubts
from footfall.errors import Refusal
from footfall.scene.core.transaction import transaction
from footfall.scene.rig import rig, saved_bone_map
from footfall.scene.rig.rig import read_rig


@pytest.fixture
def armature(scene):
    scene.frame_end = 50
    return build(biped_rigs.person())


@pytest.fixture
def saved(armature):
    walk.detect_rig()
    return armature.footfall_rig


def travel(armature, bone="hips"):
    return np.diff(places(armature, bone, [1, 50]), axis=0)[0]


@pytest.mark.parametrize("make", [biped_rigs.mixamo, animal_rigs.dog, animal_rigs.tarantula, animal_rigs.mech])
def test_a_saved_map_is_the_detected_one_after_reloading(scene, make, tmp_path):
    detected = read_rig(build(make())).bone_map
    walk.detect_rig()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rig.blend"))
    armature = bpy.data.objects["Rig"]
    assert saved_bone_map.load_map(armature, read_rig(armature).skeleton) == detected


def test_reading_saves_nothing(armature):
    assert read_rig(armature).control_map
    assert not armature.is_property_set("footfall_rig")


def test_a_map_that_only_a_walk_asked_for_goes_with_the_last_walk(armature):
    walk.generate_walk(frame_end=30)
    walk.generate_walk(name="Second", frame_start=31, frame_end=60)
    walk.remove_walk(name="Second")
    assert armature.footfall_rig.head == "head"
    walk.remove_walk()
    assert not armature.is_property_set("footfall_rig")


@pytest.mark.parametrize("edit", [("head", "neck"), ("real_height_m", 3.0)])
def test_an_edited_map_outlives_the_walk(armature, edit):
    walk.generate_walk()
    setattr(armature.footfall_rig, *edit)
    walk.remove_walk()
    assert getattr(armature.footfall_rig, edit[0]) == edit[1]


def test_a_failed_job_leaves_the_map_as_it_was(armature):
    def fail():
        with pytest.raises(Refusal), transaction() as change:
            rig.detect_rig(armature, change)
            raise Refusal

    fail()
    assert not armature.is_property_set("footfall_rig")
    walk.detect_rig()
    walk.remove_from_map(path="footfall_rig.arms", index=0)
    edited = read_rig(armature).bone_map
    fail()
    assert read_rig(armature).bone_map == edited


def test_edited_bones_are_the_ones_that_walk(armature, saved):
    walk.remove_from_map(path="footfall_rig.arms", index=0)
    saved.legs[0].toes[0].bone = ""
    walk.generate_walk()
    bpy.context.scene.frame_set(20)
    posed = {bone.name for bone in armature.pose.bones if bone.matrix_basis.to_quaternion().angle > 1e-3}
    assert "upper_arm.R" in posed
    assert not posed & {"upper_arm.L", "toe.L"}
    planted(armature, sink=0.006)


def test_turning_around_reverses_the_walk_the_sides_and_the_knees(armature):
    walk.turn_around()
    walk.generate_walk()
    assert travel(armature)[1] > 2
    assert read_rig(armature).bone_map.legs[0].foot == "foot.R"
    hip, knee, ankle = (places(armature, f"{bone}.L", range(1, 50)) for bone in ("thigh", "shin", "foot"))
    assert np.cross(knee - hip, ankle - knee)[:, 0].max() < 0


def test_turning_an_animal_around_swaps_its_ends_and_back(scene):
    armature = build(animal_rigs.dog())
    detected = read_rig(armature).bone_map
    walk.turn_around()
    assert read_rig(armature).bone_map.legs[0].foot == "front_paw.R"
    walk.turn_around()
    assert read_rig(armature).bone_map == detected


def test_turning_around_keeps_edited_bones(armature, saved):
    saved.head = ""
    walk.turn_around()
    assert (saved.head, saved.forward[:]) == ("", (0, 1, 0))


def test_knees_can_be_made_to_bend_backwards(armature, saved):
    for leg in saved.legs:
        leg.knee = "BACKWARD"
    walk.generate_walk()
    hip, knee, ankle = (places(armature, f"{bone}.L", range(1, 50)) for bone in ("thigh", "shin", "foot"))
    assert travel(armature)[1] < -2
    assert np.cross(knee - hip, ankle - knee)[:, 0].max() < 0
    planted(armature, sink=0.006)


def test_a_real_height_sets_the_pace_with_or_without_a_map(armature):
    walk.generate_walk()
    literal = travel(armature)
    walk.remove_walk()
    armature.footfall_rig.real_height_m = 4 * 1.774
    walk.generate_walk()
    assert travel(armature)[1] == pytest.approx(literal[1] / 2, rel=0.03)


def test_a_doubt_goes_once_its_part_is_edited(scene):
    armature = build(animal_rigs.mech())
    walk.detect_rig()
    armature.footfall_rig.head = "body"
    assert saved_bone_map.open_doubts(armature.footfall_rig) == (doubts.KNEES,)
    armature.footfall_rig.legs[0].knee = "FORWARD"
    assert saved_bone_map.open_doubts(armature.footfall_rig) == ()


def test_a_map_can_be_made_by_hand(armature):
    walk.map_by_hand()
    with pytest.raises(RuntimeError, match="Legs come in pairs"):
        walk.generate_walk()
    saved = armature.footfall_rig
    saved.pelvis = "hips"
    for leg, side in zip(saved.legs, "RL", strict=True):
        leg.segments[0].bone, leg.segments[1].bone, leg.foot = f"thigh.{side}", f"shin.{side}", f"foot.{side}"
    walk.add_to_map(path="footfall_rig.spine")
    saved.spine[0].bone = "spine"
    walk.generate_walk()
    assert [leg.foot for leg in read_rig(armature).bone_map.legs] == ["foot.L", "foot.R"]
    planted(armature, sink=0.006)


def test_a_map_with_no_edits_follows_renamed_bones_and_a_turned_rest_pose(armature, saved):
    armature.data.bones["foot.L"].name = "pied"
    assert read_rig(armature).bone_map.legs[0].foot == "pied"
    walk.detect_rig()
    armature.rotation_euler.z = np.pi
    bpy.ops.object.transform_apply()
    walk.generate_walk()
    assert travel(armature)[1] > 2
    walk.remove_walk()
    assert saved.legs[0].foot == "pied"


def _swap(leg):
    leg.segments.move(0, 1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda saved: setattr(saved.id_data.data.bones["foot.L"], "name", "x"),
            "'foot.L', which was renamed or deleted",
        ),
        (lambda saved: setattr(saved, "pelvis", "chest"), "'chest' twice"),
        (lambda saved: saved.legs.remove(0), "Legs come in pairs"),
        (lambda saved: saved.legs[0].segments.remove(0), "needs 2 to 5 segments"),
        (lambda saved: _swap(saved.legs[0]), "from the hip down"),
        (lambda saved: setattr(saved, "up", (1, 0, 0)), "check Up"),
        (lambda saved: setattr(saved, "forward", (0, 0, 0)), "Facing and Up"),
        (lambda saved: setattr(saved.arms[0], "forearm", ""), "lacks its upper arm or its forearm"),
        (lambda saved: setattr(saved, "format", saved_bone_map.FORMAT + 1), "newer Footfall"),
    ],
)
def test_an_unsound_map_is_refused_and_changes_nothing(saved, spoil, message):
    saved.head = ""
    spoil(saved)
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        walk.generate_walk()
    assert snapshot() == before


def test_detecting_never_overwrites_a_newer_format(saved):
    saved.format = saved_bone_map.FORMAT + 1
    with pytest.raises(RuntimeError, match="Update Footfall"):
        walk.detect_rig()


@pytest.mark.parametrize("path", ["", "location", "footfall_rig.head", "footfall_rig.legs[9].toes"])
def test_only_the_maps_lists_can_be_added_to(saved, path):
    with pytest.raises(RuntimeError, match="has no list"):
        walk.add_to_map(path=path)


@pytest.mark.parametrize(
    ("scale", "message"),
    [((1, 1, 1.2), "non-uniform scale"), ((-1, 1, 1), "mirrored"), ((1, 0, 1), "scaled to nothing")],
)
@pytest.mark.parametrize("scaled", ["Rig", "Holder"])
def test_a_scale_that_legs_cannot_walk_under_is_refused(armature, scale, message, scaled):
    armature.parent = bpy.data.objects.new("Holder", None)
    bpy.context.scene.collection.objects.link(armature.parent)
    bpy.data.objects[scaled].scale = scale
    before = snapshot()
    with pytest.raises(RuntimeError, match=f"'{scaled if all(scale) else 'Rig'}'.*{message}"):
        walk.generate_walk()
    assert snapshot() == before


def test_too_many_bones_are_refused(scene, monkeypatch):
    monkeypatch.setattr(rig, "MOST_BONES", 10)
    build(Sketch().chain("", animal_rigs.numbered("b{}", 11), *animal_rigs.line((0, 0, 0), (0, 0, 1), 11)), skin=False)
    with pytest.raises(RuntimeError, match="has 11 bones, and the limit is 10"):
        walk.detect_rig()


@pytest.mark.parametrize("mapped_in_library", [False, True])
def test_an_override_keeps_its_own_edits(armature, tmp_path, mapped_in_library):
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    if mapped_in_library:
        walk.detect_rig()
    bpy.ops.wm.save_as_mainfile(filepath=library)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.objects = ["Rig"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    override = linked.objects[0].override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    bpy.context.view_layer.objects.active = override
    walk.detect_rig()
    walk.remove_from_map(path="footfall_rig.arms", index=0)
    override.footfall_rig.legs[1].knee = "BACKWARD"
    edited = read_rig(override).bone_map
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    assert len(edited.arms) == 1
    assert read_rig(bpy.data.objects["Rig", None]).bone_map == edited
