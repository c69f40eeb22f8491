"""What a walk can follow: a curve, an animated object, or a mark."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, X, Y, Z, cross, length, unit
from ...geometry.signals import runs
from ...solver.planning.path import Waypoint
from ..core.sampling import scrubbing, visit
from ..core.transaction import Transaction

_POINTS_PER_SEGMENT = 64
_BARE_CURVE = {
    "dimensions": "3D",
    "bevel_object": None,
    "bevel_mode": "ROUND",
    "bevel_depth": 0,
    "extrude": 0,
    "offset": 0,
}
_FOLLOW_AXES = {"FORWARD_X": X, "FORWARD_Y": Y, "FORWARD_Z": Z, "TRACK_NEGATIVE_X": -X, "TRACK_NEGATIVE_Z": -Z}


def polyline_of(path: Object, change: Transaction) -> tuple[Floats, bool]:
    """World points (n, 3) along a curve's longest spline, and whether that is closed."""
    points, edges = _centre_lines(path, change)
    points = rotations.move(world_of(path), points)
    joined = set(map(frozenset, edges.tolist()))
    spans = runs(np.array([frozenset((i, i + 1)) in joined for i in range(len(points))], bool))
    if not spans:
        raise Refusal(f"The path '{path.name}' is empty. Give it at least two points")
    first, last = max(spans, key=lambda span: _level_length(points[span[0] : span[1] + 1]))
    line = points[first : last + 1]
    if not _level_length(line) > 1e-5 * max(1.0, float(np.abs(line).max())):
        raise Refusal(f"The path '{path.name}' has no length on the ground. Move its points apart")
    return line, last - first > 1 and frozenset((first, last)) in joined


def world_of(obj: Object) -> Floats:
    world: Floats = worlds_of([obj])[0]
    return world


def worlds_of(objects: list[Object]) -> Floats:
    """Blender does not keep a hidden object's world matrix up to date."""
    matrices: Any = (obj.matrix_world if obj.parent or obj.constraints else obj.matrix_basis for obj in objects)
    return np.array([[row[:] for row in matrix] for matrix in matrices]).reshape(-1, 4, 4)


def can_move(obj: Object | None) -> bool:
    """Whether keys, drivers, constraints or a parent may move the object as the frame changes."""
    return obj is not None and bool(
        obj.animation_data or obj.constraints or obj.type == "CURVE" or can_move(obj.parent)
    )


def sample_objects(objects: list[Object], frames: Floats) -> Floats:
    """World matrices (objects, frames, 4, 4)."""
    with scrubbing(objects):
        return np.array([[obj.matrix_world.copy() for obj in objects] for _ in visit(frames)]).swapaxes(0, 1)


def sample_object(obj: Object, frames: Floats) -> Floats:
    """World matrices (frames, 4, 4)."""
    track: Floats = sample_objects([obj], frames)[0]
    return track


def front_of(obj: Object) -> Floats:
    """In the object's own space: -Y, as Blender's Front view has it, unless Follow Path points another axis ahead."""
    constraints: Any = obj.constraints
    followers = (each for each in constraints if each.type == "FOLLOW_PATH" and each.use_curve_follow and each.enabled)
    front: Floats = next((_FOLLOW_AXES.get(each.forward_axis, -Y) for each in followers), -Y)
    return front


def heading_of(world: Floats, front: Floats) -> Floats:
    """For an object that lies on its back or face, as imports do, its X axis still says which way it is turned."""
    forward = unit(rotations.rotate(world[..., :3, :3], front))
    return rotations.heading_of(np.where(np.abs(forward[..., 2:]) < 0.95, forward, cross(world[..., :3, 0], Z)))


def waypoint_of(obj: Object, world: Floats | None = None) -> Waypoint:
    """Where it is and faces: now, or with this world matrix."""
    world = world_of(obj) if world is None else world
    return Waypoint(world[:3, 3], float(heading_of(world, front_of(obj))))


def _level_length(points: Floats) -> float:
    return float(length(np.diff(points[:, :2], axis=0)).sum())


def _centre_lines(path: Object, change: Transaction) -> tuple[Floats, Floats]:
    """Vertices and edges. Blender evaluates the splines, on a copy that has no thickness and a finer resolution."""
    if path.mode == "EDIT":
        path.update_from_editmode()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    seen = path.evaluated_get(depsgraph)
    curve: Any = change.made(seen.to_curve(depsgraph, apply_modifiers=seen.is_evaluated).copy())
    seen.to_curve_clear()
    bare = change.made(bpy.data.objects.new("Footfall Path", curve))
    change.discard(bare, curve)  # Not at once, or Blender would evaluate the scene again for each of a crowd.
    for name, value in _BARE_CURVE.items():
        if getattr(curve, name) != value:
            setattr(curve, name, value)
    for spline in curve.splines:
        spline.resolution_u = _POINTS_PER_SEGMENT
    mesh = bare.to_mesh()
    points: Any = np.empty((len(mesh.vertices) if mesh else 0, 3), np.float32)
    edges: Any = np.empty((len(mesh.edges) if mesh else 0, 2), np.int32)
    if mesh:
        mesh.vertices.foreach_get("co", points.reshape(-1))
        mesh.edges.foreach_get("vertices", edges.reshape(-1))
    return points.astype(float), edges
