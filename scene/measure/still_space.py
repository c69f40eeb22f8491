"""A motion on a moving ground, as it would be if that stood still. Drift and sinking are judged there."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Collection, Object

from ...analysis.sampled_motion import BALL, SampledMotion
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, dot
from ...geometry.ground import Ground
from ...geometry.moving_ground import MovingGround, Support
from ..core.sampling import frame_kept, visit
from ..state.saved_plan import load_supports
from ..state.saved_walk import Walk, active_walk, settings_of
from ..world.grounds import read_ground
from ..world.moving_grounds import may_move, read_scenery
from .playback import walk_range

_HEADROOM = 0.4  # leg lengths
_NEAREST_FOOT_POWER = 3  # how sharply skin goes with the foot that is nearest to it


@dataclass(frozen=True)
class StillSpace:
    motion: SampledMotion
    ground: Ground | None
    of_feet: Floats | None = None  # (legs, samples, 4, 4) from the world, for each foot; None if nothing moves

    def skin(self, points: Floats, frame: float) -> Floats:
        """World vertices on one of the motion's frames. A body that stands on two supports is drawn between them."""
        if self.of_feet is None:
            return points
        sample = int(np.abs(self.motion.frames - frame).argmin())
        moves = self.of_feet[:, sample]
        if (moves == moves[0]).all():
            return rotations.move(moves[0], points)
        versions = np.array([rotations.move(move, points) for move in moves])
        apart = versions - np.array([leg.marks[sample, BALL] for leg in self.motion.legs])[:, None]
        weights = (dot(apart, apart) + (0.01 * self.motion.leg_length) ** 2) ** -_NEAREST_FOOT_POWER
        blended: Floats = np.einsum("lp,lpi->pi", weights / weights.sum(axis=0), versions)
        return blended


def in_still_space(armature: Object, motion: SampledMotion, source: Object | Collection | None) -> StillSpace:
    """`source` is the ground, or None for the level floor, which goes with the deck that a character hangs from."""
    deck = _deck(armature)
    if may_move(source, deck):
        with frame_kept():
            next(visit(motion.frames[:1]))
            scenery = read_scenery(source, deck, motion.frames)
        if scenery.moves:
            return _frozen(motion, scenery.ground)
    return StillSpace(motion, read_ground(source) if source else None)


def _deck(armature: Object) -> Object | None:
    """An empty that carries a cycle in place is no deck, unless a walk was made on it."""
    parent, walk = armature.parent, active_walk(armature) if walk_range(armature) else None
    if walk:
        return parent if load_supports(walk) or not _has_route(walk) else None
    return parent if parent and parent.type == "MESH" else None


def _has_route(walk: Walk) -> bool:
    settings = settings_of(walk)
    return bool(settings and settings.path)


def _frozen(motion: SampledMotion, ground: MovingGround) -> StillSpace:
    frames, step, samples = motion.frames, _HEADROOM * motion.leg_length, np.arange(len(motion.frames))
    below_hips = np.column_stack([motion.hips[:, :2], np.min([leg.lowest for leg in motion.legs], axis=0)])
    parts = ground.underfoot(below_hips, frames, step)
    supports = [ground.stepping_on(max(int(parts[(parts >= 0).argmax()]), 0), frames[0], np.eye(4))]
    for sample in np.flatnonzero(parts >= 0):
        if parts[sample] != supports[-1].part:
            to_world = ground.to_world(supports[-1], frames[[sample]])[0]
            supports.append(ground.stepping_on(int(parts[sample]), frames[sample], to_world))
    to_still = rotations.undo_rigid(np.array([ground.to_world(support, frames) for support in supports]))
    own = np.searchsorted([support.from_frame for support in supports], frames, side="right") - 1
    moves = dict.fromkeys(motion.world, to_still[own, samples])
    for leg in motion.legs:
        under_foot = _nearest_stay(supports, ground.underfoot(leg.marks[:, BALL], frames, step), own, frames)
        digits = leg.sole.hull_weights.keys() - motion.bone_map.bones
        moves |= dict.fromkeys((*leg.map.bones, *digits), to_still[under_foot, samples])
    still = replace(motion, world={bone: moves[bone] @ world for bone, world in motion.world.items()})
    return StillSpace(still, ground.frozen(supports), np.array([moves[leg.name] for leg in motion.legs]))


def _nearest_stay(supports: list[Support], parts: Ints, own: Ints, frames: Floats) -> Ints:
    """For each frame, the support on that part which is nearest in time: the body's `own`, or the one beside it."""
    starts, of_part = np.array([each.from_frame for each in supports]), np.array([each.part for each in supports])
    last, next_ = np.maximum(own - 1, 0), np.minimum(own + 1, len(supports) - 1)
    is_last, is_next = (of_part[last] == parts) & (last < own), (of_part[next_] == parts) & (next_ > own)
    is_next &= ~is_last | (starts[next_] - frames < frames - starts[own])
    return np.where(is_next, next_, np.where(is_last, last, own))
