"""The mannequins as the solver knows them, and walks solved on them. None of this needs Blender."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from hypothesis import strategies as st

from footfall.anatomy.detection import detect
from footfall.anatomy.skeleton import Skeleton, Skin
from footfall.geometry import rotations
from footfall.geometry.ground import LevelGround
from footfall.mannequins import FIGURES
from footfall.solver.body.from_skeleton import build_body
from footfall.solver.gait_curves.procedural import ProceduralGait
from footfall.solver.planning.gait_settings import GaitSettings
from footfall.solver.planning.path import Waypoint
from footfall.solver.planning.plan_walk import plan_walk
from footfall.solver.planning.request import TrajectoryRequest
from footfall.solver.posing.solve import solve_motion
from footfall.solver.style import SLIDERS, Style, StyleTrack
from footfall.solver.timeline import Timeline

KINDS = tuple(FIGURES)


def _values(slider):
    return st.sampled_from([slider.low, slider.high]) | st.floats(slider.low, slider.high)


styles = st.builds(Style, seed=st.integers(0, 9), **{name: _values(slider) for name, slider in SLIDERS.items()})


@cache
def skeleton_of(kind):
    figure = FIGURES[kind]()
    names = [bone.name for bone in figure.bones]
    points = [part.rings.reshape(-1, 3) for part in figure.parts]
    owners = np.repeat([names.index(part.bone) for part in figure.parts], [len(each) for each in points])
    weights = np.eye(len(names))[owners]
    return Skeleton(
        names=tuple(names),
        parents=np.array([names.index(bone.parent) if bone.parent else -1 for bone in figure.bones]),
        world=np.eye(4),
        rest=np.array([rotations.transform(rotations.basis(b.hinge, b.tail - b.head), b.head) for b in figure.bones]),
        tails=np.array([bone.tail for bone in figure.bones]),
        deforms=np.array([bool(bone.parent) for bone in figure.bones]),
        skin=Skin(np.concatenate(points), weights.__getitem__, np.empty((0, 2), int), ("Body",), np.zeros(1, int)),
    )


@cache
def body_of(kind="BIPED"):
    return build_body(skeleton_of(kind), detect(skeleton_of(kind)), 9.81)


@dataclass
class Walked:
    """A walk along +Y, so that world space starts out as body space."""

    body: object
    plan: object
    motion: object
    timeline: object

    def degrees(self, link):
        """Yaw to the left, pitch backwards and roll to the right, against the rest pose, on each frame."""
        turn = self.motion.deltas[link.bone]
        return np.degrees(
            [np.arctan2(-turn[:, 0, 1], turn[:, 1, 1]), np.arcsin(turn[:, 2, 1]), -np.arcsin(turn[:, 2, 0])]
        )

    def place(self, link, point=None):
        return rotations.move(self.motion.deltas[link.bone], link.joint if point is None else point)

    def ankle(self, leg):
        leg = self.body.legs[leg]
        return self.place(leg.links[-1], leg.chain.joints[-1])


def walked(kind="BIPED", style=None, fps=30, seconds=2.5, gait=None, **request):
    body = body_of(kind)
    style = style if isinstance(style, StyleTrack) else StyleTrack(style or Style())
    timeline = Timeline.fitting(0, round(fps * seconds), fps, body.beat_s)
    request = TrajectoryRequest(Waypoint(np.zeros(3), 0.0), **request)
    plan = plan_walk(body, GaitSettings(style=style), request, LevelGround(), timeline)
    return Walked(
        body, plan, solve_motion(body, gait or ProceduralGait(style), plan, LevelGround(), timeline), timeline
    )


def assert_sound(walk):
    """No joint parts, no planted foot leaves its footprint, and no foot sinks."""
    body, motion = walk.body, walk.motion
    assert all(np.isfinite(delta).all() for delta in motion.deltas.values())
    for leg, falls, track in zip(body.legs, walk.plan.footfalls, motion.feet, strict=True):
        deltas = [motion.deltas[bone] for bone in (*(link.bone for link in leg.links), leg.foot_bone) if bone]
        for upper, lower, joint in zip(deltas, deltas[1:], leg.chain.joints[1:], strict=False):
            assert np.abs(rotations.move(upper, joint) - rotations.move(lower, joint)).max() < 1e-6, "a joint parts"
        within = (track.times >= 0) & (track.times <= walk.timeline.duration_s)
        contact, following, swing = falls.locate(track.times)
        down = within & (swing == 0)
        assert np.abs(track.frame[down] - falls.place[contact[down]]).max() < 1e-3 * body.leg_length
        skin = leg.foot.skinned(*(track.frame[within] @ part for part in leg.foot.rolled(track.roll[within])))
        floor = np.minimum(falls.position[contact, 2], falls.position[following, 2])[within]
        assert (skin[..., 2].min(axis=1) - floor).min() > -0.005 * body.leg_length, "a foot sinks"
