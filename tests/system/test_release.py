"""The first promise: public names stay, and the manual's examples run."""

import inspect
import json
import re
from pathlib import Path

import bpy
import pytest
from mannequin_helpers import walk
from scenery import curve, ribbon

from footfall import api
from footfall.cli.main import _parser
from footfall.scene.review import render_scene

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
    for name in ("footfall_walk", "footfall_footprint", "footfall_mark", "footfall_rig"):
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
def test_the_manuals_examples_run(addon, page, tmp_path, monkeypatch):
    monkeypatch.setattr(render_scene, "SAMPLES", 1)  # Nobody looks at these pictures.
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
