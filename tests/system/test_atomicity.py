"""A failure anywhere in an operator leaves the scene as it was."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, key_bone, mannequin, walk
from scenery import curve
from snapshots import snapshot

from footfall.scene.core.transaction import Transaction
from footfall.scene.walk import solve_cache


def nothing():
    pass


def walking():
    walk.generate_walk(frame_end=30)


def edited():
    walking()
    controls("footprint")[2].location.x += 0.05
    key_bone(bpy.context.object, "head", 20)


def baked():
    walk.generate_walk(frame_end=50)
    walk.bake()


JOBS = {
    "first walk": (nothing, walking),
    "second walk": (walking, lambda: walk.generate_walk(name="Next", frame_start=31, frame_end=50)),
    "regenerating": (edited, lambda: walk.generate_walk(frame_end=40, path="Path", style="TIRED")),
    "updating": (edited, walk.update_walk),
    "pausing": (edited, lambda: walk.pause_walk(frame=14)),
    "retiming": (edited, lambda: walk.retime_walk(frame_end=36)),
    "marking": (walking, walk.add_mark),
    "removing": (walking, walk.remove_walk),
    "removing under keys": (edited, walk.remove_walk),
    "baking": (edited, walk.bake),
    "baking sparsely": (edited, lambda: walk.bake(sparse=True)),
    "a cycle": (walking, walk.make_cycle),
    "locking": (baked, walk.lock_feet),
}


class Saboteur:
    """Counts a job's changes, and fails just after the chosen one."""

    def __init__(self, monkeypatch):
        self.count, self.fail_at = 0, None
        for name in ("made", "set", "discard", "discard_if_unused", "on_success"):
            monkeypatch.setattr(Transaction, name, self.watching(getattr(Transaction, name)))

    def watching(self, method):
        def watched(*arguments):
            result = method(*arguments)
            self.count += 1
            if self.count == self.fail_at:
                raise MemoryError("injected")
            return result

        return watched


@pytest.mark.parametrize("name", JOBS)
def test_a_failure_midway_changes_nothing(addon, monkeypatch, name):
    def set_up():
        bpy.ops.wm.read_homefile(use_empty=True)
        curve([(0, 0), (3, -3)])
        key_bone(mannequin(), "forearm.L", 1)
        prepare()
        bpy.context.scene.frame_set(9)
        solve_cache._kept.clear()
        saboteur.count = 0

    (prepare, job), saboteur = JOBS[name], Saboteur(monkeypatch)
    set_up()
    job()
    changes, done = saboteur.count, snapshot()
    set_up()
    before = snapshot()
    for saboteur.fail_at in np.unique(np.linspace(1, changes, 6).round()):
        saboteur.count = 0
        solve_cache._kept.clear()  # A walk that is solved from the cache makes fewer changes.
        with pytest.raises(RuntimeError, match="injected"):
            job()
        assert snapshot() == before, f"after change {saboteur.fail_at} of {changes}"
    saboteur.fail_at = None
    job()
    assert snapshot() == done
