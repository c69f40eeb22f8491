"""Footprints: contacts as the animator sees and edits them. Generated walks and locked clips have the same kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Bools, Floats

_ROUNDING, _ROUNDING_SHARE = 1e-5, 3e-7  # Blender keeps places and frames in single precision.
_NEAR = 1e-4


@dataclass(frozen=True)
class Footprint:
    leg: int
    number: int  # which of that leg's contacts it was laid for
    frame_down: float
    frame_up: float
    place: Floats  # (4, 4) foot space -> world space, so its origin is on the ground under the ankle

    @property
    def middle_frame(self) -> float:
        return (self.frame_down + self.frame_up) / 2


@dataclass(frozen=True)
class FootprintEdit:
    """What has become of a footprint since it was laid. One that was duplicated has an edit for each copy."""

    laid: Footprint
    now: Footprint | None  # None if it was deleted

    @property
    def moved_to(self) -> Floats | None:
        """Its place, if it was moved or turned."""
        return self.now.place if self.now and is_moved(self.now.place, self.laid.place) else None

    @property
    def retimed_to(self) -> tuple[float, float] | None:
        """The frames on which the foot lands and lifts, if either was changed."""
        if self.now is None:
            return None
        frames = self.now.frame_down, self.now.frame_up
        is_as_laid = np.allclose(frames, (self.laid.frame_down, self.laid.frame_up), rtol=_ROUNDING_SHARE)
        return None if is_as_laid else frames


def is_moved(place: Floats, laid: Floats) -> Bools:
    """Whether places (..., 4, 4) differ by more than rounding."""
    rounding = _ROUNDING + _ROUNDING_SHARE * np.abs(place).max(axis=(-2, -1))
    differs: Bools = np.abs(place - laid).max(axis=(-2, -1)) > rounding
    return differs


def kept_edits(
    old: Sequence[Footprint], edits: Sequence[FootprintEdit], move: Floats, by_place: bool, new: Sequence[Footprint]
) -> list[FootprintEdit]:
    """The same edits, made to the footprints of a new plan for a character that was moved by `move` (4, 4).

    A footprint stands for the one of its leg that is nearest to it if `by_place`, and otherwise for the one that has
    its turn.
    """
    went_along = [edit for edit in edits if edit.now and _is_near(edit.now.place, move @ edit.laid.place)]
    if 2 * len(went_along) > len(old):  # The animator moved them with the character, which is no edit of theirs.
        edits = [_taken_back(edit, move) for edit in edits]
    kept = []
    for edit in edits:
        was = [each.number for each in old if each.leg == edit.laid.leg]
        now = [each for each in new if each.leg == edit.laid.leg]
        gaps = [np.linalg.norm((each.place - move @ edit.laid.place)[:3, 3]) for each in now]
        turn = int(np.argmin(gaps)) if by_place else was.index(edit.laid.number)
        if turn < len(now) and edit.now is not edit.laid:
            kept.append(FootprintEdit(now[turn], edit.now and _with_same_changes(now[turn], edit.laid, edit.now)))
    return kept


def _is_near(place: Floats, other: Floats) -> bool:
    return bool(np.allclose(place, other, rtol=_NEAR, atol=_NEAR))


def _taken_back(edit: FootprintEdit, move: Floats) -> FootprintEdit:
    if edit.now is None:
        return edit
    place = rotations.undo_rigid(move) @ edit.now.place
    is_in_place = _is_near(place, edit.laid.place)
    now = (
        edit.laid
        if is_in_place and not edit.retimed_to
        else replace(edit.now, place=edit.laid.place if is_in_place else place)
    )
    return FootprintEdit(edit.laid, now)


def _with_same_changes(new: Footprint, laid: Footprint, now: Footprint) -> Footprint:
    turn = rotations.yawed(rotations.heading_of(new.place[:3, 1]) - rotations.heading_of(laid.place[:3, 1]))
    twist = turn @ now.place[:3, :3] @ laid.place[:3, :3].T @ turn.T
    place = rotations.transform(twist @ new.place[:3, :3], new.place[:3, 3] + turn @ (now.place - laid.place)[:3, 3])
    down, up = new.frame_down + now.frame_down - laid.frame_down, new.frame_up + now.frame_up - laid.frame_up
    return replace(new, frame_down=down, frame_up=up, place=place)
