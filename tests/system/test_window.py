"""The installed extension in Blender's real window: `xvfb-run -a python3 dev.py test --blender PATH -k window`."""

import os
from pathlib import Path

import pytest
from processes import EXECUTABLE, build_zip, run


@pytest.mark.skipif(not (EXECUTABLE and os.environ.get("DISPLAY")), reason="needs the executable and an X display")
def test_a_first_session(tmp_path):
    session, package = Path(__file__).parents[1] / "support" / "window_session.py", build_zip(tmp_path / "footfall.zip")
    window = ("--factory-startup", "--window-geometry", 0, 0, 1000, 700, "--enable-event-simulate")
    printed = run(EXECUTABLE, *window, "--python", session, "--", package, tmp_path, BLENDER_USER_RESOURCES=tmp_path)
    assert "Traceback" not in printed  # A panel or a handler that fails only prints.
    assert {"loop.gif", "Mannequin.glb"} <= {file.name for file in tmp_path.rglob("*")}
