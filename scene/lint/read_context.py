"""Gathers what the linter looks at: the curves, the evaluated feet, and which curves move which foot."""

import math
from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.records import ContactPattern, without_glimpses
from ...analysis.faults import Fault
from ...analysis.lint.context import LintContext, leaves_the_spot
from ...analysis.lint.curves import Curve, Part
from ...analysis.lint.feet import FootPath, GroundedFoot
from ...analysis.lint.floors import ground_feet
from ...analysis.lint.foot_probes import FootProbe, World
from ...analysis.sampled_motion import SampledMotion
from ...analysis.stride_and_speed import leads
from ...anatomy.soles import leg_joints
from ...errors import Refusal
from ...geometry.arrays import Floats, length
from ..animation.read_curves import Animation, read_animation
from ..core.progress import Progress, part_of
from ..core.sampling import MOST_FRAMES, scrubbing
from ..core.units import scene_units
from ..measure.playback import first_real_frame, most_samples_a_frame, require_upright, sample_motion, walk_range
from ..measure.skin_checks import check_skin
from ..measure.skin_poses import SkinPoses
from ..measure.still_space import StillSpace, in_still_space
from ..measure.walking_span import walking_span
from ..rig.ik_legs import has_pole, ik_target, rig_with_legs
from ..rig.rig import Rig
from .mirror_pairs import limb_twins
from .probing import feet_moved_by, measure_levers, sample_parts

_REACHED = 0.05  # leg lengths from the ankle, within which an IK target must come to count as the foot's


def read_context(
    armature: Object,
    source: Object | Collection | None = None,
    progress: Progress | None = None,
    *,
    with_skin: bool = False,
) -> tuple[LintContext, Animation]:
    """The plain records that the rules look at, and the Blender data that they were read from.

    `with_skin` also judges the evaluated skin, which takes longer and which no repair needs.
    """
    scene, render = bpy.context.scene, bpy.context.scene.render
    if render.frame_map_old != render.frame_map_new:
        raise Refusal("Time Stretching moves the keys off their frames. Turn it off in Output Properties > Frame Range")
    rig = rig_with_legs(armature)
    animation = read_animation(armature, _rest_leg_length(rig) if rig else 1.0)
    curves, clips = tuple(animation.fcurves), tuple(animation.players)
    plays = any(len(curve.times) > 1 for curve in curves)
    if not plays and not any(clip.lacks_slot for clip in clips):
        raise Refusal(_why_nothing_plays(armature, animation))
    with scrubbing(list(animation.objects.values())):
        motion, stride = None, None
        feet: tuple[GroundedFoot, ...] = ()
        faults: tuple[Fault, ...] = ()
        if rig and plays:
            require_upright(rig)
            frames = _frames(rig, curves)
            poses = SkinPoses(rig, frames) if with_skin else None
            played, aims = _sample(rig, animation, frames, poses, part_of(progress, 0.0, 0.55))
            still = in_still_space(armature, played, source)
            motion = still.motion
            pattern = detect_contacts(motion)
            feet, stride = _feet(armature, animation, still, pattern, aims), pattern.period
            if poses:
                faults = check_skin(rig, poses, still, pattern, part_of(progress, 0.55, 0.75)).faults
        levers = measure_levers(animation, feet, part_of(progress, 0.75, 1.0))
    context = LintContext(
        armature=armature.name,
        clips=clips,
        curves=curves,
        units=scene_units(),
        motion=motion,
        feet=feet,
        stride_frames=stride,
        twins=limb_twins(rig, animation, feet) if rig else {},
        levers=levers,
        scene_range=(scene.frame_start, scene.frame_end),
        skin_faults=faults,
    )
    return context, animation


def _why_nothing_plays(armature: Object, animation: Animation) -> str:
    if not animation.players:
        return f"'{armature.name}' has no action. Key a walk, or assign an action"
    action = next(iter(animation.players)).action
    if not animation.fcurves:
        return f"The action '{action}' has no keys that move '{armature.name}'. Key a walk, or assign another action"
    return f"The action '{action}' has a single key on each curve, which is a pose and not a walk. Key more frames"


def _rest_leg_length(rig: Rig) -> float:
    joints = [leg_joints(rig.skeleton, leg) for leg in rig.bone_map.legs]
    return float(np.mean([length(np.diff(each, axis=0)).sum() for each in joints]))


def _frames(rig: Rig, curves: Sequence[Curve]) -> Floats:
    """Wherever the keys play; a cycle plays throughout the scene as well. An active walk stands for all strips."""
    scene, walk = bpy.context.scene, walk_range(rig.armature)
    spans: list[float] = [*(walk or ())]
    for curve in curves:
        if len(curve.times) > 1 and not (walk and curve.clip.is_strip):
            played = np.clip([curve.times.min(), curve.times.max()], *curve.clip.span)
            if curve.clip.has_manual_range and not curve.clip.is_strip:
                played = np.clip(played, *curve.clip.frame_range)
            endless = curve.clip.span if curve.clip.is_strip else (scene.frame_start, scene.frame_end)
            spans += [*played, *(endless if curve.repeats else ())]
    first, last = min(spans), max(spans)
    if not any(curve.is_dense for curve in curves):  # An import at another frame rate ends between frames.
        first, last = math.floor(first + 1e-3), math.ceil(last - 1e-3)
    if last - first > MOST_FRAMES:
        raise Refusal(f"The keys span {last - first:,.0f} frames, and the limit is {MOST_FRAMES:,}. Split the action")
    first, last = walking_span(rig, (first, max(last, first + 1)))
    if last - first > 3 and any(curve.is_dense for curve in curves):
        first = first_real_frame(rig, first, last)
    per_frame = min(4, most_samples_a_frame(last - first))
    return np.linspace(first, last, round((last - first) * per_frame) + 1)


def _sample(
    rig: Rig, animation: Animation, frames: Floats, poses: SkinPoses | None, progress: Progress | None
) -> tuple[SampledMotion, World]:
    """The motion, and that of the legs' IK targets which are no part of it. Only other objects take another pass."""
    name, mapped = rig.armature.name, ("", *rig.bone_map.bones)
    targets = [*filter(None, (ik_target(rig.armature, leg) for leg in rig.bone_map.legs))]
    own = tuple(part.bone for part in targets if part.object == name and part.bone not in mapped)
    played = sample_motion(rig, frames, part_of(progress, 0, 0.7), own, poses.keep if poses else None)
    aims = sample_parts(animation, [part for part in targets if part.object != name], frames, part_of(progress, 0.7, 1))
    body = {bone: matrices for bone, matrices in played.world.items() if bone not in own}
    return replace(played, world=body), aims | {Part(name, bone): played.world[bone] for bone in own}


def _feet(
    armature: Object, animation: Animation, still: StillSpace, pattern: ContactPattern, aims: World
) -> tuple[GroundedFoot, ...]:
    motion, ground = still.motion, still.ground
    targets = [ik_target(armature, leg.map) for leg in motion.legs]
    world = {Part(armature.name, bone): matrices for bone, matrices in motion.world.items()}
    for leg, target in enumerate(targets):
        if target in aims:
            world[target] = aims[target] if still.of_feet is None else still.of_feet[leg] @ aims[target]
    probes = [_probe(armature, animation, motion, i, target, world) for i, target in enumerate(targets)]
    moved, tracks = feet_moved_by(animation, probes, motion), []
    contacts, lead = without_glimpses(pattern.contacts, len(motion.frames)), leads(motion, pattern.ground_velocity)
    for i, probe in enumerate(probes):
        points = probe.points(world)
        under = ground.under(points, 0.5 * probe.leg.length)[0] if ground else 0.0
        curves = tuple(curve for curve in animation.fcurves if curve.moves and i in moved.get(curve.part, ()))
        tracks.append(
            FootPath(
                probe,
                points,
                heights=np.nan_to_num(points[..., 2] - under, nan=probe.leg.length),  # Past the ground's edge is air.
                aim=world[probe.target][:, :3, 3] if probe.target else None,
                curves=curves,
                own_curves=tuple(curve for curve in curves if moved[curve.part] == {i}),
                rests=[(contact.start, contact.end) for contact in contacts if contact.leg == i],
                lead=lead[:, i],
            )
        )
    return ground_feet(tracks, ground is not None, leaves_the_spot(motion))


def _probe(
    armature: Object, animation: Animation, motion: SampledMotion, i: int, target: Part | None, world: World
) -> FootProbe:
    leg = motion.legs[i]
    foot = armature.pose.bones.get(leg.map.foot)
    is_keyed = any(curve.part == (armature.name, leg.map.foot) for curve in animation.fcurves)
    hangs = foot is None or not (
        is_keyed or foot.constraints or leg.map.segments[-1] not in motion.skeleton.ancestors(foot.name)
    )
    miss = length(world[target][:, :3, 3] - leg.joints[:, -1]).min() if target else np.inf
    is_followed = miss < _REACHED * leg.length
    return FootProbe(
        motion,
        leg,
        armature.name,
        target if is_followed else None,
        bool(hangs and is_followed),
        has_pole(armature, leg.map),
    )
