"""What is wrong with a motion, as Measure reports it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    kind: str  # docs/measure.md lists them
    bone: str  # empty where it is the whole body's
    message: str  # what is seen, and what to do about it
    frame: float | None = None  # where it shows most
    amount: float | None = None  # in Blender units
