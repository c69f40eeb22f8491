"""A walk before it is posed: where the body goes, and where and when each foot is down."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...geometry.arrays import Floats
from ..footfalls import Footfalls
from ..footprints import Footprint
from ..timeline import Timeline
from .cadence import Cadence
from .trajectory import Trajectory


@dataclass(frozen=True)
class Plan:
    trajectory: Trajectory
    cadence: Cadence
    footfalls: list[Footfalls]  # for each leg
    marks_s: Floats = field(default_factory=lambda: np.empty(0))  # when the hips must be just over the trajectory

    def from_time(self, time_s: float) -> "Plan":
        """With this moment as time 0."""
        times = self.trajectory.times - time_s
        footfalls = [replace(falls, down=falls.down - time_s, up=falls.up - time_s) for falls in self.footfalls]
        strides = float(np.interp(time_s, self.cadence.times, self.cadence.clock))
        cadence = replace(self.cadence, times=times, strides_before=strides)
        return Plan(replace(self.trajectory, times=times), cadence, footfalls, self.marks_s - time_s)

    def slowed(self, factor: float) -> "Plan":
        """The same footfalls, taking so many times as long."""
        times = self.trajectory.times * factor
        footfalls = [replace(falls, down=falls.down * factor, up=falls.up * factor) for falls in self.footfalls]
        cadence = replace(self.cadence, times=times, frequency=self.cadence.frequency / factor)
        return Plan(replace(self.trajectory, times=times), cadence, footfalls, self.marks_s * factor)

    def warped(self, times: Floats, own_times: Floats) -> "Plan":
        """With the body, at each of `times`, as it was at `own_times`. The footfalls are left as they are."""
        cadence, rate = self.cadence.at(own_times), np.minimum(np.gradient(own_times, times), 1)
        stalled = 1 - rate * (1 if cadence.stalled is None else 1 - cadence.stalled)
        trajectory = replace(self.trajectory.at(own_times), times=times)
        return replace(self, trajectory=trajectory, cadence=replace(cadence, times=times, stalled=stalled))

    def footprints(self, timeline: Timeline) -> list[Footprint]:
        """One for each footfall that is shown."""
        prints = []
        for leg, falls in enumerate(self.footfalls):
            down, up = timeline.frame_at(falls.down).tolist(), timeline.frame_at(falls.up).tolist()
            prints += [Footprint(leg, i, down[i], up[i], falls.place[i]) for i in shown_contacts(falls, timeline)]
        return prints


def shown_contacts(falls: Footfalls, timeline: Timeline) -> list[int]:
    """The contacts within the walk's frames; for a foot that is in the air throughout, the one that it left."""
    within = np.flatnonzero((falls.up >= 0) & (falls.down <= timeline.duration_s)).tolist()
    return within or [int(falls.locate(np.zeros(1))[0][0])]
