"""A failure anywhere in an operator leaves the scene as it was."""

import os

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, key_bone, key_speed, walk
from scenery import added
from shots import strip_of
from snapshots import curves_of, differences, records, snapshot
from stage import SETTINGS, in_strips

from footfall import api
from footfall.scene.core.transaction import Transaction
from footfall.scene.game import export
from footfall.scene.walk import solve_cache

FAILURES = int(os.environ.get("FOOTFALL_FAILURES", 4))  # in each job, evenly from its first change to its last


def nothing():
    pass


def walking():
    walk.generate_walk(frame_end=30)


def edited():
    walking()
    controls("footprint")[2].location.x += 0.05
    key_bone(bpy.context.object, "head", 20)


def with_edited_keys():
    walking()
    curves_of(strip_of(bpy.context.object).action)[0].keyframe_points[0].co.y += 0.01


def standing():
    """Its feet do not roll, so its hidden legs have no keys for that."""
    walk.generate_walk(frame_end=30, end_mark=added("Here").name)
    walk.generate_walk(name="Next", frame_start=31, frame_end=50)


def baked():
    walk.generate_walk(frame_end=50)
    walk.bake()


def in_a_shot():
    in_strips(bpy.context.object)


def directed():
    """Two walks, with keyed settings, marks and markers, all of which move when the timing changes."""
    walk.generate_walk(frame_end=40, marks="Marks", footfall_markers=True)
    key_speed({1: 1, 30: 1.2}).keyframe_insert("footfall_walk.lean", frame=20)
    walk.generate_walk(name="Next", frame_start=41, frame_end=55)


def at_another_rate():
    directed()
    bpy.context.scene.render.fps = 30


def moved_and_slid():
    edited()
    bpy.context.object.location.x += 1
    strip_of(bpy.context.object).frame_start_ui += 5


def copied():
    edited()
    bpy.context.scene.collection.objects.link(copy := bpy.context.object.copy())
    bpy.context.view_layer.objects.active = copy
    copy.select_set(True)


def with_settings(**settings):
    return lambda: walk.generate_walk(**{"frame_end": 40} | settings)


def with_all(*kinds):
    """Where rows of `SETTINGS` differ, the first wins."""
    return with_settings(**{key: value for kind in kinds for row in SETTINGS[kind][::-1] for key, value in row.items()})


def exporting(name, **options):
    return lambda: walk.export(filepath=f"//{name}", **options)


JOBS = {
    "first walk": (nothing, walking),
    "second walk": (walking, lambda: walk.generate_walk(name="Next", frame_start=31, frame_end=50)),
    "regenerating": (edited, with_settings(path="Path", path_offset=0.3, style="TIRED", pauses="18:6")),
    "replacing edited keys": (with_edited_keys, with_settings(style="TIRED")),
    "setting off": (standing, lambda: walk.generate_walk(name="Walk", end_mark="")),
    "handing over": (in_a_shot, with_settings(frame_start=12, blend_time=0.3, idle_motion=2)),
    "meeting marks": (walking, with_settings(marks="Marks", footfall_markers=True, hand_over=False)),
    "jumping": (nothing, with_settings(ground="Gap", jumps=True, jump_power=2)),
    "acting": (walking, with_all("style", "acting")),
    "walking like": (walking, with_all("likeness")),
    "varying": (copied, lambda: walk.vary_walks(variation=0.8, path="Path")),
    "updating": (edited, walk.update_walk),
    "adopting edits": (moved_and_slid, walk.update_walk),
    "adopting a copy": (copied, walk.update_walk),
    "pausing": (directed, lambda: walk.pause_walk(frame=14, frames=6)),
    "retiming": (directed, lambda: walk.retime_walk(name="Walk", frame_start=2, frame_end=46)),
    "keeping seconds": (at_another_rate, walk.keep_seconds),
    "marking": (walking, walk.add_mark),
    "removing": (walking, walk.remove_walk),
    "removing under keys": (edited, walk.remove_walk),
    "removing the first": (directed, lambda: walk.remove_walk(name="Walk")),
    "baking": (edited, walk.bake),
    "baking sparsely": (edited, lambda: walk.bake(sparse=True)),
    "a cycle": (walking, walk.make_cycle),
    "a set": (walking, lambda: walk.make_locomotion_set(sprint_speed=6, transitions=True, root_motion=True)),
    "exporting": (edited, exporting("a.glb", engine="GODOT", fps=24, skeleton="GAME", travel="ROOT")),
    "exporting clips": (edited, exporting("a.fbx", clips_only=True, file_per_clip=True, travel="IN_PLACE")),
    "locking": (baked, walk.lock_feet),
}


def test_a_refusal_keeps_a_pose_that_was_not_keyed(scene):
    armature = api.add_mannequin()
    api.generate_walk(armature, frame_end=30)
    scene.frame_set(9)
    armature.pose.bones["head"].rotation_quaternion = posed = (0.8, 0.0, 0.6, 0.0)
    with pytest.raises(api.Refusal):
        api.generate_walk(armature, speed=90)
    bpy.context.view_layer.update()
    assert armature.pose.bones["head"].rotation_quaternion[:] == pytest.approx(posed)


class Saboteur:
    """Counts a job's changes, and fails just after the chosen one."""

    def __init__(self, monkeypatch):
        self.count, self.fail_at = 0, None
        for name in ("made", "set", "discard", "discard_if_unused", "on_success"):
            monkeypatch.setattr(Transaction, name, self.watching(getattr(Transaction, name)))
        for name in ("sample_clips", "with_travel", "write_description", "write_clip_file"):  # It only borrows.
            monkeypatch.setattr(export, name, self.watching(getattr(export, name)))

    def watching(self, method):
        def watched(*arguments, **keywords):
            result = method(*arguments, **keywords)
            self.count += 1
            if self.count == self.fail_at:
                raise MemoryError("injected")
            return result

        return watched


@pytest.mark.parametrize("name", JOBS)
def test_a_failure_midway_changes_nothing(stage, monkeypatch, tmp_path, name):
    def state():
        return snapshot() | records() | {"files": sorted(tmp_path.iterdir())}

    def run():
        saboteur.count = 0
        solve_cache._kept.clear()  # A walk that is solved from the cache makes fewer changes.
        job()

    (prepare, job), saboteur = JOBS[name], Saboteur(monkeypatch)
    bpy.ops.wm.open_mainfile(filepath=stage)
    key_bone(bpy.context.object, "forearm.L", 1)
    prepare()
    bpy.context.scene.frame_set(9)
    bpy.ops.wm.save_as_mainfile(filepath=(shot := str(tmp_path / "shot.blend")))
    bpy.ops.wm.open_mainfile(filepath=shot)
    run()
    changes, done = saboteur.count, state()
    for written in tmp_path.glob("a*"):
        written.unlink()
    bpy.ops.wm.open_mainfile(filepath=shot)
    before = state()
    for saboteur.fail_at in np.unique(np.linspace(1, changes, FAILURES).round()):
        with pytest.raises(RuntimeError, match="injected"):
            run()
        assert not differences(before, state()), f"after change {saboteur.fail_at} of {changes}"
    saboteur.fail_at = None
    run()
    assert not differences(done, state())
