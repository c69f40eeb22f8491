"""Data flows one way: only the outer layers know Blender, and nothing needs more than Blender ships."""

import ast
import sys
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLENDER = {
    "addon_utils",
    "bl_operators",
    "blf",
    "bmesh",
    "bpy",
    "bpy_extras",
    "gpu",
    "gpu_extras",
    "imbuf",
    "io_scene_fbx",
    "mathutils",
}
# For each folder, its parts from the lowest up. A part may import from its own layer and from those before it.
LAYERS = {
    "": [
        {"errors", "files", "geometry"},
        {"anatomy", "mannequins"},
        {"analysis"},
        {"solver", "review"},
        {"scene"},
        {"api", "operators", "ui"},
        {"cli", "registration"},
    ],
    "solver": [
        {"body", "footfalls", "footprints", "gaits", "style", "timeline"},
        {"terrain", "likeness", "acting", "key_poses"},
        {"planning"},
        {"strides", "locking"},
        {"gait_curves"},
        {"posing"},
        {"cycles", "learning"},
    ],
    "scene": [
        {"core"},
        {"animation", "world"},
        {"rig"},
        {"state"},
        {"measure"},
        {"lock", "lint", "likeness"},
        {"walk", "review", "sparse"},
        {"game"},
    ],
}
TEST_TOOLS = {"bodies", "hypothesis", "numpy", "pytest"}
WITHOUT_BLENDER = set().union(*LAYERS[""][:4])
SOURCES = sorted(
    path for name in set().union(*LAYERS[""]) for path in [*ROOT.glob(f"{name}.py"), *ROOT.glob(f"{name}/**/*.py")]
)


def imports(path):
    """Each imported name, in full, and whether the import is relative."""
    package = ".".join(("footfall", *path.relative_to(ROOT).parts[:-1]))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{module}.{alias.name}", node.level > 0) for alias in node.names)


def parts_of(path):
    return path.relative_to(ROOT).with_suffix("").parts


@pytest.mark.parametrize("folder", LAYERS)
def test_every_part_has_a_layer(folder):
    parts = {path.stem for path in (ROOT / folder).glob("*.py")}
    parts |= {path.parent.name for path in (ROOT / folder).glob("*/__init__.py")}
    assert parts - {"dev", "__init__"} == set().union(*LAYERS[folder])


@pytest.mark.parametrize("folder", LAYERS)
def test_a_layer_imports_only_what_lies_beneath_it(folder):
    ranks, depth = {name: rank for rank, layer in enumerate(LAYERS[folder]) for name in layer}, len(Path(folder).parts)
    faults = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in SOURCES
        if path.is_relative_to(ROOT / folder) and parts_of(path)[depth] != "__init__"
        for name, _ in imports(path)
        if name.startswith(f"footfall.{folder}")
        and ranks.get(name.split(".")[depth + 1], 0) > ranks[parts_of(path)[depth]]
    ]
    assert not faults


def test_only_the_outer_layers_know_blender_and_none_needs_more_than_it_ships():
    shipped = sys.stdlib_module_names | {"numpy"}
    faults = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in SOURCES
        for name, relative in imports(path)
        if not relative
        and name.split(".")[0] not in (shipped if parts_of(path)[0] in WITHOUT_BLENDER else shipped | BLENDER)
    ]
    assert not faults


def test_a_class_name_means_one_thing():
    nodes = (node for path in SOURCES for node in ast.parse(path.read_text(encoding="utf-8")).body)
    counts = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert not [name for name, count in counts.items() if count > 1]


def test_the_tests_of_the_solver_and_of_geometry_need_no_blender():
    tests = ROOT / "tests"
    for path in [*tests.glob("solver/*.py"), *tests.glob("geometry/*.py"), tests / "support" / "bodies.py"]:
        for top, part, *_ in (f"{name}.".split(".") for name, _ in imports(path)):
            assert part in WITHOUT_BLENDER if top == "footfall" else top in {*sys.stdlib_module_names, *TEST_TOOLS}, (
                path
            )
