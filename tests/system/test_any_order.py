"""Operators in random order, among the things that users do.

Each case is a seed. FOOTFALL_STEPS=10000 gives a long run, and FOOTFALL_SEED another first seed.
"""

import os
from dataclasses import replace
from random import Random

import bpy
import numpy as np
import pytest
from ledger import Ledger, characters
from libraries import appended, overridden, overridden_whole
from mannequin_helpers import controls, key_bone, walk
from modifier_stacks import STACKS
from snapshots import animation_of
from stage import EARLIER_ANIMATION, SETTINGS, push_down

from footfall.scene.rig.read_skin import meshes_of
from footfall.scene.state import nla_stack
from footfall.scene.state.other_animation import other_clips
from footfall.scene.state.saved_cycle import SPEED
from footfall.scene.state.saved_walk import character_for, character_of, walks_of
from footfall.scene.state.walk_settings import KEYED_SLIDERS, NAMED, PLAIN, with_keywords
from footfall.scene.walk.live_update import follow_changes

STEPS, STEPS_A_FILE = int(os.environ.get("FOOTFALL_STEPS", 100)), 25
FIRST_SEED = int(os.environ.get("FOOTFALL_SEED", 0))
ODD_NAME = 'a "b" \\ ходьба 歩 '
BAKED = 0.03  # how far a sparse bake may move the skin
EXPORTS = {
    "engine": ["GODOT", "UNITY", "UNREAL"],
    "fps": [12],
    "skeleton": ["GAME", "IMPORTED"],
    "travel": ["ROOT", "IN_PLACE"],
    "clips_only": [True],
    "file_per_clip": [True],
}
SETS = {"sprint_speed": [6], "transitions": [True], "root_motion": [True]}
STEP_KINDS = []


def step(weight):
    def listed(method):
        STEP_KINDS.extend([method] * weight)
        return method

    return listed


def scenery():
    return [obj for obj in bpy.context.scene.objects if obj.type != "ARMATURE" and not obj.parent]


def active():
    return character_for(bpy.context.view_layer.objects.active)


def dress(character, like):
    """Gives it a copy of the other's skin, unless it has one."""
    for skin in [] if meshes_of(character) else meshes_of(like):
        bpy.context.scene.collection.objects.link(copy := skin.copy())
        copy.parent = copy.modifiers["Armature"].object = character


class Session(Ledger):
    def __init__(self, seed, folder):
        self.random, self.folder, self.files = Random(seed), folder, 0
        super().__init__([40, *(self.random.randrange(first, first + 9) for first in (1, 11, 21, 30, 43, 55))])

    def start(self, stage):
        bpy.ops.wm.open_mainfile(filepath=stage)
        armature = bpy.context.object
        if stack := self.pick([*[None] * 6, *STACKS]):
            STACKS[stack](*meshes_of(armature))
        if animate := self.pick([None, *EARLIER_ANIMATION]):
            self.key_my_own(armature)
            animate(armature)
        print("start:", stack, animate and animate.__name__)
        bpy.context.scene.frame_set(1)
        self.finish_step()

    def take_a_step(self):
        is_idle = (armature := active()) and not walks_of(armature)
        kind = Session.generate if is_idle and self.chance(0.4) else self.pick(STEP_KINDS)
        print(f"{kind.__name__}, with {armature and armature.name} active")
        kind(self)
        self.finish_step()

    def pick(self, things):
        things = list(things)
        return things[int(self.random.random() * len(things))] if things else None

    def chance(self, share):
        return self.random.random() < share

    def some_of(self, choices):
        return {keyword: self.pick(values) for keyword, values in choices.items() if self.chance(0.3)}

    def new_file(self):
        self.files += 1
        return str(self.folder / f"{self.files}.blend")

    def solve(self, operator, **keywords):
        armature = active()
        if self.run(operator, **keywords):
            self.expect_its_walks(armature)

    def solve_for_all(self, operator, **keywords):
        for armature in (crowd := [each for each in characters() if each.visible_get()]):
            armature.select_set(True)
        if self.run(operator, **keywords):
            for armature in crowd:
                self.expect_its_walks(armature)

    def some_settings(self):
        rows = [self.pick(rows) for rows in SETTINGS.values() if self.chance(0.25)]
        return {keyword: value for row in rows for keyword, value in row.items()}

    @step(10)
    def generate(self):
        frames = [{}, {"frame_end": 40}, {"frame_start": 12}, {"reset": True, "frame_end": 40}]
        which = self.pick([*frames, *[{"name": ODD_NAME, "frame_start": 41, "frame_end": 70}] * 2])
        if self.chance(0.15):
            self.solve_for_all(walk.generate_walk, selected=True, **which, **self.some_settings())
        else:
            self.solve(walk.generate_walk, **which, **self.some_settings())

    @step(7)
    def update(self):
        self.solve(walk.update_walk)

    @step(3)
    def remove(self):
        armature = active()
        was_locked = armature and any(each.kind == "LOCK" for each in walks_of(armature))
        if self.run(walk.remove_walk):
            self.expect_its_walks(armature)
            self.expect(armature, **({"spans": ()} if was_locked else {}))

    @step(3)
    def pause(self):
        self.solve(walk.pause_walk, frame=self.random.randint(1, 60), frames=self.pick([1, 8, 24]))

    @step(3)
    def retime(self):
        self.solve(walk.retime_walk, **self.some_of({"frame_start": [1, 8, 45], "frame_end": [34, 50, 80]}))

    @step(2)
    def keep_seconds(self):
        self.change_the_frame_rate()
        self.solve(walk.keep_seconds)

    @step(2)
    def vary(self):
        self.solve_for_all(walk.vary_walks, **self.some_of({"variation": [0, 1], "path": ["Path"]}))

    @step(2)
    def add_a_mark(self):
        bpy.context.scene.cursor.location = self.random.uniform(-0.4, 0.4), self.random.uniform(-1.5, 0), 0
        if self.run(walk.add_mark):
            timing = {"frame": [28, 60], "wait": [5], "foot": ["LEFT", "RIGHT"], "jump": [True]}
            for name, value in self.some_of(timing).items():
                setattr(bpy.context.object.footfall_mark, name, value)

    @step(3)
    def bake(self):
        armature, is_sparse = active(), self.chance(0.3)
        is_endless = armature and any(curve.modifiers for clip in other_clips(armature) for curve in clip.curves)
        if self.run(walk.bake, sparse=is_sparse, **self.some_of({"name": ["Walk"]})):
            owed = self.owed_to(armature)
            is_cut_short = is_endless and max(self.frames) >= bpy.context.scene.frame_end  # The bake ends there.
            self.expect(armature, BAKED if owed.spans and not (owed.is_spoilt or is_cut_short) else np.inf)

    @step(2)
    def lock(self):
        armature = active()
        if self.run(walk.lock_feet):
            self.expect(armature, is_on_footprints=False)

    @step(2)
    def make_cycles(self):
        armature, is_a_set = active(), self.chance(0.08)
        if self.run(walk.make_locomotion_set, **self.some_of(SETS)) if is_a_set else self.run(walk.make_cycle):
            self.expect(armature, spans=(), is_on_footprints=False)

    @step(1)
    def export(self):
        self.run(walk.export, filepath=str(self.folder / self.pick(["out.glb", "out.fbx"])), **self.some_of(EXPORTS))

    @step(2)
    def check(self):
        self.run(self.pick([walk.measure, walk.lint_curves, walk.detect_rig]))

    @step(1)
    def repair(self):
        armature = active()
        if self.run(self.pick([walk.fix_curves, walk.protect_keys, walk.mirror_foot])):
            self.expect(armature, spans=(), is_on_footprints=False)

    @step(4)
    def change_the_settings(self):
        """As in the panel, with Live Update on or off."""
        armature = active()
        if not (armature and (saved := armature.footfall_settings)):
            return
        character_of(armature).live_update = self.chance(0.4)
        follow_changes()
        row = self.pick(self.pick(SETTINGS.values()))
        print("   ", row)
        if all(name in bpy.data.objects for key, name in row.items() if key in NAMED and is_an_object(key, name)):
            for name, value in with_keywords({}, row).items():
                setattr(saved, "ground_object" if name == "ground" else name, value)
        if follow_changes():
            self.expect(armature, spans=(), is_on_footprints=False)
        character_of(armature).live_update = False

    @step(2)
    def key_a_setting(self):
        # Blender does not save keys that a script adds to linked settings.
        if (armature := active()) and (saved := armature.footfall_settings) and not saved.id_data.library:
            name = self.pick(["speed", *KEYED_SLIDERS])
            print("   ", name)
            for frame in (5, 30):
                setattr(saved, name, self.random.uniform(0.5, 1.2))
                saved.keyframe_insert(name, frame=frame)

    def key_my_own(self, armature):
        bone, frame = armature.pose.bones[0], float(np.float32(self.random.uniform(1, 80)))
        bone["mine"] = frame
        bone.keyframe_insert('["mine"]', frame=frame)
        if not armature.animation_data.action.library:
            self.now = replace(self.now, keys=self.now.keys | {frame})

    @step(3)
    def key_a_bone(self):
        armature = self.pick(characters())
        if not armature.library:
            self.key_my_own(armature)
            if (name := self.pick(["head", "forearm.L", "chest"])) in armature.pose.bones:
                key_bone(armature, name, self.random.randint(1, 80))
            for each in characters():  # A copy may share the action.
                self.expect(each)

    @step(3)
    def turn_to_something_else(self):
        obj = self.pick([*characters(), *controls("footprint")[:1]])
        if obj.visible_get():
            bpy.context.view_layer.objects.active = obj
            obj.select_set(True)
        bpy.context.scene.frame_set(self.random.randint(1, 80))

    @step(3)
    def edit_a_footprint(self):
        if (footprint := self.pick(controls("footprint"))) and not footprint.library:
            print("   ", footprint.name)
            if self.chance(0.7):
                footprint.location.x += 0.05
            else:
                footprint.footfall_footprint.frame_down += 2
            self.expect(footprint["footfall_armature"], 0, is_on_footprints=False)

    @step(3)
    def meddle_with_an_object(self):
        role, how = self.pick(["footprint", "target", "settings", ""]), self.pick(["rename", "delete", "move"])
        obj = self.pick(controls(role) if role else scenery())
        if not obj or obj.library:
            return
        print("   ", how, obj.name)
        if how == "rename":
            obj.name = f"{ODD_NAME}{obj.name[-2:]}"
            return
        for each in characters():  # A copy's legs may be tied to the original's targets.
            self.expect(each, is_on_footprints=False)
        if how == "move":
            obj.location.x += 0.1
        else:
            action = obj.animation_data and obj.animation_data.action
            data = obj.data if obj.type != "EMPTY" and obj.data.users == 1 else None
            bpy.data.batch_remove([*filter(None, [obj, data, action])])

    @step(1)
    def meddle_with_a_bone(self):
        armature = self.pick(characters())
        if armature.data.library or not armature.visible_get():
            return
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        bone, is_deleted = self.pick(armature.data.edit_bones[1:]), self.chance(0.4)
        print("   ", bone.name, is_deleted)
        if is_deleted:
            armature.data.edit_bones.remove(bone)
        else:
            bone.name = ODD_NAME
        bpy.ops.object.mode_set(mode="OBJECT")
        # Blender renames a bone in only some of the actions and skins that share it, and a mirror goes by its name.
        is_mirrored = any(each.type == "MIRROR" for each in meshes_of(armature)[0].modifiers)
        for each in characters() if is_deleted or is_mirrored or len(characters()) > 1 else ():
            self.expect(each, is_spoilt=True)

    @step(1)
    def give_a_skin_a_modifier(self):
        skin = self.pick(mesh for armature in characters() for mesh in meshes_of(armature))
        if not skin.library and len(skin.modifiers) < 3:
            kind = self.pick(["BEVEL", "DECIMATE", "MIRROR", "SOLIDIFY", "WELD"])
            print("   ", kind)
            skin.modifiers.new(kind, kind)

    @step(2)
    def move_a_character(self):
        if not (armature := self.pick(characters())).library:
            armature.location.x += 0.5
            self.expect(armature, is_on_footprints=False)

    @step(2)
    def slide_the_last_strip(self):
        armature = self.pick(characters())
        if (strips := nla_stack.walk_strips(armature)) and not armature.override_library:
            strip = max((strip for _, strip in strips), key=lambda strip: strip.frame_start)
            strip.frame_start_ui += 6
            self.expect(armature, spans=(), is_on_footprints=False)

    @step(2)
    def duplicate_a_character(self):
        if len(characters()) < 3:
            original = self.pick(characters())
            bpy.context.scene.collection.objects.link(copy := original.copy())
            self.welcome(copy, original)

    @step(1)
    def bring_a_character_from_another_file(self):
        if len(characters()) < 3:
            original, how = self.pick(characters()), self.pick([appended, overridden, overridden_whole])
            print("   ", how.__name__)
            bpy.ops.wm.save_as_mainfile(filepath=(path := self.new_file()), copy=True)
            self.welcome(how(path, original.name), original)
            if how is appended and original.override_library:  # Undoing that leaves Blender 4.5 pointing at freed data.
                self.history.clear()

    def welcome(self, newcomer, original):
        for each in characters():  # Appending an override brings its linked twin too.
            dress(each, original)
            if each.name_full not in self.now.footage and self.owed_to(original).is_spoilt:
                self.expect(each, is_spoilt=True)
        bpy.context.view_layer.objects.active = newcomer
        self.expect(newcomer, **vars(self.owed_to(original)) | {"is_on_footprints": False})

    @step(1)
    def push_an_action_down(self):
        armature = self.pick(characters())
        if armature.animation_data and (action := armature.animation_data.action):
            push_down(armature)
            hides_walks = SPEED in action and bool(nla_stack.walk_strips(armature))  # A cycle then plays over them.
            self.expect(armature, is_spoilt=hides_walks or self.owed_to(armature).is_spoilt)

    @step(1)
    def change_the_frame_rate(self):
        bpy.context.scene.render.fps = self.pick([12, 24, 30, 60])
        print("   ", bpy.context.scene.render.fps)

    @step(1)
    def change_the_units(self):
        bpy.context.scene.unit_settings.scale_length = self.pick([1, 1, 0.5, 0.01])
        print("   ", bpy.context.scene.unit_settings.scale_length)

    @step(5)
    def undo(self):
        if len(self.history) > 1:
            bpy.ops.ed.undo()
            self.go_back()

    @step(2)
    def save_and_reload(self):
        before = {obj.name: animation_of(obj) for obj in characters()}
        bpy.ops.wm.save_as_mainfile(filepath=(path := self.new_file()))
        bpy.ops.wm.open_mainfile(filepath=path)
        assert {obj.name: animation_of(obj) for obj in characters()} == before
        self.history.clear()


def is_an_object(key, name):
    return name and not key.endswith(("action", "clip", "marks"))


def test_every_setting_takes_part():
    tried = {keyword for rows in SETTINGS.values() for row in rows for keyword in row}
    assert tried | {"frame_start", "frame_end"} == {*PLAIN, *NAMED}


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + STEPS // STEPS_A_FILE))
def test_no_order_of_work_gives_a_traceback_an_orphan_a_lost_key_or_a_broken_skin(stage, tmp_path, seed):
    session = Session(seed, tmp_path)
    session.start(stage)
    for _ in range(STEPS_A_FILE):
        session.take_a_step()
