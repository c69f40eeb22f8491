import bpy
import numpy as np
import pytest
from mathutils import Matrix

from footfall.scene.core.sampling import evaluated_points
from footfall.scene.rig import mannequin


def add(kind="BIPED"):
    bpy.ops.footfall.add_mannequin(kind=kind)
    return bpy.context.object


def skin(armature, bone=None):
    body = armature.children[0]
    groups = np.array([body.vertex_groups[vertex.groups[0].group].name for vertex in body.data.vertices])
    bpy.context.view_layer.update()
    return evaluated_points([body])[groups == bone if bone else slice(None)]


@pytest.mark.parametrize(("kind", "feet"), [("BIPED", 4), ("QUADRUPED", 4), ("HEXAPOD", 6)])
def test_a_figure_is_symmetric_and_stands_on_its_feet_at_the_cursor(scene, kind, feet):
    scene.cursor.location = (0, 3, 2)
    armature = add(kind)
    lowest = [skin(armature, group.name)[:, 2].min() for group in armature.children[0].vertex_groups]
    assert min(lowest) == pytest.approx(2, abs=1e-4)
    assert sum(height < 2.0001 for height in lowest) == feet
    mirror = np.diag([-1, 1, 1, 1])
    for bone in armature.data.bones:
        twin = armature.data.bones[bone.name.replace(".L", ".R")]
        assert twin == bone or np.allclose(mirror @ bone.matrix_local @ mirror, twin.matrix_local, atol=1e-4)


@pytest.mark.parametrize("kind", ["BIPED", "QUADRUPED", "HEXAPOD"])
def test_every_part_is_closed_and_faces_outwards(kind):
    for part in mannequin.FIGURES[kind]().parts:
        points, faces = part.rings.reshape(-1, 3), mannequin.faces_of(part.rings, 0)
        edges = {edge for face in faces for edge in zip(face, face[1:] + face[:1], strict=True)}
        assert edges == {edge[::-1] for edge in edges}
        fans = [(face[0], face[i], face[i + 1]) for face in faces for i in range(1, len(face) - 1)]
        assert np.linalg.det(points[fans]).sum() > 0, part.bone


def test_the_biped_is_life_size_in_any_units_and_its_head_bone_is_one_head(scene):
    scene.unit_settings.scale_length = 0.01
    armature = add()
    bones = armature.data.bones
    assert np.ptp(skin(armature)[:, 2]) == pytest.approx(175)
    assert bones["thigh.L"].length + bones["shin.L"].length == pytest.approx(85, abs=0.5)
    assert np.ptp(skin(armature, "head")[:, 2]) == pytest.approx(bones["head"].length)


@pytest.mark.parametrize("degrees", [10, 45, 70])
def test_the_heel_lifts_without_the_skin_entering_the_floor(scene, degrees):
    armature = add()
    foot, toe = armature.pose.bones["foot.L"], armature.pose.bones["toe.L"]
    ball = Matrix.Translation(toe.head)
    foot.matrix = ball @ Matrix.Rotation(np.radians(degrees), 4, "X") @ ball.inverted() @ foot.matrix
    bpy.context.view_layer.update()
    toe.matrix = toe.bone.matrix_local
    assert skin(armature, "foot.L")[:, 2].min() > 0
    assert skin(armature, "toe.L")[:, 2].min() == pytest.approx(0, abs=1e-6)


def test_one_can_be_added_from_pose_mode_with_a_hidden_collection_active(scene):
    first = add()
    hidden = bpy.data.collections.new("Hidden")
    scene.collection.children.link(hidden)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children["Hidden"]
    hidden.hide_viewport = True
    bpy.ops.object.mode_set(mode="POSE")
    second = add("QUADRUPED")
    assert second != first and second.visible_get()
    assert bpy.context.selected_objects == [second]
    assert len(bpy.data.materials) == 2


def test_a_failure_midway_leaves_the_scene_as_it_was(scene, monkeypatch):
    first = add()
    bpy.ops.object.mode_set(mode="POSE")
    monkeypatch.setattr(mannequin, "_bind", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        mannequin.add_mannequin("HEXAPOD")
    assert (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.armatures)) == (2, 1, 1)
    assert (bpy.context.object, bpy.context.selected_objects, first.mode) == (first, [first], "POSE")
