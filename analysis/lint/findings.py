"""What a rule finds, and how it is repaired."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from .curves import Curve, Part, PlayedAction
from .keys import Keys

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class KeyEdit:
    curve: Curve
    change: Callable[[Keys], None]


@dataclass(frozen=True)
class SetRange:
    """Gives a clip's action a manual frame range."""

    clip: PlayedAction
    start: float
    end: float


Repair = KeyEdit | SetRange | PlayedAction  # a clip is repaired by giving it a slot


@dataclass(frozen=True)
class Finding:
    severity: Severity
    message: str  # what the animator sees, why, and what to do
    part: Part
    curve: Curve | None = None
    frame: float | None = None  # the key's, in action time
    worst_frame: float | None = None  # in scene time
    amount: float | None = None
    repairs: tuple[Repair, ...] = ()
    kind: str = ""  # tells apart the findings of one rule about one key
    rule: str = ""  # filled in from the table of rules
    seen: float | None = None  # how plainly it shows, in leg lengths; filled in from `amount` where that is a length

    @cached_property
    def id(self) -> str:
        """The same from one run to the next, whatever else has been repaired."""
        about = (*self.part, self.curve and self.curve.channel, _frame(self.frame), self.kind)
        return f"{self.rule}-{hashlib.sha256(repr(about).encode()).hexdigest()[:8]}"

    @property
    def lock(self) -> str:
        """Why the repair cannot be made, if something forbids it."""
        return next((each.curve.lock for each in self.repairs if isinstance(each, KeyEdit) and each.curve.lock), "")

    @property
    def fixable(self) -> bool:
        return bool(self.repairs) and not self.lock

    @property
    def text(self) -> str:
        return f"{self.message} {self.lock}." if self.lock else self.message

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "rule": self.rule,
            "severity": self.severity,
            "object": self.part.object,
            "bone": self.part.bone or None,
            "data_path": self.curve and self.curve.data_path,
            "index": self.curve and self.curve.index,
            "frame": _frame(self.frame),
            "worst_frame": _frame(self.worst_frame),
            "amount": None if self.amount is None else float(f"{self.amount:.6g}"),
            "fixable": self.fixable,
            "message": self.text,
        }


def count_text(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return " and ".join(f"{n} {severity}{'s' * (n > 1)}" for severity, n in sorted(counts.items())) or "no findings"


def frame_text(frame: float) -> str:
    return str(_frame(frame))


def _frame(frame: float | None) -> float | None:
    if frame is None:
        return None
    rounded = round(float(frame), 3)
    return int(rounded) if rounded.is_integer() else rounded
