"""Which bones take a walk's keys: for each mapped bone, the control that moves it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise, takewhile

from ...geometry.arrays import length
from ..bone_map import BoneMap
from ..skeleton import Skeleton
from .constraint_graph import Wiring
from .constraints import Link, Linkage, Tie
from .control_map import TRAVEL, Handle, Harness, Hock

_BYPASSED = (
    "The IK that moves '{}' cannot be driven, so the walk turns it off and keys the leg's own bones. "
    "To walk on it, give it a target that is a bone of this armature and rests at the end of the chain"
)


@dataclass
class _Fitting:
    wiring: Wiring
    above: dict[str, str]  # for each mapped bone, the mapped bone that it hangs from in the body
    rides: dict[str, str] = field(default_factory=dict)  # by handle
    placed: set[str] = field(default_factory=set)  # handles that are targets, or pivot away from their joint
    claimed: set[str] = field(default_factory=set)  # bones known to move with some part of the body
    hocks: list[Hock] = field(default_factory=list)

    def own_line(self, bone: str) -> list[str]:
        """The bones that move this one and no other part."""
        line = self.wiring.line(bone, until=self.claimed)
        return [] if bone in self.claimed and bone not in self.above else line

    def take(self, handle: str, rides: str, placed: bool = False) -> None:
        self.rides[handle] = rides
        self.claimed.add(handle)
        if placed:
            self.placed.add(handle)

    def take_target(self, target: str, rides: str) -> bool:
        """Hand the topmost control of a constraint's target to a mapped bone. False where there is none."""
        line = self.own_line(target)
        control = next(filter(self.wiring.is_control, reversed(line)), None)
        if control is None or control in self.above or control in self.wiring.linkage.connected:
            return False
        self.take(control, rides, placed=True)
        self.claimed.update(line)
        return True

    def leader(self, bone: str, tie: Tie = Tie.TURN) -> str:
        """The nearest handle that moves the bone, which may be itself."""
        if not bone or bone in self.rides:
            return bone
        found = self.wiring.source(self.wiring.line(bone, self.rides, tie)[-1], tie)
        return found if found in self.rides else ""


def fit_harness(skeleton: Skeleton, bone_map: BoneMap, linkage: Linkage) -> Harness:
    above = dict(_body_joints(bone_map))
    fitting = _Fitting(Wiring(skeleton, linkage), above, claimed=set(above))
    _fit_pelvis(fitting, bone_map)
    for bone in filter(None, (*bone_map.spine, *bone_map.neck, bone_map.head)):
        _fit_bone(fitting, bone, insist=not linkage.links.get(bone) or bool(fitting.wiring.links(bone, Tie.BLEND)))
    limbs = [(leg.segments, leg.foot) for leg in bone_map.legs]
    limbs += [((arm.upper_arm, arm.forearm), arm.hand) for arm in bone_map.arms]
    for girdle in filter(None, (*(arm.clavicle for arm in bone_map.arms), *(leg.blade for leg in bone_map.legs))):
        _fit_bone(fitting, girdle)
    for leg in bone_map.legs:
        _steady_hip(fitting, leg.segments[0])
    _claim_shared_masters(fitting, limbs)
    bypassed = [leg for leg in bone_map.legs if _is_constrained(fitting, leg.segments, Tie.IK, Tie.FOREIGN)]
    has_ik = [_fit_limb(fitting, segments, end) for segments, end in limbs]
    fitted = {*fitting.rides.values(), *(bone for segments, end in limbs for bone in (*segments, end))}
    toes = {toe for leg in bone_map.legs for toe in leg.toes}
    for bone in (bone for bone in above if bone not in fitted):
        _fit_bone(fitting, bone, insist=bone in toes)
    # Toes side by side share one ball to bend at, which is not quite where each starts.
    sharing = {toe for leg in bone_map.legs if len(leg.toes) > 1 for toe in leg.toes}
    fitting.placed.update(handle for handle, rides in fitting.rides.items() if rides in sharing)
    _settle_constraints(fitting)
    _fit_strays(fitting)
    ik_legs = tuple(number for number in range(len(bone_map.legs)) if has_ik[number])
    bypassed = [leg for leg in bypassed if not has_ik[bone_map.legs.index(leg)]]
    warnings = (_BYPASSED.format(bypassed[0].segments[-1]),) if bypassed else ()
    return Harness(_handles(fitting), fitting.wiring.switches, ik_legs, tuple(fitting.hocks), warnings)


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
    wiring, pelvis, leg = fitting.wiring, bone_map.pelvis, bone_map.legs[0]
    if not pelvis:
        return
    up = wiring.skeleton.world[:3, :3] @ bone_map.up
    hip, low = wiring.skeleton.head(leg.segments[0]), wiring.skeleton.head(leg.foot or leg.segments[-1])
    line = fitting.own_line(pelvis)
    raised = [
        bone for bone in line if (wiring.skeleton.head(bone) - (hip + low) / 2) @ up > 0 and wiring.is_control(bone)
    ]
    handle = next((bone for bone in reversed(raised) if not wiring.deforms(bone)), raised[0] if raised else pelvis)
    wiring.cut(handle, *wiring.links(handle, Tie.FOLLOW, Tie.TURN, Tie.BLEND))
    while handle in wiring.linkage.connected and wiring.parent(handle) not in fitting.above:
        handle = wiring.parent(handle)
    fitting.take(handle, pelvis, placed=True)
    fitting.claimed.update(wiring.line(pelvis))


def _fit_bone(fitting: _Fitting, bone: str, insist: bool = False, end: str = "") -> None:
    """Key the topmost control at the bone's joint, or else the bone. `insist` cuts the constraints in the way."""
    wiring = fitting.wiring
    line = fitting.own_line(bone)
    is_free = wiring.is_free(bone)
    controls = [
        each for each in reversed(line[1:]) if wiring.is_control(each) and not (is_free and wiring.deforms(each))
    ]
    pivots = [wiring.skeleton.head(bone)] + (
        [] if is_free else [wiring.skeleton.head(end) if end else wiring.tail(bone)]
    )
    at_joint = (each for pivot in pivots for each in controls if wiring.starts_at(each, pivot))
    handle = next((each for each in at_joint if _is_steady(fitting, each, line if end else [])), None)
    if wiring.links(bone, Tie.BLEND) and not wiring.links(bone, Tie.FOLLOW):
        handle = None
    if handle is None and (is_free or insist):
        handle = bone
        wiring.cut(bone, *wiring.links(bone, Tie.FOLLOW, Tie.TURN, Tie.BLEND))
    if handle is not None:
        wiring.cut(handle, *(wiring.links(handle, Tie.ECHO) if insist else ()))
        fitting.take(handle, bone)
        fitting.claimed.update(wiring.line(bone, until={handle}))


def _steady_hip(fitting: _Fitting, hip: str) -> None:
    """A leg can reach its foot only if its hip is just where the trunk's handles send it."""
    wiring = fitting.wiring
    for bone in wiring.line(wiring.parent(hip)):
        fitting.claimed.add(bone)
        wiring.cut(bone, *(link for link in wiring.links(bone, Tie.BLEND) if link.target and not link.is_local))


def _is_constrained(fitting: _Fitting, bones: Sequence[str], *ties: Tie) -> bool:
    return any(fitting.wiring.links(mover, *ties) for bone in bones for mover in fitting.own_line(bone))


def _is_steady(fitting: _Fitting, control: str, limb_line: list[str]) -> bool:
    """Whether a control is fixed to its carrier, and is not overruled on the way down a limb's line.
    What the rig aims by itself is best left to the rig."""
    wiring = fitting.wiring
    below, above = takewhile(control.__ne__, limb_line[1:]), wiring.line(control, until=fitting.claimed)[1:]
    is_overruled = any(wiring.links(bone, Tie.AIM) and not wiring.links(bone, Tie.FOLLOW) for bone in below)
    return not is_overruled and not any(wiring.links(bone, Tie.AIM, Tie.IK) for bone in above)


def _find_ik(fitting: _Fitting, segments: Sequence[str], end: str) -> tuple[str, Link] | None:
    wiring = fitting.wiring
    movers = (mover for bone in filter(None, (*segments, end)) for mover in fitting.own_line(bone))
    return next(((bone, link) for bone in movers for link in wiring.links(bone, Tie.IK) if len(link.chain) > 1), None)


def _claim_shared_masters(fitting: _Fitting, limbs: Sequence[tuple[Sequence[str], str]]) -> None:
    """A bone that carries two limbs' targets belongs to neither."""
    found = filter(None, (_find_ik(fitting, *limb) for limb in limbs))
    lines = ({*fitting.wiring.line(link.target), *fitting.wiring.line(link.pole)} for _, link in found)
    fitting.claimed.update(
        bone for bone, count in Counter(bone for line in lines for bone in line).items() if count > 1
    )


def _fit_limb(fitting: _Fitting, segments: Sequence[str], end: str) -> bool:
    """Whether the rig's own IK drives the limb."""
    wiring, found = fitting.wiring, _find_ik(fitting, segments, end)
    has_ik = found is not None and _fit_ik(fitting, found[1], segments, end)
    if found and not has_ik:
        wiring.cut(*found)
    # Beneath an IK constraint, the exact pose is what bends a straight knee and makes the solve exact.
    for segment, following in pairwise((*segments, end)):
        _fit_bone(fitting, segment, insist=not has_ik, end=following)
    if end and fitting.rides.get(fitting.leader(end)) != end:
        _fit_bone(fitting, end, insist=True)
    return has_ik


def _fit_ik(fitting: _Fitting, ik: Link, segments: Sequence[str], end: str) -> bool:
    wiring = fitting.wiring
    if not wiring.starts_at(ik.target, wiring.tail(ik.chain[0])):  # then it pulls the limb out of its rest pose
        return False
    is_two_stage = any(wiring.links(bone, Tie.IK) for bone in fitting.own_line(ik.target))  # as a hind paw's is
    if end and ik.target == end and wiring.is_control(end) and wiring.source(end) not in fitting.own_line(end):
        fitting.take(end, end, placed=True)
    elif fitting.take_target(end if is_two_stage and end else ik.target, end or segments[-1]):
        _fit_hocks(fitting, ik, segments, end)
    else:
        return False
    wiring.stiffen(ik.chain)
    if ik.pole:
        root = wiring.skeleton.head(ik.chain[-1])
        fitting.take_target(ik.pole, min(segments, key=lambda bone: float(length(wiring.skeleton.head(bone) - root))))
    return True


def _fit_hocks(fitting: _Fitting, ik: Link, segments: Sequence[str], end: str) -> None:
    """Below a chain that stops at the hock, each segment has a control at its lower joint, or at the hock itself."""
    wiring, head = fitting.wiring, fitting.wiring.skeleton.head
    below = list(dropwhile(lambda pair: not wiring.starts_at(ik.target, head(pair[0])), pairwise((*segments, end))))
    for segment, following in reversed(below) if end else ():
        is_top = segment == below[0][0]
        movers = wiring.line(segment, fitting.rides) + (wiring.line(ik.target, fitting.rides) if is_top else [])
        taken = {*fitting.above, *fitting.rides, *(hock.bone for hock in fitting.hocks)}
        controls = [bone for bone in movers if wiring.is_control(bone) and bone not in taken]
        control = next((bone for bone in controls if wiring.starts_at(bone, head(following))), "")
        if is_top and not control:
            control = ik.target if ik.target in controls else fitting.leader(ik.target)
        if control in fitting.rides:  # Nothing turns between the foot's control and the hock.
            fitting.rides[control] = segment
        if control:
            fitting.hocks.append(Hock(control, segment))
            fitting.claimed.update(wiring.line(control))
            wiring.stiffen(wiring.line(control))


def _settle_constraints(fitting: _Fitting) -> None:
    """Cut what would fight the keys. A handle that aims at a control of its own takes that control along."""
    wiring = fitting.wiring
    if not wiring.linkage.links:
        return
    for bone in {each for mapped in (*fitting.above, *fitting.rides) for each in wiring.line(mapped)}:
        wiring.cut(bone, *wiring.links(bone, Tie.IDLE, Tie.FOREIGN))
    for handle, rides in list(fitting.rides.items()):
        wiring.cut(handle, *wiring.links(handle, Tie.LIMIT, *([Tie.PLACE] if handle in fitting.placed else [])))
        for link in wiring.links(handle, Tie.AIM, Tie.IK):
            led = fitting.rides.get(fitting.leader(link.target, Tie.PLACE), TRAVEL)
            is_next_joint = fitting.above.get(led) == rides and wiring.starts_at(link.target, wiring.skeleton.head(led))
            is_limb_ik = len(link.chain) > 1 and fitting.leader(link.target) in fitting.placed and led != TRAVEL
            if led != rides and not is_next_joint and not is_limb_ik and not fitting.take_target(link.target, rides):
                wiring.cut(handle, link)


def _fit_strays(fitting: _Fitting) -> None:
    """Roots go along with the character."""
    wiring = fitting.wiring
    for bone, parent in zip(wiring.skeleton.names, wiring.skeleton.parents, strict=True):
        if parent < 0 and bone not in fitting.rides and bone not in fitting.above and wiring.is_free(bone):
            wiring.cut(bone, *wiring.links(bone, Tie.IDLE, Tie.FOREIGN, Tie.LIMIT))
            fitting.take(bone, TRAVEL, placed=True)


def _handles(fitting: _Fitting) -> tuple[Handle, ...]:
    wiring, handles = fitting.wiring, dict[str, Handle]()

    def add(bone: str) -> None:
        rides = fitting.rides[bone]
        turner, mover = (fitting.leader(wiring.source(bone, tie), tie) for tie in (Tie.TURN, Tie.PLACE))
        held = fitting.rides.get(mover, TRAVEL)
        is_held = held != TRAVEL and (held == fitting.above.get(rides) or _pivots_on(fitting, bone, held))
        can_move = bone not in wiring.linkage.connected and not wiring.links(bone, Tie.PLACE)
        translates = can_move and (bone in fitting.placed or not is_held)
        carrier = mover if translates else turner
        waiting.add(bone)
        if carrier and carrier not in waiting:
            add(carrier)
        echoes = next(
            ((link.target, link.shares) for link in wiring.links(bone, Tie.ECHO) if link.target in handles), None
        )
        handles[bone] = Handle(bone, rides, carrier if carrier in handles else "", translates, echoes)

    waiting: set[str] = set()
    for bone in fitting.rides:
        if bone not in waiting:
            add(bone)
    return tuple(handles.values())


def _pivots_on(fitting: _Fitting, handle: str, held: str) -> bool:
    """Whether the handle turns its bone about that bone's far end, as a heel control does."""
    is_next = fitting.above.get(held) == fitting.rides[handle]
    return (
        is_next and handle not in fitting.above and fitting.wiring.starts_at(handle, fitting.wiring.skeleton.head(held))
    )
