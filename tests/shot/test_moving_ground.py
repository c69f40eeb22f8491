"""Footprints belong to what they stand on, which may move and turn."""

import bpy
import numpy as np
import pytest
from scenery import added, mesh
from shots import place_on

from footfall import api
from footfall.scene.core.versions import playing_curves


def slab(name, near, far, half_width=3):
    corners = [(-half_width, -near, 0), (-half_width, -far, 0), (half_width, -far, 0), (half_width, -near, 0)]
    return mesh(name, corners, [(0, 1, 2, 3)])


def keyed(obj, *keys, interpolation="LINEAR"):
    """Each key is a frame, a location and a rotation."""
    for frame, obj.location, obj.rotation_euler in keys:
        obj.keyframe_insert("location", frame=frame)
        obj.keyframe_insert("rotation_euler", frame=frame)
    for curve in playing_curves(obj.animation_data):
        for key in curve.keyframe_points:
            key.interpolation = interpolation
    bpy.context.scene.frame_set(1)
    return obj


STILL = (0, 0, 0), (0, 0, 0)


def on(ground, actor, frames):
    """Where the ball of a foot is on the ground."""
    places = actor.places(actor.balls[0], frames)
    return np.array([place_on(ground, place, frame) for place, frame in zip(places, frames, strict=True)])


@pytest.mark.parametrize("has_mesh", [False, True])
def test_a_character_walks_on_the_deck_that_it_is_parented_to(actor, has_mesh):
    frames = np.arange(1, 101, 3.0)
    actor.walk(frame_end=80)
    ashore = actor.places(actor.balls[0], frames)
    api.remove_walk(actor.armature)
    deck = slab("Deck", -3, 9) if has_mesh else added("Deck")
    actor.armature.parent = keyed(deck, (1, *STILL), (100, (10, 2, 0), (0, 0, 1)))
    assert not actor.walk(frame_end=80, ground=deck if has_mesh else None)
    assert on(deck, actor, frames) == pytest.approx(ashore, abs=1e-3)
    assert actor.ball_drift(on=lambda _: deck) <= 0.1
    assert actor.drift(1, 80) <= 0.1
    assert {obj.parent for obj in actor.footprints()} == {deck}

    bpy.context.scene.frame_set(50)
    actor.footprints()[3].location.x += 0.08
    actor.update()
    assert np.abs(on(deck, actor, frames) - ashore).max() == pytest.approx(0.08, abs=0.01)
    api.bake(actor.armature)
    assert np.abs(on(deck, actor, frames) - ashore).max() == pytest.approx(0.08, abs=0.01)


def test_a_lift_carries_the_character_during_the_walk_and_after_it(actor):
    lift = keyed(slab("Lift", -3, 9), (1, *STILL), (120, (0, 0, 2), (0, 0, 0.4)), interpolation="BEZIER")
    assert not actor.walk(frame_end=70, ground=lift, to_standing=True)
    heights = on(lift, actor, np.arange(1, 120, 2.0))[:, 2]
    assert heights.min() == pytest.approx(heights[-1], abs=5e-3)
    assert np.ptp(on(lift, actor, np.arange(70, 120, 3.3)), axis=0).max() * actor.mm <= 0.1
    assert actor.ball_drift(on=lambda _: lift) <= 0.1
    report = api.measure(actor.armature)
    assert report["drift"] * actor.mm <= 0.1 and not report["faults"]


def test_a_character_steps_from_the_quay_onto_a_boat(actor):
    quay, boat, harbour = slab("Quay", -3, 2), slab("Boat", 2.05, 9), bpy.data.collections.new("Harbour")
    rocking = [(f, (0.004 * f, 0, 0.04 * (-1) ** i), (0, 0.03 * (-1) ** i, 0)) for i, f in enumerate(range(1, 200, 40))]
    keyed(boat, *rocking, interpolation="BEZIER")
    for obj in (quay, boat):
        harbour.objects.link(obj)
    assert not actor.walk(frame_end=110, ground=harbour)
    parents = [obj.parent for obj in actor.footprints()]
    assert parents[0] is None and parents[-1] == boat
    assert actor.ball_drift(on=lambda footprint: footprint.parent) <= 0.1
    assert actor.lurch(1, 110) <= 100
    report = api.measure(actor.armature)
    assert report["drift"] * actor.mm <= 0.1 and not report["faults"]
