"""What is learned from a clip: its mean stride, in a form that suits any body with as many legs."""

import base64
import io
import zipfile
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats, length
from ..body.body import Body

_SAME_RIG = 0.03  # leg lengths, between a joint and the clip's


@dataclass(frozen=True, eq=False)
class LearnedStride:
    """Arrays are loops, unless they say otherwise. Axes are those of the travel: right, forward and up.

    A leg's size is its length as it stands. Angles in threes are yaw, pitch and roll from rest. These fields are what
    files and presets hold, so a new one needs a default.
    """

    source: str  # the clip and the frames, for the animator
    checksum: int  # of the clip's keys and the frames that were asked for
    beats: float  # the stride's duration
    landing: Floats  # (legs,) the phase at which each foot lands
    stance: Floats  # (legs,) the share of the stride for which it is down
    is_run: bool
    yaws: Floats  # (legs,) of each foot as it rests

    hips: Floats  # (samples, 3) from their mean course, in the hind legs' size
    ankles: Floats  # (samples, legs, 3) from where each would stand under its hip, in the leg's size
    thighs_and_shins: Floats  # (samples, legs, 2, 3) their directions, for legs like a person's; otherwise empty
    pitches: Floats  # (samples, legs) of each foot, from flat
    knee_turns: Floats  # (samples, legs) about the line from hip to ankle, from where Footfall would point the knee
    leg_bends: Floats  # (samples, legs, joints) from rest; not a number beyond a leg's last joint
    blades: Floats  # (samples, legs) each shoulder blade's swing

    shoulders: Floats  # (samples + 1, 3) their direction from the hips, and last that at rest; empty with no arms
    spine: Floats  # (samples, links, 3) from the pelvis to the chest
    neck: Floats  # (samples, links, 3) from the chest to the head
    # (samples, arms, 4, 3, 3) rotations: the clavicle's against the chest, and the others' from hanging straight down.
    arms: Floats

    # The rest is of use only on the clip's own rig, which is known by these.
    bones: tuple[str, ...]
    joints: Floats  # (bones, 3) at rest, from the hips, in leg lengths
    tail: Floats  # (samples, links, 3, 3) against the pelvis
    digit_names: tuple[str, ...]
    digits: Floats  # (samples, digits, 3, 3) each against its parent
    extra_names: tuple[str, ...]  # bones outside the bone map, such as ears and props
    extras: Floats  # (samples, extras, 3, 4) their bases, as `basis_parts` gives them

    def is_of(self, body: Body) -> bool:
        """Whether it was learned from this body's own rig, at any size."""
        return self.bones == tuple(body.joints) and length(self.joints - [*body.joints.values()]).max() < _SAME_RIG

    def as_text(self) -> str:
        arrays = {each.name: np.asarray(getattr(self, each.name)) for each in fields(self)}
        single: dict[str, Any] = {
            name: array.astype(np.float32) if array.dtype == float else array for name, array in arrays.items()
        }
        np.savez_compressed(packed := io.BytesIO(), **single)
        return base64.b64encode(packed.getvalue()).decode()

    @classmethod
    @lru_cache(maxsize=4)
    def from_text(cls, text: str) -> "LearnedStride":
        try:
            with np.load(io.BytesIO(base64.b64decode(text))) as saved:
                return cls(**{each.name: _unpacked(saved[each.name], each.type) for each in fields(cls)})
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise Refusal("What this walk learned from its clip is damaged. Choose the clip again") from None


def _unpacked(array: Any, kind: Any) -> Any:
    return array.astype(float) if kind is Floats else kind(array.tolist())
