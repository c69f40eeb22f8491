"""Imports the checkout as `footfall`, whatever its folder is called, and gives each test an empty scene."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

if importlib.util.find_spec("bpy"):  # pytest-blender reads this file before it starts Blender.
    import bpy  # The wheel makes Blender's other modules importable.

ROOT = Path(__file__).resolve().parent.parent

spec = importlib.util.spec_from_file_location("footfall", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)])
footfall = sys.modules["footfall"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(footfall)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config):
    """The 4.2 wheel crashes as Python exits, after any property with a callback or any use of its glTF add-on.
    The 4.5 wheel hangs there once Rigify has generated a rig, or Hypothesis has cached a function that uses bpy.
    That Footfall itself lets Python exit is tested in a process of its own, in `test_installing`."""
    code = yield
    if "bpy" in sys.modules and not bpy.app.binary_path:
        sys.stdout.flush()
        os._exit(code)
    return code


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in (item for item in items if not item.get_closest_marker("thorough")):
        if (function := (item.path, item.originalname)) in seen:
            item.add_marker("variant")
        seen.add(function)
    # Rigify goes last: once it has generated a rig, Blender 4.3 crashes in a later file's glTF export, even alone.
    items.sort(key=lambda item: "rigify" in item.name or "rigify" in item.fixturenames)


@pytest.fixture(scope="session")
def addon():
    footfall.register()
    yield footfall
    footfall.unregister()  # A class left registered crashes or hangs Blender at exit.


@pytest.fixture
def scene(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene


@pytest.fixture
def rigify(scene):
    import addon_utils

    def generate(kind):
        getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
        bpy.ops.pose.rigify_generate()
        bpy.ops.object.mode_set(mode="OBJECT")
        return bpy.data.objects["rig"]

    addon_utils.enable("rigify", default_set=True)
    yield generate
    addon_utils.disable("rigify", default_set=True)


@pytest.fixture(scope="session")
def yardstick(addon):
    """The outside measure, with the real characters and clips in its `DATA` folder."""
    path = ROOT.parent / "shared" / "tools" / "yardstick.py"
    if not path.exists():
        pytest.skip("the shared characters and the yardstick are not beside this checkout")
    return _outside_tool(path)


@pytest.fixture(scope="session")
def resemblance(yardstick):
    """The outside measure of how a motion looks."""
    return _outside_tool(Path(yardstick.__file__).with_name("resemblance.py"))


@pytest.fixture(scope="session")
def outside_skin(yardstick):
    """The outside measure of whether a skin steps."""
    return _outside_tool(Path(yardstick.__file__).with_name("skin.py"))


def _outside_tool(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
