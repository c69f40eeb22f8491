"""`footfall lock` on BVH files as other programs write them: only numbers of the legs and the root may change."""

import re

import bpy
import numpy as np
import pytest
from bvh_files import write_bvh
from clips import baked_walk, spoil
from mannequin_helpers import mannequin, places
from mathutils import Matrix, Vector

from footfall import api
from footfall.cli.bvh_file import read_bvh
from footfall.cli.load import open_character
from footfall.cli.main import main
from footfall.scene.core.edit_mode import editing_bones
from footfall.scene.core.sampling import frames_per_second, sample_bones
from footfall.scene.state.saved_lock import lock_of, saved_drift

LAST = 30
FEET = ("toe.L", "toe.R", "foot.L", "foot.R")


def feet_in(path):
    world = sample_bones(open_character(path), FEET, range(1, LAST + 1))
    return np.array([world[bone][:, :3, 3] for bone in FEET])


def locked(data, folder):
    (folder / "take.bvh").write_bytes(data)
    assert main(["lock", str(folder / "take.bvh")]) == 0
    return folder / "take_locked.bvh"


@pytest.fixture(scope="module")
def take(addon, tmp_path_factory):
    """A plain file that slides, and where its feet are once it is locked."""
    bpy.ops.wm.read_homefile(use_empty=True)
    folder = tmp_path_factory.mktemp("take")
    write_bvh(spoil(baked_walk(mannequin(), last=LAST), last=LAST), folder / "plain.bvh", "YXZ", LAST)
    data = (folder / "plain.bvh").read_bytes()
    feet = feet_in(locked(data, folder))
    assert np.abs(feet - feet_in(folder / "plain.bvh")).max() > 0.02
    return data, feet


def with_rows(data, change):
    head, time, rows = re.split(rb"(Frame Time: \S+\n)", data)
    return head + time + b"\n".join(b" ".join(change(row.split())) for row in rows.splitlines())


def shared_names(data):
    return re.sub(rb"(arm|hand)\.R", rb"\1.L", data).replace(b"JOINT neck", b"JOINT " + b"long name " * 9)


def another_layout(data):
    """Braces after names, a name in Shift JIS, tabs, two lines to a frame, and all that Windows and DOS add."""
    data = with_rows(data, lambda row: [b"\t".join(row[:9]) + b"\n", *row[9:]])
    data = data.replace(b"\n{", b" {").replace(b"JOINT head", "JOINT 頭".encode("shift_jis"))
    return b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n\x1a"


def other_channels(data):
    """Hips that only turn and scale, under a root that only moves, and a joint with no channels at all."""
    top = b"ROOT Reference\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\nJOINT pelvis"
    data = data.replace(b"CHANNELS 6 Xposition Yposition Zposition", b"CHANNELS 6 Xscale Yscale Zscale")
    data = data.replace(b"ROOT pelvis", top).replace(b"MOTION", b"JOINT marker\n{\nOFFSET 0 0.1 0\n}\n}\nMOTION")
    return with_rows(data, lambda row: [*row[:3], b"1", b"1", b"1", *row[3:]])


def whole_turns(data):
    return with_rows(data, lambda row: [*row[:3], *(b"%.5f" % (float(angle) + 360) for angle in row[3:])])


@pytest.mark.parametrize("variant", [shared_names, another_layout, other_channels, whole_turns])
def test_it_is_locked_as_the_plain_file_is_and_all_else_stays(scene, tmp_path, take, variant):
    data, feet = variant(take[0]), take[1]
    result = locked(data, tmp_path)
    assert feet_in(result) == pytest.approx(feet, abs=1e-3)
    old, new = read_bvh(tmp_path / "take.bvh"), read_bvh(result)
    changed = {joint.name for joint in old.joints if (old.values != new.values)[:, [*joint.columns.values()]].any()}
    assert {name.partition(".")[0] for name in changed} <= {"Reference", "pelvis", "thigh", "shin", "foot", "toe"}
    assert np.abs(old.values - new.values).max() < 30
    number = rb"-?\d+\.\d+"
    assert result.read_bytes().startswith(data[: data.index(b"0.0416667") + 9])
    assert re.sub(number, b"", result.read_bytes()) == re.sub(number, b"", data)


def test_the_frame_time_is_written_as_it_was(scene, tmp_path, take):
    assert b"\nFrame Time: 0.03\n" in locked(take[0].replace(b"0.0416667", b"0.03"), tmp_path).read_bytes()
    assert frames_per_second() == pytest.approx(100 / 3)


@pytest.mark.parametrize(
    ("written", "rate"),
    [("0.033", 30), (".0083333", 120), ("3.33333e-2", 30), ("0.017", 60), ("0.033367", 29.97), ("0.0667", 15)],
)
def test_a_rounded_frame_time_means_a_whole_rate(tmp_path, take, written, rate):
    (tmp_path / "take.bvh").write_bytes(take[0].replace(b"0.0416667", written.encode()))
    assert 1 / read_bvh(tmp_path / "take.bvh").frame_time_s == pytest.approx(rate, abs=1e-3)


def test_the_drift_that_is_reported_is_that_of_the_written_file(scene, take, tmp_path):
    result = locked(take[0], tmp_path)
    reported = saved_drift(lock_of(bpy.context.object))[1]
    assert api.measure(open_character(result))["drift"] == pytest.approx(reported, abs=2e-5)


def z_up(data):
    """The same motion from a program whose up is Z."""
    head, time, rows = re.split(rb"(Frame Time: \S+\n)", data)
    head = re.sub(rb"OFFSET (\S+) (\S+) (\S+)", lambda at: b"OFFSET %s %f %s" % (at[1], -float(at[3]), at[2]), head)
    head = head.replace(b"Zrotation Xrotation Yrotation", b"Yrotation Xrotation Zrotation")
    values = np.loadtxt(rows.decode().splitlines())
    values[:, 1:3], values[:, 3::3] = values[:, [2, 1]] * (-1, 1), -values[:, 3::3]
    return head + time + "\n".join(" ".join(f"{value:.5f}" for value in row) for row in values).encode()


def test_a_file_with_z_up_is_stood_up_and_locked(take, tmp_path):
    data, feet = take
    result = locked(z_up(data), tmp_path)
    # Its Euler angles play differently between frames, so a landing may be found most of a frame later.
    apart = np.linalg.norm(feet_in(result) - feet, axis=2)
    assert np.median(apart) < 0.001 and apart.max() < 0.02
    assert (
        api.measure(open_character(result))["drift"] < 0.1 * api.measure(open_character(tmp_path / "take.bvh"))["drift"]
    )


@pytest.mark.parametrize("job", [api.measure, api.lint_curves, api.lock_feet])
def test_in_blender_a_file_with_z_up_is_refused_with_the_turn_that_it_needs(take, scene, tmp_path, job):
    (tmp_path / "take.bvh").write_bytes(z_up(take[0]))
    bpy.ops.import_anim.bvh(filepath=str(tmp_path / "take.bvh"))
    with pytest.raises(api.Refusal, match="Rotate it by -90 degrees about X"):
        job(bpy.context.object)


def with_no_rest_pose(armature):
    """Every bone lies along X at rest, and the keys stand it up."""
    names, frames = armature.pose.bones.keys(), range(1, LAST + 1)
    played = sample_bones(armature, names, frames)
    armature.animation_data_clear()
    bpy.data.batch_remove(armature.children)
    bpy.context.view_layer.update()
    with editing_bones(armature) as bones:
        offsets = {bone.name: bone.parent.matrix.inverted() @ bone.head for bone in bones if bone.parent}
        for bone in sorted(bones, key=lambda bone: len(bone.parent_recursive)):
            bone.use_connect, size = False, bone.length
            bone.head = bone.parent.matrix @ offsets[bone.name] if bone.parent else (0, 0, 0)
            bone.tail, bone.roll = bone.head + Vector((size, 0, 0)), 0
    for bone in armature.pose.bones:
        above = played[bone.parent.name] @ np.linalg.inv(bone.parent.bone.matrix_local) if bone.parent else np.eye(4)
        bases = np.linalg.inv(above @ np.array(bone.bone.matrix_local)) @ played[bone.name]
        for frame, basis in zip(frames, bases, strict=True):
            bone.matrix_basis = Matrix(basis.tolist())
            for path in ("location", "rotation_quaternion"):
                bone.keyframe_insert(path, frame=frame)
    return armature


def test_a_skeleton_whose_rest_pose_is_no_pose_is_read_from_its_clip(scene, tmp_path):
    write_bvh(with_no_rest_pose(spoil(baked_walk(mannequin(), last=LAST), last=LAST)), tmp_path / "x.bvh", "YXZ", LAST)
    before = api.measure(open_character(tmp_path / "x.bvh"))["drift"]
    armature = open_character(locked((tmp_path / "x.bvh").read_bytes(), tmp_path))
    assert api.measure(armature)["drift"] < 0.1 * before

    api.generate_walk(armature, frame_start=1, frame_end=60, hand_over=False)
    assert api.measure(armature)["faults"] == []
    assert (places(armature, "head", [30]) - places(armature, "foot.L", [30]))[0, 2] > 1.3
