"""Takes a walk that was solved in still space back onto a ground that moves."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, Z, length
from ...geometry.signals import lerp, smooth, smooth_above, smoothstep
from ..body.body import Body
from ..footfalls import Footfalls
from ..timeline import Timeline
from .pegs import aimed_at_knee
from .solve import SolvedMotion, foot_deltas
from .swing import FootTrack

SAMPLES_PER_FRAME = 6  # of a moving ground, and of the feet on it
_BOARDING_BLUR_BEATS, _DROP_BLUR_BEATS = 0.5, 0.4
_DROPS, _DROP_FOR_SHORTFALL = 4, 1.3
_MOST_DROP = 0.25  # leg lengths


@dataclass(frozen=True)
class Ride:
    """How each support moves, and which one each footfall is on."""

    to_world: Floats  # (supports, samples, 4, 4) from still space, `SAMPLES_PER_FRAME` times a frame
    supports: list[Ints]  # for each leg, for each footfall


def ridden(
    body: Body, motion: SolvedMotion, footfalls: list[Footfalls], ride: Ride, timeline: Timeline
) -> SolvedMotion:
    """Each foot goes with what it stands on, and the body with its feet."""
    times = np.linspace(0, timeline.duration_s, ride.to_world.shape[1])
    on_frames = slice(None, None, SAMPLES_PER_FRAME)
    feet, progress = [], []
    for track, falls, supports in zip(motion.feet, footfalls, ride.supports, strict=True):
        latest, following, swing = falls.locate(times)
        progress.append(lerp(supports[latest], supports[following], smoothstep(swing)))
        frame, roll = track.at(times)
        frame = _blended(ride.to_world, progress[-1], frame[:, :3, 3]) @ frame
        airborne = np.interp(times, track.times, track.airborne) * (swing > 0)
        feet.append(FootTrack(times, np.arange(len(times))[on_frames], frame, roll, airborne))
    beat_frames = body.beat_s * timeline.frames_per_second
    own = smooth(np.mean(progress, axis=0)[on_frames], _BOARDING_BLUR_BEATS * beat_frames)
    move = _blended(ride.to_world[:, on_frames], own, motion.travel[:, :3, 3])
    deltas: dict[str, Floats] = {bone: move @ delta for bone, delta in motion.deltas.items()}
    if len(ride.to_world) > 1:
        deltas = _astride(body, deltas, feet, timeline)
    return replace(motion, travel=move @ motion.travel, deltas=deltas, feet=feet)


def _blended(to_world: Floats, progress: Floats, pivots: Floats) -> Floats:
    """(samples, 4, 4): that of support 1 at a progress of 1, of support 2 at 2, and a blend between."""
    samples, lower = np.arange(len(progress)), np.clip(progress.astype(int), 0, len(to_world) - 1)
    upper = np.minimum(lower + 1, len(to_world) - 1)
    return rotations.blend_about(to_world[lower, samples], to_world[upper, samples], progress - lower, pivots)


def _astride(body: Body, deltas: dict[str, Floats], feet: list[FootTrack], timeline: Timeline) -> dict[str, Floats]:
    """Folds the legs again, for feet that two supports have drawn apart. The body comes down as far as it must."""
    posed = [
        foot_deltas(leg, foot.frame[foot.on_grid], foot.roll[foot.on_grid])
        for leg, foot in zip(body.legs, feet, strict=True)
    ]
    hips = np.array([rotations.move(deltas[leg.links[0].parent], leg.links[0].joint) for leg in body.legs])
    ankles = np.array([ankle for ankle, _ in posed])
    own_ankles = [rotations.move(deltas[leg.links[-1].bone], leg.chain.joints[-1]) for leg in body.legs]
    reaches = np.maximum([[leg.chain.reach] for leg in body.legs], length(hips - own_ankles))
    drop, blur = np.zeros(hips.shape[1]), _DROP_BLUR_BEATS * body.beat_s * timeline.frames_per_second
    for _ in range(_DROPS):
        shortfall = (length(hips - np.outer(drop, Z) - ankles) - reaches).max(axis=0, initial=0)
        drop += _DROP_FOR_SHORTFALL * smooth_above(shortfall, blur)
    if drop.max() > _MOST_DROP * body.leg_length:
        raise Refusal(
            f"Near frame {timeline.frames[drop.argmax()]:.0f} the ground moves too fast to step onto or off. "
            "Slow it there, or have the walk get there at another time"
        )
    lowered = rotations.translation(-np.outer(drop, Z))
    deltas = {bone: lowered @ delta for bone, delta in deltas.items()}
    for leg, hip, (ankle, of_the_foot) in zip(body.legs, hips, posed, strict=True):
        bones = [link.bone for link in leg.links]
        segments = leg.chain.reach_from([deltas[bone][:, :3, :3] for bone in bones], hip - np.outer(drop, Z), ankle)
        deltas |= aimed_at_knee(leg, dict(zip(bones, segments, strict=True)) | of_the_foot)
    return deltas
