"""A jump on the spot, in the three clips that a game plays: the take-off, a fall of any length, and the landing.

The game's physics carries the character through the air, so the clips leave out the arc of the flight.
"""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.ground import LevelGround
from ..body.body import Body
from ..body.jumping import GATHERING, RECOVERY, STROKE
from ..footfalls import Footfalls
from ..gait_curves.learned import gait_of
from ..planning.choose_cadence import cadence_along
from ..planning.gait_settings import GaitSettings
from ..planning.plan import Plan
from ..planning.trajectory import Trajectory
from ..posing.handover import EndPoses
from ..posing.solve import SolvedMotion, solve_motion
from .blending import sole_heights
from .cycle import SAMPLES_PER_FRAME, Cycle, Footstep, moved
from .tails import with_tail_raised
from .transitions import Transition, clip_timeline, first_pose

_FLIGHT, _FALL, _SPARE = 1.3, 4.0, 16  # beats
# Shares of the flight: the pose that the fall holds, and the one that it stirs towards.
_REACHING_DOWN, _DRAWN_UP = 0.75, 0.55
_DAYLIGHT = 0.4  # of the feet's height in the real flight, that they keep


def jump_clips(body: Body, idle: Cycle) -> tuple[Transition, Cycle, Transition]:
    """From standing to falling, the fall, and from falling to standing."""
    fps = idle.order.frames_per_second
    take_off, flight, recovery, fall = (
        max(2, round(beats * body.beat_s * fps)) for beats in (GATHERING + STROKE, _FLIGHT, STROKE + RECOVERY, _FALL)
    )
    landing, held = take_off + flight, take_off + min(round(_REACHING_DOWN * flight), flight - 1)
    whole = _without_arc(body, _jump(body, idle, take_off, landing, landing + recovery), take_off, landing)
    whole = with_tail_raised(body, whole, fps * SAMPLES_PER_FRAME)  # The fall holds it ready for the landing.

    stirring = (1 - np.cos(2 * np.pi * _frames(0, fall) / fall)) / 2
    falling = _at(body, whole, held - (_REACHING_DOWN - _DRAWN_UP) * flight * stirring)
    loop = Cycle(replace(idle.order, frames=fall), falling, np.empty((0, 2)), [], np.empty(0))
    # It slows into the pose that it holds, over twice the frames that the legs would take to get there.
    slowing = (held - take_off) // 2
    eased = held - slowing * (_frames(0, 2 * slowing)[::-1] / max(2 * slowing, 1)) ** 2
    rising = _at(body, whole, np.r_[_frames(0, held - slowing), eased[1:]])
    coming_down, legs = _at(body, whole, _frames(held, landing + recovery)), range(len(body.legs))
    down_s, end_s = (landing - held) / fps, (landing + recovery - held) / fps
    return (
        Transition(rising, [Footstep(leg, 0.0, take_off / fps) for leg in legs], idle, loop),
        loop,
        Transition(coming_down, [Footstep(leg, down_s, end_s) for leg in legs], loop, idle),
    )


def _frames(first: int, last: int) -> Floats:
    return np.linspace(first, last, (last - first) * SAMPLES_PER_FRAME + 1)


def _jump(body: Body, idle: Cycle, take_off: int, landing: int, last: int) -> SolvedMotion:
    """Footfalls with a long enough flight between them are all that the solver needs to pose a leap."""
    fps, own = idle.order.frames_per_second, idle.order.settings
    settings, timeline = GaitSettings(style=own.style, likeness=own.likeness), clip_timeline(body, last, fps)
    times = timeline.samples(_SPARE * body.beat_s, _SPARE * body.beat_s)
    standing = Trajectory(times, np.zeros((len(times), 3)), np.zeros(len(times)))
    down, up = np.array([times[0], landing / fps]), np.array([take_off / fps, times[-1]])
    footfalls = [Footfalls(down, up, falls.place[[0, 0]]) for falls in idle.footfalls]
    plan = Plan(standing, cadence_along(body, settings, settings.style.usual, standing), footfalls)
    ends = EndPoses(first_pose(body, idle), first_pose(body, idle), GATHERING * body.beat_s)
    return solve_motion(body, gait_of(settings), plan, LevelGround(), timeline, ends)


def _without_arc(body: Body, motion: SolvedMotion, take_off: int, landing: int) -> SolvedMotion:
    """With the hips going straight from their height at the take-off to that at the landing, or as
    near to that as keeps the feet clear of the floor."""
    heights = rotations.move(motion.deltas[body.pelvis.bone], body.hips)[:, 2]
    flying, arc = slice(take_off * SAMPLES_PER_FRAME, landing * SAMPLES_PER_FRAME + 1), np.zeros(len(heights))
    arc[flying] = heights[flying] - np.linspace(heights[flying][0], heights[flying][-1], len(heights[flying]))
    soles = np.min([sole_heights(leg, motion.deltas) for leg in body.legs], axis=0)
    arc = np.minimum(arc, (1 - _DAYLIGHT) * soles.clip(0))
    return replace(moved(motion, rotations.translation(vector(0, 0, -arc))), travel=motion.travel)


def _at(body: Body, motion: SolvedMotion, frames: Floats) -> SolvedMotion:
    samples = frames * SAMPLES_PER_FRAME
    nearest = np.rint(samples).astype(int)
    deltas = {bone: rotations.interpolated(delta, samples, body.hips) for bone, delta in motion.deltas.items()}
    bends = {bone: bend if len(bend) == 1 else bend[nearest] for bone, bend in motion.bends.items()}
    return SolvedMotion(motion.travel[nearest], deltas, bends, feet=[])
