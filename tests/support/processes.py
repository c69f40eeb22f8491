"""Other processes for tests: the Blender that runs the tests, started afresh with an empty user folder."""

import os
import subprocess
import sys
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[2]
EXECUTABLE = bpy.app.binary_path  # empty with the wheel


def run(*command, cwd=None, code=0, **variables):
    """The command's output, once it has ended with this exit code."""
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=90)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def run_script(script, home):
    start = [EXECUTABLE, "-b", "--python-exit-code", "1", "--python-expr"] if EXECUTABLE else [sys.executable, "-c"]
    return run(*start, script, cwd=home, BLENDER_USER_RESOURCES=home)


def build_zip(path):
    builder = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core", "bl_pkg", "cli", "blender_ext.py")
    run(sys.executable, builder, "build", "--source-dir", ROOT, "--output-filepath", path)
    return path
