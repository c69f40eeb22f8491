"""Operators in random order, among the things that users do. For a long run, set FOOTFALL_STEPS=10000."""

import os
import tempfile
from pathlib import Path

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from libraries import appended, overridden, overridden_whole
from mannequin_helpers import controls, mannequin, walk
from modifier_stacks import STACKS
from scenery import curve, ribbon
from snapshots import animation_of, keys_of, snapshot

from footfall.scene.rig.read_skin import meshes_of

STEPS, STEPS_A_FILE = int(os.environ.get("FOOTFALL_STEPS", 150)), 25
ODD_NAME = 'a "b" \\ ходьба 歩 '
CHANGES = ["update_walk", "update_walk", "remove_walk", "bake", "lock_feet", "make_cycle", "make_locomotion_set"]
CHANGES += ["pause_walk", "retime_walk", "add_mark", "vary_walks"]
TOOLS = ["measure", "lint_curves", "fix_curves", "protect_keys", "mirror_foot", "detect_rig", "export"]
choices = st.integers(0, 999)


def pick(things, choice):
    things = list(things)
    return things[choice % len(things)] if things else None


def characters():
    return [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE" and not obj.get("footfall_role")]


def scenery():
    return [obj for obj in bpy.context.scene.objects if obj.type in {"CURVE", "MESH"} and not obj.parent]


def playing():
    return {obj.name: animation_of(obj) for obj in characters()}


class Session(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.files = folder, 0
        self.history = [frozenset()]  # for each undo step, the values of the keys that the user has made

    @initialize(walking=st.booleans(), stack=st.sampled_from([None, *STACKS.values()]))
    def start(self, walking, stack):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.frame_end = 40
        curve([(0, 0), (1, -2), (0, -9)])
        ribbon("Ground", [(-40, -1), (40, 1)], half_width=40)
        [skin] = meshes_of(mannequin())
        if stack:
            stack(skin)
        if walking:
            walk.generate_walk()
        bpy.ops.ed.undo_push()

    def record(self, *new_keys):
        bpy.ops.ed.undo_push()
        self.history.append(self.history[-1] | set(new_keys))

    def run(self, operator, **keywords):
        before = snapshot()
        try:
            operator(**keywords)
        except RuntimeError as error:
            assert "Traceback" not in str(error)
            assert snapshot() == before, f"refused, but changed the scene: {error}"
        self.record()

    def new_file(self):
        self.files += 1
        return str(self.folder / f"{self.files}.blend")

    @rule(
        walk_=st.sampled_from([{}, {}, {"name": ODD_NAME, "frame_start": 41, "frame_end": 70}, {"reset": True}]),
        more=st.sampled_from([{}, {"path": "Path"}, {"ground": "Ground"}, {"speed": 3}, {"selected": True}]),
    )
    def generate(self, walk_, more):
        self.run(walk.generate_walk, **walk_, **more)

    @rule(name=st.sampled_from(CHANGES))
    def change_the_walk(self, name):
        self.run(getattr(walk, name))

    @rule(name=st.sampled_from(TOOLS))
    def use_another_tool(self, name):
        self.run(getattr(walk, name), **({"filepath": str(self.folder / "out.glb")} if name == "export" else {}))

    @rule(choice=choices, frame=st.integers(1, 80))
    def key_a_bone(self, choice, frame):
        armature = pick(characters(), choice)
        if armature and not armature.library:
            bone, value = pick(armature.pose.bones, choice), float(np.float32(0.001 + 1e-5 * len(self.history)))
            bone["mine"] = value
            bone.keyframe_insert('["mine"]', frame=frame + len(self.history) / 40)
            self.record(*([] if armature.animation_data.action.library else [value]))

    @rule(choice=choices, frame=st.integers(1, 80))
    def turn_to_something_else(self, choice, frame):
        obj = pick([*characters(), *controls("footprint")[:1]], choice)
        if obj and obj.visible_get():
            bpy.context.view_layer.objects.active = obj
            obj.select_set(True)
        bpy.context.scene.frame_set(frame)
        self.record()

    @rule(
        choice=choices,
        how=st.sampled_from(["rename", "delete", "move"]),
        role=st.sampled_from(["footprint", "target", "settings", ""]),
    )
    def meddle_with_an_object(self, choice, how, role):
        obj = pick(controls(role) if role else scenery(), choice)
        if obj and how == "delete" and not obj.library:
            action = obj.animation_data and obj.animation_data.action
            bpy.data.batch_remove(
                [obj, *([obj.data] if obj.type != "EMPTY" and obj.data.users == 1 else []), *filter(None, [action])]
            )
            bpy.context.view_layer.update()
        elif obj and not obj.library:
            obj.name, obj.location.x = (
                (ODD_NAME, obj.location.x) if how == "rename" else (obj.name, obj.location.x + 0.1)
            )
        self.record()

    @rule(choice=choices, delete=st.booleans())
    def meddle_with_a_bone(self, choice, delete):
        armature = pick(characters(), choice)
        if armature and not armature.data.library and armature.visible_get():
            bpy.context.view_layer.objects.active = armature
            bpy.ops.object.mode_set(mode="EDIT")
            bone = pick(armature.data.edit_bones, choice)
            if delete:
                armature.data.edit_bones.remove(bone)
            else:
                bone.name = ODD_NAME
            bpy.ops.object.mode_set(mode="OBJECT")
        self.record()

    @rule(choice=choices, kind=st.sampled_from(["BEVEL", "DECIMATE", "MIRROR", "SOLIDIFY", "WELD"]))
    def give_a_skin_a_modifier(self, choice, kind):
        skin = pick((mesh for armature in characters() for mesh in meshes_of(armature)), choice)
        if skin and not skin.library and len(skin.modifiers) < 3:
            skin.modifiers.new(kind, kind)
        self.record()

    @rule(choice=choices)
    def duplicate_a_character(self, choice):
        if 0 < len(characters()) < 3:
            copy = pick(characters(), choice).copy()
            bpy.context.scene.collection.objects.link(copy)
            bpy.context.view_layer.objects.active = copy
        self.record()

    @rule(choice=choices, how=st.sampled_from([appended, overridden, overridden_whole]))
    def bring_a_character_from_another_file(self, choice, how):
        if not 0 < len(characters()) < 3:
            return
        original = pick(characters(), choice)
        bpy.ops.wm.save_as_mainfile(filepath=(path := self.new_file()), copy=True)
        bpy.context.view_layer.objects.active = how(path, original.name)
        self.record()
        if how is appended and original.override_library:  # Undoing that leaves Blender 4.5 pointing at freed data.
            self.history = self.history[-1:]

    @rule(choice=choices)
    def push_an_action_down(self, choice):
        armature = pick(characters(), choice)
        if armature and armature.animation_data and (action := armature.animation_data.action):
            armature.animation_data.nla_tracks.new().strips.new(action.name, 1, action)
            armature.animation_data.action = None
        self.record()

    @rule(fps=st.sampled_from([12, 24, 60]), scale=st.sampled_from([1, 1, 0.5, 0.01]))
    def change_the_frame_rate_and_the_units(self, fps, scale):
        bpy.context.scene.render.fps, bpy.context.scene.unit_settings.scale_length = fps, scale
        self.record()

    @rule()
    def undo(self):
        if len(self.history) > 1:
            bpy.ops.ed.undo()
            self.history.pop()

    @rule()
    def save_and_reload(self):
        before = playing()
        bpy.ops.wm.save_as_mainfile(filepath=(path := self.new_file()))
        bpy.ops.wm.open_mainfile(filepath=path)
        assert playing() == before
        bpy.ops.ed.undo_push()
        self.history = self.history[-1:]

    @invariant()
    def no_key_is_lost(self):
        curves = (each for action in bpy.data.actions if action.users for each in keys_of(action).items())
        kept = {
            value
            for (path, _), (_, pairs) in curves
            if "mine" in path
            for value in np.frombuffer(pairs, np.float32).tolist()
        }
        assert self.history[-1] <= kept

    @invariant()
    def nothing_is_orphaned(self):
        for kind in ("objects", "actions", "armatures", "curves", "collections"):
            assert not [data.name for data in getattr(bpy.data, kind) if not data.users and not data.library]
        assert len(bpy.data.scenes) == 1


@pytest.mark.thorough
def test_no_order_of_work_gives_a_traceback_an_orphan_or_a_lost_key(addon):
    limits = settings(
        max_examples=STEPS // STEPS_A_FILE,
        stateful_step_count=STEPS_A_FILE,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    with tempfile.TemporaryDirectory() as folder:
        run_state_machine_as_test(lambda: Session(Path(folder)), settings=limits)
