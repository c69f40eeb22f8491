"""The table of rules. To add one, write a function from a `LintContext` to its findings, and list it here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from .actions import quaternion_flips, unassigned_slots
from .context import LintContext
from .findings import Finding
from .handles import VISIBLE, tilted_handles
from .limbs import knee_flips, knee_pops, still_limbs
from .loop_ranges import keys_outside_loops
from .prominence import folded, prominence
from .seams import open_loops
from .sinking import below_floor
from .skin import skin_rule
from .sliding import sliding_contacts
from .symmetry import asymmetries


@dataclass(frozen=True)
class Rule:
    title: str
    find: Callable[[LintContext], Iterable[Finding]]
    mends_warnings: bool = False  # whether they are repaired unasked, as errors are
    emphasis: float = 1.0  # how much more plainly its findings show than a slide of the same size
    slight: float = 0.0  # leg lengths; findings that show less than this are folded into one
    plural: str = ""  # what the folded finding calls them


_AGAINST_THE_FLOOR = 5.0  # The floor is a straight edge, which gives away a few millimetres.


def _anything_below_floor(context: LintContext) -> list[Finding]:
    return [*below_floor(context), *skin_rule("warning", "sinking")(context)]


# Causes come before their effects, and are repaired first.
RULES = {
    "unassigned-slot": Rule("Action Without a Slot", unassigned_slots),
    "quaternion-flip": Rule("Quaternion Flip", quaternion_flips),
    "tilted-contact-handle": Rule(
        "Tilted Handles",
        tilted_handles,
        mends_warnings=True,
        emphasis=_AGAINST_THE_FLOOR,
        slight=VISIBLE,
        plural="tilts",
    ),
    "open-loop": Rule("Open Loop", open_loops, slight=0.005, plural="seams"),
    "keys-outside-loop": Rule("Keys Outside the Loop", keys_outside_loops),
    "below-floor": Rule("Below the Floor", _anything_below_floor, emphasis=_AGAINST_THE_FLOOR),
    "sliding-contact": Rule("Sliding Foot", sliding_contacts),
    "knee-pop": Rule("Knee Pop", knee_pops),
    "knee-flip": Rule("Knee Flip", knee_flips),
    "asymmetric": Rule("Left and Right Differ", asymmetries),
    "still-limb": Rule("Still Limb", still_limbs),
    "foot-does-not-step": Rule("Foot Does Not Step", skin_rule("error", "dragged", "never_lands")),
    "swinging-feet": Rule("Swinging Feet", skin_rule("warning", "swinging_feet")),
    "off-the-ground": Rule("Off the Ground", skin_rule("warning", "floating", "airborne")),
    "torn-skin": Rule("Torn Skin", skin_rule("warning", "torn_skin")),
}


def check(context: LintContext) -> list[Finding]:
    """Every finding, in the order of the rules."""
    leg_length = context.motion.leg_length if context.motion else 1.0
    found = (
        replace(finding, rule=name, seen=(finding.amount or 0) / leg_length if finding.seen is None else finding.seen)
        for name, rule in RULES.items()
        for finding in rule.find(context)
    )
    return list({finding.id: finding for finding in found}.values())  # Several strips may play one action.


def as_listed(findings: Sequence[Finding], armature: str) -> tuple[Finding, ...]:
    """The most visible first, with each rule's slight findings folded into one."""
    listed = []
    for name, rule in RULES.items():
        own = [finding for finding in findings if finding.rule == name]
        slight = [finding for finding in own if prominence(finding) < rule.slight]
        if len(slight) > 1:
            own = [finding for finding in own if prominence(finding) >= rule.slight]
            own.append(folded(slight, armature, rule.plural))
        listed += own
    return tuple(sorted(listed, key=lambda finding: RULES[finding.rule].emphasis * prominence(finding), reverse=True))


def is_mended_unasked(finding: Finding) -> bool:
    return bool(finding.repairs) and (finding.severity == "error" or RULES[finding.rule].mends_warnings)
