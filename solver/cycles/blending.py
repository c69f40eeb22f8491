"""What an engine makes of two cycles: it blends each bone's turn against its parent, at the same share of each."""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import resample
from ..body.body import Body, Leg, Link
from .cycle import SAMPLES_PER_FRAME, Cycle

PHASES = np.arange(96) / 96
WEIGHTS = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True)
class LegPoses:
    """A cycle in place, at each of `PHASES`, as it plays from keys on whole frames."""

    pelvis: Floats  # (phases, 3) where its joint is
    turns: Floats  # (bones, phases, 3, 3) against its parent, for each bone from the pelvis to the toes

    @classmethod
    def of(cls, body: Body, cycle: Cycle) -> "LegPoses":
        top, links, frames = body.pelvis, _links(body), PHASES * cycle.last_frame
        keys = {link.bone: cycle.motion.deltas[link.bone][::SAMPLES_PER_FRAME] for link in (top, *links)}
        root = cycle.motion.travel[::SAMPLES_PER_FRAME]
        own, parents = (
            np.array([keys[link.bone] for link in (top, *links)]),
            np.array([root, *(keys[link.parent] for link in links)]),
        )
        on_keys, before = rotations.relative(parents[..., :3, :3], own[..., :3, :3]), frames.astype(int)
        places = rotations.move(rotations.undo_rigid(root) @ own[0], top.joint)
        return cls(
            resample(frames, np.arange(cycle.last_frame + 1.0), places),
            rotations.blend(on_keys[:, before], on_keys[:, before + 1], frames - before),
        )


def blended_soles(body: Body, first: LegPoses, second: LegPoses) -> Floats:
    """(weights, legs, phases): the height of each sole, with each of `WEIGHTS` of the second cycle."""
    blended = rotations.blend(first.turns[:, None], second.turns[:, None], WEIGHTS[:, None])
    top_turn, *turns = blended.reshape(len(blended), -1, 3, 3)
    place = (first.pelvis + WEIGHTS[:, None, None] * (second.pelvis - first.pelvis)).reshape(-1, 3)
    deltas = {body.pelvis.bone: rotations.carrying(top_turn, body.pelvis.joint, place)}
    for link, turn in zip(_links(body), turns, strict=True):
        parent = deltas[link.parent]
        joint = rotations.move(parent, link.joint)
        deltas[link.bone] = rotations.carrying(parent[:, :3, :3] @ turn, link.joint, joint)
    return np.stack([sole_heights(leg, deltas).reshape(len(WEIGHTS), -1) for leg in body.legs], axis=1)


def sole_heights(leg: Leg, deltas: dict[str, Floats]) -> Floats:
    """Of the foot's lowest point."""
    foot = leg.foot_bone or leg.links[-1].bone
    from_foot = rotations.undo_rigid(leg.foot.to_foot)
    parts = [deltas[bone] @ from_foot for bone in (foot, next(iter(leg.toe_bones), foot))]
    points = np.hstack([shape.skinned(*parts) for shape in (leg.foot, leg.foot.with_underside)])
    lowest: Floats = points[..., 2].min(axis=1)
    return lowest


def _links(body: Body) -> list[Link]:
    """All between the pelvis and the toes, parents first."""
    carriers = {(leg.blade or leg.links[0]).parent for leg in body.legs}
    links = [] if carriers == {body.pelvis.bone} else list(body.spine)
    for leg in body.legs:
        links += [*filter(None, [leg.blade]), *leg.links]
        if leg.foot_bone and leg.foot_bone not in (link.bone for link in leg.links):
            links.append(Link(leg.foot_bone, leg.links[-1].bone, leg.chain.joints[-1]))
        if leg.toe_bones and leg.foot.ball is not None:
            ball = rotations.move(rotations.undo_rigid(leg.foot.to_foot), leg.foot.ball)
            links.append(Link(leg.toe_bones[0], leg.foot_bone, ball))
    return links
