"""How a long job says how far it has got."""

from collections.abc import Callable

Progress = Callable[[float], None]  # is told the share that is done


def part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    """For the stage that takes the whole job from one share to another."""
    return (lambda share: progress(start + share * (end - start))) if progress else None
