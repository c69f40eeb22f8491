"""The walk that a first script makes: every joint of the mannequin on a sine curve, and the root on a line."""

import bpy
import numpy as np

from footfall.geometry.arrays import X
from footfall.geometry.rotations import about
from footfall.scene.animation import keys
from footfall.scene.core import versions

PERIOD = 24


def sine_walk(speed=1.2, arm_swing=0.3, knee_bend=0.9, frames=97):
    bpy.ops.footfall.add_mannequin()
    armature = bpy.context.view_layer.objects.active
    times = np.arange(1.0, frames + 1)
    channels = []

    def swing(name, backward):
        bone = armature.pose.bones[name]
        turns = about(X @ np.array(bone.bone.matrix_local.to_3x3()), backward)
        channels.append(keys.rotation_channel(bone.path_from_id() + ".", bone.rotation_mode, times, turns))

    for side, lag in (("L", 0), ("R", np.pi)):
        phase = 2 * np.pi * (times - 1) / PERIOD + lag
        swing(f"thigh.{side}", -0.4 * np.cos(phase))
        swing(f"shin.{side}", knee_bend * np.maximum(0, -np.sin(phase)) ** 2)
        swing(f"upper_arm.{side}", arm_swing * np.cos(phase))
    channels.append(keys.Channel("location", times, np.outer((times - 1) / 24, (0, -speed, 0))))
    action = versions.new_action("Sine", armature)
    keys.write(action, channels)
    versions.assign(armature.animation_data_create(), action)
    return armature
