"""What the evaluated skin shows, as findings. Measure reports the same faults."""

from collections.abc import Callable, Iterator

from .context import LintContext
from .curves import Part
from .findings import Finding, Severity

_WHOLE_BODY = 0.5  # leg lengths: how plainly a fault with no size of its own is seen


def skin_rule(severity: Severity, *kinds: str) -> Callable[[LintContext], Iterator[Finding]]:
    """A rule that reports the skin's faults of these kinds."""

    def find(context: LintContext) -> Iterator[Finding]:
        # A mapped foot that sinks has a finding already, which names the key to blame.
        feet = {foot.probe.leg.name for foot in context.feet}
        for fault in context.skin_faults:
            if fault.kind in kinds and not (fault.kind == "sinking" and fault.bone in feet):
                yield Finding(
                    severity,
                    f"{fault.message}.",
                    Part(context.armature, fault.bone),
                    worst_frame=fault.frame,
                    amount=fault.amount,
                    kind=fault.kind,
                    seen=_WHOLE_BODY if fault.amount is None else None,
                )

    return find
