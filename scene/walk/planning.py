"""Plans a walk in its shot: onto a moving ground, and to where the animation after it has a place of its own."""

from contextlib import suppress
from dataclasses import dataclass, replace

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.ground import Ground, LevelGround
from ...geometry.moving_ground import Support
from ...solver.planning.gait_settings import GaitSettings
from ...solver.planning.plan import Plan
from ...solver.planning.plan_trajectory import plan_trajectory
from ...solver.planning.plan_walk import between, plan_walk
from ...solver.planning.request import TrajectoryRequest
from ...solver.planning.seams import Seam
from ...solver.planning.stretch import TooFar
from ...solver.terrain.boarding import supports_along
from ...solver.terrain.ground_profile import HIGHEST_STEP
from ..state.walk_settings import ROUTE, WalkSettings
from .read_shot import Shot

ONE_SUPPORT = "A pause would make it late for the moving ground that it steps onto. Add a mark with a wait instead"


@dataclass(frozen=True)
class Planned:
    """All in still space, which is the world unless the ground moves."""

    plan: Plan
    ground: Ground
    supports: list[Support]


def plan_in_shot(shot: Shot, settings: GaitSettings, request: TrajectoryRequest, ground: Ground | None) -> Planned:
    """`ground` is one that stands still, or None for the level floor."""
    seam = seam_after(shot)
    request = replace(request, to_standing=True) if shot.sequel else request
    if seam and not seam.is_carried and is_free_to_go(request):
        with suppress(TooFar):  # Then it goes straight ahead, and the gap is named.
            return _plan(shot, settings, replace(request, end_mark=seam.place), ground)
    return _plan(shot, settings, request, ground)


def is_free_to_go(request: TrajectoryRequest) -> bool:
    has_route = request.path is not None or request.leader or request.marks or request.end_mark
    return not (has_route or request.speed or request.keyed_speed)


def has_free_route(settings: WalkSettings) -> bool:
    return not any(settings[key] for key in (*ROUTE, "speed"))


def seam_before(shot: Shot) -> Seam | None:
    return shot.before.seam if shot.before else None


def seam_after(shot: Shot) -> Seam | None:
    return shot.sequel.meeting.seam if shot.sequel else None


def _plan(shot: Shot, settings: GaitSettings, request: TrajectoryRequest, ground: Ground | None) -> Planned:
    body, before, after = shot.placement.body, shot.earlier or seam_before(shot), seam_after(shot)
    floor = LevelGround(float(between(body, request, before, None).start.position[2]))
    supports: list[Support] = []
    if shot.scenery:
        supports, request = _boarding(shot, settings, between(body, request, before, after), floor)
        if request.pauses and len(supports) > 1:
            raise Refusal(ONE_SUPPORT)
        ground = shot.scenery.ground.frozen(supports)
    ground = ground or floor
    return Planned(plan_walk(body, settings, request, ground, shot.timeline, before, after), ground, supports)


def _boarding(
    shot: Shot, settings: GaitSettings, request: TrajectoryRequest, floor: Ground
) -> tuple[list[Support], TrajectoryRequest]:
    """The supports that the walk goes over, and the request in their still space.

    When it steps onto each depends on the ground before it, so a first guess is made on the level.
    """
    assert shot.scenery and shot.first_to_world is not None
    moving, body, timeline, frames = shot.scenery.ground, shot.placement.body, shot.timeline, shot.timeline.frames
    start = rotations.move(shot.first_to_world, request.start.position)
    [part] = moving.underfoot(start[None], frames[:1], HIGHEST_STEP * body.hip_height).tolist()
    supports = [moving.stepping_on(max(part, 0), frames[0], shot.first_to_world)]
    mark, request, ground = request.end_mark, request.with_route_moved(rotations.undo_rigid(shot.first_to_world)), floor

    def with_mark() -> TrajectoryRequest:
        """A mark is read on the last frame, and so it is where the last support has got to."""
        to_still = rotations.undo_rigid(moving.to_world(supports[-1], frames[-1:])[0])
        is_the_sequels = (after := seam_after(shot)) is not None and mark is after.place
        return replace(request, end_mark=mark.moved(to_still) if mark and not is_the_sequels else mark)

    for _ in range(2 if len(moving.parts) > 1 else 0):
        trajectory = plan_trajectory(body, settings, with_mark(), ground, timeline)[0]
        line = trajectory.position[timeline.frames_in(trajectory.times)]
        supports = supports_along(moving, supports[0], line, frames, body.hip_height)
        ground = moving.frozen(supports) or floor
    return supports, with_mark()
