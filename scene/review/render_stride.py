"""Finds the stride to show, and renders it."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Object

from ...analysis.contacts.detect import detect_contacts
from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.ground import Ground
from ...review import layout
from ...review.camera import Camera
from ...review.canvas import Pixels
from ...review.props import stand_in, tiled_floor
from ...review.stride_data import Take, sample_frames
from ...review.strides import find_strides
from ..core.sampling import frame_kept
from ..measure.playback import playing_span, sample_motion, sample_playing
from ..measure.walking_span import walking_span
from ..rig.rig import read_rig
from .render_scene import Studio, costume_of, open_studio
from .text_outlines import outline


def read_take(armature: Object, ground: Ground | None = None) -> Take:
    """The stride that loops best in the preview range, or else in all that the armature plays."""
    scene, rig = bpy.context.scene, read_rig(armature)
    preview = (scene.frame_preview_start, scene.frame_preview_end) if scene.use_preview_range else None
    whole = sample_playing(rig, preview or walking_span(rig, playing_span(armature)))
    first, last = whole.frames[[0, -1]].round().astype(int)
    if max(np.ptp(matrices, axis=0).max() for matrices in whole.world.values()) == 0:
        raise Refusal(
            f"'{armature.name}' does not move from frame {first} to {last}. Generate a walk, or give it an action"
        )
    pattern = detect_contacts(whole)
    strides = find_strides(whole, pattern)
    return Take(whole, pattern, strides, sample_motion(rig, sample_frames(strides[0], whole.fps)), ground)


class Shoot:
    """A take in the studio, with its floor laid and its camera set."""

    def __init__(self, studio: Studio, take: Take, view: str, size: int) -> None:
        self._studio, self._take = studio, take
        surfaces = {picture: self._surface(picture) for picture in take.panels}
        self._stand_in = None
        if not studio.subjects:
            self._stand_in = studio.add_prop(stand_in(take.figure, take.joints[0]))
        self.camera: Camera = take.camera(view, size, surfaces)
        floor = tiled_floor(take.floor_track, take.ground, take.radius, take.span, take.named_ground is not None)
        self._floor = studio.add_prop(floor, is_floor=True)

    def skeleton(self, picture: int) -> Pixels:
        return layout.skeleton_panel(self._take, self.camera, picture, outline)

    def render(self, picture: int) -> Pixels:
        studio, take, camera = self._studio, self._take, self.camera
        studio.go_to(take.pictured(take.motion.frames)[picture])
        if self._stand_in:
            studio.reshape(self._stand_in, stand_in(take.figure, take.joints[picture]).points)
        self._floor.location = take.floor_shift(picture).tolist()
        studio.place_pool(take.track.at(take.shares[picture] * take.track.distance)[:3, 3], take.radius)
        depth = take.radius + camera.height / camera.pixels_per_unit
        return layout.render_panel(studio.render(camera, picture, depth), outline)

    def _surface(self, picture: int) -> Floats:
        self._studio.go_to(self._take.pictured(self._take.motion.frames)[picture])
        return self._studio.surface()


@contextmanager
def shooting(armature: Object, take: Take, view: str, size: int) -> Iterator[Shoot]:
    # The studio shares the character with the user's scene, and Blender writes each frame's pose back to it.
    with frame_kept(), open_studio(costume_of(armature)) as studio:
        yield Shoot(studio, take, view, size)
