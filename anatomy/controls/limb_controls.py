"""The controls of a leg or an arm: the targets of its own IK where that can be driven, and otherwise its bones."""

from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from ...geometry.arrays import length
from .constraints import Constraint, ConstraintKind
from .control_map import Hock
from .fitting import Fitting, fit_bone


def steady_hip(fitting: Fitting, hip: str) -> None:
    """A leg can reach its foot only if its hip is just where the trunk's controls send it."""
    graph = fitting.graph
    for bone in graph.line(graph.parent(hip)):
        fitting.claimed.add(bone)
        graph.cut(
            bone,
            *(
                constraint
                for constraint in graph.constraints(bone, ConstraintKind.BLEND)
                if constraint.target and not constraint.is_local
            ),
        )


def is_constrained(fitting: Fitting, bones: Sequence[str], *kinds: ConstraintKind) -> bool:
    return any(fitting.graph.constraints(mover, *kinds) for bone in bones for mover in fitting.own_line(bone))


def _find_ik(fitting: Fitting, segments: Sequence[str], end: str) -> tuple[str, Constraint] | None:
    graph = fitting.graph
    movers = (mover for bone in filter(None, (*segments, end)) for mover in fitting.own_line(bone))
    return next(
        (
            (bone, constraint)
            for bone in movers
            for constraint in graph.constraints(bone, ConstraintKind.IK)
            if len(constraint.chain) > 1
        ),
        None,
    )


def claim_shared_masters(fitting: Fitting, limbs: Sequence[tuple[Sequence[str], str]]) -> None:
    """A bone that carries two limbs' targets belongs to neither."""
    found = filter(None, (_find_ik(fitting, *limb) for limb in limbs))
    lines = ({*fitting.graph.line(constraint.target), *fitting.graph.line(constraint.pole)} for _, constraint in found)
    fitting.claimed.update(
        bone for bone, count in Counter(bone for line in lines for bone in line).items() if count > 1
    )


def fit_limb(fitting: Fitting, segments: Sequence[str], end: str) -> bool:
    """Whether the rig's own IK drives the limb."""
    graph, found = fitting.graph, _find_ik(fitting, segments, end)
    has_ik = found is not None and _fit_ik(fitting, found[1], segments, end)
    if found and not has_ik:
        graph.cut(*found)
    # Beneath an IK constraint, the exact pose is what bends a straight knee and makes the solve exact.
    for segment, following in pairwise((*segments, end)):
        fit_bone(fitting, segment, insist=not has_ik, end=following)
    if end and fitting.follows.get(fitting.leader(end)) != end:
        fit_bone(fitting, end, insist=True)
    return has_ik


def _fit_ik(fitting: Fitting, ik: Constraint, segments: Sequence[str], end: str) -> bool:
    graph = fitting.graph
    if not graph.starts_at(ik.target, graph.tail(ik.chain[0])):  # then it pulls the limb out of its rest pose
        return False
    is_two_stage = any(
        graph.constraints(bone, ConstraintKind.IK) for bone in fitting.own_line(ik.target)
    )  # as a hind paw's is
    if end and ik.target == end and graph.is_control(end) and graph.source(end) not in fitting.own_line(end):
        fitting.take(end, end, placed=True)
    elif fitting.take_target(end if is_two_stage and end else ik.target, end or segments[-1]):
        _fit_hocks(fitting, ik, segments, end)
    else:
        return False
    graph.stiffen(ik.chain)
    if ik.pole:
        root = graph.skeleton.head(ik.chain[-1])
        fitting.take_target(ik.pole, min(segments, key=lambda bone: float(length(graph.skeleton.head(bone) - root))))
    return True


def _fit_hocks(fitting: Fitting, ik: Constraint, segments: Sequence[str], end: str) -> None:
    """Below a chain that stops at the hock, each segment has a control at its lower joint, or at the hock itself."""
    graph, head = fitting.graph, fitting.graph.skeleton.head
    below = list(dropwhile(lambda pair: not graph.starts_at(ik.target, head(pair[0])), pairwise((*segments, end))))
    for segment, following in reversed(below) if end else ():
        is_top = segment == below[0][0]
        movers = graph.line(segment, fitting.follows) + (graph.line(ik.target, fitting.follows) if is_top else [])
        taken = {*fitting.above, *fitting.follows, *(hock.bone for hock in fitting.hocks)}
        controls = [bone for bone in movers if graph.is_control(bone) and bone not in taken]
        control = next((bone for bone in controls if graph.starts_at(bone, head(following))), "")
        if is_top and not control:
            control = ik.target if ik.target in controls else fitting.leader(ik.target)
        if control in fitting.follows:  # Nothing turns between the foot's control and the hock.
            fitting.follows[control] = segment
        if control:
            fitting.hocks.append(Hock(control, segment))
            fitting.claimed.update(graph.line(control))
            graph.stiffen(graph.line(control))
