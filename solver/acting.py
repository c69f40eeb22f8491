"""What a body looks at and holds as it walks."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Floats, dot, length
from .body.body import Arm

ON_THE_GROUND = "\0"  # as a carrier: the body's place and heading


@dataclass(frozen=True, eq=False)
class Target:
    """On each of the walk's frames."""

    points: Floats  # (frames, 3) in world space, or in body space if it is carried
    weight: Floats
    carrier: str = ""  # the bone of the body that it goes with, if there is one
    rail: Floats | None = None  # (n, 3) a line in world space, of which the nearest point counts instead

    def in_world(self, deltas: dict[str, Floats], travel: Floats) -> "Target":
        if not self.carrier:
            return self
        carried = travel if self.carrier == ON_THE_GROUND else deltas[self.carrier]
        return replace(self, points=rotations.move(carried, self.points), carrier="")

    def nearest_on_rail(self, points: Floats) -> Floats:
        assert self.rail is not None
        starts, steps, nearest = self.rail[:-1], np.diff(self.rail, axis=0), np.empty_like(points)
        squares = np.maximum(dot(steps, steps), 1e-18)
        for row, point in enumerate(points):
            on_each = starts + steps * np.clip(dot(point - starts, steps) / squares, 0, 1)[:, None]
            nearest[row] = on_each[length(on_each - point).argmin()]
        return nearest


@dataclass(frozen=True)
class Acting:
    look: Target | None = None
    hands: dict[int, Target] = field(default_factory=dict)  # by side: -1 left, 1 right

    def __bool__(self) -> bool:
        return bool(self.look or self.hands)

    def in_turn(self, arms: tuple[Arm, ...]) -> list[tuple[Arm, Target | None]]:
        """Each arm with what it holds, if it is the first of its side. One that carries the other's target is first."""
        firsts = {arm.side: arm for arm in reversed(arms)}
        pairs = [(arm, self.hands.get(arm.side) if firsts[arm.side] is arm else None) for arm in arms]
        on_arms = {bone for arm in arms for bone in arm.bones}
        return sorted(pairs, key=lambda pair: pair[1] is not None and pair[1].carrier in on_arms)
