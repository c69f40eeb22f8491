"""What a job has to say for itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    message: str
    warnings: tuple[str, ...] = ()
