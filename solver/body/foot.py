"""How a foot rolls without slipping: back on its heel, or forwards over its ball and then its tip.

One angle, the roll, says it all: above zero the toes are up, and below zero the heel is. Seen from the side, a point
of foot space is the complex number y + iz.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Planar, vector
from ...geometry.signals import integral, lerp, linearstep, soft_max

_ROLLS = np.radians(np.arange(0, 90.1, 0.5))
_ALL_ROLLS = np.radians(np.arange(-120, 90.1, 0.25))
_PIVOT_ROLL = 20  # the entry of _ROLLS at which a rounded edge is given its pivot
_MOST_TOE_BEND = np.radians(42.0)
_FULL_PUSH_OFF, _FULL_LEAN = np.radians([55.0, 40.0])  # of the foot, and of the shin over it
_SOLE_ROWS = 12
_BALL_TO_TIP_BLEND = 0.4  # of the toes' bend, over which the roll passes from the ball to the tip
_ARCH_AND_BALL = 0.25, 0.55  # of the way from ankle to tip: a joint goes from being an arch to being a ball
# As the toes come down, the shin keeps up with about this much of the roll, and the ankle makes this share of the rest.
_STRIKE_OF_THE_SHIN, _FLEX_IN_A_STRIKE = np.radians(4.0), 0.6
_SWINGING_BOOT = 0.3  # as in `Foot.boot`: from here the whole heel swings with the shin


@dataclass(frozen=True)
class Joints:
    """A roll, shared out. Each turns about its own pivot, within the one before."""

    creep: Planar  # what rolling on a rounded edge adds to turning about a point
    heel: Floats
    tip: Floats
    ball: Floats


@dataclass(frozen=True)
class Foot:
    to_foot: Floats  # (4, 4) body space -> foot space
    ankle: Floats  # foot space
    ball: Floats | None  # the toes' joint
    skin: Floats  # (n, 3) enough of the foot to tell what it would touch
    toe_share: Floats  # (n,) how far each point follows the toes
    rim: Floats  # (n, 2) the foot's outermost points, seen from above
    give: float  # how far the skin may press into the ground as the toes bend
    boot: float = 0.0  # 1 where a long heel follows the shin, and 0 where it follows the foot or is too short to matter
    heel_lag: float = 0.0  # the ankle's height, times the weight that the skin under the heel has on the shin
    rocks: bool = False  # whether its heel follows the shin too much for that, so its toes must come down with the shin

    @cached_property
    def length(self) -> float:
        return float(np.ptp(self.skin[:, 1]))

    @cached_property
    def width(self) -> float:
        return float(np.ptp(self.skin[:, 0]))

    @cached_property
    def outline(self) -> Floats:
        """(6, 3) the back, the middle and the front of the sole, on each side."""
        (left, back, _), (right, front, _) = self.skin.min(axis=0), self.skin.max(axis=0)
        return vector(np.tile([left, right], 3), np.repeat([back, (back + front) / 2, front], 2), 0)

    @cached_property
    def underside(self) -> Floats:
        """(rows * 3, 3) points all over the sole, in rows from heel to toes: the left edge, the middle, the right edge.
        `skin` is enough on a plane, but the edge of a stair can come up between its points."""
        along = np.linspace(self.rim[:, 1].min(), self.rim[:, 1].max(), _SOLE_ROWS)
        (left, right), (bottom, _) = _extent(self.rim[:, ::-1], along), _extent(self.skin[:, 1:], along)
        return vector(np.linspace(left, right, 3, axis=1), along[:, None], bottom[:, None]).reshape(-1, 3)

    @cached_property
    def sole_edge(self) -> Floats:
        """The left and right edges of `underside`, on the sole's plane."""
        edge: Floats = self.underside.reshape(-1, 3, 3)[:, ::2].reshape(-1, 3) * (1, 1, 0)
        return edge

    @cached_property
    def overswing(self) -> tuple[float, float]:
        """How far beyond its outline the foot goes as it rolls, behind and ahead. A heel that follows the shin
        swings back as the shin leans forwards, and a tall toecap tips forwards as the heel rises."""
        furthest = self.skinned(*self.rolled(-_ROLLS[_ROLLS <= _FULL_PUSH_OFF]))[..., 1].max()
        behind = linearstep(self.boot, 0, _SWINGING_BOOT) * np.sin(_FULL_LEAN) * self.ankle[2]
        return float(behind), float(furthest - self.outline[-1, 1])

    @cached_property
    def with_underside(self) -> "Foot":
        """This foot, with `underside` for its skin."""
        return replace(self, skin=self.underside, toe_share=1.0 * (self.underside[:, 1] > self.ball_pivot.real))

    @property
    def heel_pivot(self) -> complex:
        return self._heel[0]

    @property
    def tip_pivot(self) -> complex:
        return self._tip[0]

    @property
    def ball_pivot(self) -> complex:
        return self.tip_pivot if self.ball is None else complex(*self.ball[1:])

    @cached_property
    def lever(self) -> float:
        """From under the ankle to what the foot mostly turns on as its heel rises."""
        return float(lerp(self.tip_pivot.real, self.ball_pivot.real, self._toe_bend / _MOST_TOE_BEND))

    def joints(self, roll: Floats) -> Joints:
        heel, lifted = np.maximum(roll, 0), np.maximum(-roll, 0)
        tip = soft_max(lifted - self._toe_bend, 0, _BALL_TO_TIP_BLEND * self._toe_bend) if self._toe_bend else lifted
        creep = np.interp(heel, _ROLLS, self._heel[1]) + np.interp(tip, _ROLLS, self._tip[1])
        return Joints(creep, heel, -tip, tip - lifted)

    def rolled(self, roll: Floats) -> tuple[Floats, Floats]:
        """The deltas (n, 4, 4) of the foot and of its toes, within foot space."""
        at = self.joints(roll)
        ball, toes = self._carried(at, np.array([[self.ball_pivot], [0]]))
        pitch = at.heel + at.tip
        foot_pitch = pitch + at.ball
        foot_origin = ball - self.ball_pivot * np.exp(1j * foot_pitch)
        return _side_move(foot_pitch, foot_origin), _side_move(pitch, toes)

    def rolled_ankle(self, roll: Floats) -> Floats:
        """Looked up, and so right to a few millionths of the foot's length."""
        ankle = np.interp(roll, _ALL_ROLLS, self._ankle_arc)
        return vector(self.ankle[0], ankle.real, ankle.imag)

    @cached_property
    def _ankle_arc(self) -> Planar:
        at = self.joints(_ALL_ROLLS)
        return self._carried(at, _turned(np.array([complex(*self.ankle[1:])]), self.ball_pivot, at.ball))

    def _carried(self, at: Joints, point: Planar) -> Planar:
        """Where a point on the toes goes."""
        return _turned(_turned(point, self.tip_pivot, at.tip), self.heel_pivot, at.heel) + at.creep

    def skinned(self, foot: Floats, toes: Floats) -> Floats:
        """(n, points, 3) the skin, when the foot and the toes are moved so."""
        points = np.vstack([self.skin.T, np.ones(len(self.skin))])
        return rotations.inverse(
            foot[:, :3] @ (points * (1 - self.toe_share)) + toes[:, :3] @ (points * self.toe_share)
        )

    @cached_property
    def _toe_bend(self) -> float:
        """As far as the toes bend before the skin round the ball would sink."""
        if self.ball is None:
            return 0.0
        # A joint that is nearer to the ankle than to the tip is more of an arch, and gives no push.
        along = self.ball[1] / max(float(self.outline[-1, 1]), 1e-9)
        bends = _ROLLS[_MOST_TOE_BEND * linearstep(along, *_ARCH_AND_BALL) >= _ROLLS]
        lowest = np.minimum.accumulate(self._bent(bends[:, None]).imag.min(axis=1))
        return float(bends[lowest >= lowest[0] - self.give][-1])

    def _bent(self, bend: Floats) -> Planar:
        assert self.ball is not None
        flat = self._profile
        return flat + (1 - self.toe_share) * (_turned(flat, complex(*self.ball[1:]), -bend) - flat)

    @cached_property
    def _profile(self) -> Planar:
        profile: Planar = self.skin[:, 1] + 1j * self.skin[:, 2]
        return profile

    @cached_property
    def _heel(self) -> tuple[complex, Planar]:
        """Skin that partly follows the shin turns less than the foot does, and would slide on as the toes come down.
        So the foot lands that much further ahead, and draws back as it rolls."""
        pivot, creep = _rolling(self._profile, 1)
        past_the_shin = _FLEX_IN_A_STRIKE * (_ROLLS - _STRIKE_OF_THE_SHIN * np.tanh(_ROLLS / _STRIKE_OF_THE_SHIN))
        return pivot, creep + self.heel_lag * past_the_shin

    @cached_property
    def _tip(self) -> tuple[complex, Planar]:
        return _rolling(self._bent(np.array(self._toe_bend)) if self._toe_bend else self._profile, -1)


def _extent(points: Floats, at: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest y of the convex hull of points (x, y), at each x in `at`."""
    (x, y), at = points.T, np.clip(at, points[:, 0].min(), points[:, 0].max())[:, None, None]
    spans = (x[:, None] <= at) & (at <= x)  # (at, from, to)
    chords = y[:, None] + (y - y[:, None]) * (at - x[:, None]) / np.maximum(x - x[:, None], 1e-12)
    return chords.min(axis=(1, 2), where=spans, initial=np.inf), chords.max(axis=(1, 2), where=spans, initial=-np.inf)


def _rolling(profile: Planar, way: int) -> tuple[complex, Planar]:
    """A pivot on the edge that the profile rolls over, and that pivot's own travel at each of `_ROLLS`."""
    heights = (profile * np.exp(1j * way * _ROLLS)[:, None]).imag
    edge = heights[_PIVOT_ROLL].argmin()
    rise = heights[:, edge] - heights.min(axis=1)
    return complex(profile[edge]), -way * integral(rise, _ROLLS) + 1j * (rise - rise[0])


def _turned(point: Planar, pivot: complex, angle: Floats) -> Planar:
    turned: Planar = pivot + (point - pivot) * np.exp(1j * angle)
    return turned


def _side_move(pitch: Floats, origin: Planar) -> Floats:
    move, cosine, sine = np.zeros((len(pitch), 4, 4), order="F"), np.cos(pitch), np.sin(pitch)
    move[:, 0, 0] = move[:, 3, 3] = 1
    move[:, 1, 1], move[:, 1, 2], move[:, 1, 3] = cosine, -sine, origin.real
    move[:, 2, 1], move[:, 2, 2], move[:, 2, 3] = sine, cosine, origin.imag
    return move
