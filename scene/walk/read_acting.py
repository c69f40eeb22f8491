"""Reads the objects that a character looks at and holds, and says where a hand fell short."""

import numpy as np
from bpy.types import Object

from ...anatomy.controls.control_map import TRAVEL
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ...geometry.signals import runs
from ...solver.acting import ON_THE_GROUND, Acting, Target
from ...solver.posing.incremental import Solution
from ..core.sampling import evaluated, sample_bones
from ..core.transaction import transaction
from ..rig.placement import Placement
from ..rig.rig import read_rig
from ..state.walk_settings import HANDS, WalkSettings
from ..world import paths
from .planning import Planned
from .read_shot import Shot

_MISSED = 0.006  # leg lengths
_FULL_WEIGHT = 0.999


def read_acting(shot: Shot, planned: Planned, settings: WalkSettings) -> Acting:
    placement, body = shot.placement, shot.placement.body
    if settings["look_at"] and not body.neck:
        raise Refusal("It has no head to look with. Set Head in the Rig panel, or clear Look At")
    look = _target(shot, planned, settings, "look_at") if settings["look_at"] else None
    if look and look.carrier not in ("", ON_THE_GROUND, body.pelvis.bone, *(link.bone for link in body.spine)):
        raise Refusal(f"'{settings['look_at'].name}' moves as the head turns. Parent it to the trunk, or clear Look At")
    hands = {side: _target(shot, planned, settings, key) for side, key in HANDS.items() if settings[key]}
    for side, held in hands.items():
        name, which = settings[HANDS[side]].name, HANDS[side].removeprefix("hand_")
        arms = [arm for arm in body.arms if arm.side == side]
        if not arms or arms[0].fore.bone not in placement.rig.skeleton.index:
            raise Refusal(f"It has no {which} arm with an elbow, to hold '{name}'. Give it one in the Rig panel")
        is_mutual = all(any(each.carrier in arm.bones for arm in body.arms) for each in hands.values())
        if held.carrier in arms[0].bones or (is_mutual and len(hands) > 1):
            raise Refusal(f"'{name}' goes with the {which} hand already. Clear Hand {which.title()}, and use Arm Hold")
    return Acting(look, hands)


def missed_holds(solution: Solution, settings: WalkSettings) -> list[str]:
    """A warning for each hand that is to hold its object, and cannot reach it."""
    motion, body, frames, warnings = solution.motion, solution.body, solution.timeline.frames, []
    is_blending = np.zeros(len(frames), bool)  # It takes hold as it leaves another pose, and lets go for the next.
    for handover in solution.ends.handovers(body, solution.timeline, solution.timeline.time_at(frames)):
        is_blending |= handover.decay.elapsed_s < handover.decay.duration_s
    for arm, held in (pair for pair in solution.acting.in_turn(body.arms) if pair[1]):
        assert held
        wrist = rotations.move(motion.deltas[arm.fore.bone], arm.wrist)
        points = (
            held.in_world(motion.deltas, motion.travel).points if held.rail is None else held.nearest_on_rail(wrist)
        )
        is_missed = (length(wrist - points) > _MISSED * body.leg_length) & (held.weight > _FULL_WEIGHT)
        spans = [f"{frames[start]:.0f} to {frames[end - 1]:.0f}" for start, end in runs(is_missed & ~is_blending)]
        if spans:
            warnings.append(
                f"The hand is not on '{settings[HANDS[arm.side]].name}' on frames {' and '.join(spans[:3])}"
                f"{' and others' * (len(spans) > 3)}. Move it nearer, key its weight, or parent it to a bone"
            )
    return warnings


def _target(shot: Shot, planned: Planned, settings: WalkSettings, key: str) -> Target:
    obj, frames, placement = settings[key], shot.timeline.frames, shot.placement
    weights = np.atleast_1d(settings[f"{key}_weight"])
    weight = np.interp(frames, np.linspace(settings["frame_start"], settings["frame_end"], len(weights)), weights)
    if bone := _carrying_bone(obj, placement.rig.armature):
        return _carried(obj, bone, placement, frames, weight)
    to_still = _to_still_space(shot, planned)
    if obj.type == "CURVE" and key != "look_at":
        with transaction() as change:
            rail = paths.polyline_of(obj, change)[0]
        to_first_frame = paths.sample_object(obj, frames[:1])[0] @ np.linalg.inv(paths.world_of(obj))
        return Target(np.empty((0, 3)), weight, rail=rotations.move(to_still[0] @ to_first_frame, rail))
    if obj.type == "ARMATURE" and obj != placement.rig.armature:  # Its own origin stays behind as it walks.
        head = read_rig(obj).bone_map.head
        world = sample_bones(obj, [head], frames)[head]
    else:
        world = paths.sample_object(obj, frames) if paths.can_move(obj) else paths.world_of(obj)[None]
    return Target(rotations.move(to_still, world[:, :3, 3]), weight)


def _carrying_bone(obj: Object | None, armature: Object) -> str:
    """The character's bone that the object goes with, by parenting or a constraint. Empty if there is none."""
    if obj is None or obj == armature:
        return ""
    if obj.parent == armature and obj.parent_type == "BONE":
        return obj.parent_bone
    for constraint in (each for each in obj.constraints if each.enabled and each.influence):
        for target in getattr(constraint, "targets", [constraint]):
            if getattr(target, "target", None) == armature and (bone := getattr(target, "subtarget", "")):
                return str(bone)
    return _carrying_bone(obj.parent, armature)


def _carried(obj: Object, bone: str, placement: Placement, frames: Floats, weight: Floats) -> Target:
    """Where it would be with its bone at rest, and the part of the body that takes it from there."""
    rig, body = placement.rig, placement.body
    frames = frames if obj.animation_data or paths.can_move(obj.parent) and obj.parent != rig.armature else frames[:1]
    places = np.empty((len(frames), 3))

    def read_place(row: int) -> None:
        places[row] = obj.matrix_world.translation[:]

    with evaluated([obj]):
        posed = sample_bones(rig.armature, [bone], frames, also=read_place)[bone]
    at_rest = rotations.move(rig.skeleton.rest[rig.skeleton.index[bone]] @ np.linalg.inv(posed), places)
    posable = {body.pelvis.bone, *(link.bone for link in (*body.spine, *body.neck))}
    posable |= {each for arm in body.arms for each in arm.bones}
    follows = {control.bone: control.follows for control in rig.control_map.controls} | {each: each for each in posable}
    carriers = (follows.get(each) for each in (bone, *rig.skeleton.ancestors(bone)))
    carrier = next((each for each in carriers if each in posable or each == TRAVEL), body.pelvis.bone)
    if carrier == TRAVEL:
        return Target(rotations.move(rotations.undo_rigid(placement.floor_frame), at_rest), weight, ON_THE_GROUND)
    return Target(rotations.move(body.from_rest, at_rest), weight, carrier)


def _to_still_space(shot: Shot, planned: Planned) -> Floats:
    """(frames, 4, 4) from the world."""
    frames = shot.timeline.frames
    to_world = np.tile(np.eye(4), (len(frames), 1, 1))
    for number, support in enumerate(planned.supports):
        assert shot.scenery
        is_on_it = (frames >= support.from_frame) | (number == 0)
        to_world[is_on_it] = shot.scenery.ground.to_world(support, frames[is_on_it])
    return rotations.undo_rigid(to_world)
