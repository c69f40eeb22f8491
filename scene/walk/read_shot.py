"""Reads all that one walk has to fit into: its character, the ground, and what plays before and after it."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object

from ...geometry.arrays import Floats
from ...solver.planning.plan import Plan
from ...solver.posing.handover import PoseSnapshot
from ...solver.posing.riding import SAMPLES_PER_FRAME
from ...solver.timeline import Timeline
from ..core.sampling import MOST_FRAMES
from ..core.transaction import Transaction
from ..rig.placement import Placement
from ..state import nla_stack, other_animation, walk_sequence
from ..state.saved_plan import load_supports
from ..state.saved_walk import Walk
from ..state.solved_settings import last_record
from ..state.walk_settings import ROUTE, WalkSettings, is_like_a_clip
from ..world.moving_grounds import Scenery, is_moving, may_move, read_scenery
from ..world.paths import can_move, sample_object
from .read_inputs import WalkInputs
from .read_seams import Meeting, Sequel, read_meeting, read_sequel


@dataclass(frozen=True)
class Shot:
    inputs: WalkInputs
    timeline: Timeline
    next_start: int | None  # the first frame of the next walk, which may be about to be made
    earlier: Plan | None = None  # a walk to carry on from, with its end as time 0
    earlier_pose: PoseSnapshot | None = None
    before: Meeting | None = None
    sequel: Sequel | None = None
    scenery: Scenery | None = None  # where any of the ground moves, or did under the earlier walk
    first_to_world: Floats | None = None  # (4, 4) from still space on the first frame, with `scenery`
    object_track: Floats | None = None  # (samples, 4, 4) where a parent or a constraint moves the armature
    changes_gait: bool = False  # whether it or the earlier walk is like a clip, so that their postures may be far apart

    @property
    def placement(self) -> Placement:
        return self.inputs.placement

    @property
    def has_neighbours(self) -> bool:
        """Whether it carries on from a walk or has one after it. Either can hide other animation."""
        return self.earlier is not None or self.next_start is not None

    @property
    def is_plain(self) -> bool:
        """Whether it holds nothing that was sampled from other frames, and so might change unnoticed."""
        return not (self.before or self.sequel or self.scenery) and self.object_track is None


def read_shot(
    inputs: WalkInputs,
    timeline: Timeline,
    settings: WalkSettings,
    old: Walk | None,
    next_start: int | None,
    change: Transaction,
) -> Shot:
    """Call it while `reading_inputs`, on the walk's first frame."""
    placement, armature = inputs.placement, inputs.placement.rig.armature
    previous = walk_sequence.neighbours(armature, old, settings["frame_start"])[0]
    carries_on = previous is not None and not previous.get(nla_stack.HANDS_OVER)
    earlier, earlier_pose = walk_sequence.ending_of(previous, placement.body) if carries_on else (None, None)
    deck = deck_of(armature, settings)
    scenery, first_to_world = _scenery(armature, settings, deck, timeline, previous if earlier else None)
    deck = deck if scenery else None
    before = sequel = None
    is_followed = next_start is not None and walk_sequence.touch(settings["frame_end"], next_start)
    if settings["hand_over"] and not is_followed:
        has_route = any(settings[key] for key in ROUTE)
        sequel = read_sequel(placement, deck, timeline, settings["frame_end"], has_route)
    changes_gait = carries_on and any(map(is_like_a_clip, (settings, last_record(previous).settings)))
    if changes_gait or _meets_something(armature, settings, previous, carries_on):
        with other_animation.walks_before(armature, timeline.first_frame, but=old):
            before = read_meeting(placement, deck, timeline.first_frame, -1, timeline, with_legs=not carries_on)
        nla_stack.put_pose_back(armature, change)
    return Shot(
        inputs,
        timeline,
        next_start,
        earlier,
        earlier_pose,
        before,
        sequel,
        scenery,
        first_to_world,
        _object_track(armature, timeline),
        changes_gait,
    )


def deck_of(armature: Object, settings: WalkSettings) -> Object | None:
    """The parent, if the character walks on it: where no ground and no route says that it walks somewhere else."""
    deck = armature.parent
    others = [settings[key] for key in ("path", "ground") if settings[key]]
    if deck is None or settings["path"] == deck:
        return None
    family = {deck, *deck.children_recursive} if others else set()
    ground_objects = getattr(settings["ground"], "all_objects", [settings["ground"]])
    is_aboard = any(obj in family for obj in ground_objects) if settings["ground"] else set(others) <= family
    return deck if is_aboard else None


def sample_frames(first: float, last: float) -> Floats:
    frames: Floats = np.linspace(first, last, SAMPLES_PER_FRAME * round(last - first) + 1).round(6)
    return frames


def _meets_something(armature: Object, settings: WalkSettings, previous: Walk | None, carries_on: bool) -> bool:
    if carries_on:  # The solver knows the earlier walk's last pose, but for a part that is left to a clip.
        return bool(settings["clip"] or last_record(previous).data["clip"])
    # One frame is no animation to start from: many a scene starts at 0, and its walk at 1.
    is_in_shot = settings["frame_start"] > bpy.context.scene.frame_start + 1
    return bool(settings["hand_over"] and is_in_shot and (previous or other_animation.other_clips(armature)))


def _scenery(
    armature: Object, settings: WalkSettings, deck: Object | None, timeline: Timeline, earlier: Walk | None
) -> tuple[Scenery | None, Floats | None]:
    supports = load_supports(earlier) if earlier else []
    if not supports and not may_move(settings["ground"], deck):
        return None, None
    to_world = np.eye(4)
    for obj, inverse, _ in supports[-1:]:
        to_world = (np.array(obj.matrix_world) if obj else np.eye(4)) @ inverse
    # A character that does not hang from its ground has to be keyed along with it after the walk too.
    last = timeline.last_frame if deck else max(timeline.last_frame, bpy.context.scene.frame_end)
    frames = sample_frames(timeline.first_frame, min(last, timeline.first_frame + MOST_FRAMES))
    scenery = read_scenery(settings["ground"], deck, frames)
    return (scenery, to_world) if supports or scenery.moves else (None, None)


def _object_track(armature: Object, timeline: Timeline) -> Floats | None:
    if not (armature.constraints or can_move(armature.parent)):
        return None
    bpy.context.scene.frame_set(timeline.first_frame)  # The walk holds the object's own channels as they are there.
    with other_animation.unanimated(armature):
        track = sample_object(armature, sample_frames(timeline.first_frame, timeline.last_frame))
    return track if is_moving(track) else None
