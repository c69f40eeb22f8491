"""Fitting constants by trial: one at a time, in ever smaller steps."""

from collections.abc import Callable

import numpy as np

# What has it and its name, the step that is first tried, and the range within which the motion still looks right.
Constant = tuple[object, str, float, float, float]
ROUNDS, SHRINKING = 5, 0.7


def descend(constants: list[Constant], misfit: Callable[[], float]) -> None:
    """Leaves each constant at the best value that was found."""
    best = misfit()
    for share in SHRINKING ** np.arange(ROUNDS):
        for owner, name, step, low, high in constants:
            for change in (share * step, -share * step):
                kept = getattr(owner, name)
                setattr(owner, name, float(np.clip(kept + change, low, high)))
                if (tried := misfit()) < best:
                    best = tried
                    break
                setattr(owner, name, kept)
