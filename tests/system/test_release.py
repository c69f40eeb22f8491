"""The two promises: public names stay, and saved files open."""

import inspect
import json
import re
from pathlib import Path

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, joints, places, planted, walk
from scenery import curve, ribbon

from footfall import api
from footfall.cli.main import _parser
from footfall.scene.state.saved_walk import FORMAT, character_of

HERE = Path(__file__).parents[1]
BOOKKEEPING = {"rna_type", "format", "detected", "is_for_walks"}
PAGES = [HERE.parent / "README.md", *sorted((HERE.parent / "docs").glob("*.md"))]


def properties(prefix, struct):
    for each in struct.properties:
        if each.identifier not in BOOKKEEPING and not each.is_hidden:
            yield f"{prefix}.{each.identifier}"
            yield from (f"{prefix}.{each.identifier}={item.identifier}" for item in getattr(each, "enum_items", ()))


def public_names():
    for name in dir(walk):
        kind = getattr(walk, name).get_rna_type()
        if "INTERNAL" not in getattr(bpy.types, kind.identifier).bl_options:
            yield f"ops.{name}"
            yield from properties(f"ops.{name}", kind)
    for name in (name for name in vars(api) if not name.startswith("_")):
        yield f"api.{name}"
        if name != "Refusal":
            yield from (f"api.{name}({parameter})" for parameter in inspect.signature(getattr(api, name)).parameters)
    for name in ("footfall_walk", "footfall_footprint", "footfall_rig"):
        yield from properties(name, bpy.types.Object.bl_rna.properties[name].fixed_type)
    [verbs] = (action.choices for action in _parser("footfall")._actions if isinstance(action.choices, dict))
    for verb, parser in verbs.items():
        yield from (f"cli.{verb} {flag}" for action in parser._actions for flag in action.option_strings)
    armature = api.add_mannequin()
    api.generate_walk(armature, frame_end=50)
    report = api.measure(armature)
    yield from (f"measure.{field}" for field in report)
    yield from (f"measure.{part}.{field}" for part in ("contacts", "limbs") for field in report[part][0])
    yield from (f"lint.{field}" for field in api.lint_curves(armature))


def test_no_public_name_goes_and_none_comes_by_accident(scene):
    assert sorted(public_names()) == json.loads((HERE / "public_names.json").read_text())


def controls_of(armature):
    return [obj for obj in controls("footprint") if obj["footfall_armature"] == armature]


def test_a_file_of_format_1_plays_updates_and_gives_back_its_own_action(addon):
    bpy.ops.wm.open_mainfile(filepath=str(HERE / "saved" / "format_1.blend"))
    armature, frames = bpy.data.objects["Rig"], np.arange(1, 71)
    bpy.context.view_layer.objects.active = armature
    saved = joints(armature, frames)
    planted(armature)
    assert (armature.footfall_settings.style, armature.footfall_rig.real_height_m) == ("BRISK", 1.75)
    for name in ("Walk", "Hurry"):
        walk.update_walk(name=name)
    assert np.abs(joints(armature, frames) - saved).max() < 0.05  # A better solver may move a knee, but not far.
    footprint = controls_of(armature)[2]
    frame, foot = [footprint.footfall_footprint.frame_down + 5], f"foot.{footprint.name[-1]}"
    was = places(armature, foot, frame)
    footprint.location.x += 0.05
    bpy.context.view_layer.objects.active = footprint
    walk.update_walk()
    assert (places(armature, foot, frame) - was)[0, 0] == pytest.approx(0.05, abs=2e-3)
    walk.generate_walk(name="Walk")
    for name in ("Hurry", "Walk"):
        walk.remove_walk(name=name)
    assert armature.animation_data.action.name == "Idle"
    assert not controls_of(armature)


def test_a_file_of_format_1_keeps_its_lock_and_its_cycle(addon):
    bpy.ops.wm.open_mainfile(filepath=str(HERE / "saved" / "format_1.blend"))
    locked, frames = bpy.data.objects["Locked"], np.arange(1, 31)
    saved = joints(locked, frames)
    api.update_walk(locked)
    assert np.abs(joints(locked, frames) - saved).max() < 0.02
    api.remove_walk(locked)
    assert locked.animation_data.action.name == "Walk Baked"
    assert not controls_of(locked)
    report = api.measure(bpy.data.objects["Cycling"])
    assert report["in_place"] and not report["faults"]


def test_a_newer_format_is_refused(scene):
    armature = api.add_mannequin()
    walk.generate_walk(frame_end=20)
    character_of(armature).format = FORMAT + 1
    for operator in (walk.generate_walk, walk.update_walk, walk.remove_walk, walk.bake):
        with pytest.raises(RuntimeError, match="newer Footfall"):
            operator()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if heading else []
        assert not heading or heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_the_manuals_examples_run(addon, page, tmp_path):
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        if "add_mannequin" not in example:
            curve([(0, 0), (0, -3)], name="Road")
            for name in ("Floor", "Terrain", "Hills"):
                ribbon(name, [(-9, 0), (9, 0)])
            api.generate_walk(api.add_mannequin(), frame_end=60)
            walk.make_cycle()
            walk.remove_walk()
        exec(example, {"bpy": bpy})
        assert bpy.data.actions
