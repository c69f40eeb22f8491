"""A character as it stands on the current frame: its body, its size, its floor, and where a walk would start."""

from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...anatomy.soles import body_axes, is_plantigrade
from ...geometry import rotations
from ...geometry.arrays import Floats, Y, length, vector
from ...solver.body.appendages import appendages_of
from ...solver.body.body import Body
from ...solver.body.from_skeleton import build_body, height_of
from ...solver.planning.path import Waypoint
from ...solver.planning.seams import TOPPLED
from ...solver.posing.solve import SolvedMotion
from .read_skin import meshes_of
from .rig import Rig, root_of

_GRAVITY_M_S2 = 9.81
_LIKELY_HEIGHTS_M = (0.05, 10.0)
_SMALLEST_PERSON_M, _PERSON_M, _TALLEST_CAPTURE_M = 0.1, 1.75, 3.0
_IN_CENTIMETRES_FROM_M = 40.0
_SMALL_ANIMAL_M = 0.3
_ASKEW, _SQUARE_ENOUGH = np.radians([3.0, 20.0])
_NEAR, _MODELLED_WITHIN = 0.15, 1.5  # leg lengths; many a body was modelled a little above or below the floor


@dataclass(frozen=True)
class Placement:
    rig: Rig
    body: Body
    floor_frame: Floats  # (4, 4) body space -> world space: the spot of floor that the rest pose stands on
    start: Waypoint
    warnings: tuple[str, ...]

    @property
    def resting(self) -> Waypoint:
        """Where the rest pose stands."""
        return Waypoint(self.floor_frame[:3, 3], float(rotations.heading_of(self.floor_frame[:3, 1])))

    def body_in(self, motion: SolvedMotion) -> Body:
        """With its appendages in the shape that this motion gives them."""
        if not motion.bases:
            return self.body
        parts = appendages_of(self.rig.skeleton, self.rig.bone_map, self.body.from_rest, motion.bases)
        return replace(self.body, appendages=tuple(parts))

    def place_now(self, move: Floats) -> Waypoint:
        """As `start`, on whatever frame is current, after this (4, 4) move of the whole character."""
        return _start(self.rig, self.body, self.resting, move)


def read_placement(rig: Rig) -> Placement:
    height_m = height_of(rig.skeleton, rig.bone_map) * _metres_per_unit(rig)
    body = build_body(rig.skeleton, rig.bone_map, gravity_for(rig))
    resting = _place_of(body, np.eye(4), _floor(rig, body))
    floor_frame = rotations.transform(rotations.yawed(resting.heading), resting.position)
    warnings = (*rig.bone_map.doubts, *rig.control_map.warnings, *_cautions(rig, height_m))
    return Placement(rig, body, floor_frame, _start(rig, body, resting, np.eye(4)), warnings)


def gravity_for(rig: Rig) -> float:
    """In Blender units a second squared, for a character of this real height."""
    return _GRAVITY_M_S2 / _metres_per_unit(rig)


def _metres_per_unit(rig: Rig) -> float:
    if rig.real_height_m:
        return rig.real_height_m / height_of(rig.skeleton, rig.bone_map)
    scale = bpy.context.scene.unit_settings.scale_length
    height = height_of(rig.skeleton, rig.bone_map)
    height_m = height * scale
    if rig.skeleton.skin and height_m > _IN_CENTIMETRES_FROM_M:
        return 0.01 * scale
    if is_plantigrade(rig.bone_map):
        # A BVH file has no skin and no unit. Many a modeller pays no heed to units either, but some do make giants.
        tallest_m = _LIKELY_HEIGHTS_M[1] if rig.skeleton.skin else _TALLEST_CAPTURE_M
        return scale if _SMALLEST_PERSON_M < height_m < tallest_m else _PERSON_M / height
    if height_m < _LIKELY_HEIGHTS_M[0]:  # Its own stride would be over in a frame or two.
        return _SMALL_ANIMAL_M / height
    return 0.01 * scale if height_m > _IN_CENTIMETRES_FROM_M else scale


def _cautions(rig: Rig, height_m: float) -> list[str]:
    name, cautions = rig.armature.name, []
    if not (rig.real_height_m or _LIKELY_HEIGHTS_M[0] < height_m < _LIKELY_HEIGHTS_M[1]):
        cautions.append(
            f"'{name}' is {height_m:.3g} m tall, and walks at the pace of that size. "
            "If it was imported in other units, set its Real Height in the Rig panel"
        )
    is_rescaled = _metres_per_unit(rig) != bpy.context.scene.unit_settings.scale_length
    if is_rescaled and rig.skeleton.skin and not rig.real_height_m:
        cautions.append(
            f"'{name}' has an unlikely size, and is taken to be {height_m:.3g} m tall. "
            "If it is not, set its Real Height in the Rig panel"
        )
    if rig.bypassed:
        cautions.append(
            f"The constraints on '{rig.bypassed[0]}'{' and others' * (len(rig.bypassed) > 1)} would spoil the walk, "
            "so it turns them off and keys the bones themselves"
        )
    if rig.armature.data.pose_position == "REST":
        cautions.append(
            f"'{name}' is shown in Rest Position. Choose Pose Position in its Skeleton panel to see it walk"
        )
    return cautions


def _floor(rig: Rig, body: Body) -> float:
    """Most rigs have their origin on the floor, whatever their rest pose does; the others have their feet there.

    One that has neither there, and stands on nothing, is put on it.
    """
    origin, near = float(rig.skeleton.world[2, 3]), _NEAR * body.leg_length
    rest, posed = _soles_height(rig, body, posed=False), _soles_height(rig, body, posed=True)
    if abs(origin) < 0.05 * near:
        return 0.0
    if min(abs(origin - rest), abs(origin - posed)) < near:
        return origin
    if min(abs(rest), abs(posed)) < near:
        return 0.0
    if abs(rest - posed) >= near:
        return origin
    return 0.0 if abs(rest) < _MODELLED_WITHIN * body.leg_length and not _stands_on_something(rig, body, rest) else rest


def _stands_on_something(rig: Rig, body: Body, soles: float) -> bool:
    """Whether another mesh is just beneath the point between its feet."""
    x, y, _ = rotations.move(rotations.undo_rigid(body.from_rest), body.hips)
    near, scene = _NEAR * body.leg_length, bpy.context.scene
    hit, *_, obj, _ = scene.ray_cast(
        bpy.context.evaluated_depsgraph_get(), (x, y, soles + near / 10), (0, 0, -1), distance=near
    )
    return bool(hit) and obj not in meshes_of(rig.armature)


def _soles_height(rig: Rig, body: Body, posed: bool) -> float:
    heights = []
    for leg in body.legs:
        move = posed_delta(rig, leg.foot_bone or leg.links[-1].bone) if posed else np.eye(4)
        heights.append(
            rotations.move(move @ np.linalg.inv(leg.foot.to_foot @ body.from_rest), leg.foot.skin)[:, 2].min()
        )
    return float(min(heights))


def _start(rig: Rig, body: Body, resting: Waypoint, move: Floats) -> Waypoint:
    """Where the root bone or the hips have been taken to. A pose on the spot, such as an idle, does not count."""
    floor, hips = float(resting.position[2]), move @ posed_delta(rig, body.pelvis.bone)
    for root in (move @ posed_delta(rig, bone) for bone in (root_of(rig), "")):
        if root[2, 2] > 0.99 and not np.allclose(root, np.eye(4), atol=1e-4):
            raised, soles = float(rotations.move(root, resting.position)[2]), _soles_height(rig, body, posed=True)
            is_upstairs = abs(raised - floor) > _NEAR * body.leg_length > abs(soles - raised)
            resting = _place_of(body, root, raised if is_upstairs else floor)
            break
    posed = _place_of(body, hips, float(resting.position[2]))
    if hips[2, 2] < TOPPLED:  # Hips that lie or hang upside down face no way.
        posed = Waypoint(posed.position, resting.heading)
    has_left = length(posed.position - resting.position) > 0.5 * body.leg_length
    return posed if has_left or np.cos(posed.heading - resting.heading) < 0.35 else _squared(rig, resting, posed, move)


def _squared(rig: Rig, resting: Waypoint, posed: Waypoint, move: Floats) -> Waypoint:
    """Some rest poses are a frame of a clip, and stand askew. The pose that plays then shows which axis is ahead."""
    axes = (move @ rig.skeleton.world)[:3, :3].T
    axes = axes[np.abs(axes[:, 2]) < 0.1 * length(axes)]
    headings = rotations.heading_of(np.vstack([axes, -axes]))
    modelled = rotations.heading_of(body_axes(rig.skeleton, rig.bone_map)[:, 1] @ move[:3, :3].T)
    if not len(headings) or np.abs(rotations.wrapped(headings - modelled)).min() < _ASKEW:
        return resting
    off = np.abs(rotations.wrapped(headings - posed.heading))
    leans = max(map(abs, rig.bone_map.up)) < np.cos(_ASKEW)
    is_squarer = off.min() < np.abs(rotations.wrapped(headings - resting.heading)).min() - _ASKEW / 2
    is_square = off.min() < _SQUARE_ENOUGH and (leans or is_squarer)
    return Waypoint(resting.position, float(headings[off.argmin()])) if is_square else resting


def _place_of(body: Body, move: Floats, floor: float) -> Waypoint:
    """Under the hind hips, when the body is moved so from rest."""
    to_world = move @ rotations.undo_rigid(body.from_rest)
    x, y, _ = rotations.move(to_world, body.hips)
    # The line of the hips says where a body faces even when it is bent double.
    right, forward = to_world[:3, 0], to_world[:3, :3] @ Y
    heading = np.arctan2(right[1], right[0]) if abs(right[2]) < 0.9 else rotations.heading_of(forward)
    return Waypoint(vector(x, y, floor), float(heading))


def posed_delta(rig: Rig, bone: str) -> Floats:
    """From rest to the present pose, in world space."""
    world = np.array(rig.armature.matrix_world)
    posed = world @ np.array(rig.armature.pose.bones[bone].matrix) if bone else world
    move: Floats = posed @ np.linalg.inv(rig.skeleton.rest[rig.skeleton.index[bone]] if bone else rig.skeleton.world)
    return move
