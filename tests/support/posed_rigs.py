"""Sends a pose through a rig's harness, and measures where the mapped bones arrive."""

import bpy
import numpy as np
from mathutils import Matrix

from footfall.anatomy.controls.control_map import TRAVEL
from footfall.anatomy.soles import body_axes, leg_joints
from footfall.geometry import rotations
from footfall.geometry.arrays import across, length, unit
from footfall.scene.animation.pose_to_keys import control_channels


def a_pose(rig):
    """Each mapped bone's move from rest: travelled and turned, crouched, heels raised, trunk bent, arms lowered."""
    skeleton, body = rig.skeleton, rig.bone_map
    right, forward, up = body_axes(skeleton, body).T
    reach = leg_length(rig)

    def turned(carrier, bone, axis, degrees, shift=0.0):
        joint = skeleton.head(bone) if isinstance(bone, str) else bone
        return carrier @ rotations.carrying(rotations.about(axis, np.radians(degrees)), joint, joint + shift)

    hip = skeleton.head(body.legs[0].segments[0])
    travel = turned(np.eye(4), hip, up, 50, 2 * reach * forward)
    chest = pelvis = turned(travel, hip, up, 3, -0.1 * reach * up)
    moves = {body.pelvis: pelvis, TRAVEL: travel}
    for bone in body.spine:
        chest = moves[bone] = turned(chest, bone, up, -2)
    carrier = chest
    for bone in filter(None, (*body.neck, body.head)):
        carrier = moves[bone] = turned(carrier, bone, right, 3)
    carrier = pelvis
    for bone in body.tail:
        carrier = moves[bone] = turned(carrier, bone, up, 5)
    for arm, sign in zip(body.arms, (-1, 1), strict=False):
        moves[arm.clavicle or arm.upper_arm] = chest
        moves[arm.upper_arm] = turned(chest, arm.upper_arm, forward, 35 * sign)
        shoulder, elbow = skeleton.head(arm.upper_arm), skeleton.head(arm.forearm)
        wrist = skeleton.head(arm.hand) if arm.hand else 2 * elbow - shoulder
        bend = np.cross(elbow - shoulder, wrist - elbow)
        hinge = unit(bend) if length(bend) > 1e-3 * reach**2 else unit(np.cross(elbow - shoulder, forward))
        moves[arm.forearm] = turned(moves[arm.upper_arm], arm.forearm, hinge, 20)
        if arm.hand:
            moves[arm.hand] = turned(moves[arm.forearm], arm.hand, up, 10)
    for number, leg in enumerate(body.legs):
        joints = leg_joints(skeleton, leg)
        flat = turned(travel, joints[-1], up, 4, 0.1 * reach * forward * (-1) ** number)
        foot = turned(flat, leg.toes[0], right, -20) if leg.toes else flat
        moves |= dict.fromkeys(leg.toes, flat) | ({leg.foot: foot} if leg.foot else {})
        carrier = pelvis if number < 2 or len(body.legs) > 4 else chest
        moves |= {leg.blade: carrier} if leg.blade else {}
        moves |= _reaching(leg, joints, unit(skeleton.world[:3, :3] @ leg.knee), carrier, foot)
    return moves


def _reaching(leg, joints, knee, carrier, foot):
    """Two links, the first segment and all the rest, from the carried hip to the foot."""
    hip, ankle = rotations.move(carrier, joints[0]), rotations.move(foot, joints[-1])
    upper, lower, span = length(joints[1] - joints[0]), length(joints[-1] - joints[1]), length(ankle - hip)
    along, out = unit(ankle - hip), unit(across(carrier[:3, :3] @ knee, unit(ankle - hip)))
    part = (upper**2 - lower**2 + span**2) / (2 * span)
    bent = hip + part * along + np.sqrt(upper**2 - part**2) * out
    rest_hinge, hinge = np.cross(joints[-1] - joints[0], knee), np.cross(along, out)

    def link(start, end, new_start, new_end):
        turn = rotations.basis(hinge, new_end - new_start) @ rotations.basis(rest_hinge, end - start).T
        return rotations.carrying(turn, start, new_start)

    below = link(joints[1], joints[-1], bent, ankle)
    return dict.fromkeys(leg.segments, below) | {leg.segments[0]: link(joints[0], joints[1], hip, bent)}


def leg_length(rig):
    return length(np.diff(leg_joints(rig.skeleton, rig.bone_map.legs[0]), axis=0)).sum()


def misses_mm(rig):
    """For each bone of the pose, how far it lands from where it was sent, on a leg of 0.85 m."""
    armature, skeleton, moves = rig.armature, rig.skeleton, a_pose(rig)
    if armature.animation_data:
        armature.animation_data.action, armature.animation_data.use_nla = None, False
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    stacked = {bone: move[None] for bone, move in moves.items()}
    for channel in control_channels(armature, skeleton, rig.control_map, np.zeros(1), stacked, skeleton.world):
        _set(armature, channel.data_path, channel.values[0])
    for path, value in rig.control_map.switches.items():
        _set(armature, path, type(armature.path_resolve(path))(value))
    armature.update_tag()
    bpy.context.view_layer.update()
    for hock in rig.control_map.hocks:
        world = moves[hock.follows] @ skeleton.rest[skeleton.index[hock.bone]]
        armature.pose.bones[hock.bone].matrix = Matrix((np.linalg.inv(skeleton.world) @ world).tolist())
        bpy.context.view_layer.update()
    misses, reach = {}, leg_length(rig)
    for bone in filter(None, moves):
        rest = skeleton.rest[skeleton.index[bone]]
        arrived = np.array(armature.matrix_world @ armature.pose.bones[bone].matrix) @ np.linalg.inv(rest)
        probes = rest[:3, 3] + 0.1 * reach * np.vstack([np.zeros(3), np.eye(3)])
        misses[bone] = length(rotations.move(arrived, probes) - rotations.move(moves[bone], probes)).max() * 850 / reach
    return misses


def _set(armature, path, value):
    if path.endswith('"]'):
        owner, _, key = path[:-2].rpartition('["')
        armature.path_resolve(owner)[key] = value
    else:
        owner, _, attribute = path.rpartition(".")
        setattr(armature.path_resolve(owner), attribute, value)
