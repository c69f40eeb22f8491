"""Whatever the animator does to an action that Footfall made, no job throws it away."""

from pathlib import Path

import bpy
import pytest
from clips import baked_walk, spoil
from mannequin_helpers import controls, key_speed, mannequin, walk
from snapshots import snapshot

from footfall import api
from footfall.scene.animation.actions import is_edited
from footfall.scene.core import versions
from footfall.scene.state.saved_walk import active_walk, character_of
from footfall.scene.walk.live_update import follow_changes, trouble_with

RELEASE_FILE = str(Path(__file__).parents[1] / "saved" / "format_1.blend")


def busiest_curve(action):
    """One that every update rewrites."""
    curves = [each for each in versions.all_curves(action) if "shin" in each.data_path] or versions.all_curves(action)
    return max(curves, key=lambda each: len({key.co.y for key in each.keyframe_points}))


def on_curve(name, value):
    return lambda action: setattr(busiest_curve(action), name, value)


def on_key(name, value):
    return lambda action: setattr(busiest_curve(action).keyframe_points[2], name, value)


def add_noise(action):
    busiest_curve(action).modifiers.new("NOISE").strength = 0.01


def toggle_repeats(action):
    modifiers = busiest_curve(action).modifiers
    if modifiers:
        modifiers.remove(modifiers[0])
    else:
        modifiers.new("CYCLES")


def step_all_keys(action):
    for key in busiest_curve(action).keyframe_points:
        key.interpolation = "CONSTANT"


def drag_handle(action):
    key = busiest_curve(action).keyframe_points[2]
    key.interpolation, key.handle_right_type = "BEZIER", "FREE"
    key.handle_right = key.co.x + 0.5, key.co.y + 0.01


def mute_group(action):
    versions.all_groups(action)[0].mute = True


def key_another_slot(action):
    if versions.HAS_SLOTS:
        versions.curves_of(action, action.slots.new("OBJECT", "Prop")).new("scale").keyframe_points.insert(1, 2)
    else:
        action.fcurves.new("scale").keyframe_points.insert(1, 2)


EDITS = {
    "noise": add_noise,
    "cycles": toggle_repeats,
    "curve": lambda action: versions.curves_of(action).new("color").modifiers.new("GENERATOR"),
    "slot": key_another_slot,
    "handle": drag_handle,
    "handle type": on_key("handle_left_type", "VECTOR"),
    "easing": on_key("interpolation", "BOUNCE"),
    "stepped": step_all_keys,
    "key type": on_key("type", "EXTREME"),
    "extrapolation": on_curve("extrapolation", "LINEAR"),
    "mute": on_curve("mute", True),
    "lock": on_curve("lock", True),
    "muted group": mute_group,
    "marker": lambda action: action.pose_markers.new("Trips"),
    "frame range": lambda action: setattr(action, "use_frame_range", not action.use_frame_range),
    "asset": lambda action: action.asset_mark(),
    "note": lambda action: action.__setitem__("note", "Keep this take"),
}


def a_walk():
    armature = mannequin()
    api.generate_walk(armature, frame_end=30)
    return armature, active_walk(armature).action


def a_target():
    return a_walk()[0], controls("target")[0].animation_data.action


def a_part_baked():
    armature = a_walk()[0]
    api.generate_walk(armature, name="Next", frame_start=31, frame_end=40)
    api.bake(armature, "Walk")
    return armature, bpy.data.actions["Walk Baked"]


def a_set():
    armature = mannequin()
    api.make_locomotion_set(armature)
    return armature, bpy.data.actions["Run_Forward"]


def a_lock():
    armature = spoil(baked_walk(mannequin(), last=30), last=30)
    api.lock_feet(armature)
    return armature, armature.animation_data.action


def a_duplicate():
    a_walk()
    bpy.ops.object.duplicate()
    strip = bpy.context.object.animation_data.nla_tracks[0].strips[0]
    versions.assign(strip, strip.action.copy())
    return bpy.context.object, strip.action


def lengthen(armature):
    return api.generate_walk(armature, frame_end=50)


def has_noise(action):
    return any(modifier.type == "NOISE" for each in versions.all_curves(action) for modifier in each.modifiers)


def saved_and_opened(tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    return bpy.data.actions


@pytest.mark.parametrize("make", [a_walk, a_target, a_part_baked, a_set, a_lock])
def test_every_kind_of_edit_is_noticed_and_looking_at_the_curves_is_none(scene, make):
    action = make()[1]
    for each in versions.all_curves(action):
        each.select = each.hide = True
        for key in each.keyframe_points:
            key.select_control_point = not key.select_control_point
        each.update()
    assert not is_edited(action.copy())
    for name, edit in EDITS.items():
        copy = action.copy()
        edit(copy)
        assert is_edited(copy), name


def test_a_change_to_a_cycles_own_modifier_or_handle_is_an_edit(scene):
    api.make_cycle(mannequin())
    repeated, tilted = (bpy.data.actions["Walk_Forward"].copy() for _ in range(2))
    busiest_curve(repeated).modifiers[0].cycles_after = 3
    busiest_curve(tilted).keyframe_points[2].handle_left.y += 0.01
    assert is_edited(repeated) and is_edited(tilted)


@pytest.mark.parametrize(
    ("make", "job"),
    [
        (a_walk, lengthen),
        (a_walk, api.remove_walk),
        (a_walk, api.bake),
        (a_target, api.remove_walk),
        (a_target, api.bake),
        (a_part_baked, api.bake),
        (a_duplicate, lengthen),
        (a_set, api.make_locomotion_set),
        (a_lock, api.lock_feet),
        (a_lock, api.update_walk),
        (a_lock, api.remove_walk),
    ],
    ids=lambda function: function.__name__,
)
def test_noise_is_still_in_the_saved_file_after_a_job_that_replaces_its_action(scene, tmp_path, make, job):
    armature, action = make()
    add_noise(action)
    warnings = job(armature).warnings
    if job not in (api.bake, api.lock_feet):  # These play the edit on.
        assert any(f"'{action.name}'" in warning and "kept" in warning for warning in warnings)
    name = action.name
    assert has_noise(saved_and_opened(tmp_path)[name])


@pytest.mark.parametrize("make", [a_walk, a_target])
@pytest.mark.parametrize("edit", ["noise", "handle", "stepped", "key type", "lock"])
def test_an_update_leaves_an_edit_where_it_is_and_it_still_counts_afterwards(scene, make, edit):
    armature, action = make()
    EDITS[edit](action)
    keys = [key.co[:] for key in busiest_curve(action).keyframe_points]
    for footprint in controls("footprint"):
        footprint.location.x += 0.02
        footprint.footfall_footprint.frame_up -= 1
    warnings = api.update_walk(armature).warnings
    if edit in ("handle", "stepped", "lock"):  # New keys would spoil these.
        assert [key.co[:] for key in busiest_curve(action).keyframe_points] == keys
    assert bool(warnings) == action.use_fake_user == action.name.endswith("(edited)")
    api.remove_walk(armature)
    assert action.use_fake_user and is_edited(action)


def test_live_update_says_that_it_set_an_edit_aside(scene):
    armature, action = a_walk()
    character_of(armature).live_update = True
    follow_changes()
    add_noise(action)
    armature.footfall_settings.frame_end = 40
    follow_changes()
    assert has_noise(action) and action.use_fake_user
    assert action.name in trouble_with(active_walk(armature))


def test_a_targets_action_is_kept_when_it_was_pushed_down(scene, tmp_path):
    action = a_target()[1]
    add_noise(action)
    animation = controls("target")[0].animation_data
    animation.nla_tracks.new().strips.new("Step", 1, action)
    animation.action = None
    walk.remove_walk()
    assert any(map(has_noise, saved_and_opened(tmp_path)))


def test_a_walks_strip_keeps_its_fades_and_keys_and_leaves_its_neighbours_alone(scene):
    armature = mannequin()
    for name, start, end in (("A", 1, 10), ("B", 20, 30), ("C", 70, 80)):
        api.generate_walk(armature, name=name, frame_start=start, frame_end=end)
    tracks = armature.animation_data.nla_tracks
    strip = tracks["Footfall Walks"].strips["B"]
    strip.blend_out, strip.use_animated_influence = 4, True
    strip.fcurves[0].keyframe_points.insert(40, 0.25)
    for span, later in (((15, 25), (70, 80)), ((55, 70), (70, 80)), ((10, 25), (25, 35)), ((10, 70), (70, 80))):
        api.generate_walk(armature, name="B", frame_start=span[0], frame_end=span[1])
        strips = tracks["Footfall Walks"].strips
        assert strips["B"] == strip  # Only so can it keep its modifiers, which a script cannot add.
        assert [(each.frame_start, each.frame_end) for each in strips] == [(1, 10), span, later]
        assert (strip.action_frame_start, strip.action_frame_end, strip.scale) == (*span, 1)
    api.bake(armature, "A")
    strip = tracks["Footfall Walks"].strips["B"]
    assert (strip.blend_out, strip.fcurves[0].evaluate(40)) == (4, 0.25)


def test_a_lock_of_a_clip_with_noise_and_markers_is_not_taken_for_edited(scene):
    armature = spoil(baked_walk(mannequin(), last=30), last=30)
    source = armature.animation_data.action
    source.pose_markers.new("Step")
    versions.curves_of(source).find('pose.bones["head"].rotation_quaternion', index=1).modifiers.new("NOISE")
    before = snapshot()["data"]
    api.lock_feet(armature)
    del armature.animation_data.action["footfall_details"]  # As the first release saved it.
    assert not api.update_walk(armature).warnings
    assert not api.remove_walk(armature).warnings
    assert snapshot()["data"] == before


def test_the_first_releases_actions_are_unedited_until_they_are_edited(addon):
    bpy.ops.wm.open_mainfile(filepath=RELEASE_FILE)
    source = active_walk(bpy.data.objects["Locked"]).source
    made = [action for action in bpy.data.actions if "footfall_checksums" in action and action != source]
    assert len(made) == 10
    for action in made:
        original = source if "Locked" in action.name else None
        assert not is_edited(action, original), action.name
        for name in ("noise", "stepped", "handle", "marker"):
            copy = action.copy()
            copy.use_fake_user = action.use_fake_user
            EDITS[name](copy)
            assert is_edited(copy, original), (action.name, name)


def test_removing_a_walk_says_where_the_keys_on_its_settings_are(scene):
    armature = mannequin()
    api.generate_walk(armature, frame_end=20)
    action = key_speed({1: 1, 20: 2}).animation_data.action
    [warning] = api.remove_walk(armature).warnings
    assert "walk's settings" in warning and action.name in warning and action.use_fake_user
