"""Modifier stacks as people put them on a skin. Each function takes the mesh object."""

import bmesh
import bpy


def add(skin, kind, before_armature=False, **settings):
    modifier = skin.modifiers.new(kind.title(), kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    if before_armature:
        skin.modifiers.move(len(skin.modifiers) - 1, 0)
    return modifier


def mirrored_half(skin):
    """Only the left half is modelled."""
    mesh = bmesh.new()
    mesh.from_mesh(skin.data)
    whole = [*mesh.verts, *mesh.edges, *mesh.faces]
    bmesh.ops.bisect_plane(mesh, geom=whole, dist=1e-5, plane_no=(1, 0, 0), clear_inner=True)
    mesh.to_mesh(skin.data)
    add(skin, "MIRROR", before_armature=True)


def nodes(skin, *kinds):
    """Geometry Nodes, with these nodes in a row."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    row = [tree.nodes.new(kind) for kind in ("NodeGroupInput", *kinds, "NodeGroupOutput")]
    for source, target in zip(row, row[1:], strict=False):
        tree.links.new(source.outputs[0], target.inputs[0])
    add(skin, "NODES", node_group=tree)


def hidden_half(skin):
    """Disabled in the viewport to play faster, and still rendered."""
    mirrored_half(skin)
    skin.hide_viewport = True


def production(skin):
    mirrored_half(skin)
    add(skin, "EDGE_SPLIT", split_angle=1.2)
    add(skin, "SUBSURF", levels=1)


# Bevel, Weld, Decimate and Remesh after the armature make another mesh for each pose.
STACKS = {
    "subdivision": lambda skin: add(skin, "SUBSURF"),
    "mirror": mirrored_half,
    "solidify": lambda skin: add(skin, "SOLIDIFY", offset=1, thickness=0.004),
    "bevel": lambda skin: add(skin, "BEVEL", width=0.004),
    "weld": lambda skin: add(skin, "WELD", merge_threshold=0.006),
    "decimate": lambda skin: add(skin, "DECIMATE", ratio=0.6),
    "mask": lambda skin: add(skin, "MASK", vertex_group="head", invert_vertex_group=True),
    "remesh": lambda skin: add(skin, "REMESH", mode="SMOOTH", octree_depth=6, use_remove_disconnected=False),
    "nodes": lambda skin: nodes(skin, "GeometryNodeSubdivideMesh", "GeometryNodeMergeByDistance"),
    "instances": lambda skin: nodes(skin, "GeometryNodeGeometryToInstance"),
    "hidden": hidden_half,
    "production": production,
}
