"""The panels, drawn on a stand-in for Blender's layout, since there is no window to draw them in."""

import re
from types import SimpleNamespace

import bpy
from keyed_scenes import dipping_foot
from scenery import curve

from footfall import api
from footfall.operators.base import Job
from footfall.operators.checks import offered_grounds
from footfall.ui import (
    acting_panel,
    game_panel,
    like_panel,
    lint_panel,
    lock_panel,
    measure_panel,
    review_panel,
    rig_panel,
    walk_panel,
)


class Layout:
    """Notes the labels and the buttons. Anything else that is asked of it gives the same layout again."""

    def __init__(self):
        self.labels, self.buttons = [], []

    def label(self, text="", **_):
        self.labels.append(text)

    def operator(self, name, **_):
        self.buttons.append((name, SimpleNamespace()))
        return self.buttons[-1][1]

    def panel(self, *_, **__):
        return self, self

    def __getattr__(self, _):
        return lambda *_, **__: self


def drawn(*modules):
    layout, real = Layout(), bpy.context
    shared = {name: getattr(real, name) for name in ("scene", "view_layer", "window_manager", "preferences")}
    context = SimpleNamespace(**shared, region=SimpleNamespace(width=2000))
    for panel in (cls for module in modules for cls in module.CLASSES if issubclass(cls, bpy.types.Panel)):
        if not hasattr(panel, "poll") or panel.poll(context):
            members = {}
            for base in reversed(panel.__mro__[: panel.__mro__.index(bpy.types.Panel)]):
                members |= {name: each for name, each in vars(base).items() if not name.startswith(("_", "bl_"))}
            type("Drawn", (), members | {"layout": layout})().draw(context)
    return layout


def assert_buttons_are_sound():
    buttons = drawn(
        walk_panel, acting_panel, like_panel, lock_panel, measure_panel, lint_panel, review_panel, game_panel, rig_panel
    ).buttons
    for name, keywords in buttons:
        group, operator = name.split(".")
        assert set(vars(keywords)) <= set(getattr(getattr(bpy.ops, group), operator).get_rna_type().properties.keys())
    return {name.removeprefix("footfall.") for name, _ in buttons}


def test_the_buttons_of_a_walk_pass_only_keywords_that_their_operators_have(scene):
    bpy.ops.footfall.add_mannequin()
    bpy.ops.footfall.generate_walk(frame_end=30)
    bpy.ops.footfall.measure()
    assert {"update_walk", "save_figures", "make_cycle", "remove_from_map"} <= assert_buttons_are_sound()


def test_the_buttons_of_a_clip_pass_only_keywords_that_their_operators_have(scene):
    bpy.context.view_layer.objects.active = dipping_foot()
    bpy.ops.footfall.lint_curves()
    assert {"lock_feet", "show_finding", "fix_curves"} <= assert_buttons_are_sound()
    bpy.ops.footfall.lock_feet()
    assert "remove_walk" in assert_buttons_are_sound()


def test_a_speed_of_nothing_is_explained_once(scene):
    bpy.ops.footfall.add_mannequin()
    bpy.ops.footfall.generate_walk(frame_end=30)
    assert sum("natural pace" in label for label in drawn(walk_panel).labels) == 1
    bpy.ops.footfall.generate_walk(speed=1)
    assert not any("natural pace" in label for label in drawn(walk_panel).labels)


def test_a_curve_that_was_clicked_last_is_offered_as_the_path(scene):
    bpy.ops.footfall.add_mannequin()
    armature, path = bpy.context.object, curve([(0, 0), (3, 0)])
    path.select_set(True)
    bpy.context.view_layer.objects.active = path
    [keywords] = (vars(keywords) for _, keywords in drawn(walk_panel).buttons if hasattr(keywords, "path"))
    bpy.ops.footfall.generate_walk(**keywords)
    assert armature.footfall_settings.path == path
    assert any("natural pace" in label for label in drawn(walk_panel).labels)  # Its settings show at once.


def test_a_mark_shows_its_timing_and_a_walk_that_stops_short_offers_to_fit(scene):
    armature = api.add_mannequin()
    api.generate_walk(armature, frame_end=90, path=curve([(0, 0), (0, -4.2)]), to_standing=True)
    fits = [vars(keywords) for _, keywords in drawn(walk_panel).buttons if len(vars(keywords)) == 1]
    assert {"frame_end", "speed"} <= {keyword for keywords in fits for keyword in keywords}
    bpy.ops.footfall.add_mark()
    assert "0 is whenever it gets here" in drawn(walk_panel).labels
    assert {"add_mark", "pause_walk", "retime_walk"} <= assert_buttons_are_sound()


def test_a_walk_that_outlasts_the_scene_says_so(scene):
    bpy.ops.footfall.add_mannequin()
    for end in (scene.frame_end, scene.frame_end + 1):
        bpy.ops.footfall.generate_walk(frame_end=end)
        assert any("outlasts" in label for label in drawn(walk_panel).labels) == (end > scene.frame_end)


def test_walk_like_says_what_it_learned_and_offers_to_forget_a_clip_that_has_gone(scene):
    source = api.add_mannequin()
    api.generate_walk(source, frame_end=70)
    armature = api.add_mannequin()
    api.generate_walk(armature, frame_end=30)
    armature.footfall_settings.like_object = source
    assert "Press Generate Walk to learn it" in drawn(like_panel).labels
    api.generate_walk(armature)
    assert re.search(r"Learned from \d strides? of 'Mannequin', frames \d+ to", " ".join(drawn(like_panel).labels))
    assert not drawn(like_panel).buttons
    bpy.data.objects.remove(source)
    assert [vars(keywords) for _, keywords in drawn(like_panel).buttons] == [{"like_action": ""}]


def test_a_ground_field_offers_the_sets_meshes_and_collections_and_no_character(scene):
    api.generate_walk(api.add_mannequin(), frame_end=30)
    stage = bpy.data.collections.new("Stage")
    scene.collection.children.link(stage)
    stage.objects.link(bpy.data.objects.new("Boards", bpy.data.meshes.new("Boards")))
    assert offered_grounds(None, bpy.context, "") == ["Stage", "Boards"]


def test_a_warning_is_reported_last_since_the_status_bar_shows_no_other(scene):
    reports = []

    class Warned:
        _warnings, execute, warn = (), Job.execute, Job.warn

        def report(self, kinds, _text):
            reports.extend(kinds)

        def run(self, _context):
            self.warn(("Mind the step",))
            return "Done"

    job = Warned()
    job.execute(bpy.context)
    job.execute(bpy.context)  # as the redo panel does
    assert reports == ["INFO", "WARNING"] * 2
