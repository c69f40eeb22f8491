"""Carries a correction from one contact to the next."""

import numpy as np

from .arrays import Bools, Floats
from .signals import ease, runs


def faded(values: Floats, known: Bools, momentum: float, fade: float = np.inf) -> Floats:
    """`values` (samples, parts) where they are `known`, and a smooth passage between.

    The slope at either side dies away over about `momentum` samples. With a `fade`, the value itself goes back to
    nothing within that many samples.
    """
    out = np.where(known[:, None], values, 0.0)
    for start, end in runs(~known) if known.any() else ():
        gap = end - start + 1
        for edge, way, other_end in ((start - 1, 1, end), (end, -1, start - 1)):
            if 0 <= edge < len(known):
                away = np.abs(np.arange(start, end) - edge)[:, None]
                inner = edge - way
                slope = out[edge] - out[inner] if 0 <= inner < len(known) and known[inner] else 0.0
                carried = out[edge] + slope * momentum * (1 - np.exp(-away / momentum))
                over = min(fade, gap if 0 <= other_end < len(known) else np.inf)
                out[start:end] += carried * (1 - ease(away, 0, over))
    return out
