import bpy
import numpy as np
import pytest

from footfall.errors import Refusal
from footfall.scene.rig.mannequin import add_mannequin
from footfall.scene.world.grounds import find_ground, read_ground


def plane(name="Floor", collection=None, **placement):
    bpy.ops.mesh.primitive_plane_add(**placement)
    obj = bpy.context.object
    obj.name = name
    if collection:
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    return obj


def collection(name, in_scene=True):
    made = bpy.data.collections.new(name)
    if in_scene:
        bpy.context.scene.collection.children.link(made)
    return made


def height(source, x=0.0, y=0.0):
    return float(read_ground(source).under(np.array([x, y, 0.0]), 100.0)[0])


def test_heights_match_blenders_own_rays_through_modifiers_and_transforms(scene):
    hills = plane(size=8, location=(1, 0, 2), rotation=(0.2, 0, 1))
    hills.scale = (-1.5, 1, 2)
    hills.modifiers.new("Fine", "SUBSURF").levels = 4
    hills.modifiers.new("Hills", "DISPLACE").texture = bpy.data.textures.new("Hills", "CLOUDS")
    points = np.random.default_rng(0).uniform(-1.5, 1.5, (200, 3))
    heights, normals = read_ground(hills).under(points, 50.0)
    hits = [scene.ray_cast(bpy.context.evaluated_depsgraph_get(), (x, y, 20), (0, 0, -1)) for x, y, _ in points]
    assert heights == pytest.approx([hit[1].z for hit in hits], abs=1e-4)
    assert (normals[:, 2] > 0).all()


def test_a_collection_includes_instances_and_leaves_out_characters(scene):
    level, kit = collection("Level"), collection("Kit", in_scene=False)
    plane(collection=level)
    plane("Step", kit, location=(0, 0, 0.5))
    plane("Elsewhere", location=(0, 0, 3))
    placed = bpy.data.objects.new("Placed", None)
    placed.instance_type, placed.instance_collection, placed.location = "COLLECTION", kit, (5, 0, 1)
    character = add_mannequin()
    for obj in (placed, character, *character.children):
        level.objects.link(obj)
    assert find_ground("Level") == level
    assert (height(level), height(level, x=5), height(find_ground("Placed"), x=5)) == (0, 1.5, 1.5)


HIDINGS = {
    "eye": lambda floor, layer: floor.hide_set(True),
    "disabled": lambda floor, layer: setattr(floor, "hide_viewport", True),
    "excluded": lambda floor, layer: setattr(layer, "exclude", True),
    "disabled collection": lambda floor, layer: setattr(layer.collection, "hide_viewport", True),
}


@pytest.mark.parametrize("hide", HIDINGS.values(), ids=HIDINGS)
def test_a_hidden_ground_is_read_and_stays_hidden(scene, hide):
    level = collection("Level")
    floor = plane(collection=level)
    hide(floor, bpy.context.view_layer.layer_collection.children["Level"])
    floor.location.z = 2
    floor.modifiers.new("Longer", "ARRAY")
    assert height(floor, x=2.5) == height(level, x=2.5) == 2
    assert not floor.visible_get()
    assert (len(bpy.data.objects), len(bpy.data.collections)) == (1, 1)


def test_the_index_is_kept_until_the_ground_changes(scene, tmp_path):
    floor = plane()
    first = read_ground(floor)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "flat.blend"), copy=True)
    scene.frame_set(9)
    assert read_ground(floor) is first
    floor.location.z = 1
    assert height(floor) == 1
    for vertex in floor.data.vertices:
        vertex.co.z = 0.5
    assert height(floor) == 1.5
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.translate(value=(0, 0, 1))
    assert height(floor) == 2.5
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "flat.blend"))
    assert height(find_ground("Floor")) == 0


def test_what_cannot_be_walked_on_is_refused(scene):
    add_mannequin()
    collection("Nothing")
    plane("Bare").data.clear_geometry()
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.context.object.name = "Ring"
    assert find_ground("") is None
    causes = {
        "Lost": "no object or collection",
        "Ring": "not a mesh",
        "Nothing": "no faces",
        "Bare": "no faces",
        "Mannequin Body": "part of a character",
    }
    for name, cause in causes.items():
        with pytest.raises(Refusal, match=cause):
            find_ground(name)
