"""Progress of a job that has several stages."""

from .sampling import Progress


def stage(progress: Progress | None, start: float, end: float) -> Progress | None:
    """For the stage that takes the whole job from one share to another."""
    return (lambda share: progress(start + share * (end - start))) if progress else None
