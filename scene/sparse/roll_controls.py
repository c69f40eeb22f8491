"""Finds the controls of an IK foot: the one that carries it, its toes', and those that roll it, by trying them."""

from dataclasses import dataclass, replace
from itertools import product

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...geometry import rotations
from ...geometry.arrays import Floats, length, unit
from ...solver.body.body import Body, Leg
from ..rig.rig import Rig
from ..state.other_animation import unanimated

TOES_UP, HEEL_UP = 1, -1

_PROBE, _AS_PROBED = np.radians([15.0, 1.5])
_SLACK = 0.2  # of the leg
_HIGHEST_PIVOT = 0.6  # of the ankle's height
_ARCH, _BALL = 0.25, 0.6  # of the way from the ankle to the tip


@dataclass(frozen=True)
class RollControl:
    """It turns the foot about a line across the foot's IK control, and leaves that control where it is."""

    bone: str
    axis: Floats  # its own, about which a turn rolls the foot the way that it is for
    line: Floats  # in the IK control's space: the direction about which the toes go up
    pivot: Floats
    carries_toes: bool


@dataclass(frozen=True)
class FootControls:
    control: str
    toes: list[str]
    axes: Floats  # (3, 3) foot space's, in the control's own space
    points: Floats  # the ankle and then the sole's outline, likewise
    rolls: dict[int, RollControl]  # by the way that they roll it


def foot_controls(player: Object, rig: Rig, body: Body, number: int) -> FootControls | None:
    """None unless the rig's own IK takes this leg to one control."""
    leg, controls = body.legs[number], rig.control_map.controls
    own = [each.bone for each in controls if each.follows == leg.foot_bone and each.translates]
    if number not in rig.control_map.ik_legs or len(own) != 1:
        return None
    to_control = np.linalg.inv(leg.foot.to_foot @ body.from_rest @ rig.skeleton.rest[rig.skeleton.index[own[0]]])
    toes = [each.bone for each in controls if each.carrier == own[0] and each.follows in leg.toe_bones]
    points = rotations.move(to_control, np.vstack([leg.foot.ankle, leg.foot.outline]))
    foot = FootControls(own[0], toes, rotations.rotation_of(to_control), points, {})
    return replace(foot, rolls=_probed(player, rig, foot, leg)) if leg.toe_bones and body.plantigrade else foot


def _probed(player: Object, rig: Rig, foot: FootControls, leg: Leg) -> dict[int, RollControl]:
    """Turns each bone under the IK control that an animator could, and sees what the foot and the toes do."""
    bones, taken = player.pose.bones, {each.bone for each in rig.control_map.controls}
    free = [each for each in bones[foot.control].children_recursive if not (each.constraints or each.bone.use_deform)]

    def seen() -> Floats:
        player.update_tag()
        bpy.context.view_layer.update()
        poses = np.array([bones[name].matrix for name in (foot.control, leg.foot_bone, leg.toe_bones[0])])
        within: Floats = np.linalg.inv(poses[0]) @ poses[1:]
        return within

    found: dict[int, list[tuple[float, RollControl]]] = {TOES_UP: [], HEEL_UP: []}
    with unanimated(player):
        seen()
        control, hip = bones[foot.control], bones[leg.links[0].bone].head
        control.matrix = (
            Matrix.Translation(_SLACK * (hip - control.head)) @ control.matrix
        )  # A straight leg cannot follow.
        undone = np.linalg.inv(seen())
        for bone, axis, sign in product((each for each in free if each.name not in taken), range(3), (1, -1)):
            if not bone.lock_rotation[axis]:
                basis, bone.matrix_basis = bone.matrix_basis.copy(), Matrix.Rotation(sign * _PROBE, 4, "XYZ"[axis])
                (of_foot, of_toes), bone.matrix_basis = seen() @ undone, basis
                if roll := _as_a_roll(foot, of_foot):
                    way, astray, line, pivot = roll
                    carries_toes = bool(
                        length(rotations.to_rotation_vector(rotations.rotation_of(of_toes))) > _PROBE / 2
                    )
                    own = RollControl(bone.name, sign * np.eye(3)[axis], line, pivot, carries_toes)
                    found[way].append((astray + (carries_toes != (way == TOES_UP)), own))
    return {way: min(each, key=lambda pair: pair[0])[1] for way, each in found.items() if each}


def _as_a_roll(foot: FootControls, of_foot: Floats) -> tuple[int, float, Floats, Floats] | None:
    """Which way this move rolls the foot, how many foot lengths its pivot is astray, its line and its pivot."""
    turn, ankle = rotations.rotation_of(of_foot), foot.points[0]
    axis = rotations.to_rotation_vector(turn)
    pitch = float(axis @ foot.axes[:, 0])
    if length(axis - np.sign(pitch) * _PROBE * foot.axes[:, 0]) > _AS_PROBED:
        return None
    to_pivot = np.linalg.lstsq(np.eye(3) - turn, rotations.move(of_foot, ankle) - ankle, 1e-3)[0]
    (_, ahead, up), (_, heel, floor), (_, tip, _) = np.array([to_pivot, *(foot.points[[1, -1]] - ankle)]) @ foot.axes
    if up > (1 - _HIGHEST_PIVOT) * floor or (ahead < _ARCH * tip) != (pitch > 0):
        return None
    way = TOES_UP if pitch > 0 else HEEL_UP
    return way, abs(ahead - (heel if pitch > 0 else _BALL * tip)) / (tip - heel), way * unit(axis), ankle + to_pivot
