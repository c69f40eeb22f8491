"""What the animator asked of the steps."""

from dataclasses import dataclass, field

import numpy as np

from .. import gaits
from ..body.body import Body
from ..likeness import Likeness
from ..style import StyleTrack


@dataclass(frozen=True)
class GaitSettings:
    """Zero leaves a figure to the body and its speed."""

    gait: str = gaits.AUTO
    step_length: float = 0.0
    stance: float = 0.0
    phases: tuple[float, ...] = ()  # one for each leg, in place of the gait's
    style: StyleTrack = field(default_factory=StyleTrack)
    stride_s: float = 0.0  # a cycle's: each stride takes exactly this long
    likeness: Likeness = Likeness()

    def repertoire(self, body: Body) -> gaits.Repertoire:
        learned = {each.gait: float(body.froude_at(np.array(each.speed))) for each in self.likeness.stepping}
        return gaits.Repertoire.of(body).with_learned(learned)
