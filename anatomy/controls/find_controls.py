"""Which bones take a walk's keys: for each mapped bone, the control that moves it."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from ..bone_map import BoneMap
from ..skeleton import Skeleton
from .constraint_graph import ConstraintGraph
from .constraints import ConstraintKind, RigConstraints
from .control_map import TRAVEL, Control, ControlMap
from .fitting import Fitting, fit_bone
from .limb_controls import claim_shared_masters, fit_limb, is_constrained, steady_hip

_BYPASSED = (
    "The IK that moves '{}' cannot be driven, so the walk turns it off and keys the leg's own bones. "
    "To walk on it, give it a target that is a bone of this armature and rests at the end of the chain"
)


def find_controls(
    skeleton: Skeleton, bone_map: BoneMap, rig_constraints: RigConstraints, companions: Mapping[str, str]
) -> ControlMap:
    above = dict(_body_joints(bone_map))
    fitting = Fitting(ConstraintGraph(skeleton, rig_constraints), above, claimed=set(above))
    _fit_pelvis(fitting, bone_map)
    rigid = set(fitting.graph.line(bone_map.pelvis)) if bone_map.pelvis in rig_constraints.connected else set()
    for bone in (bone for bone in (*bone_map.spine, *bone_map.neck, bone_map.head) if bone and bone not in rigid):
        fit_bone(
            fitting,
            bone,
            insist=not rig_constraints.constraints.get(bone)
            or bool(fitting.graph.constraints(bone, ConstraintKind.BLEND)),
        )
    limbs = [(leg.segments, leg.foot) for leg in bone_map.legs]
    limbs += [(tuple(filter(None, (arm.upper_arm, arm.forearm))), arm.hand) for arm in bone_map.arms]
    for girdle in filter(None, (*(arm.clavicle for arm in bone_map.arms), *(leg.blade for leg in bone_map.legs))):
        fit_bone(fitting, girdle)
    for leg in bone_map.legs:
        steady_hip(fitting, leg.segments[0])
    claim_shared_masters(fitting, limbs)
    bypassed = [
        leg for leg in bone_map.legs if is_constrained(fitting, leg.segments, ConstraintKind.IK, ConstraintKind.FOREIGN)
    ]
    has_ik = [fit_limb(fitting, segments, end) for segments, end in limbs]
    fitted = {*rigid, *fitting.follows.values(), *(bone for segments, end in limbs for bone in (*segments, end))}
    toes = {toe for leg in bone_map.legs for toe in leg.toes}
    for bone in (bone for bone in above if bone not in fitted):
        fit_bone(fitting, bone, insist=bone in toes)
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


def _fit_pelvis(fitting: Fitting, bone_map: BoneMap) -> None:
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


def _settle_constraints(fitting: Fitting) -> None:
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


def _fit_companions(fitting: Fitting, companions: Mapping[str, str]) -> None:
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


def _fit_strays(fitting: Fitting, bone_map: BoneMap) -> None:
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


def _controls(fitting: Fitting) -> tuple[Control, ...]:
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


def _pivots_on(fitting: Fitting, control: str, held: str) -> bool:
    """Whether the control turns its bone about that bone's far end, as a heel control does."""
    is_next = fitting.above.get(held) == fitting.follows[control]
    return (
        is_next and control not in fitting.above and fitting.graph.starts_at(control, fitting.graph.skeleton.head(held))
    )
