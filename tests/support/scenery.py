"""Paths and grounds, built in code."""

import bpy
import numpy as np


def added(name, data=None):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def curve(points, kind="POLY", closed=False, name="Path"):
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new(kind)
    knots = spline.bezier_points if kind == "BEZIER" else spline.points
    knots.add(len(points) - 1)
    for knot, (x, y) in zip(knots, points, strict=True):
        knot.co = (x, y, 0) if kind == "BEZIER" else (x, y, 0, 1)
        if kind == "BEZIER":
            knot.handle_left_type = knot.handle_right_type = "AUTO"
    spline.use_cyclic_u, spline.use_endpoint_u = closed, not closed
    return added(name, data)


def mesh(name, vertices, faces):
    data = bpy.data.meshes.new(name)
    data.from_pydata(vertices, [], faces)
    return added(name, data)


def hills(slope_degrees=15, wavelength=7.0, count=90):
    y, x = np.mgrid[-22 : 3 : count * 1j, -8 : 8 : count * 1j]
    k = 2 * np.pi / wavelength
    z = np.tan(np.radians(slope_degrees)) / k * np.sin(k * y) * np.cos(0.8 * k * x)
    corners = (np.arange(count - 1) + count * np.arange(count - 1)[:, None]).reshape(-1, 1)
    return mesh("Hills", np.dstack([x, y, z]).reshape(-1, 3).tolist(), (corners + [0, 1, count + 1, count]).tolist())


def ribbon(name, profile, half_width=2.0):
    """A surface through (distance along -Y, height) points."""
    vertices = [(x, -along, z) for along, z in profile for x in (-half_width, half_width)]
    return mesh(name, vertices, [(2 * i, 2 * i + 2, 2 * i + 3, 2 * i + 1) for i in range(len(profile) - 1)])


def stairs(rise=0.17, going=0.29, steps=8, start=2.0):
    """Up, or down for a negative rise, the way that the mannequin faces."""
    risers = [(start + i * going, (i + top) * rise) for i in range(steps) for top in (0, 1)]
    return ribbon("Stairs", [(-3, 0), *risers, (40, steps * rise)])


def slope(degrees, start=1.0, run=2.0):
    """Level, then up or down for this distance, then level again."""
    top = run * np.tan(np.radians(degrees))
    return ribbon("Slope", [(-3, 0), (start, 0), (start + run, top), (40, top)])


def cobbles(height, size, seed):
    """Rough ground: corners `size` apart, each up to `height` above or below the level."""
    y, x = np.mgrid[-7:2:size, -1:1:size]
    rows, columns = x.shape
    z = np.random.default_rng(seed).uniform(-height, height, x.shape)
    corners = (np.arange(columns - 1) + columns * np.arange(rows - 1)[:, None]).reshape(-1, 1)
    faces = np.vstack([corners + [0, 1, columns + 1], corners + [0, columns + 1, columns]])
    return mesh("Cobbles", np.dstack([x, y, z]).reshape(-1, 3).tolist(), faces.tolist())


def leader(keys, interpolation="LINEAR"):
    """An empty that is keyed with {frame: (x, y, degrees)}."""
    obj = added("Leader")
    bpy.context.preferences.edit.keyframe_new_interpolation_type = interpolation
    for frame, (x, y, degrees) in keys.items():
        obj.location, obj.rotation_euler = (x, y, 0), (0, 0, np.radians(degrees))
        obj.keyframe_insert("location", frame=frame)
        obj.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "BEZIER"
    return obj


def mark(x, y, degrees):
    obj = added("Mark")
    obj.location, obj.rotation_euler = (x, y, 0), (0, 0, np.radians(degrees))
    return obj


def marks(*rows):
    """A collection, from rows of (x, y, degrees, frame, wait, foot, jump). Each may stop after its degrees."""
    collection = bpy.data.collections.new("Marks")
    bpy.context.scene.collection.children.link(collection)
    for row in rows:
        collection.objects.link(obj := mark(*row[:3]))
        for name, value in zip(("frame", "wait", "foot", "jump"), row[3:], strict=False):
            setattr(obj.footfall_mark, name, value)
    return collection


def platforms(*spans):
    """Blocks in a row, from (start, end, top) along -Y."""
    vertices = [(x, -along, z) for *ends, top in spans for z in (-9, top) for along in ends for x in (-3, 3)]
    sides = (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6)
    return mesh(
        "Platforms", vertices, [[8 * i + corner for corner in side] for i in range(len(spans)) for side in sides]
    )
