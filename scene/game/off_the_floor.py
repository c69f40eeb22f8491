"""Keeps all that a character wears, trails and carries out of the floor, in a cycle or a transition."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.ground import LevelGround
from ...solver.body.appendages import Appendage, appendages_of
from ...solver.cycles.cycle import SAMPLES_PER_FRAME, Cycle
from ...solver.cycles.hems import hem_of, leaned_clear
from ...solver.cycles.meeting import meeting
from ...solver.cycles.tails import with_tail_raised
from ...solver.cycles.transitions import Transition
from ...solver.posing.clearance import kept_off_ground
from ...solver.posing.solve import SolvedMotion
from ..core.sampling import frames_per_second
from ..rig.placement import Placement
from ..rig.static_channels import shaping_bones

_POSED = 1e-3  # how far a bone's basis is from rest


@dataclass(frozen=True)
class Trimmings:
    placement: Placement
    hem: Appendage | None
    grips: dict[str, Floats]  # (1, 4, 4) the basis of each bone in a hand that stays as it is posed, and turns a prop
    # By the id of each cycle that is done. An entry holds that cycle too, so that no other gets its id.
    _cycles: dict[int, tuple[SolvedMotion, Cycle]] = field(default_factory=dict)

    @classmethod
    def of(cls, placement: Placement) -> "Trimmings":
        rig = placement.rig
        hands, shaping = {arm.hand for arm in rig.bone_map.arms}, shaping_bones(rig)
        free = [bone for bone in rig.skeleton.names if bone not in shaping and hands & {*rig.skeleton.ancestors(bone)}]
        bases = {bone: np.array(rig.armature.pose.bones[bone].matrix_basis)[None] for bone in free}
        grips = {bone: basis for bone, basis in bases.items() if np.abs(basis - np.eye(4)).max() > _POSED}
        return cls(placement, hem_of(rig.skeleton, placement.body), grips)

    def off_the_floor(self, clip: Cycle | Transition) -> SolvedMotion:
        """A transition then starts and ends just as its cycles do."""
        if isinstance(clip, Cycle):
            if id(clip) not in self._cycles:
                self._cycles[id(clip)] = self._cleared(clip.motion, 0), clip  # Its lifts are steady.
            return self._cycles[id(clip)][0]
        body, rate = self.placement.body, frames_per_second() * SAMPLES_PER_FRAME
        first, second = self.off_the_floor(clip.follows), self.off_the_floor(clip.leads_to)
        return meeting(body, self._cleared(clip.motion, rate), first, second, body.beat_s * rate)

    def _cleared(self, motion: SolvedMotion, rate: float) -> SolvedMotion:
        rig, body = self.placement.rig, self.placement.body
        motion = leaned_clear(body, self.hem, motion, rate) if self.hem else motion
        if bases := self.grips | dict(motion.bases):
            body = replace(body, appendages=tuple(appendages_of(rig.skeleton, rig.bone_map, body.from_rest, bases)))
        return with_tail_raised(body, kept_off_ground(body, motion, LevelGround(), rate), rate)
