"""No false alarm on what Footfall makes, and a true one as soon as that is spoiled."""

import bpy
import pytest
import scenery
from linting import found


def mannequin(kind="BIPED"):
    bpy.ops.footfall.add_mannequin(kind=kind)
    return bpy.context.object


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        ("BIPED", {"from_standing": True, "to_standing": True}),
        ("BIPED", {"gait": "RUN"}),
        ("BIPED", {"style": "LIMP", "ground": "Stairs", "path": "Path"}),
        ("QUADRUPED", {"gait": "GALLOP"}),
        ("HEXAPOD", {}),
    ],
    ids=str,
)
@pytest.mark.thorough
def test_a_generated_walk_has_no_finding(scene, kind, keywords):
    scenery.stairs(start=0.7), scenery.curve([(0, 0), (0.3, -2), (-0.5, -6)], "BEZIER")
    armature = mannequin(kind)
    bpy.ops.footfall.generate_walk(frame_end=70, **keywords)
    assert not found(armature)


@pytest.mark.parametrize("keywords", [{}, {"root_motion": True}, {"gait": "RUN"}], ids=str)
@pytest.mark.thorough
def test_a_cycle_has_no_finding(scene, keywords):
    armature = mannequin()
    bpy.ops.footfall.make_cycle(**keywords)
    assert not found(armature)


@pytest.mark.parametrize("operator", ["protect_keys", "mirror_foot"])
def test_the_key_tools_leave_a_generated_walk_alone(scene, operator):
    mannequin()
    bpy.ops.footfall.generate_walk(frame_end=30)
    with pytest.raises(RuntimeError, match="generated walk|No keyed foot"):
        getattr(bpy.ops.footfall, operator)()


def test_a_walk_is_judged_on_its_own_ground_and_baked_too(scene):
    armature, floor = mannequin(), scenery.ribbon("Floor", [(-3, 0), (30, 0)])
    bpy.ops.footfall.generate_walk(frame_end=60, ground=floor.name)
    floor.location.z = 0.04
    assert [(each["rule"], round(each["amount"], 2)) for each in found(armature)] == [("below-floor", 0.04)] * 2
    bpy.ops.footfall.bake()
    assert not found(armature)
