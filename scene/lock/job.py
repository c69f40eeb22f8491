"""The steps of one lock: copy what plays, sample it, solve it, key it, and measure what Blender makes of the keys."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from bpy.types import Action, Collection, Object

from ...analysis.contacts.drift import MeasuredContact, made_worse, worst_drift
from ...analysis.looping import loop_step
from ...analysis.sampled_motion import SampledMotion
from ...geometry.arrays import Floats
from ...solver.body.body import Body
from ...solver.body.from_skeleton import build_body
from ...solver.footprints import FootprintEdit
from ...solver.locking.clip import as_played
from ...solver.locking.leftover_slip import slips_outside
from ...solver.locking.lock import Lock, LockRequest, lock
from ...solver.locking.low_parts import LowPart, comes_near_the_floor, trailing_parts
from ...solver.locking.touch_up import slipping_holds, slips_as_played
from ..core.progress import Progress, part_of
from ..core.sampling import frames_per_second, sample_bones
from ..core.transaction import Transaction
from ..measure.measure import measure_contacts
from ..measure.playback import fine_frames, first_real_frame, playing_span, sample_motion, whole_frames
from ..measure.still_space import StillSpace, in_still_space
from ..measure.walking_span import walking_span
from ..rig.placement import gravity_for
from ..rig.rig import Rig
from ..world.grounds import read_ground
from .along_path import PathPlayback, play_along_path
from .lock_keys import LockKeyer, Poses, Unlocked
from .report import LockResult
from .source_action import key_frames, play_copy

_UNSEEN_DRIFT, _HELD = 0.002, 0.0016  # leg lengths
_TOUCH_UPS = 4
_SLOWEST_GAIN = 0.6  # A touch-up that leaves more of the squared drift than this is the last.
_GLANCES = 41  # samples that show whether a tail or a wing ever comes near the floor


@dataclass(frozen=True)
class Draft:
    """The copy, playing as the original did."""

    action: Action
    frames: Floats
    t_pose: Floats  # a capture's T-pose, which comes before them
    idle: Floats  # the whole frames that play before and after a walk in place
    playback: PathPlayback | None


def play_draft(rig: Rig, path: Object | None, change: Transaction) -> Draft:
    if path:
        action, playback = play_along_path(rig, path, change)
        return Draft(action, playback.frames, np.zeros(0), np.zeros(0), playback)
    whole = playing_span(rig.armature)
    start, end = walking_span(rig, whole)
    first, last = whole_frames(start, end)
    frames = key_frames(first_real_frame(rig, first, last), last)
    if end - start > last - first + 0.01 and loop_step(sample_motion(rig, np.linspace(start, end, 3))) is not None:
        frames = np.linspace(start, end, len(frames))  # An imported cycle seldom closes on a whole frame.
    t_pose = np.arange(first, math.floor(frames[0]))
    played = np.arange(math.ceil(whole[0]), math.floor(whole[1]) + 1)
    idle = played[(played < first) | (played > frames[-1])]
    return Draft(play_copy(rig.armature, np.sort(np.r_[t_pose, idle, frames]), change), frames, t_pose, idle, None)


class LockJob:
    """Locks a draft that is playing. `progress` goes from a fifth to the end, for the original was measured first."""

    def __init__(
        self, rig: Rig, draft: Draft, ground: Object | Collection | None, progress: Progress | None = None
    ) -> None:
        self._rig, self._draft, self._ground, self._progress = rig, draft, ground, progress
        self._body = build_body(rig.skeleton, rig.bone_map, gravity_for(rig))
        self._low_parts = _low_parts(rig, self._body, draft.frames)
        self.keyer = LockKeyer(rig, draft.frames, self._low_parts)

    @cached_property
    def motion(self) -> SampledMotion:
        """As it is before any keys are written."""
        return self.keyer.motion(self._poses)

    def request(self, edits: Sequence[FootprintEdit]) -> LockRequest:
        playback, frames = self._draft.playback, self._draft.frames
        motion, ground = self._still.motion, self._still.ground
        clip = playback.clip(motion) if playback else as_played(motion, levelling=ground is None)
        return LockRequest(self._body, clip, fine_frames(frames[0], frames[-1]), ground, edits, self._low_parts)

    def only_holds(self, request: LockRequest) -> bool:
        """Whether the feet are to stay where the clip has them, so that each contact can be compared with its own."""
        return not (self._draft.playback or self._ground or request.edits)

    def keyed(self, request: LockRequest, solved: Lock, before: list[MeasuredContact]) -> LockResult:
        """Keys the lock. A contact that comes out worse than it was `before` is let go, and the rest is keyed again."""
        result = self._touched_up(request, solved, before)
        worse = made_worse(before, result.after, _UNSEEN_DRIFT * self.motion.leg_length)
        if worse and self.only_holds(request):
            legs = [leg.name for leg in self.motion.legs]
            left_alone = [(legs.index(each.foot), (each.frame_start + each.frame_end) / 2) for each in worse]
            request = replace(request, left_alone=left_alone)
            again = self._touched_up(request, lock(request), before)
            result = replace(again, left_alone=worse)
        return result

    def on_whole_frames(self, result: LockResult) -> LockResult:
        """Takes out the keys between frames, and measures what that leaves."""
        self.keyer.keep_whole_frames(self._draft.action)
        return replace(result, after=measure_contacts(self._rig, self._ground), whole_frames=True)

    @cached_property
    def _poses(self) -> Poses:
        return self.keyer.sample(self._draft.frames, part_of(self._progress, 0.2, 0.45))

    @cached_property
    def _still(self) -> StillSpace:
        """Where Measure judges the feet, so that on a deck that moves they are locked to the deck."""
        if self._draft.playback:
            return StillSpace(self.motion, read_ground(self._ground) if self._ground else None)
        return in_still_space(self._rig.armature, self.motion, self._ground)

    def _in_the_world(self, solved: Lock) -> Lock:
        def moved(bone: str, correction: Floats) -> Floats:
            still, world = self._still.motion.world[bone], self.motion.world[bone]
            moves: Floats = world @ np.linalg.inv(still) @ correction @ still @ np.linalg.inv(world)
            return moves

        if self._still.of_feet is None:
            return solved
        legs, parts = ({bone: moved(bone, each) for bone, each in by.items()} for by in (solved.legs, solved.parts))
        return replace(solved, trunk=moved(self._rig.bone_map.pelvis, solved.trunk), legs=legs, parts=parts)

    @cached_property
    def _unlocked(self) -> Unlocked:
        t_pose, idle = self._draft.t_pose, self._draft.idle
        return Unlocked(self._poses, self.keyer.sample(np.r_[t_pose, idle]), len(t_pose))

    def _touched_up(self, request: LockRequest, solved: Lock, before: list[MeasuredContact]) -> LockResult:
        """Keys the lock, and again with what still slips taken back, for as long as that helps."""
        result, played = self._measured(request, solved, before)
        best, best_keys = result, self.keyer.written
        for _ in range(_TOUCH_UPS):
            is_held = worst_drift(result.after) < _HELD * self.motion.leg_length
            if is_held or not (again := self._asked_again(request, result, played)):
                break
            request, left = again, _squared_drift(result)
            result, played = self._measured(request, lock(request), before)
            if _squared_drift(result) < _squared_drift(best):
                best, best_keys = result, self.keyer.written
            if request.played_slips and _squared_drift(result) > _SLOWEST_GAIN * left:
                break
        if best is result or self.keyer.write_again(self._draft.action, best_keys):
            return best
        return self._measured(request, best.solved, before)[0]

    def _asked_again(self, request: LockRequest, result: LockResult, played: SampledMotion) -> LockRequest | None:
        """For longer holds if a foot slips outside them, or else for what slips within them to be taken back."""
        pins = result.solved.pins
        outside = slips_outside(request.clip, [pin.phases for pin in pins], result.after)
        if outside and not (request.slips_to_hold or request.played_slips):
            return replace(request, slips_to_hold=outside)
        slips = slips_as_played(request.clip, in_still_space(self._rig.armature, played, self._ground).motion)
        is_slipping = slipping_holds(pins, slips, self.motion.leg_length)
        return replace(request, played_slips=(*request.played_slips, slips)) if is_slipping else None

    def _measured(
        self, request: LockRequest, solved: Lock, before: list[MeasuredContact]
    ) -> tuple[LockResult, SampledMotion]:
        progress = part_of(self._progress, 0.55, 0.8)
        poses, miss = self.keyer.write(self._draft.action, self._unlocked, self._in_the_world(solved), progress)
        played = self.keyer.motion(poses)
        after = measure_contacts(self._rig, self._ground, part_of(self._progress, 0.8, 1), played)
        return LockResult(request.clip, solved, before, after, miss), played


def _squared_drift(result: LockResult) -> float:
    return sum(contact.drift**2 for contact in result.after)


def _low_parts(rig: Rig, body: Body, frames: Floats) -> list[LowPart]:
    parts = trailing_parts(body, rig.skeleton, rig.bone_map.tail)
    if not parts:
        return []
    glances = np.linspace(frames[0], frames[-1], _GLANCES)
    bones = (*rig.bone_map.bones, *(bone for part in parts for bone in part.skin))
    world = sample_bones(rig.armature, bones, glances)
    motion = SampledMotion(rig.skeleton, rig.bone_map, glances, frames_per_second(), world)
    return [part for part in parts if comes_near_the_floor(part, motion)]
