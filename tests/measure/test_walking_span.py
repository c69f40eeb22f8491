"""A short cycle in place is found, however much longer the animation around it plays."""

import bpy
import keyed_scenes as scenes
import numpy as np
import pytest
import scenery
from linting import found, places

from footfall import api
from footfall.scene.core import versions


def over_a_long_strip(armature, bone):
    animation = armature.animation_data
    cycle, slot, animation.action = animation.action, versions.slot_of(animation), None
    scenes.key_channel(armature, bone, 1, {0: 0, 300: 0.01})
    scenes.push_down()
    versions.assign(animation, cycle, slot)


def with_a_stray_key(armature, bone):
    scenes.key_channel(armature, bone, 1, {150: scenes.control(armature, bone).location[1] + 0.01})


CLUTTER = pytest.mark.parametrize(
    ("clutter", "bone"),
    [(clutter, bone) for clutter in (over_a_long_strip, with_a_stray_key) for bone in ("head", scenes.CONTROLS[0])],
)


def eased_cycle():
    armature = scenes.dipping_foot(pitch=0, arms=True)
    scenes.key_channel(armature, "head", 1, {0: 0, 20: 0.02, 40: 0})
    bpy.context.scene.frame_set(40)
    return armature


@CLUTTER
def test_it_is_measured_and_linted_as_it_is_alone(scene, clutter, bone):
    armature = eased_cycle()
    alone, slides = api.measure(armature), found(armature, "sliding-contact")
    clutter(armature, bone)
    report = api.measure(armature)
    assert (report["frame_start"], report["frame_end"], report["in_place"]) == (0, 40, True)
    assert (report["speed"], report["drift"]) == pytest.approx((alone["speed"], alone["drift"]), rel=0.05)
    assert [each["bone"] for each in found(armature, "sliding-contact")] == [each["bone"] for each in slides] != []


@CLUTTER
def test_it_is_locked_and_what_plays_after_it_is_kept(scene, clutter, bone):
    armature = eased_cycle()
    drift = api.measure(armature)["drift"]
    api.lock_feet(armature)
    locked_alone = api.measure(armature)["drift"]
    api.remove_walk(armature)
    clutter(armature, bone)
    later = places(armature, bone, 40, 150)
    api.lock_feet(armature)
    assert api.measure(armature)["drift"] < min(1.1 * locked_alone, 0.3 * drift)
    now = places(armature, bone, 40, 150)
    np.testing.assert_allclose(now - now[0], later - later[0], atol=1e-3)


def test_it_is_sent_along_a_path_in_spite_of_a_stray_key(scene):
    armature, scene.frame_end = eased_cycle(), 120
    path = scenery.curve([(0, 0), (0, -9)]).name
    api.lock_feet(armature, path=path)
    alone = places(armature, "foot.L", 1, 120)
    api.remove_walk(armature)
    with_a_stray_key(armature, "head")
    api.lock_feet(armature, path=path)
    assert np.ptp(alone[:, 1]) > 4
    np.testing.assert_allclose(places(armature, "foot.L", 1, 120), alone, atol=1e-3)
