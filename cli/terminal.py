"""Exit codes, messages and progress. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..scene.core.outcome import Outcome

SUCCESS, FAULT_FOUND, BAD_INPUT = 0, 1, 2

_BAR_WIDTH = 30
_MOST_LISTED = 5


def tell(outcome: Outcome) -> None:
    print(outcome.message)
    for warning in outcome.warnings:
        note(f"Warning: {warning}")


def listed(names: Sequence[str]) -> str:
    """The first few names in quotes, and how many more there are."""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(f"'{name}'" for name in names[:_MOST_LISTED]) + more


def complain(message: str) -> None:
    note(f"footfall: {message}")


def note(message: str) -> None:
    sys.stdout.flush()
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Call what this gives with the share that is done, from 0 to 1. A log gets a line for each fifth."""
    live = sys.stderr.isatty()
    steps, shown = 100 if live else 5, -1

    def show(share: float) -> None:
        nonlocal shown
        if int(share * steps) > shown:
            shown = int(share * steps)
            line = f"{label} [{'#' * round(share * _BAR_WIDTH):.<{_BAR_WIDTH}}] {share:4.0%}"
            print(f"\r{line}" if live else f"{line}\n", end="", file=sys.stderr, flush=True)

    try:
        yield show
        show(1.0)
    finally:
        if live and shown >= 0:
            note("")
