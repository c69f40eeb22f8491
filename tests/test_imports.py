"""Data flows one way: only the outer layers know Blender, and nothing needs more than Blender ships."""

import ast
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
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
# A module may import from its own layer and from those before it.
PURE = [{"errors", "files", "geometry"}, {"anatomy", "mannequins"}, {"analysis", "solver"}, {"review"}]
LAYERS = [*PURE, {"scene"}, {"api", "operators", "ui"}, {"cli", "registration", "__init__"}]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
SOURCES = sorted(path for name in RANK for path in [*ROOT.glob(f"{name}.py"), *ROOT.glob(f"{name}/**/*.py")])


def imports(path):
    """Each imported name, in full, and whether the import is relative."""
    package = ".".join(("footfall", *path.relative_to(ROOT).parts[:-1]))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{module}.{alias.name}", node.level > 0) for alias in node.names)


def rank_of(path):
    return RANK[path.relative_to(ROOT).parts[0].removesuffix(".py")]


def test_every_part_has_a_layer():
    parts = {path.stem for path in ROOT.glob("*.py")} | {path.parent.name for path in ROOT.glob("*/__init__.py")}
    assert parts - {"dev"} <= set(RANK)


@pytest.mark.parametrize("rank", range(len(LAYERS)), ids=["+".join(sorted(layer)) for layer in LAYERS])
def test_a_layer_imports_only_what_lies_beneath_it(rank):
    outside = sys.stdlib_module_names | {"numpy"} | (BLENDER if rank >= len(PURE) else set())
    faults = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in SOURCES
        if rank_of(path) == rank
        for name, relative in imports(path)
        if (RANK.get(name.split(".")[1], len(LAYERS) - 1) > rank if relative else name.split(".")[0] not in outside)
    ]
    assert not faults
