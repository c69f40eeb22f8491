"""BVH files of the mannequin's motion."""

import numpy as np

from footfall.geometry import rotations
from footfall.geometry.arrays import X
from footfall.scene.core.sampling import sample_bones


def write_bvh(armature, path, order, last):
    """What the armature plays, Y up, with six channels on the pelvis and three on every other joint."""
    bones = [armature.pose.bones["pelvis"], *armature.pose.bones["pelvis"].children_recursive]
    sampled, turning = sample_bones(armature, [bone.name for bone in bones], range(1, last + 1)), order[::-1]
    y_up, columns = rotations.about(X, -np.pi / 2), []

    def turn(bone):
        return y_up @ sampled[bone.name][:, :3, :3] @ np.array(bone.bone.matrix_local)[:3, :3].T @ y_up.T

    def joint(bone, is_root=False):
        offset = y_up @ (bone.bone.head_local - bone.parent.bone.head_local) * (not is_root)
        local = turn(bone) if is_root else rotations.inverse(turn(bone.parent)) @ turn(bone)
        columns.extend((y_up @ sampled[bone.name][:, :3, 3].T) if is_root else ())
        columns.extend(np.degrees(rotations.continuous_eulers(local, order)).T[["XYZ".index(axis) for axis in turning]])
        channels = ["Xposition", "Yposition", "Zposition"] * is_root + [f"{axis}rotation" for axis in turning]
        end = ["End Site", "{", "OFFSET {} {} {}".format(*y_up @ (bone.bone.tail_local - bone.bone.head_local)), "}"]
        below = [line for child in bone.children for line in joint(child)] or end
        head = [f"{'ROOT' if is_root else 'JOINT'} {bone.name}", "{", "OFFSET {} {} {}".format(*offset)]
        return [*head, f"CHANNELS {len(channels)} {' '.join(channels)}", *below, "}"]

    lines = ["HIERARCHY", *joint(bones[0], True), "MOTION", f"Frames: {last}", "Frame Time: 0.0416667"]
    path.write_text("\n".join(lines + [" ".join(f"{value:.5f}" for value in row) for row in np.transpose(columns)]))
