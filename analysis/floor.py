"""The level floor that a motion is judged on, when no ground is named."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.ground import LevelGround
from .contacts.records import ContactPattern
from .sampled_motion import SampledMotion

NEAR_FLOOR = 0.1  # leg lengths


def level_floor(motion: SampledMotion, pattern: ContactPattern) -> LevelGround | None:
    """The floor that the feet's contacts show."""
    return level_through([contact.height for contact in pattern.contacts] or [pattern.floor], motion, pattern.floor)


def level_through(heights: ArrayLike, motion: SampledMotion, usual: float | None = None) -> LevelGround | None:
    """The floor under feet that rest at these heights, or None if they differ as they do on steps.

    It is Z = 0 or the height of the character's origin if the feet rest near it, and otherwise their `usual` height,
    which is the median unless it is given.
    """
    heights, near = np.asarray(heights), NEAR_FLOOR * motion.leg_length
    if np.ptp(heights) > 1.5 * near:
        return None
    resting = float(np.median(heights)) if usual is None else usual
    plausible = [height for height in (0.0, float(motion.head("")[0, 2])) if abs(height - resting) < near]
    return LevelGround(min(plausible, key=lambda height: abs(height - resting), default=resting))
