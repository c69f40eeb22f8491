"""What is exported of a character's meshes, judged by the skin that comes back."""

import json

import bpy
import numpy as np
import pytest
from mannequin_helpers import sample_skin
from mathutils.kdtree import KDTree
from sine_walk import sine_walk
from snapshots import snapshot
from validating import khronos_errors, needs_validator

from footfall.cli.load import open_character
from footfall.scene.game.export import export
from footfall.scene.rig.read_skin import meshes_of

FORMATS = pytest.mark.parametrize("suffix", [".glb", ".fbx"])
LAST = 9  # frame


def half_body(armature):
    """A ribbon from the middle of the hips down the left leg, in place of the mannequin's own skin."""
    bpy.data.batch_remove(meshes_of(armature))
    places = [(x, -0.1 * (row % 2) - 0.3 * x, 1 - 0.2 * row) for row in range(5) for x in (0.03 * max(row - 1, 0), 0.2)]
    mesh = bpy.data.meshes.new("Body")
    mesh.from_pydata(places, [], [(i, i + 2, i + 3, i + 1) for i in range(0, 8, 2)])
    body = bpy.data.objects.new("Body", mesh)
    bpy.context.scene.collection.objects.link(body)
    body.parent = armature
    groups = {"pelvis": range(4), "thigh.L": (4, 5), "shin.L": range(6, 10), "thigh.R": (), "shin.R": ()}
    for name, vertices in groups.items():
        body.vertex_groups.new(name=name).add(list(vertices), 1, "REPLACE")
    body.shape_key_add(name="Basis")
    bpy.context.view_layer.update()
    return body


def add_shape(body, name, vertices, shift):
    block = body.shape_key_add(name=name, from_mix=False)
    block.value = 0
    for index in vertices:
        block.data[index].co = np.add(block.data[index].co, shift)
    return block


def key(block, *values):
    for frame, value in zip(np.linspace(1, LAST, len(values)), values, strict=True):
        block.value = value
        block.keyframe_insert("value", frame=frame)


def add_modifiers(body, armature, stack):
    for kind in stack.split():
        modifier = body.modifiers.new(kind, kind)
        if kind == "ARMATURE":
            modifier.object = armature
        elif kind == "MASK":
            modifier.vertex_group, modifier.invert_vertex_group = "shin.R", True
        elif kind == "BEVEL":
            modifier.width, modifier.angle_limit = 0.005, 0.5
        elif kind == "REMESH":
            modifier.voxel_size = 0.02
        elif kind == "SOLIDIFY":
            modifier.thickness = 0.05 if "REMESH" in stack else 0.005
        elif kind == "NODES":
            modifier.node_group = studs()


def studs():
    """Geometry Nodes that put an instance of a small cube on each vertex."""
    group = bpy.data.node_groups.new("Studs", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput GeometryNodeMeshCube GeometryNodeInstanceOnPoints GeometryNodeJoinGeometry NodeGroupOutput"
    source, cube, instances, join, output = map(group.nodes.new, kinds.split())
    cube.inputs["Size"].default_value = (0.002,) * 3
    for before, after, socket in (
        (source, instances, 0),
        (cube, instances, 2),
        (source, join, 0),
        (instances, join, 0),
    ):
        group.links.new(before.outputs[0], after.inputs[socket])
    group.links.new(join.outputs[0], output.inputs[0])
    return group


def skin(meshes, first):
    """The vertices at the start, the middle and the end of the clip."""
    seconds = np.array([0, 0.5, 1]) * (LAST - 1) / 24
    return sample_skin(meshes, first + seconds * bpy.context.scene.render.fps, lambda points: points)


def skin_in(path, clip=None):
    armature = open_character(path, action_name=clip)
    for block in (block for shapes in bpy.data.shape_keys for block in shapes.key_blocks):
        block.slider_max = 10  # The glTF importer would hold a weight to 1.
    return skin([obj for obj in armature.children_recursive if obj.type == "MESH"], bpy.context.scene.frame_start)


def gap(skins, others):
    """The furthest that a vertex of either is from the nearest of the other, on any frame."""

    def furthest(points, targets):
        tree = KDTree(len(targets))
        for index, target in enumerate(targets):
            tree.insert(target, index)
        tree.balance()
        return max(tree.find(point)[2] for point in points)

    return max(max(furthest(a, b), furthest(b, a)) for a, b in zip(skins, others, strict=True))


def shaped_walker(stack, parting=0.08):
    """One shape key swells the thigh. The other pulls the middle of the hips off the mirror's plane, by `parting`."""
    armature = sine_walk(frames=LAST)
    body = half_body(armature)
    key(add_shape(body, "Swell", (4, 5), (0, -0.15, 0)), 0, 1, 0)
    key(add_shape(body, "Part", (0, 2), (parting, 0, 0.03)), 0, 0, 1)
    add_modifiers(body, armature, stack)
    return armature, body


@pytest.mark.parametrize(
    ("stack", "suffix", "parting", "within"),
    [
        ("MIRROR ARMATURE", ".glb", 0.08, 1e-5),
        ("MIRROR SUBSURF ARMATURE", ".fbx", 0.08, 1e-5),
        ("MIRROR WELD MASK TRIANGULATE ARMATURE", ".glb", 0.08, 1e-5),
        ("MIRROR SOLIDIFY ARMATURE", ".fbx", 0, 1e-5),
        # An engine bends the finished mesh, where Blender finishes the bent one.
        ("MIRROR ARMATURE SUBSURF", ".glb", 0.08, 0.045),
        ("MIRROR ARMATURE NODES", ".glb", 0, 0.003),
        # Here a shape changes the number of faces, so the nearest surface carries the vertices.
        ("MIRROR SOLIDIFY BEVEL ARMATURE", ".glb", 0, 0.006),
        ("MIRROR SOLIDIFY ARMATURE", ".glb", 0.01, 0.012),
        ("MIRROR ARMATURE SOLIDIFY REMESH", ".glb", 0, 0.045),
    ],
)
def test_shape_keys_come_back_under_any_modifiers(scene, tmp_path, stack, suffix, parting, within):
    armature, body = shaped_walker(stack, parting)
    before, state = skin([body], 1), (snapshot(), bpy.data.shape_keys.keys(), bpy.data.node_groups.keys())
    path = export(armature, tmp_path / f"a{suffix}")
    assert (snapshot(), bpy.data.shape_keys.keys(), bpy.data.node_groups.keys()) == state
    assert gap(skin([body], 1), before) == 0
    back = skin_in(path)
    assert gap(back, before) < within
    assert bpy.data.shape_keys[0].key_blocks.keys()[1:] == ["Swell", "Part"]
    if "NODES" in stack:  # Eight for each stud, which is an instance and so is not in `before`.
        assert len(np.unique(back[0].round(5), axis=0)) == 9 * len(before[0])


@FORMATS
def test_shape_keys_play_as_they_did_however_they_were_set(scene, tmp_path, suffix):
    armature = sine_walk(frames=LAST)
    body = half_body(armature)
    add_modifiers(body, armature, "MIRROR ARMATURE")
    names = ("In a strip", 'Driven "by" a bone', "Still", "Muted", "Masked", "Relative")
    strip, driven, still, muted, masked, relative = (
        add_shape(body, name, (index + 2, 9), (0.02, -0.1, 0)) for index, name in enumerate(names)
    )
    strip.slider_min, strip.slider_max = -1, 2
    key(strip, -1, 2, 0.5)
    animation = body.data.shape_keys.animation_data
    animation.nla_tracks.new().strips.new("Face", 1, animation.action)
    animation.action = None
    variable = driven.driver_add("value").driver.variables.new()
    variable.type, target = "TRANSFORMS", variable.targets[0]
    target.id, target.bone_target, target.transform_space = armature, "shin.R", "LOCAL_SPACE"
    target.transform_type, animation.drivers[0].driver.type = "ROT_X", "SUM"
    still.value = muted.value = masked.value = relative.value = 0.7
    muted.mute, masked.vertex_group, relative.relative_key = True, "thigh.L", still
    scene.frame_set(5)
    assert driven.value > 0.1
    before = skin([body], 1)
    strip.value = 0.25  # not keyed
    path = export(armature, tmp_path / f"a{suffix}")
    assert strip.value == 0.25
    assert gap(skin_in(path), before) < 1e-4


def test_absolute_shape_keys_play_in_turn(scene, tmp_path):
    armature, body = shaped_walker("MIRROR ARMATURE")
    shapes = body.data.shape_keys
    shapes.animation_data_clear()
    shapes.use_relative = False
    for frame, block in zip((1, 5, LAST), shapes.key_blocks, strict=True):
        shapes.eval_time = block.frame
        shapes.keyframe_insert("eval_time", frame=frame)
    before = skin([body], 1)
    assert gap(skin_in(export(armature, tmp_path / "a.glb")), before) < 1e-4


@FORMATS
def test_each_cycle_of_a_set_drives_the_shape_keys_in_its_own_way(scene, tmp_path, any_blend_will_do, suffix):
    bpy.ops.footfall.add_mannequin()
    armature = bpy.context.object
    bpy.ops.footfall.make_locomotion_set()
    bpy.data.batch_remove([each for each in bpy.data.actions if each.name not in ("Walk_Forward", "Run_Forward")])
    body = half_body(armature)
    add_modifiers(body, armature, "MIRROR ARMATURE")
    driver = add_shape(body, "Knee", (6, 7), (0, -0.2, 0)).driver_add("value").driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = armature, 'pose.bones["shin.L"].rotation_quaternion[1]'
    before = {}
    for name in ("Run_Forward", "Walk_Forward"):
        armature.animation_data.action = bpy.data.actions[name]
        before[name] = skin([body], 0)
    path = export(armature, tmp_path / f"a{suffix}")
    for name, skins in before.items():
        assert gap(skin_in(path, name), skins) < 1e-4


@FORMATS
def test_props_go_along_however_they_are_held_and_keep_their_own_motion(scene, tmp_path, suffix):
    armature = sine_walk(frames=LAST)
    props = []
    for height in (1, 2, 3):
        bpy.ops.mesh.primitive_cube_add(size=0.2, location=(0.5, 0, height))
        props.append(bpy.context.object)
    sword, shadow, propeller = props
    held = sword.constraints.new("CHILD_OF")
    held.target, held.subtarget = armature, "hand.L"
    shadow.parent = propeller.parent = armature
    propeller.parent_type, propeller.parent_bone, propeller.scale = "BONE", "head", (3, 1, 0.5)
    for frame in (1, LAST):
        propeller.rotation_euler.y = 0.1 * frame
        propeller.keyframe_insert("rotation_euler", frame=frame)
    before, bones = skin([bpy.data.objects["Mannequin Body"], *props], 1), len(armature.data.bones)
    assert gap(skin_in(export(armature, tmp_path / f"a{suffix}")), before) < 1e-4
    assert len(bpy.context.object.data.bones) == bones + 1  # Only the propeller needs one of its own.


def test_materials_are_kept_whether_the_mesh_or_the_object_holds_them(scene, tmp_path):
    armature, body = shaped_walker("MIRROR ARMATURE")
    for name in ("Skin", "Hidden"):
        body.data.materials.append(bpy.data.materials.new(name))
    body.data.polygons[0].material_index, body.material_slots[1].link = 1, "OBJECT"
    body.material_slots[1].material = bpy.data.materials.new("Belt")
    gltf = json.loads(export(armature, tmp_path / "a.gltf").read_text())
    assert sorted(each["name"] for each in gltf["materials"]) == ["Belt", "Skin"]


@needs_validator
def test_khronos_finds_no_error_in_shape_keys(scene, tmp_path):
    assert not khronos_errors(export(shaped_walker("MIRROR ARMATURE SUBSURF")[0], tmp_path / "a.glb"))
