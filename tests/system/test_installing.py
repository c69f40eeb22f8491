"""The zip, the wheel and the git URL, each installed away from the checkout and used as a user would."""

import json
import sys
import zipfile
from pathlib import PurePosixPath

import bpy
import pytest
from processes import EXECUTABLE, ROOT, build_zip, run, run_script

INSTALL_AND_WALK = """
import bpy
bpy.ops.extensions.package_install_files(filepath={zip!r}, repo="user_default", enable_on_install=True)
bpy.ops.wm.save_userpref()
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.footfall.add_mannequin()
bpy.ops.wm.save_as_mainfile(filepath={home!r} + "/standing.blend")
bpy.ops.footfall.generate_walk(frame_start=1, frame_end=60)
bpy.ops.wm.save_as_mainfile(filepath={home!r} + "/walking.blend")
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.footfall")
bpy.context.preferences.use_preferences_save = False
"""


def hips_travel(path):
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    armature, places = bpy.data.objects["Mannequin"], []
    for frame in (1, 48):
        bpy.context.scene.frame_set(frame)
        places.append(armature.matrix_world @ armature.pose.bones["pelvis"].head)
    return (places[1] - places[0]).length


@pytest.fixture(scope="module")
def extension_zip(tmp_path_factory):
    return build_zip(tmp_path_factory.mktemp("dist") / "footfall.zip")


@pytest.fixture(scope="module")
def home(extension_zip, tmp_path_factory):
    """A user's folder, where the zip is installed and has made a walk."""
    folder = tmp_path_factory.mktemp("home")
    run_script(INSTALL_AND_WALK.format(zip=str(extension_zip), home=str(folder)), folder)
    return folder


def test_the_zip_holds_only_what_runs(extension_zip):
    files = [PurePosixPath(name) for name in zipfile.ZipFile(extension_zip).namelist() if not name.endswith("/")]
    assert {str(file) for file in files if file.suffix != ".py"} == {"blender_manifest.toml", "LICENSE"}
    assert not {file.parts[0] for file in files} & {"dev.py", "tests", "benchmarks", "docs", ".dev"}


def test_the_installed_zip_walks(home, scene):
    assert 2 < hips_travel(home / "walking.blend") < 3.5


@pytest.mark.skipif(not EXECUTABLE, reason="`blender -c` needs the executable")
def test_the_installed_zip_is_a_blender_command(home, scene):
    footfall = (EXECUTABLE, "-c", "footfall")
    run(*footfall, "walk", "standing.blend", "-o", "out.blend", "--speed", "1", cwd=home, BLENDER_USER_RESOURCES=home)
    assert hips_travel(home / "out.blend") == pytest.approx(47 / 24, abs=0.05)
    assert "No such file" in run(*footfall, "walk", "lost.blend", cwd=home, code=2, BLENDER_USER_RESOURCES=home)


@pytest.mark.skipif(bool(EXECUTABLE), reason="pip installs beside the bpy wheel")
@pytest.mark.thorough
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_installs_the_footfall_program(origin, tmp_path, scene):
    pytest.importorskip("hatchling")
    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-index", "--no-build-isolation")
    if origin == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, ROOT)
        source = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    site = tmp_path / "site"
    run(*pip, "install", *offline, "--target", site, source)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"bin", "footfall"}
    assert not (site / "footfall" / "tests").exists()

    def footfall(*arguments):
        return run(site / "bin" / "footfall", *arguments, cwd=tmp_path, PYTHONPATH=site)

    if bpy.app.version >= (4, 3):  # A stray reference hangs the wheel at exit; 4.2's crashes there in any case.
        script = "import bpy, footfall.api; footfall.register(); footfall.unregister()"
        assert "Not freed" not in run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=site)
    footfall("demo", "--no-review", "-o", "demo")
    footfall("measure", "demo/walk.blend", "-o", "figures.json")
    assert json.loads((tmp_path / "figures.json").read_text())["format"] == 1
    assert 2 < hips_travel(tmp_path / "demo" / "walk.blend") < 3.5
