"""What the animator asks of a walk's route and timing. Times are seconds from the walk's first frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...geometry import rotations
from ...geometry.arrays import Floats
from .jump import Jump
from .path import Waypoint
from .trajectory import Trajectory


@dataclass(frozen=True)
class Mark:
    """A place and a facing to reach on the way."""

    name: str
    place: Waypoint
    time_s: float | None = None  # None is whenever the body gets there
    wait_s: float = 0.0
    side: int = 0  # of the foot that lands then: -1 left, 1 right, 0 either
    halts: bool = False  # whether the body comes to rest there, as it must to wait or to go back the way it came
    jump: bool = False  # whether it is reached by one
    take_off: Jump | None = None  # the jump that starts here, for a mark that the planner has made

    @property
    def stay_s(self) -> float:
        """From when the body comes here until its steps go on."""
        return self.wait_s + (self.take_off.duration_s if self.take_off else 0)

    @property
    def passing_speed(self) -> float:
        """What it must come here at; 0 if it halts, or is free to choose."""
        return self.take_off.speed if self.take_off and not self.halts else 0.0


class Pause(NamedTuple):
    """A stop between two steps, which moves no footprint."""

    time_s: float
    duration_s: float  # by which all that follows is later


@dataclass(frozen=True)
class TrajectoryRequest:
    """Where the animator wants a body to go, and how fast."""

    start: Waypoint
    speed: float = 0.0  # 0 is the natural speed, which eases off on slopes, on stairs and in corners
    keyed_speed: Callable[[Floats], Floats] | None = None  # at any times; here 0 stands
    path: Floats | None = None  # (n, 3) world points
    closed: bool = False
    leader: Callable[[Floats], Trajectory] | None = None  # an object to keep up with, at any times
    marks: tuple[Mark, ...] = ()  # in the order that they are reached
    pauses: tuple[Pause, ...] = ()  # likewise
    end_mark: Waypoint | None = None
    jumps: bool = False  # over gaps, down drops and up ledges
    jump_power: float = 1.0
    direction: float = 0.0  # of a straight walk: radians to the left of the facing
    from_standing: bool = False
    to_standing: bool = False
    end_speed: float = 0.0  # what `to_standing` slows to instead, for a clip that is under way
    hurry: float = 0.0  # from 0 to 1: how briskly it starts and stops, at the least
    earlier: Trajectory | None = None  # the walk that this one carries on from, in this one's time

    def with_route_moved(self, move: Floats) -> "TrajectoryRequest":
        """With its path, its leader and all of its marks after a (4, 4) move."""
        leader, turn = self.leader, float(rotations.heading_of(move[:3, 1]))

        def moved_leader(times: Floats) -> Trajectory:
            assert leader
            own = leader(times)
            return Trajectory(times, rotations.move(move, own.position), own.heading + turn)

        return replace(
            self,
            path=None if self.path is None else rotations.move(move, self.path),
            leader=moved_leader if leader else None,
            marks=tuple(replace(mark, place=mark.place.moved(move)) for mark in self.marks),
            end_mark=self.end_mark and self.end_mark.moved(move),
        )
