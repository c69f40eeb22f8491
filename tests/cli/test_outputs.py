"""An output that cannot be written is refused before the work."""

import bpy
import pytest
from keyed_scenes import dipping_foot

from footfall.cli.main import main


@pytest.mark.parametrize("verb", ["walk", "bake", "cycle", "lock", "lint --fix"])
def test_an_unknown_kind_of_file_is_refused_with_no_word_of_success(scene, tmp_path, capsys, verb):
    dipping_foot()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"), copy=True)
    capsys.readouterr()
    assert main([*verb.split(), str(tmp_path / "walk.blend"), "-o", str(tmp_path / "result.obj")]) == 2
    printed = capsys.readouterr()
    assert "Cannot write 'result.obj'" in printed.err
    assert not printed.out
