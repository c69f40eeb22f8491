"""Which bones take a walk's keys: for each mapped bone, the control that moves it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise, takewhile

from ...geometry.arrays import length
from ..bone_map import BoneMap
from ..skeleton import Skeleton
from .constraint_graph import ConstraintGraph
from .constraints import Constraint, ConstraintKind, RigConstraints
from .control_map import TRAVEL, Control, ControlMap, Hock

_BYPASSED = (
    "The IK that moves '{}' cannot be driven, so the walk turns it off and keys the leg's own bones. "
    "To walk on it, give it a target that is a bone of this armature and rests at the end of the chain"
)


@dataclass
class _Fitting:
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


def find_controls(
    skeleton: Skeleton, bone_map: BoneMap, rig_constraints: RigConstraints, companions: Mapping[str, str]
) -> ControlMap:
    above = dict(_body_joints(bone_map))
    fitting = _Fitting(ConstraintGraph(skeleton, rig_constraints), above, claimed=set(above))
    _fit_pelvis(fitting, bone_map)
    rigid = set(fitting.graph.line(bone_map.pelvis)) if bone_map.pelvis in rig_constraints.connected else set()
    for bone in (bone for bone in (*bone_map.spine, *bone_map.neck, bone_map.head) if bone and bone not in rigid):
        _fit_bone(
            fitting,
            bone,
            insist=not rig_constraints.constraints.get(bone)
            or bool(fitting.graph.constraints(bone, ConstraintKind.BLEND)),
        )
    limbs = [(leg.segments, leg.foot) for leg in bone_map.legs]
    limbs += [(tuple(filter(None, (arm.upper_arm, arm.forearm))), arm.hand) for arm in bone_map.arms]
    for girdle in filter(None, (*(arm.clavicle for arm in bone_map.arms), *(leg.blade for leg in bone_map.legs))):
        _fit_bone(fitting, girdle)
    for leg in bone_map.legs:
        _steady_hip(fitting, leg.segments[0])
    _claim_shared_masters(fitting, limbs)
    bypassed = [
        leg
        for leg in bone_map.legs
        if _is_constrained(fitting, leg.segments, ConstraintKind.IK, ConstraintKind.FOREIGN)
    ]
    has_ik = [_fit_limb(fitting, segments, end) for segments, end in limbs]
    fitted = {*rigid, *fitting.follows.values(), *(bone for segments, end in limbs for bone in (*segments, end))}
    toes = {toe for leg in bone_map.legs for toe in leg.toes}
    for bone in (bone for bone in above if bone not in fitted):
        _fit_bone(fitting, bone, insist=bone in toes)
    # Toes side by side share one ball to bend at, which is not quite where each starts.
    sharing = {toe for leg in bone_map.legs if len(leg.toes) > 1 for toe in leg.toes}
    fitting.placed.update(control for control, follows in fitting.follows.items() if follows in sharing)
    # A leg of one bone cannot fold, so it slides into the body instead.
    sliding = {leg.segments[0] for leg in bone_map.legs if len(leg.segments) == 1}
    fitting.placed.update(control for control, follows in fitting.follows.items() if follows in sliding)
    _settle_constraints(fitting)
    _fit_companions(fitting, companions)
    _fit_strays(fitting, bone_map)
    ik_legs = tuple(number for number in range(len(bone_map.legs)) if has_ik[number])
    bypassed = [leg for leg in bypassed if not has_ik[bone_map.legs.index(leg)]]
    warnings = (_BYPASSED.format(bypassed[0].segments[-1]),) if bypassed else ()
    return ControlMap(_controls(fitting), fitting.graph.switches, ik_legs, tuple(fitting.hocks), warnings)


def _body_joints(bone_map: BoneMap) -> Iterator[tuple[str, str]]:
    """Each mapped bone, with the one that it hangs from."""
    pelvis, chest = bone_map.pelvis, (bone_map.pelvis, *bone_map.spine)[-1]
    chains = [(TRAVEL, pelvis, *bone_map.spine, *bone_map.neck, bone_map.head), (pelvis, *bone_map.tail)]
    for number, leg in enumerate(bone_map.legs):
        # Only the hind pair is sure to be on the pelvis; the others go where they are sent.
        chains += [(pelvis if number < 2 else chest if leg.blade else TRAVEL, leg.blade, *leg.segments, leg.foot)]
        chains += [(leg.foot, toe) for toe in leg.toes]
    for arm in bone_map.arms:
        chains += [(chest, arm.clavicle, arm.upper_arm, arm.forearm, arm.hand)]
        chains += [(arm.hand or arm.forearm, *finger) for finger in (*arm.fingers, arm.thumb)]
    for first, *rest in chains:
        yield from ((bone, parent) for parent, bone in pairwise((first, *filter(None, rest))))


def _fit_pelvis(fitting: _Fitting, bone_map: BoneMap) -> None:
    """The pelvis is moved by the topmost control that is up by the hips, such as a torso or a centre of gravity."""
    graph, pelvis, leg = fitting.graph, bone_map.pelvis, bone_map.legs[0]
    if not pelvis:
        return
    up = graph.skeleton.world[:3, :3] @ bone_map.up
    hip, low = graph.skeleton.head(leg.segments[0]), graph.skeleton.head(leg.foot or leg.segments[-1])
    line = [bone for bone in fitting.own_line(pelvis) if bone != graph.skeleton.added_root]
    raised = [
        bone for bone in line if (graph.skeleton.head(bone) - (hip + low) / 2) @ up > 0 and graph.is_control(bone)
    ]
    control = next((bone for bone in reversed(raised) if not graph.deforms(bone)), raised[0] if raised else pelvis)
    graph.cut(control, *graph.constraints(control, ConstraintKind.FOLLOW, ConstraintKind.TURN, ConstraintKind.BLEND))
    while control in graph.rig_constraints.connected:  # Even up a spine that hangs from the chest, which then is stiff.
        control = graph.parent(control)
    fitting.take(control, pelvis, placed=True)
    fitting.claimed.update(graph.line(pelvis))


def _fit_bone(fitting: _Fitting, bone: str, insist: bool = False, end: str = "") -> None:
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


def _steady_hip(fitting: _Fitting, hip: str) -> None:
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


def _is_constrained(fitting: _Fitting, bones: Sequence[str], *kinds: ConstraintKind) -> bool:
    return any(fitting.graph.constraints(mover, *kinds) for bone in bones for mover in fitting.own_line(bone))


def _is_steady(fitting: _Fitting, control: str, limb_line: list[str]) -> bool:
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


def _find_ik(fitting: _Fitting, segments: Sequence[str], end: str) -> tuple[str, Constraint] | None:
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


def _claim_shared_masters(fitting: _Fitting, limbs: Sequence[tuple[Sequence[str], str]]) -> None:
    """A bone that carries two limbs' targets belongs to neither."""
    found = filter(None, (_find_ik(fitting, *limb) for limb in limbs))
    lines = ({*fitting.graph.line(constraint.target), *fitting.graph.line(constraint.pole)} for _, constraint in found)
    fitting.claimed.update(
        bone for bone, count in Counter(bone for line in lines for bone in line).items() if count > 1
    )


def _fit_limb(fitting: _Fitting, segments: Sequence[str], end: str) -> bool:
    """Whether the rig's own IK drives the limb."""
    graph, found = fitting.graph, _find_ik(fitting, segments, end)
    has_ik = found is not None and _fit_ik(fitting, found[1], segments, end)
    if found and not has_ik:
        graph.cut(*found)
    # Beneath an IK constraint, the exact pose is what bends a straight knee and makes the solve exact.
    for segment, following in pairwise((*segments, end)):
        _fit_bone(fitting, segment, insist=not has_ik, end=following)
    if end and fitting.follows.get(fitting.leader(end)) != end:
        _fit_bone(fitting, end, insist=True)
    return has_ik


def _fit_ik(fitting: _Fitting, ik: Constraint, segments: Sequence[str], end: str) -> bool:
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


def _fit_hocks(fitting: _Fitting, ik: Constraint, segments: Sequence[str], end: str) -> None:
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


def _settle_constraints(fitting: _Fitting) -> None:
    """Cut what would fight the keys. A control that aims at a control of its own takes that control along."""
    graph = fitting.graph
    if not graph.rig_constraints.constraints:
        return
    for bone in {each for mapped in (*fitting.above, *fitting.follows) for each in graph.line(mapped)}:
        graph.cut(bone, *graph.constraints(bone, ConstraintKind.IDLE, ConstraintKind.FOREIGN))
    for control, follows in list(fitting.follows.items()):
        graph.cut(
            control,
            *graph.constraints(
                control, ConstraintKind.LIMIT, *([ConstraintKind.PLACE] if control in fitting.placed else [])
            ),
        )
        for constraint in graph.constraints(control, ConstraintKind.AIM, ConstraintKind.IK):
            led = fitting.follows.get(fitting.leader(constraint.target, ConstraintKind.PLACE), TRAVEL)
            is_next_joint = fitting.above.get(led) == follows and graph.starts_at(
                constraint.target, graph.skeleton.head(led)
            )
            is_limb_ik = (
                len(constraint.chain) > 1 and fitting.leader(constraint.target) in fitting.placed and led != TRAVEL
            )
            if (
                led != follows
                and not is_next_joint
                and not is_limb_ik
                and not fitting.take_target(constraint.target, follows)
            ):
                graph.cut(control, constraint)


def _fit_companions(fitting: _Fitting, companions: Mapping[str, str]) -> None:
    """On a live control rig, such a bone is moved by the rig or by the control that it hangs from."""
    graph = fitting.graph
    for bone, host in companions.items():
        led = fitting.follows.get(fitting.leader(bone), TRAVEL)
        is_left = led == TRAVEL or led == fitting.above.get(host)
        if (
            bone not in fitting.follows
            and is_left
            and not any(map(graph.rig_constraints.constraints.get, graph.line(bone)))
        ):
            fitting.take(bone, host, placed=led == TRAVEL)


def _fit_strays(fitting: _Fitting, bone_map: BoneMap) -> None:
    """Roots go along with the character, but a hip or a shoulder that was left with no parent goes with the trunk."""
    graph, trunk = fitting.graph, (bone_map.pelvis, *bone_map.spine)
    hosts = {
        graph.parent(leg.blade or leg.segments[0]): trunk[0 if number < 2 else -1]
        for number, leg in enumerate(bone_map.legs)
        if (leg.blade or leg.segments[0]) in graph.rig_constraints.connected
    }
    for bone, parent in zip(graph.skeleton.names, graph.skeleton.parents, strict=True):
        if parent < 0 and bone not in fitting.follows and bone not in fitting.above and graph.is_free(bone):
            graph.cut(bone, *graph.constraints(bone, ConstraintKind.IDLE, ConstraintKind.FOREIGN, ConstraintKind.LIMIT))
            fitting.take(bone, hosts.get(bone) or TRAVEL, placed=True)


def _controls(fitting: _Fitting) -> tuple[Control, ...]:
    graph, controls = fitting.graph, dict[str, Control]()

    def add(bone: str) -> None:
        follows = fitting.follows[bone]
        turner, mover = (
            fitting.leader(graph.source(bone, kind), kind) for kind in (ConstraintKind.TURN, ConstraintKind.PLACE)
        )
        held = fitting.follows.get(mover, TRAVEL)
        is_held = held != TRAVEL and (held == fitting.above.get(follows) or _pivots_on(fitting, bone, held))
        can_move = bone not in graph.rig_constraints.connected and not graph.constraints(bone, ConstraintKind.PLACE)
        translates = can_move and (bone in fitting.placed or not is_held)
        carrier = mover if translates else turner
        waiting.add(bone)
        if carrier and carrier not in waiting:
            add(carrier)
        echoes = next(
            (
                (constraint.target, constraint.shares)
                for constraint in graph.constraints(bone, ConstraintKind.ECHO)
                if constraint.target in controls
            ),
            None,
        )
        controls[bone] = Control(bone, follows, carrier if carrier in controls else "", translates, echoes)

    waiting: set[str] = set()
    for bone in fitting.follows:
        if bone not in waiting:
            add(bone)
    return tuple(controls.values())


def _pivots_on(fitting: _Fitting, control: str, held: str) -> bool:
    """Whether the control turns its bone about that bone's far end, as a heel control does."""
    is_next = fitting.above.get(held) == fitting.follows[control]
    return (
        is_next and control not in fitting.above and fitting.graph.starts_at(control, fitting.graph.skeleton.head(held))
    )
