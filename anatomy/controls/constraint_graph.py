"""What moves what in a rig, by parenting and by constraints."""

from collections.abc import Collection, Container

import numpy as np

from ...geometry.arrays import Floats
from ..skeleton import Skeleton
from .constraints import Constraint, ConstraintKind, RigConstraints


class ConstraintGraph:
    """A rig's links, less those that have been cut."""

    def __init__(self, skeleton: Skeleton, rig_constraints: RigConstraints) -> None:
        self.skeleton, self.rig_constraints = skeleton, rig_constraints
        self.switches = dict(rig_constraints.switches)
        self._constraints = dict(rig_constraints.constraints)
        names = (*skeleton.names, "")
        self._parents: dict[str, str] = dict(
            zip(skeleton.names, (names[i] for i in skeleton.parents.tolist()), strict=True)
        )
        self._tolerance = 0.003 * float(np.ptp(skeleton.rest[:, :3, 3], axis=0).max())

    def parent(self, bone: str) -> str:
        return self._parents[bone]

    def constraints(self, bone: str, *kinds: ConstraintKind) -> list[Constraint]:
        return [constraint for constraint in self._constraints.get(bone, ()) if constraint.kind in kinds]

    def cut(self, bone: str, *constraints: Constraint) -> None:
        for constraint in constraints:
            self._constraints[bone] = tuple(other for other in self._constraints[bone] if other is not constraint)
            self.switches[constraint.off[0]] = constraint.off[1]

    def stiffen(self, bones: Collection[str]) -> None:
        """Stops IK from stretching these bones. A chain that may stretch also shortens as it bends."""
        for constraint in (
            constraint for constraints in self._constraints.values() for constraint in constraints if constraint.stretch
        ):
            if any(bone in bones for bone in constraint.chain):
                self.switches[constraint.stretch] = 0

    def line(self, bone: str, until: Container[str] = (), kind: ConstraintKind = ConstraintKind.TURN) -> list[str]:
        """The bone, the one that it turns with while unposed, and so on up. With `Tie.PLACE`, moves with."""
        line: list[str] = []
        while bone and bone not in line and (not line or bone not in until):
            line.append(bone)
            bone = self.source(bone, kind)
        return line

    def source(self, bone: str, kind: ConstraintKind = ConstraintKind.TURN) -> str:
        if bone in self._constraints and (copied := self.constraints(bone, ConstraintKind.FOLLOW, kind)):
            return copied[-1].target
        return "" if kind is ConstraintKind.TURN and bone in self.rig_constraints.hinged else self._parents[bone]

    def is_free(self, bone: str) -> bool:
        """Whether rotation keys decide how the bone turns."""
        return not self.constraints(bone, ConstraintKind.FOLLOW, ConstraintKind.TURN, ConstraintKind.BLEND)

    def is_control(self, bone: str) -> bool:
        return bone not in self.rig_constraints.mechanism and self.is_free(bone)

    def deforms(self, bone: str) -> bool:
        return bool(self.skeleton.deforms[self.skeleton.index[bone]])

    def tail(self, bone: str) -> Floats:
        return self.skeleton.tails[self.skeleton.index[bone], :]

    def starts_at(self, bone: str, point: Floats) -> bool:
        return bool(np.abs(self.skeleton.head(bone) - point).max() < self._tolerance)
