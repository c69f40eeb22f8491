"""Three kinds of character to put in a shot, and ways to judge the shot by what Blender evaluates."""

import biped_rigs
import bpy
import numpy as np
from mannequin_helpers import controls, mannequin
from mathutils import Matrix, Quaternion
from posed_rigs import leg_length
from rig_builder import build

from footfall import api
from footfall.scene.core.sampling import sample_bones
from footfall.scene.rig.rig import read_rig

RIGS = ["plain", "centimetres", "rigify"]
STANDARD_LEG_MM = 850


class Actor:
    """An armature, with the bones that an animator would key and those that show the result."""

    def __init__(self, armature):
        rig = read_rig(armature)
        bones = rig.bone_map
        keyed = {control.follows: control.bone for control in rig.control_map.controls[::-1]}
        self.name, self.mm = armature.name, STANDARD_LEG_MM / leg_length(rig)
        self.hips, self.head, self.feet = bones.pelvis, bones.head, [leg.foot for leg in bones.legs]
        self.hand, self.balls = bones.arms[0].hand, [leg.toes[0] for leg in bones.legs]
        self.watched = [bone for limb in (*bones.legs, *bones.arms) for bone in limb.bones][:40]
        self.torso_control, self.head_control = keyed[bones.pelvis], keyed[bones.head]
        self.foot_control, self.arm_control = keyed[self.feet[0]], keyed[bones.arms[0].bones[1]]

    @property
    def armature(self):
        return bpy.data.objects[self.name]

    def walk(self, **settings):
        return api.generate_walk(self.armature, **settings).warnings

    def update(self, name=""):
        return api.update_walk(self.armature, name).warnings

    def matrices(self, bone, frames):
        return sample_bones(self.armature, [bone], list(frames))[bone]

    def places(self, bone, frames):
        return self.matrices(bone, frames)[:, :3, 3]

    def joints(self, frames):
        """(frames, bones, 3)"""
        sampled = sample_bones(self.armature, self.watched, list(frames))
        return np.stack([sampled[bone][:, :3, 3] for bone in self.watched], axis=1)

    def lurch(self, first, last):
        """The largest change of a joint's velocity, in millimetres a frame."""
        return np.linalg.norm(np.diff(self.joints(range(first, last + 1)), 2, axis=0), axis=2).max() * self.mm

    def drift(self, first, last):
        """Measure's, in millimetres."""
        scene = bpy.context.scene
        span, scene.frame_start, scene.frame_end = (scene.frame_start, scene.frame_end), first, last
        report = api.measure(self.armature)
        scene.frame_start, scene.frame_end = span
        return report["drift"] * self.mm

    def ball_drift(self, played_on=lambda frames: frames, on=None):
        """How far, in millimetres, a ball of the foot moves on its ground in the middle of any footprint's time."""
        drifts = []
        for footprint in self.footprints():
            down, up = footprint.footfall_footprint.frame_down, footprint.footfall_footprint.frame_up
            if down > 1 and up < bpy.context.scene.frame_end and up - down < 60:
                frames = played_on(down + (up - down) * np.linspace(0.35, 0.6, 5))
                path = self.places(self.balls["LR".index(footprint.name[-1])], frames)
                if ground := on and on(footprint):
                    path = [place_on(ground, place, frame) for place, frame in zip(path, frames, strict=True)]
                drifts.append(np.ptp(path, axis=0).max() * self.mm)
        assert drifts
        return max(drifts)

    def footprints(self):
        return [obj for obj in controls("footprint") if obj["footfall_armature"] == self.armature]

    def key(self, bone, frame, move=(0, 0, 0), turn=0.0):
        """Poses a bone from where it plays on that frame, in the world, and presses I."""
        go_to(frame)
        armature, bone = self.armature, self.armature.pose.bones[bone]
        if any(move):
            to_parent = armature.convert_space(
                pose_bone=bone, matrix=Matrix.Translation(move) @ armature.matrix_world @ bone.matrix,
                from_space="WORLD", to_space="LOCAL",
            )  # fmt: skip
            played = armature.convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL")
            bone.location += to_parent.translation - played.translation
        rotation = "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler"
        if rotation == "rotation_euler":
            bone.rotation_euler.x += turn
        else:
            bone.rotation_quaternion @= Quaternion((1, 0, 0), turn)
        for part in ("location", rotation):
            bone.keyframe_insert(part, frame=frame)


def go_to(frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)


def place_on(ground, place, frame):
    go_to(frame)
    return (np.array(ground.matrix_world.inverted()) @ np.r_[place, 1])[:3]


def make_actor(kind, generated_file):
    """`generated_file` gives the path of a file with a generated rig."""
    if kind == "rigify":
        bpy.ops.wm.open_mainfile(filepath=generated_file(), use_scripts=False)
        armature = bpy.data.objects["rig"]
        for side in "LR":
            armature.pose.bones[f"upper_arm_parent.{side}"]["IK_FK"] = 1.0
        armature.update_tag()
        return Actor(armature)
    return Actor(mannequin() if kind == "plain" else build(biped_rigs.mixamo()))


def reopened(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"), use_scripts=False)


def strip_of(armature, name="Walk"):
    return armature.animation_data.nla_tracks["Footfall Walks"].strips[name]
