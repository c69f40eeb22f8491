"""Walk Like. The clips are Footfall's own walks in other styles, baked, so that what they should teach is known."""

import json

import biped_rigs
import bpy
import numpy as np
import pytest
from bvh_files import write_bvh
from clips import baked_walk, spoil
from mannequin_helpers import controls, hips, joints, key_bone, key_speed, knee_jolt, mannequin, places, planted, walk
from rig_builder import build
from scenery import added, curve, hills, stairs
from shots import reopened
from snapshots import snapshot

from footfall import api
from footfall.cli.main import main
from footfall.geometry.arrays import length, unit
from footfall.scene.core import versions
from footfall.scene.core.sampling import sample_bones
from footfall.scene.rig.rig import read_rig
from footfall.scene.walk import live_update

LAST = 120
STEADY = np.arange(30, 110, 0.5)
ODD = {"style": "SNEAK", "pace": 0.8, "arm_swing": 2.0, "toe_out": 0.3}


def directions(armature, frames):
    """By part, (frames, segments, 3): where the limbs and the trunk point, for a walk towards -Y."""
    body = read_rig(armature).bone_map
    legs = [(*leg.segments, leg.foot) for leg in body.legs]
    arms = [(arm.upper_arm, arm.forearm, arm.hand) for arm in body.arms]
    parts = {"legs": legs, "arms": arms, "trunk": [(leg[0], arm[0]) for leg, arm in zip(legs, arms, strict=False)]}
    at = {bone: each[:, :3, 3] for bone, each in sample_bones(armature, body.bones, frames).items()}
    segments = {
        part: [at[b] - at[a] for limb in limbs for a, b in zip(limb, limb[1:], strict=False)]
        for part, limbs in parts.items()
    }
    segments["trunk"] = [sum(segments["trunk"])] if arms else []
    return {part: unit(np.stack(each, axis=1)) for part, each in segments.items() if each}


def looks(armature, frames=STEADY):
    """What no difference of phase changes: how far each segment points each way, at least, halfway and at most."""
    return {
        part: np.linspace(each.min(axis=0), each.max(axis=0), 3) for part, each in directions(armature, frames).items()
    }


def apart(one, other):
    """Roughly in degrees, by part."""
    return {part: np.degrees(np.sqrt((length(one[part] - other[part]) ** 2).mean())) for part in one}


def speed(armature):
    return length(np.diff(hips(armature, [20, 110]), axis=0))[0] * 24 / 90


def stances(report):
    """For each foot, the share of the stride that it is down."""
    spells = [(each["foot"], each["frame_end"] - each["frame_start"]) for each in report["contacts"]]
    frames = np.array([np.median([down for foot, down in spells if foot == own]) for own in sorted(dict(spells))])
    return frames / frames.mean() * report["stance"]


def actor(kind="BIPED", **settings):
    return baked_walk(mannequin(kind), LAST, **(settings or ODD))


def walker(kind="BIPED", **settings):
    armature = mannequin(kind)
    api.generate_walk(armature, **{"frame_end": LAST} | settings)
    return armature


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("BIPED", ODD), ("BIPED", {"style": "LIMP", "variation": 0}), ("BIPED", {"style": "MARCH"}),
     ("BIPED", {"speed": 3.5, "lean": 0.3}), ("QUADRUPED", {"gait": "PACE"}), ("HEXAPOD", {"foot_lift": 3})],
    ids=["sneak", "limp", "march", "run", "pace", "ant"],
)  # fmt: skip
def test_a_body_walks_like_its_twin_and_as_fast(scene, kind, settings):
    source = walker(kind, **settings)
    armature = walker(kind, like_object=source)
    assert max(apart(looks(source), looks(armature)).values()) < 5
    ours, theirs = planted(armature), api.measure(source)
    assert ours["speed"] == pytest.approx(theirs["speed"], rel=0.06)
    assert stances(ours) == pytest.approx(stances(theirs), abs=0.07)


def test_the_message_names_the_frames_and_only_the_asked_ones_are_learned(scene):
    source = mannequin()
    api.generate_walk(source, frame_end=100, style="STRUT")
    api.generate_walk(source, name="Later", frame_start=101, frame_end=260, **ODD)
    api.bake(source)
    armature = mannequin()
    message = api.generate_walk(armature, frame_end=LAST, like_object=source, like_start=150, like_end=260).message
    first, last = map(int, message.rpartition("frames ")[2].split(" to "))
    assert 150 <= first < last <= 260
    assert max(apart(looks(source, STEADY + 140), looks(armature)).values()) < 3


@pytest.mark.parametrize("lacking", [0, 1], ids=["closed", "a frame short"])
def test_its_own_cycle_in_place_is_enough_and_the_shot_is_left_alone(scene, lacking):
    armature = walker(**ODD)
    wanted, pace = looks(armature), speed(armature)
    api.make_cycle(armature, name="Mine")
    cycle = bpy.data.actions["Mine"]
    cycle.frame_end -= lacking
    api.generate_walk(armature, reset=True, frame_end=LAST, like_action="Mine")
    assert max(apart(wanted, looks(armature)).values()) < 3 + lacking
    assert speed(armature) == pytest.approx(pace, rel=0.08)
    assert [obj.name for obj in bpy.data.objects if obj.type == "ARMATURE" and not obj.get("footfall_role")] == [
        armature.name
    ]
    planted(armature)


def test_feet_hold_where_the_clips_slid_and_the_speed_is_that_of_its_feet(scene):
    source = actor()
    pace = speed(source)
    armature = walker(like_object=spoil(source, share=0.3, last=LAST))
    planted(armature)
    assert speed(armature) == pytest.approx(pace, rel=0.08)


@pytest.mark.parametrize("sketch", [biped_rigs.unreal, biped_rigs.max_biped, biped_rigs.daz])
def test_another_rig_of_another_size_walks_like_it_at_its_own_pace(scene, sketch):
    source, armature = actor(), build(sketch())
    armature.scale = [2 * each for each in armature.scale]
    api.generate_walk(armature, frame_end=170, like_object=source)
    assert max(apart(looks(source), looks(armature, 1.41 * STEADY)).values()) < 5
    ours, theirs = planted(armature, sink=0.01), api.measure(source)
    assert ours["speed"] / theirs["speed"] == pytest.approx(
        np.sqrt(ours["leg_length"] / theirs["leg_length"]), rel=0.12
    )


@pytest.mark.parametrize("up", ["Y", "Z"])
def test_a_capture_that_plays_in_slow_motion_or_on_a_wall_teaches_the_same(scene, tmp_path, up):
    scene.render.fps = 120
    source = baked_walk(mannequin(), 400, style="STRUT")
    write_bvh(source, tmp_path / "take.bvh", "XYZ", 400)
    wanted, pace = looks(source, np.arange(20, 380, 3)), length(np.diff(hips(source, [1, 361]), axis=0))[0] / 3
    scene.render.fps = 24
    bpy.ops.import_anim.bvh(filepath=str(tmp_path / "take.bvh"), axis_up=up, axis_forward="-Z" if up == "Y" else "Y")
    armature = mannequin()
    assert "120 frames a second" in api.generate_walk(armature, frame_end=LAST, like_object="take").message
    assert max(apart(wanted, looks(armature)).values()) < 3.5
    assert speed(armature) == pytest.approx(pace, rel=0.1)


def test_the_posture_stays_as_it_stands_turns_and_climbs(scene):
    source = actor()
    stoop = looks(source)["trunk"][1, 0, 2]
    armature = walker(like_object=source, from_standing=True, to_standing=True)
    standing = directions(armature, [1, LAST])
    assert standing["trunk"][:, 0, 2] == pytest.approx(stoop, abs=0.04)
    assert hips(armature, [1, LAST])[:, 2].max() < hips(source, STEADY)[:, 2].max() + 0.02
    for route in (
        {"ground": stairs(start=1.0)},
        {"ground": hills(), "path": curve([(0, 0), (0, -1.5), (2, -2)], "BEZIER")},
    ):
        api.generate_walk(armature, to_standing=False, **route)
        planted(armature, sink=6e-3)
        assert np.median(directions(armature, STEADY)["trunk"][:, 0, 2]) < stoop + 0.02
        assert knee_jolt(armature, range(1, LAST)) < 9000


def test_tiptoe_stays_tiptoe(scene):
    source = actor(style="NEUTRAL")
    animation = source.animation_data
    animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
    animation.action, animation.action_blend_type = None, "COMBINE"
    for side in "LR":
        key_bone(source, f"foot.{side}", 1, turn=0.45)
    heights = places(source, "foot.L", STEADY)[:, 2] - places(source, "toe.L", STEADY)[:, 2]
    armature = walker(like_object=source, to_standing=True)
    assert np.median(heights) > 0.1
    assert places(armature, "foot.L", [*STEADY, LAST])[:, 2].min() > armature.data.bones["foot.L"].head_local.z + 0.015
    planted(armature)


def test_the_amount_runs_from_its_own_gait_past_the_clips_and_can_be_keyed(scene):
    source, own = actor(), walker()
    armature = walker(like_object=source, like_amount=0)
    assert np.abs(joints(armature, STEADY) - joints(own, STEADY)).max() < 1e-5

    def stoop(frames=STEADY):
        return np.arccos(directions(armature, frames)["trunk"][:, 0, 2]).mean()

    stoops = [stoop()]
    for amount in (0.5, 1, 1.5):
        api.generate_walk(armature, like_amount=amount)
        planted(armature)
        stoops.append(stoop())
    assert np.diff(stoops) == pytest.approx((stoops[2] - stoops[0]) / 2, rel=0.15)

    settings = armature.footfall_settings
    for frame, settings.like_amount in ((30, 0), (70, 1)):
        settings.keyframe_insert("like_amount", frame=frame)
    assert "Like Amount" in api.update_walk(armature).warnings[0]
    api.generate_walk(armature)
    assert [stoop(range(1, 26)), stoop(range(80, LAST))] == pytest.approx(stoops[:3:2], abs=0.03)
    planted(armature)
    scene.frame_set(50)
    assert not api.update_walk(armature).warnings
    assert "muted" in api.generate_walk(armature, like_amount=1).warnings[0]


@pytest.mark.parametrize("part", ["LEGS", "TRUNK", "ARMS"])
def test_it_can_be_limited_to_one_part(scene, part):
    source, own = looks(clip := actor()), looks(walker())
    seen = looks(walker(like_object=clip, like_part=part))
    for each in seen:
        assert (apart(seen, source)[each] < apart(seen, own)[each]) == (each == part.lower())


def test_sliders_apply_on_top(scene):
    armature = walker(like_object=actor())
    before, pace = looks(armature), speed(armature)
    api.generate_walk(armature, lean=0.2, arm_swing=0, pace=1.3)
    after = looks(armature)
    assert np.arccos(after["trunk"][1, 0, 2]) - np.arccos(before["trunk"][1, 0, 2]) == pytest.approx(0.2, abs=0.05)
    assert np.ptp(after["arms"][:, 0, 1]) < np.ptp(before["arms"][:, 0, 1]) / 4
    assert speed(armature) == pytest.approx(1.3 * pace, rel=0.04)
    planted(armature)


def test_a_keyed_speed_passes_from_the_walks_clip_to_the_runs(scene):
    walking, running = actor(), actor(speed=3.5, lean=-0.2, arm_swing=2.0)
    armature = walker(like_object=walking, run_like_object=running, frame_end=240)
    key_speed({100: speed(walking), 130: 3.5})
    api.generate_walk(armature)
    assert max(apart(looks(walking), looks(armature, STEADY - 20)).values()) < 3.5
    assert max(apart(looks(running), looks(armature, STEADY + 125)).values()) < 3.5
    planted(armature, drift=2e-4)  # It rocks from heel to ball between two samples, and no one point is still in both.
    with pytest.raises(api.Refusal, match="no faster"):
        api.generate_walk(armature, like_object=running, run_like_object=walking)


def test_a_later_walk_fades_from_one_style_into_the_next(scene):
    sneaking, strutting = actor(), actor(style="STRUT")
    armature = walker(like_object=sneaking, frame_end=60)
    api.generate_walk(armature, name="Later", frame_start=61, frame_end=200, like_object=strutting)
    stoop = np.degrees(np.arccos(directions(armature, range(40, 120))["trunk"][:, 0, 2]))
    assert np.abs(np.diff(stoop)).max() < 0.06 * np.ptp(stoop)
    assert max(apart(looks(strutting), looks(armature, STEADY + 85)).values()) < 3


def with_ear_and_jaw(armature):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for name, y in (("ear", 0.0), ("jaw", -0.05)):
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = (0.05, y, 1.65), (0.05, y, 1.7), armature.data.edit_bones["head"]
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def test_on_its_own_rig_an_ear_comes_too_and_a_jaw_that_the_clip_leaves_still_goes_on_talking(scene):
    armature = with_ear_and_jaw(mannequin())
    api.make_cycle(armature, name="Mine")
    clip, ear = armature.animation_data.action, armature.pose.bones["ear"]
    last = clip.frame_range[1]
    for frame, turn in ((0, 0.2), (last / 2, 0.8), (last, 0.2)):
        key_bone(armature, "ear", frame, turn)
        ear.location.y = turn / 10
        ear.keyframe_insert("location", frame=frame)
    key_bone(armature, "jaw", 0, 0)
    clip = clip.copy()
    armature.animation_data.action = None
    ear.matrix_basis.identity()
    key_bone(armature, "jaw", 1, 0), key_bone(armature, "jaw", LAST, 0.5)
    api.generate_walk(armature, frame_end=LAST, like_action=clip, hand_over=False)
    seen = []
    for frame in range(60, LAST + 1):
        scene.frame_set(frame)
        seen.append((ear.rotation_quaternion.angle, 10 * ear.location.y))
    assert [*np.min(seen, axis=0), *np.max(seen, axis=0)] == pytest.approx([0.2, 0.2, 0.8, 0.8], abs=0.03)
    assert armature.pose.bones["jaw"].rotation_quaternion.angle == pytest.approx(0.5, abs=1e-3)


def test_on_a_stouter_body_the_arms_keep_out_of_the_trunk(scene):
    source, armature = actor(style="NEUTRAL"), mannequin()
    [mesh] = armature.children
    trunk = {mesh.vertex_groups[name].index for name in ("pelvis", "spine")}
    for vertex in (each for each in mesh.data.vertices if each.groups[0].group in trunk):
        vertex.co.x *= 2.2
    armature.data.bones["forearm.L"].name = "lower_arm.L"  # no longer the clip's own rig
    api.generate_walk(armature, frame_end=LAST, like_object=source)
    aside = (places(armature, "hand.L", STEADY) - hips(armature, STEADY))[:, 0]
    assert (places(source, "hand.L", STEADY) - hips(source, STEADY))[:, 0].max() < 0.33 < np.median(aside)


def test_what_was_learned_outlives_its_source_and_the_file(scene, tmp_path):
    source = actor()
    armature = walker(like_object=source)
    wanted, name = joints(armature, STEADY), armature.name
    bpy.data.batch_remove([source.animation_data.action, source])
    reopened(tmp_path)
    armature = bpy.data.objects[name]
    for job in (api.update_walk, api.generate_walk):
        outcome = job(armature)
        assert not outcome.warnings and "Learned" not in outcome.message
        assert np.abs(joints(armature, STEADY) - wanted).max() < 1e-4
    api.generate_walk(armature, like_action="")
    assert np.abs(joints(armature, STEADY) - joints(walker(), STEADY)).max() < 1e-4


def test_it_learns_once_and_again_when_the_clip_changes(scene):
    source = actor()
    armature = walker(like_object=source)
    assert "Learned" not in api.generate_walk(armature, speed=1).message
    versions.playing_curves(source.animation_data)[0].keyframe_points[0].co.y += 0.01
    assert "Learned" in api.generate_walk(armature).message


def test_a_dragged_footprint_and_live_update_work_as_in_any_walk(scene):
    source, armature = actor(), walker()
    armature.footfall_settings.id_data.users_collection[0].footfall.live_update = True
    live_update.follow_changes()
    armature.footfall_settings.like_object = source
    assert live_update.follow_changes() and not live_update.follow_changes()
    assert max(apart(looks(source), looks(armature)).values()) < 3
    before = joints(armature, range(1, LAST))
    controls("footprint")[2].location.x += 0.1
    assert live_update.follow_changes()
    assert 0.09 < np.abs(joints(armature, range(1, LAST)) - before).max() < 0.13
    planted(armature)


def test_a_saved_style_takes_what_was_learned_to_another_file(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(bpy.utils, "user_resource", lambda *_, **__: str(tmp_path))
    wanted = joints(walker(like_object=actor(), like_amount=0.8), STEADY)
    walk.save_style(name="Thief")
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = walker(like_object=actor(style="MARCH"))
    bpy.utils.execfile(str(tmp_path / "Thief.py"))
    api.generate_walk(armature)
    assert np.abs(joints(armature, STEADY) - wanted).max() < 1e-4


def test_cycles_and_sets_are_like_the_clip_too(scene):
    source = actor()
    armature = walker(like_object=source)
    api.make_locomotion_set(armature, root_motion=True)
    assert max(apart(looks(source), looks(armature)).values()) < 3.5
    stoop = looks(source)["trunk"][1, 0, 2]
    for action in (each for each in bpy.data.actions if each.use_cyclic):
        versions.assign(armature.animation_data, action)
        assert np.median(directions(armature, range(20))["trunk"][:, 0, 2]) == pytest.approx(stoop, abs=0.06), (
            action.name
        )


def backwards():
    source = mannequin()
    api.make_cycle(source, direction="BACKWARD")
    return {"like_object": source}


REFUSED = {
    "no whole stride": lambda: {"like_object": actor(), "like_start": 10, "like_end": 28},
    "no whole stride: no foot": lambda: {"like_object": mannequin()},
    "4 legs, and this body has 2": lambda: {"like_object": actor("QUADRUPED", gait="WALK")},
    "backwards or sideways": backwards,
    "moves no bone": lambda: {"like_action": bpy.data.actions.new("Empty")},
    "is no armature": lambda: {"like_object": added("Thing")},
    "no action named 'Gone'": lambda: {"like_action": "Gone"},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_clip_that_cannot_teach_is_refused_with_the_cause_and_nothing_changes(scene, cause):
    settings, armature = REFUSED[cause](), walker()
    before = snapshot()
    with pytest.raises(api.Refusal, match=cause):
        api.generate_walk(armature, **settings)
    assert snapshot() == before and not armature.footfall_settings.like_learned


def test_the_command_line_learns_from_a_file(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wanted = looks(source := actor())
    write_bvh(source, tmp_path / "take.bvh", "XYZ", LAST)
    bpy.ops.wm.read_homefile(use_empty=True)
    mannequin()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"), copy=True)
    assert main(["walk", "hero.blend", "--like", "take.bvh", "--like-start", "20", "--frame-end", str(LAST)]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "hero_walk.blend"))
    assert max(apart(wanted, looks(bpy.data.objects["Mannequin"])).values()) < 3.5
    assert main(["walk", "hero.blend", "--like", "hero.blend"]) == 2


@pytest.mark.thorough
@pytest.mark.parametrize("clip", ["cmu_138_01_march", "cmu24_137_33_old", "cmu24_136_09_crouch", "cmu24_136_27_tiptoe"])
def test_a_real_character_walks_like_a_real_capture_by_the_outside_measures(scene, yardstick, resemblance, clip):
    body = yardstick.load(yardstick.DATA / "characters" / "m2m_human_unreal_names.glb")
    facts = json.loads((yardstick.DATA / "joints.json").read_text())[f"{clip}.bvh"]
    bpy.ops.import_anim.bvh(filepath=str(yardstick.DATA / "clips" / f"{clip}.bvh"), use_fps_scale=True)
    first, last = (round(frame / (1 if "cmu24" in clip else 5)) for frame in facts["useful_frames"])
    source = yardstick.Body(bpy.data.objects[clip], facts["legs"], facts["arms"])
    api.generate_walk(body.armature, frame_start=1, frame_end=LAST, like_object=clip, like_start=first, like_end=last)
    distance = resemblance.distance(resemblance.strides(source, first, last), resemblance.strides(body, 1, LAST))
    assert distance["mean"] <= 6 and max(distance.values()) <= 9
    footing = yardstick.footing(body, 1, 40)
    assert footing["drift_mm"] <= 0.1 and max(footing["sink_mm"], footing["hover_mm"]) <= 5
    assert yardstick.knee_jolt(body, 1, LAST) <= max(9000, 1.2 * yardstick.knee_jolt(source, first, last))
