"""The controls that have been handed to mapped bones so far, and how one more bone gets its own."""

from dataclasses import dataclass, field
from itertools import takewhile

from .constraint_graph import ConstraintGraph
from .constraints import ConstraintKind
from .control_map import Hock


@dataclass
class Fitting:
    graph: ConstraintGraph
    above: dict[str, str]  # for each mapped bone, the mapped bone that it hangs from in the body
    follows: dict[str, str] = field(default_factory=dict)  # by control
    placed: set[str] = field(default_factory=set)  # controls that are targets, or pivot away from their joint
    claimed: set[str] = field(default_factory=set)  # bones known to move with some part of the body
    hocks: list[Hock] = field(default_factory=list)

    def own_line(self, bone: str) -> list[str]:
        """The bones that move this one and no other part."""
        line = self.graph.line(bone, until=self.claimed)
        return [] if bone in self.claimed and bone not in self.above else line

    def take(self, control: str, follows: str, placed: bool = False) -> None:
        self.follows[control] = follows
        self.claimed.add(control)
        if placed:
            self.placed.add(control)

    def take_target(self, target: str, follows: str) -> bool:
        """Hand the topmost control of a constraint's target to a mapped bone. False where there is none."""
        line = self.own_line(target)
        control = next(filter(self.graph.is_control, reversed(line)), None)
        if control is None or control in self.above or control in self.graph.rig_constraints.connected:
            return False
        self.take(control, follows, placed=True)
        self.claimed.update(line)
        return True

    def leader(self, bone: str, kind: ConstraintKind = ConstraintKind.TURN) -> str:
        """The nearest control that moves the bone, which may be itself."""
        if not bone or bone in self.follows:
            return bone
        found = self.graph.source(self.graph.line(bone, self.follows, kind)[-1], kind)
        return found if found in self.follows else ""


def fit_bone(fitting: Fitting, bone: str, insist: bool = False, end: str = "") -> None:
    """Key the topmost control at the bone's joint, or else the bone. `insist` cuts the constraints in the way."""
    graph = fitting.graph
    line = fitting.own_line(bone)
    is_free = graph.is_free(bone)
    controls = [each for each in reversed(line[1:]) if graph.is_control(each) and not (is_free and graph.deforms(each))]
    pivots = [graph.skeleton.head(bone)] + ([] if is_free else [graph.skeleton.head(end) if end else graph.tail(bone)])
    at_joint = (each for pivot in pivots for each in controls if graph.starts_at(each, pivot))
    control = next((each for each in at_joint if _is_steady(fitting, each, line if end else [])), None)
    if graph.constraints(bone, ConstraintKind.BLEND) and not graph.constraints(bone, ConstraintKind.FOLLOW):
        control = None
    if control is None and (is_free or insist):
        control = bone
        graph.cut(bone, *graph.constraints(bone, ConstraintKind.FOLLOW, ConstraintKind.TURN, ConstraintKind.BLEND))
    if control is not None:
        graph.cut(control, *(graph.constraints(control, ConstraintKind.ECHO) if insist else ()))
        fitting.take(control, bone)
        fitting.claimed.update(graph.line(bone, until={control}))


def _is_steady(fitting: Fitting, control: str, limb_line: list[str]) -> bool:
    """Whether a control is fixed to its carrier, and is not overruled on the way down a limb's line.
    What the rig aims by itself is best left to the rig."""
    graph = fitting.graph
    below, above = takewhile(control.__ne__, limb_line[1:]), graph.line(control, until=fitting.claimed)[1:]
    is_overruled = any(
        graph.constraints(bone, ConstraintKind.AIM) and not graph.constraints(bone, ConstraintKind.FOLLOW)
        for bone in below
    )
    return not is_overruled and not any(
        graph.constraints(bone, ConstraintKind.AIM, ConstraintKind.IK) for bone in above
    )
