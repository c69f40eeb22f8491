"""The meshes that follow an armature, read at rest as their shape keys and modifiers leave them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, dropwhile
from typing import Any

import bpy
import numpy as np
from bpy.types import Modifier, Object

from ...anatomy.skeleton import Skin
from ...geometry.arrays import Floats, Ints
from ...geometry.rotations import move
from ..core.meshes import edge_ends, vertex_places
from ..core.sampling import evaluated, posed
from .vertex_groups import VertexGroups, copied_groups, nearest_groups, no_groups, stored_groups

_SIMULATIONS = ("CLOTH", "SOFT_BODY")  # Their caches hold the mesh as it was posed.


@dataclass(frozen=True)
class _Piece:
    """One mesh of a skin."""

    points: Floats  # (vertices, 3), world space
    edges: Ints
    groups: VertexGroups
    group_bones: list[int]  # for each vertex group, the deforming bone of its name, or -1
    holder: int  # the bone that the object hangs from, or -1


def meshes_of(armature: Object) -> list[Object]:
    """The scene's meshes that are skinned to the armature or hang from its bones."""
    meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    return [obj for obj in meshes if _skinning(obj, armature) or holding_bone(obj, armature)]


def skin_meshes(armature: Object) -> list[Object]:
    """Those of the armature's meshes that are seen in the viewport or in a render, or all of them if none is."""
    meshes = meshes_of(armature)
    return [obj for obj in meshes if obj.visible_get() or not obj.hide_render] or meshes


def holding_bone(obj: Object, armature: Object) -> str:
    """The bone that the object, or one of its parents, is parented to. Empty if there is none."""
    while obj.parent and obj.parent != armature:
        obj = obj.parent
    held = obj.parent and obj.parent_type == "BONE" and obj.parent_bone in armature.pose.bones
    return obj.parent_bone if held else ""


def read_skin(armature: Object, meshes: Sequence[Object]) -> Skin | None:
    """The vertices of these meshes, one mesh after another. None if they have no vertices."""
    reshaped = [obj for obj in meshes if _is_reshaped(obj)]
    pieces = {obj: _plain_piece(obj, armature) for obj in meshes if obj not in reshaped}
    if reshaped:
        with _at_rest(armature, reshaped):
            pieces |= {obj: _reshaped_piece(obj, armature) for obj in reshaped}
    in_order = [pieces[obj] for obj in meshes]
    starts = np.cumsum([0, *(len(piece.points) for piece in in_order)])
    if not starts[-1]:
        return None
    return Skin(
        points=np.concatenate([piece.points for piece in in_order]),
        weights=partial(_weights, in_order, starts, len(armature.pose.bones)),
        edges=np.concatenate([piece.edges + start for piece, start in zip(in_order, starts, strict=False)]),
        mesh_names=tuple(obj.name for obj in meshes),
        mesh_starts=starts[:-1],
    )


@contextmanager
def turned_off(modifiers: Iterable[Modifier]) -> Iterator[None]:
    """Takes these modifiers out of the viewport's stack for a while."""
    with ExitStack() as restore:
        for modifier in modifiers:
            if modifier.show_viewport:
                restore.callback(setattr, modifier, "show_viewport", True)
                modifier.show_viewport = False
        yield


def late_remeshers(meshes: Iterable[Object]) -> list[Modifier]:
    """The Remesh modifiers that come after an armature. They wrap each pose in a new mesh, so the one that they make
    at rest says less about where a sole will be than the mesh beneath it does."""
    found = []
    for obj in meshes:
        posed_stack = dropwhile(lambda modifier: modifier.type != "ARMATURE", obj.modifiers)
        found += [modifier for modifier in posed_stack if modifier.type == "REMESH"]
    return found


def _skinning(obj: Object, armature: Object) -> list[Any]:
    modifiers: Any = obj.modifiers
    return [modifier for modifier in modifiers if modifier.type == "ARMATURE" and modifier.object == armature]


def _is_reshaped(obj: Object) -> bool:
    """Whether shape keys or modifiers, such as Mirror, Subdivision or Mask, change what is seen at rest."""
    data: Any = obj.data
    shaped = data.shape_keys and any(key.value and not key.mute for key in data.shape_keys.key_blocks[1:])
    return bool(shaped) or any(modifier.show_viewport and modifier.type != "ARMATURE" for modifier in obj.modifiers)


@contextmanager
def _at_rest(armature: Object, meshes: list[Object]) -> Iterator[None]:
    """Rest Position also stills the hooks, lattices and cages that the bones move."""
    simulations = [modifier for obj in meshes for modifier in obj.modifiers if modifier.type in _SIMULATIONS]
    with ExitStack() as restore:
        restore.callback(bpy.context.view_layer.update)
        with evaluated(meshes), posed(armature, "REST"), turned_off([*simulations, *late_remeshers(meshes)]):
            yield


def _plain_piece(obj: Object, armature: Object) -> _Piece:
    """A mesh that only the armature changes is read as it is stored, which needs no evaluation."""
    mesh: Any = obj.data
    world, holder = obj.matrix_world, holding_bone(obj, armature)
    if holder:
        bone = armature.pose.bones[holder]
        carrier = armature.matrix_world @ bone.matrix
        world = armature.matrix_world @ bone.bone.matrix_local @ carrier.inverted_safe() @ world
    points = move(np.array(world), vertex_places(mesh))
    return _Piece(
        points, edge_ends(mesh), stored_groups(mesh), _group_bones(obj, armature), armature.pose.bones.find(holder)
    )


def _reshaped_piece(obj: Object, armature: Object) -> _Piece:
    seen = _seen(obj)
    places, edges, world = vertex_places(seen.data), edge_ends(seen.data), np.array(seen.matrix_world)
    groups, group_bones = copied_groups(seen.data), _group_bones(seen, armature)
    if (skinning := _skinning(obj, armature)) and (groups is None or max(group_bones, default=-1) < 0):
        # Geometry Nodes can drop the vertex groups, after the armature has used them.
        stack = list(obj.modifiers)
        with turned_off(stack[stack.index(skinning[-1]) + 1 :]):
            seen = _seen(obj)
            groups, group_bones = nearest_groups(seen.data, places), _group_bones(seen, armature)
    holder = armature.pose.bones.find(holding_bone(obj, armature))
    return _Piece(move(world, places), edges, groups or no_groups, group_bones, holder)


def _seen(obj: Object) -> Any:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def _group_bones(obj: Any, armature: Object) -> list[int]:
    bones = armature.pose.bones
    found = [bones.find(group.name) for group in obj.vertex_groups] if _skinning(obj.original, armature) else []
    return [i if i >= 0 and bones[i].bone.use_deform else -1 for i in found]


def _weights(pieces: list[_Piece], starts: Ints, bones: int, wanted: Ints) -> Floats:
    weights = np.zeros((len(wanted), bones))
    owners = np.searchsorted(starts, wanted, side="right") - 1
    for owner in np.unique(owners):
        piece, own = pieces[owner], np.flatnonzero(owners == owner)
        rows, columns, painted = _painted(piece, wanted[own] - starts[owner])
        totals = np.bincount(rows, painted, len(own))
        weights[own[rows], columns] = painted / np.maximum(totals, 1e-12)[rows]
        if piece.holder >= 0:
            weights[own[totals == 0], piece.holder] = 1
    return weights


def _painted(piece: _Piece, wanted: Ints) -> tuple[Ints, Ints, Floats]:
    """For each weight that a deforming bone has on these vertices: which of them, the bone, and the weight."""
    entries = piece.groups(wanted.tolist())
    groups, painted = np.fromiter(chain.from_iterable(chain.from_iterable(entries)), float).reshape(-1, 2).T
    rows = np.repeat(np.arange(len(wanted)), [*map(len, entries)])
    bones = np.array([*piece.group_bones, -1]).take(groups.astype(int), mode="clip")
    return rows[bones >= 0], bones[bones >= 0], painted[bones >= 0]
