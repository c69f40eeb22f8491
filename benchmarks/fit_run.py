"""Fits the constants of a person's run to recorded runs: `python3 dev.py fit run CHARACTER CLIP.bvh [CLIP.bvh ...]`.

Each clip must be a straight run of at least one whole step. It prints the constants, to be copied into the source.
"""

import argparse
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from descent import Constant, descend

import footfall
from footfall.cli.load import open_character
from footfall.geometry import rotations
from footfall.geometry.arrays import Floats, Z, cross, dot, length, unit
from footfall.geometry.ground import LevelGround
from footfall.geometry.signals import resample
from footfall.scene.core.console import quiet
from footfall.scene.core.sampling import frames_per_second, sample_bones
from footfall.scene.measure.playback import first_real_frame, playing_span
from footfall.scene.rig.placement import read_placement
from footfall.scene.rig.rig import read_rig
from footfall.solver.body.body import Body
from footfall.solver.footfalls import OutOfReach
from footfall.solver.gait_curves import arms, knees, swing
from footfall.solver.gait_curves.procedural import ProceduralGait
from footfall.solver.planning import step_timing
from footfall.solver.planning.gait_settings import GaitSettings
from footfall.solver.planning.path import Waypoint
from footfall.solver.planning.plan_walk import plan_walk
from footfall.solver.planning.request import TrajectoryRequest
from footfall.solver.posing.solve import solve_motion
from footfall.solver.timeline import Timeline

FITTED: list[Constant] = [
    (step_timing, "_RUN_LEAD", 0.03, 0.25, 0.45),
    (knees, "_RUN_KNEE", 0.06, 0.26, 0.5),
    (swing, "_RUN_PEAK_KNEE", 0.12, 1.4, 2.1),
    (swing, "_RUN_PEAK_AT", 0.04, 0.35, 0.6),
    (swing, "_RUN_STRIDE_POWER", 0.15, 0.3, 0.9),
    (swing, "_TRAILS_EARLY", 0.06, -0.2, 0.3),
    (swing, "_TRAILS_LATE", 0.06, -0.2, 0.3),
    (arms, "_RUN_SWING", 0.08, 0.2, 0.7),
    (arms, "_RUN_ELBOW", 0.12, 1.2, 1.9),
    (arms, "_RUN_AHEAD", 0.08, -0.5, 0.2),
]
PHASES, SHIFTS, FPS = 20, range(-2, 3), 60  # phases in a step
ARM_WEIGHT, BOB_WEIGHT = 0.3, 0.3  # degrees of the legs that each unit of these is worth


@dataclass(frozen=True)
class Run:
    """One mean step. Directions are (phases, segments, 3), with the leg that swings past first."""

    legs: Floats
    arms: Floats
    speed: float  # leg lengths a second
    step_s: float
    bob: float  # peak to peak, in hundredths of the leg


def mean_step(legs: Floats, arms: Floats, fps: float) -> Run:
    """From the (frames, sides, joints, 3) of hips, knees and ankles, and of shoulders, elbows and wrists."""
    hips, rows = legs[:, :, 0].mean(axis=1), np.arange(len(legs), dtype=float)
    size = float(length(np.diff(legs[0, 0], axis=0)).sum())
    ahead = unit((hips[-1] - hips[0]) * (1, 1, 0))
    axes, lead = np.array([cross(ahead, Z), ahead, Z]), dot(legs[:, 0, 2] - legs[:, 1, 2], ahead)
    before = np.flatnonzero(lead[:-1] * lead[1:] < 0)
    passings = before + lead[before] / (lead[before] - lead[before + 1])
    steps = [(np.linspace(a, b, PHASES, endpoint=False), lead[int(a)] > 0) for a, b in pairwise(passings)]

    def directions(joints: Floats) -> Floats:
        own = unit(np.diff(joints, axis=2)) @ axes.T
        each = [resample(at, rows, own[:, ::-1] * (-1, 1, 1) if is_right else own) for at, is_right in steps]
        return unit(np.mean(each, axis=0)).reshape(PHASES, -1, 3)

    level = hips[:, 2] - np.polyval(np.polyfit(rows, hips[:, 2], 1), rows)
    bob = np.ptp(np.mean([np.interp(at, rows, level) for at, _ in steps], axis=0))
    speed = float(length((hips[-1] - hips[0])[:2])) * fps / rows[-1] / size
    return Run(directions(legs), directions(arms), speed, float(np.diff(passings).mean()) / fps, 100 * bob / size)


def recorded(path: Path) -> Run:
    with quiet():
        rig = read_rig(armature := open_character(path, None, None))
    first, last = playing_span(armature)
    frames, body = np.arange(first_real_frame(rig, first, last), last + 1), rig.bone_map
    limbs = [(*leg.segments, leg.foot) for leg in body.legs], [(a.upper_arm, a.forearm, a.hand) for a in body.arms]
    seen = sample_bones(armature, body.bones, frames)
    legs, arms = (np.array([[seen[bone][:, :3, 3] for bone in limb] for limb in pair]) for pair in limbs)
    return mean_step(legs.transpose(2, 0, 1, 3), arms.transpose(2, 0, 1, 3), frames_per_second())


def solved(body: Body, speed: float) -> Run:
    timeline, request = Timeline.fitting(0, FPS, FPS, body.beat_s), TrajectoryRequest(Waypoint(np.zeros(3), 0.0), speed)
    plan = plan_walk(body, GaitSettings("RUN"), request, LevelGround(), timeline)
    deltas = solve_motion(body, ProceduralGait(), plan, LevelGround(), timeline).deltas
    of_legs = [
        [*((k.bone, k.joint) for k in leg.links), (leg.links[-1].bone, leg.chain.joints[-1])] for leg in body.legs
    ]
    of_arms = [[(a.upper.bone, a.upper.joint), (a.fore.bone, a.fore.joint), (a.fore.bone, a.wrist)] for a in body.arms]
    legs, arms = (
        np.array([[rotations.move(deltas[b], at) for b, at in limb] for limb in pair]) for pair in (of_legs, of_arms)
    )
    return mean_step(legs.transpose(2, 0, 1, 3), arms.transpose(2, 0, 1, 3), FPS)


def degrees_apart(one: Floats, other: Floats) -> float:
    """At the shift that fits best. A step that wraps round comes back on the other side."""
    one, other = (np.vstack([each, np.roll(each, each.shape[1] // 2, axis=1) * (-1, 1, 1)]) for each in (one, other))
    angles = (np.arccos(np.clip(dot(one, np.roll(other, shift, axis=0)), -1, 1)) for shift in SHIFTS)
    return float(np.degrees(min(np.sqrt((each**2).mean()) for each in angles)))


def misfit(body: Body, runs: list[Run]) -> float:
    try:
        pairs = [(run, solved(body, run.speed * body.leg_length)) for run in runs]
    except OutOfReach:
        return np.inf
    return sum(
        degrees_apart(real.legs, ours.legs)
        + ARM_WEIGHT * degrees_apart(real.arms, ours.arms)
        + BOB_WEIGHT * abs(ours.bob - real.bob)
        for real, ours in pairs
    ) / len(pairs)


def report(body: Body, runs: dict[str, Run]) -> None:
    for name, real in runs.items():
        ours = solved(body, speed := real.speed * body.leg_length)
        print(
            f"{name:24} {speed:.1f} a second: legs {degrees_apart(real.legs, ours.legs):.1f}, "
            f"arms {degrees_apart(real.arms, ours.arms):.1f}, bob {ours.bob:.1f} for {real.bob:.1f}, "
            f"step {ours.step_s:.2f} s for {real.step_s:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("character", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--report", action="store_true", help="only compare the present constants")
    args = parser.parse_args()
    footfall.register()
    try:
        runs = {path.stem: recorded(path) for path in args.clips}
        with quiet():
            body = read_placement(read_rig(open_character(args.character, None, None))).body
        report(body, runs)
        if not args.report:
            descend(FITTED, lambda: misfit(body, list(runs.values())))
            report(body, runs)
            print(*(f"{name} = {getattr(module, name):.3f}" for module, name, *_ in FITTED), sep="\n")
    finally:
        footfall.unregister()


if __name__ == "__main__":
    main()
