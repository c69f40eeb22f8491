"""Keeps track of what a user may expect of each character, step by step, and checks it after each step."""

from dataclasses import dataclass, field, replace
from unittest.mock import patch

import bpy
import numpy as np
from mannequin_helpers import controls
from snapshots import curves_of, differences, records, snapshot
from whole_skin import film

from footfall.operators.base import Job
from footfall.scene.rig.read_skin import meshes_of
from footfall.scene.state.saved_cycle import SPEED
from footfall.scene.state.saved_walk import walks_of
from footfall.scene.state.walk_sequence import generated_walks

SAME = 1e-4  # how far the skin may move in a step that is not about it


def characters():
    armatures = (obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")
    return [obj for obj in armatures if not (obj.get("footfall_role") or obj.get("is_a_model"))]


@dataclass(frozen=True)
class Owed:
    """What the work so far entitles the user to expect of one character."""

    spans: tuple = ()  # the first and last frame of each time in which it walks
    is_on_footprints: bool = False  # False once they or the character have been moved
    is_spoilt: bool = False  # by the user, past mending


@dataclass(frozen=True)
class State:
    """What is known after a step. Undo goes back to the one before."""

    keys: frozenset = frozenset()  # the frames of those that the user has made
    owed: dict = field(default_factory=dict)  # by character
    footage: dict = field(default_factory=dict)
    may_cut: bool = False  # A job has warned that a walk ends away from what plays next.


class Ledger:
    """The skin is judged on each of the `frames` and on the next."""

    def __init__(self, frames):
        self.frames, self.history, self.now, self.may_move = frames, [], State(), {}

    def owed_to(self, armature):
        return self.now.owed.get(armature.name_full, Owed())

    def expect(self, armature, moving=np.inf, **owed):
        """This step may move the character's skin by so much."""
        self.may_move[armature.name_full] = moving
        self.now = replace(self.now, owed=self.now.owed | {armature.name_full: replace(self.owed_to(armature), **owed)})

    def expect_its_walks(self, armature):
        walks = [each for each in walks_of(armature) if not (each.source and SPEED in each.source)]
        is_locked = any(each.kind == "LOCK" for each in walks)
        if not is_locked:
            self.expect(armature, spans=tuple((each.frame_start, each.frame_end) for each in walks))
        self.expect(armature, is_on_footprints=not is_locked)

    def run(self, operator, **keywords):
        """Says whether it was done."""
        print("   ", operator.idname_py(), keywords)
        before = snapshot() | records()
        try:
            with patch.object(Job, "warn", autospec=True, side_effect=self.heed):
                operator(**keywords)
        except RuntimeError as error:
            assert "Traceback" not in str(error), error
            assert not (changes := differences(before, snapshot() | records())), f"refused, but {changes}"
            return False
        return True

    def heed(self, _, warnings):
        for warning in warnings:
            print("    warning:", warning)
            self.now = replace(self.now, may_cut=self.now.may_cut or "jumps at frame" in warning)

    def go_back(self):
        del self.history[-1]
        self.now, self.may_move = self.history[-1], None

    def finish_step(self):
        bpy.context.view_layer.update()
        self.assert_no_key_is_lost()
        self.assert_nothing_is_orphaned()
        cast = characters()
        takes = film([meshes_of(each)[0] for each in cast], self.frames)
        for armature, footage in zip(cast, takes, strict=True):
            assert not (faults := self.faults_of(armature, footage)), f"{armature.name} {faults}"
        if self.may_move is not None:  # Undo makes no step of its own.
            self.now = replace(self.now, footage={each.name_full: take for each, take in zip(cast, takes, strict=True)})
            self.history.append(self.now)
            bpy.ops.ed.undo_push()
        self.may_move = {}

    def assert_no_key_is_lost(self):
        curves = (each for action in bpy.data.actions if action.users for each in curves_of(action))
        mine = (each for each in curves if "mine" in each.data_path)
        assert self.now.keys <= {key.co.x for each in mine for key in each.keyframe_points}

    def assert_nothing_is_orphaned(self):
        for kind in ("objects", "actions", "armatures", "curves", "collections"):
            assert not [data.name for data in getattr(bpy.data, kind) if not data.users and not data.library]
        assert len(bpy.data.scenes) == 1

    def faults_of(self, armature, footage):
        owed, before, faults = self.owed_to(armature), self.now.footage.get(armature.name_full), []
        if owed.is_spoilt or len(controls("target")) < 2 * len(controls("helper")):  # A leg has lost its target.
            return faults
        if before:
            moved, most = footage.distance_to(before), (self.may_move or {}).get(armature.name_full) or SAME
            faults += [f"has moved by {moved.round(4)} on frames {self.frames}"] * bool(moved.max() > most)
        faults += footage.tears()
        footprints = [each for each in controls("footprint") if each["footfall_armature"] == armature]
        for first, last in owed.spans:
            walking = footage.within(first, last - self.now.may_cut)
            faults += walking.footing({0, *(each.matrix_world.translation.z for each in footprints)})
            faults += (walking if self.now.may_cut else footage.within(first, np.inf)).leaps()
        for entry in generated_walks(armature) if owed.is_on_footprints else ():
            walking = footage.within(entry.frame_start, entry.frame_end - self.now.may_cut)
            own = (each for each in footprints if each["footfall_serial"] == entry.serial)
            faults += [fault for each in own for fault in walking.off_footprint(each)]
        return faults
