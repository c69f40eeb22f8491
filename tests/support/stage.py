"""A scene with something for each of a walk's settings to name, and the animation that a shot has before its walk."""

from dataclasses import replace
from unittest.mock import patch

import bpy
import numpy as np
from mannequin_helpers import key_bone, mannequin
from scenery import added, curve, marks, mesh, ribbon

from footfall import api
from footfall.mannequins import FIGURES
from footfall.scene.core import versions

SLOPE = 1 / 40  # of both grounds, which rise the way that a mannequin faces
MODEL = "Model"  # an armature with no skin, to walk like

# Each of `generate_walk`'s settings is in a row, with those that it needs beside it.
SETTINGS = {
    "route": [
        {"path": "Path"},
        {"path": "Path", "path_offset": 0.3},
        {"end_mark": "End"},
        {"marks": "Marks"},
        {"marks": "Leap", "jump_power": 2},
        {"pauses": "18:6"},
        {"path": "", "end_mark": "", "marks": "", "pauses": ""},
    ],
    "ground": [{"ground": "Ground"}, {"ground": "Gap", "jumps": True}],
    "gait": [
        {"speed": 3},
        {"gait": "WALK", "speed": 1, "step_length": 0.55},
        {"stance": 0.66, "phases": "0, 0.45"},
        {"from_standing": True, "idle_motion": 2},
        {"to_standing": True, "footfall_markers": True},
        {"hand_over": False},
        {"hand_over": True, "blend_time": 0.3},
    ],
    "style": [
        {"style": "TIRED"},
        {"pace": 0.8, "stride": 0.9, "step_width": 1.5, "toe_out": 0.3, "limp": 0.4, "variation": 0.5, "seed": 3},
        {"bounce": 1.5, "sway": 1.5, "foot_lift": 2, "lean": 0.2, "slouch": 0.5, "crouch": 0.3},
        {"arm_swing": 1.5, "elbow_bend": 0.5, "arm_swing_left": 0.2, "arm_swing_right": 2},
    ],
    "acting": [
        {"look_at": "Lamp", "look_at_weight": 0.8},
        {"hand_left": "Rail", "hand_left_weight": 0.9, "arm_hold_right": 1},
        {"hand_right": "Lamp", "hand_right_weight": 0.5, "arm_hold_left": 0.5},
        {"clip": "Wave", "clip_part": "LEFT_ARM"},
    ],
    "likeness": [
        {"like_action": "Prowl", "like_amount": 0.8, "run_like_action": "Dash"},
        {"like_object": MODEL, "like_start": 1, "like_end": 60, "like_part": "LEGS"},
        {"run_like_object": MODEL, "run_like_action": "Dash", "run_like_start": 1, "run_like_end": 40, "speed": 3},
        {"like_action": "", "run_like_action": ""},
    ],
}


def coarse_mannequin():
    """With a tenth of the vertices, so that jobs on it are quick."""
    figure = FIGURES["BIPED"]()
    for number, part in enumerate(figure.parts):
        rings, sides, _ = part.rings.shape
        corners = [0, 3, 7, 10] if sides % 2 else slice(0, None, sides // 4)  # A shoe's ring is an arch on a flat sole.
        figure.parts[number] = replace(part, rings=part.rings[[0, rings // 4, -1 - rings // 4, -1]][:, corners])
    with patch.dict(FIGURES, BIPED=lambda: figure):
        return mannequin()


def bare(name):
    """A mannequin with no skin."""
    armature = coarse_mannequin()
    bpy.data.batch_remove([each for skin in armature.children for each in (skin, skin.data)])
    armature.name = name
    return armature


def set_the_stage():
    """Adds all that `SETTINGS` names."""
    curve([(0, 0), (0.5, -2), (0, -9)])
    curve([(0.4, 0), (0.4, -9)], name="Rail").location.z = 1
    added("Lamp").location = -0.4, -1, 1.2
    added("End").location = 0.2, -1.2, 0
    marks((0.1, -0.7, 0, 16, 0, "LEFT"), (0.2, -1.2, 0, 0, 4))
    marks((0, -0.8, 0, 0, 0, "ANY", True)).name = "Leap"
    ribbon("Ground", [(-40, -40 * SLOPE), (40, 40 * SLOPE)], half_width=40)
    corners = [(x, -along, along * SLOPE) for along in (-40, 1, 1.7, 40) for x in (-40, 40)]
    mesh("Gap", corners, [(0, 2, 3, 1), (4, 6, 7, 5)])

    model = bare(MODEL)
    key_bone(model, "upper_arm.L", 1, turn=0.2)
    key_bone(model, "upper_arm.L", 12, turn=0.9).name = "Wave"
    api.make_cycle(model, name="Dash", gait="RUN")
    api.make_cycle(model, name="Prowl", style="SNEAK")
    model.hide_viewport = True
    for action in bpy.data.actions:
        action.use_fake_user = True


def idling(armature):
    """A short loop under a Cycles modifier, with noise on the head."""
    for frame, turn in ((1, 0.1), (11, 0.5), (21, 0.1)):
        key_bone(armature, "forearm.R", frame, turn)
        key_bone(armature, "head", frame, turn / 3)
    for each in versions.playing_curves(armature.animation_data):
        each.modifiers.new("CYCLES")
        if "head" in each.data_path:
            each.modifiers.new("NOISE").strength = 0.05


def in_strips(armature):
    """An idle that repeats on one track, and a gesture that fades in and out on the next."""
    idling(armature)
    push_down(armature).repeat = 4
    for frame, turn in ((45, 0), (55, 1), (65, 0)):
        key_bone(armature, "upper_arm.R", frame, turn)
    strip = push_down(armature)
    strip.blend_type, strip.extrapolation, strip.blend_in, strip.blend_out = "COMBINE", "NOTHING", 4, 4


def layered(armature):
    """Keys at half strength over strips."""
    in_strips(armature)
    key_bone(armature, "chest", 1, 0.2)
    key_bone(armature, "chest", 30, -0.1)
    armature.animation_data.action_blend_type, armature.animation_data.action_influence = "COMBINE", 0.5


def blocked(armature):
    """The object is keyed in one place, and further on from frame 40."""
    for frame, y in ((1, 0), (40, -1.2), (80, -1.2)):
        armature.location.y = y
        armature.keyframe_insert("location", frame=frame)
        key_bone(armature, "forearm.L", frame, frame / 100)


EARLIER_ANIMATION = [idling, in_strips, layered, blocked]


def push_down(armature):
    """As the NLA editor's button does. Returns the strip."""
    animation = armature.animation_data
    action, slot = animation.action, versions.slot_of(animation)
    strip = animation.nla_tracks.new().strips.new(action.name, int(np.floor(action.frame_range[0])), action)
    if slot:
        strip.action_slot = slot
    strip.blend_type, strip.extrapolation = animation.action_blend_type, animation.action_extrapolation
    animation.action = None
    return strip
