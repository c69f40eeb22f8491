"""A walk changes only what walks, and only while it walks."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls
from scenery import curve
from shots import go_to, reopened
from snapshots import snapshot

from footfall import api


def add_jaw(actor):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = actor.armature.data.edit_bones
    jaw, head = bones.new("Jaw"), bones[actor.head]
    jaw.head, jaw.tail, jaw.parent = head.head, head.head + head.z_axis * head.length / 2, head
    bpy.ops.object.mode_set(mode="OBJECT")


def acting(actor):
    """Keys a jaw, a property and visibility throughout, and a wave at 150 to 190."""
    add_jaw(actor)
    armature = actor.armature
    for frame, value in ((1, 0.0), (60, 0.4), (200, 0.1)):
        actor.key("Jaw", frame, turn=value)
        armature["mood"], armature.hide_render = value, frame == 60
        armature.keyframe_insert('["mood"]', frame=frame)
        armature.keyframe_insert("hide_render", frame=frame)
    for frame, turn in ((150, 0), (170, 1.2), (190, -1.2)):
        actor.key(actor.arm_control, frame, turn=turn)
    go_to(1)


def acted(actor):
    values = []
    for frame in range(1, 201, 7):
        go_to(frame)
        armature = actor.armature
        values.append([*armature.pose.bones["Jaw"].rotation_quaternion, armature["mood"], armature.hide_render])
    return np.array(values)


def wave(actor):
    values = []
    for frame in range(150, 191, 5):
        go_to(frame)
        values.append(np.array(actor.armature.pose.bones[actor.arm_control].matrix_basis))
    return np.array(values)


def test_what_the_walk_does_not_drive_plays_on_and_a_later_wave_is_made_where_it_ends(actor, tmp_path):
    acting(actor)
    before = snapshot()
    face, waving = acted(actor), wave(actor)
    go_to(1)
    assert not actor.walk(frame_end=100)
    go_to(1)
    api.remove_walk(actor.armature)
    assert snapshot() == before

    actor.walk(frame_end=100)
    for step in (lambda: None, lambda: reopened(tmp_path), actor.update, lambda: api.bake(actor.armature)):
        step()
        assert acted(actor) == pytest.approx(face, abs=1e-4)
        assert wave(actor) == pytest.approx(waving, abs=1e-4)
        start, end, later = actor.places(actor.hips, [1, 100, 170])
        assert np.linalg.norm(end - start) > 2
        assert later == pytest.approx(end, abs=1e-3), step
        assert actor.lurch(90, 110) <= 100


def blocked(actor, ahead=3.0):
    """A pose on frame 10, and one further on from frame 110."""
    armature = actor.armature
    for frame, y in ((10, 0), (110, -ahead), (130, -ahead)):
        armature.location.y = y
        armature.keyframe_insert("location", frame=frame)
        actor.key(actor.arm_control, frame, turn=0.3)
    return actor.joints([10, 110, 120])


def test_a_walk_with_no_route_goes_from_one_blocked_pose_to_the_next(actor):
    poses = blocked(actor)
    assert not actor.walk(frame_start=10, frame_end=110)
    assert actor.joints([10, 110, 120]) == pytest.approx(poses, abs=2e-3)
    assert actor.lurch(11, 115) <= 100
    assert actor.drift(10, 110) <= 0.1


def test_a_route_that_ends_away_from_the_next_pose_has_the_gap_named(actor):
    poses = blocked(actor)
    [warning] = actor.walk(frame_start=10, frame_end=110, path=curve([(0, 0), (3, -1)]))
    assert "jumps at frame 110" in warning and " m " in warning
    assert actor.joints([120]) == pytest.approx(poses[2:], abs=1e-4)


def test_a_walk_leaves_a_part_of_the_body_to_a_clip(actor):
    for frame, turn in ((1, 0.2), (13, 0.8), (25, -0.8)):
        actor.key(actor.arm_control, frame, turn=turn)
    armature = actor.armature
    carry, bone = armature.animation_data.action, armature.pose.bones[actor.arm_control]

    def arm(frames):
        return np.array([go_to(frame) or bone.matrix_basis.copy() for frame in frames])

    keyed, armature.animation_data.action = arm(range(1, 25)), None
    actor.walk(frame_end=60)
    feet = actor.places(actor.feet[0], range(1, 60))
    armature.footfall_settings.clip = carry
    assert not actor.update()
    assert arm(range(25, 49)) == pytest.approx(keyed, abs=1e-4)
    assert actor.places(actor.feet[0], range(1, 60)) == pytest.approx(feet, abs=1e-5)
    with pytest.raises(api.Refusal, match="no keys for the head"):
        actor.walk(clip_part="HEAD")


def swaying(actor, last=200):
    """An idle: the hips low and on the move, with one foot forward."""
    for frame in range(1, last + 1, 10):
        actor.key(actor.arm_control, frame, turn=0.5 if frame % 20 == 1 else -0.5)
        actor.key(actor.head_control, frame, turn=0.2 if frame % 20 == 1 else -0.2)
    if "ik" in actor.foot_control:
        actor.key(actor.torso_control, 1, move=(0, 0, -0.04))
    thigh = actor.foot_control if "ik" in actor.foot_control else actor.watched[0]
    actor.key(thigh, 1, **({"move": (0, -0.15, 0)} if "ik" in thigh else {"turn": 0.12}))


@pytest.mark.parametrize("blend_time", [0, 1.5])
def test_a_walk_takes_over_from_a_clip_and_hands_back(actor, blend_time):
    swaying(actor)
    before, after = actor.joints(range(1, 36)), actor.joints(range(125, 150))
    assert not actor.walk(frame_start=35, frame_end=125, blend_time=blend_time)
    assert actor.joints(range(1, 35)) == pytest.approx(before[:-1], abs=1e-4)
    gives = "ik" in actor.foot_control  # Rigify's stretch shortens a leg that is bent, and a walk turns that off.
    assert actor.joints([35]) == pytest.approx(before[-1:], abs=0.025 if gives else 1e-4)
    carried = actor.joints(range(125, 150)) - after
    assert np.ptp(carried, axis=(0, 1)).max() < 1e-3 < 1 < -carried[0, 0, 1]
    assert max(actor.lurch(30, 50), actor.lurch(110, 130)) <= 100
    assert actor.drift(25, 135) <= 0.1


def test_a_longer_blend_keeps_the_clips_pose_for_longer(actor):
    actor.key(actor.arm_control, 1, turn=1.2)
    heights = []
    for blend_time in (0.3, 2):
        actor.walk(frame_start=20, frame_end=100, blend_time=blend_time)
        heights.append(np.ptp(actor.places(actor.hand, [20, 30])[:, 2]))
    assert heights[1] < heights[0] / 2


def test_a_footprint_that_a_clip_stands_on_cannot_be_dragged_away(actor):
    swaying(actor)
    actor.walk(frame_start=35, frame_end=125)
    controls("footprint")[0].location.x += 0.2
    with pytest.raises(api.Refusal, match="animation beside the walk"):
        actor.update()


def played(armature, name, start=None):
    """Makes the action the active one, or puts it in a strip on a new track."""
    animation, action = armature.animation_data, next(a for a in bpy.data.actions if a.name.startswith(name))
    for track in animation.nla_tracks:
        track.mute = track.mute or not track.name.startswith(("Footfall", "Before", "After"))
    if start is not None:
        animation.nla_tracks.new().strips.new(name, start, action)
        return
    animation.action = action
    if hasattr(animation, "action_slot"):
        animation.action_slot = action.slots[0]


@pytest.mark.thorough
@pytest.mark.parametrize("clip", ["idle", "fight_idle", "run"])
def test_a_real_clip_leads_into_a_walk(yardstick, resemblance, clip):
    body = yardstick.load(yardstick.DATA / "characters" / "gdquest_mannequiny.glb")
    played(body.armature, clip)
    own = resemblance.lurch(body, 8, 16)
    api.generate_walk(body.armature, frame_start=12, frame_end=90)
    assert resemblance.lurch(body, 10, 40) <= max(100, 1.2 * own)
    figures = yardstick.footing(body, 12, 90)
    assert figures["drift_mm"] <= 0.1 and (figures["sink_mm"] <= 10 or clip == "run")


@pytest.mark.thorough
@pytest.mark.parametrize("is_added_later", [False, True])
@pytest.mark.parametrize("clip", ["Idle", "Cheer"])
def test_a_walk_leads_into_a_real_clip(yardstick, resemblance, clip, is_added_later):
    body = yardstick.load(next((yardstick.DATA / "characters").glob("*knight*.glb")))
    armature = body.armature
    armature.animation_data.action = None
    for track in armature.animation_data.nla_tracks:
        track.mute = True
    if is_added_later:
        api.generate_walk(armature, frame_end=70)
    played(armature, clip, 71)
    assert not (api.update_walk(armature) if is_added_later else api.generate_walk(armature, frame_end=70)).warnings
    assert resemblance.lurch(body, 45, 72) <= 100
    assert yardstick.footing(body, 1, 70)["drift_mm"] <= 0.1
    hips = yardstick.track(armature, body.legs[0][:1], [1, 70, 80])[body.legs[0][0]][:, :2, 3]
    assert np.linalg.norm(hips[2] - hips[1]) < 0.1 < 1 < np.linalg.norm(hips[1] - hips[0])
