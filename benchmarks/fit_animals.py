"""Fits the swing of each kind of leg to animals' own cycles: `python3 dev.py fit animals FILE:WALK:GALLOP [...]`.

WALK and GALLOP name two of the file's actions. Each leg is compared by itself, so the order of the footfalls does not
count. It prints the figures, to be copied into the source.
"""

import argparse
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from descent import Constant, descend

import footfall
from footfall.cli.load import open_character
from footfall.geometry import rotations
from footfall.geometry.arrays import Floats, dot, unit
from footfall.geometry.ground import LevelGround
from footfall.geometry.signals import resample
from footfall.scene.core.console import quiet
from footfall.scene.core.sampling import sample_bones
from footfall.scene.measure.playback import playing_span
from footfall.scene.rig.placement import read_placement
from footfall.scene.rig.rig import read_rig
from footfall.solver.body.body import Body
from footfall.solver.gait_curves.animal_legs import SWINGS
from footfall.solver.gait_curves.procedural import ProceduralGait
from footfall.solver.planning.gait_settings import GaitSettings
from footfall.solver.planning.path import Waypoint
from footfall.solver.planning.plan import Plan
from footfall.solver.planning.plan_walk import plan_walk
from footfall.solver.planning.request import TrajectoryRequest
from footfall.solver.posing.solve import solve_motion
from footfall.solver.timeline import Timeline

GAITS, PHASES = ("WALK", "GALLOP"), 32
RANGES = {  # the first step, the least and the most
    "lift": (0.03, 0.06, 0.36), "lift_at": (0.06, 0.35, 0.58), "curl": (0.25, 0.5, 1.5), "curl_at": (0.06, 0.35, 0.55),
    "trail": (0.08, -0.12, 0.3), "reach": (0.08, -0.12, 0.3),
}  # fmt: skip


@dataclass(frozen=True)
class Cycle:
    name: str
    body: Body
    plan: Plan
    timeline: Timeline  # one stride
    segments: list[Floats]  # of the clip. For each leg, (phases, segments, 3) directions


def directions(joints: list[Floats]) -> Floats:
    """From a leg's joints through one stride, whose last sample repeats its first."""
    at = np.linspace(0, len(joints[0]) - 1, PHASES, endpoint=False)
    return unit(resample(at, np.arange(len(joints[0]), dtype=float), np.diff(joints, axis=0).swapaxes(0, 1)))


def read(path: Path, action: str, gait: str) -> Cycle:
    with quiet():
        armature = open_character(path, None, action)
        body = read_placement(read_rig(armature)).body
    bones = [[*(link.bone for link in leg.links), leg.foot_bone] for leg in body.legs]
    first, last = playing_span(armature)
    frames = np.linspace(first, last, PHASES + 1)
    seen = sample_bones(armature, [bone for leg in bones for bone in leg], frames)
    segments = [directions([rotations.move(body.from_rest, seen[bone][:, :3, 3]) for bone in leg]) for leg in bones]
    settings, request = GaitSettings(gait), TrajectoryRequest(Waypoint(np.zeros(3), 0.0))
    rate = plan_walk(body, settings, request, LevelGround(), Timeline(0, 1, 24, 1)).cadence.frequency[0]
    timeline = Timeline.fitting(0, PHASES, PHASES * rate, body.beat_s)
    return Cycle(
        f"{path.stem} {action}", body, plan_walk(body, settings, request, LevelGround(), timeline), timeline, segments
    )


def degrees_apart(cycle: Cycle) -> float:
    deltas, squares = solve_motion(cycle.body, ProceduralGait(), cycle.plan, LevelGround(), cycle.timeline).deltas, []
    for leg, own in zip(cycle.body.legs, cycle.segments, strict=True):
        bones = [link.bone for link in (*leg.links, leg.links[-1])]
        ours = directions([rotations.move(deltas[bone], at) for bone, at in zip(bones, leg.chain.joints, strict=True)])
        angles = (np.arccos(np.clip(dot(own, np.roll(ours, shift, axis=0)), -1, 1)) for shift in range(PHASES))
        squares.append(min((each**2).mean() for each in angles))
    return float(np.degrees(np.sqrt(np.mean(squares))))


def fit(cycles: list[Cycle], running: int, foot: str) -> None:
    swings = [SWINGS[f"{end} {foot}"][running] for end in ("hind", "fore")]
    constants: list[Constant] = [(swing, name, *limits) for swing in swings for name, limits in RANGES.items()]
    before = [degrees_apart(cycle) for cycle in cycles]
    descend(constants, lambda: sum(map(degrees_apart, cycles)))
    for cycle, was in zip(cycles, before, strict=True):
        print(f"{cycle.name}: {was:.1f} degrees, and then {degrees_apart(cycle):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("animals", nargs="+", metavar="FILE:WALK:GALLOP")
    animals = [each.rsplit(":", 2) for each in parser.parse_args().animals]
    footfall.register()
    try:
        for running, gait in enumerate(GAITS):
            cycles = [read(Path(path), actions[running], gait) for path, *actions in animals]
            for foot in ("hoof", "paw"):
                fit([cycle for cycle in cycles if cycle.body.has_hooves == (foot == "hoof")], running, foot)
        for kind, swings in SWINGS.items():
            print(kind, *(np.round(astuple(swing), 2).tolist() for swing in swings))
    finally:
        footfall.unregister()


if __name__ == "__main__":
    main()
