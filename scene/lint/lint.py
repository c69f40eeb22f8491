"""Finds the faults in a character's curves, and repairs them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import bpy
from bpy.types import Object

from ...analysis.lint.curves import Curve
from ...analysis.lint.findings import Finding, KeyEdit, Repair, SetRange
from ...analysis.lint.handles import pins
from ...analysis.lint.keys import Keys
from ...analysis.lint.rules import as_listed, check, is_mended_unasked
from ...errors import Refusal
from ..animation.read_curves import Animation, write_keys
from ..core import versions
from ..core.owner import require_editable
from ..core.progress import Progress
from ..core.transaction import Transaction, transaction
from ..measure.playback import ground_source
from .read_context import read_context

Report = dict[str, Any]

NO_LEGS = "No legs were found, so only loops, quaternions and slots were checked. Set the legs in the Rig panel"
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class Inspection:
    """The findings of one run. They hold no Blender data, so they outlive an undo."""

    armature: str
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    fixed: tuple[Finding, ...] = ()

    def report(self) -> Report:
        findings, fixed = ([finding.as_json() for finding in each] for each in (self.findings, self.fixed))
        return {"format": 1, "armature": self.armature, "findings": findings, "fixed": fixed, "notes": [*self.notes]}


def lint_curves(armature: Object, *, ground: str = "", progress: Progress | None = None) -> Report:
    """The report of the faults in what the armature plays, as the manual lists them. The scene is left as it was.

    Feet are judged against the mesh or collection that `ground` names, or else the active walk's ground, or else the
    floor that their contacts show. `progress` is told the share that is done.
    """
    return inspect(armature, ground, progress).report()


def fix_curves(armature: Object, *, ground: str = "", finding: str = "", progress: Progress | None = None) -> Report:
    """Repairs the errors and the tilted handles, or the one finding with that id.

    Gives the report of what is left, with the findings that were repaired under `fixed`.
    """
    return mend(armature, ground, finding, progress).report()


def inspect(armature: Object, ground: str, progress: Progress | None) -> Inspection:
    context, _ = read_context(armature, ground_source(armature, ground), progress, with_skin=True)
    lacks_legs = context.motion is None and any(curve.moves for curve in context.curves)
    return Inspection(context.armature, as_listed(check(context), context.armature), (NO_LEGS,) if lacks_legs else ())


def mend(armature: Object, ground: str, named: str, progress: Progress | None) -> Inspection:
    """One repair can bring another fault to light, so this goes in rounds."""
    require_editable(armature)
    surface = ground_source(armature, ground)
    fixed: dict[str, Finding] = {}
    with transaction(armature) as change:
        for _ in range(1 if named else _MOST_ROUNDS):
            context, animation = read_context(armature, surface, progress, with_skin=bool(named))
            found = check(context)
            chosen = [_named(found, named, context.armature)] if named else _next_to_mend(found)
            repairs = [repair for each in chosen for repair in _repairs(each)] or list(pins(context))
            if not repairs:
                break
            _apply(repairs, animation, change)
            fixed |= {each.id: each for each in chosen}
        left = inspect(armature, ground, progress)
    return replace(left, fixed=as_listed(list(fixed.values()), armature.name))


def _next_to_mend(found: list[Finding]) -> list[Finding]:
    """Those of one rule. Its repairs change the motion, so the other rules judge it again afterwards."""
    due = sorted(filter(is_mended_unasked, found), key=lambda finding: finding.severity != "error")
    return [each for each in due if each.rule == due[0].rule]


def _named(found: list[Finding], wanted: str, armature: str) -> Finding:
    finding = next((each for each in (*found, *as_listed(found, armature)) if each.id == wanted), None)
    if finding is None:
        raise Refusal(f"There is no finding '{wanted}' now. Run Lint Curves again")
    if not finding.repairs:
        raise Refusal(f"This finding has no automatic repair. {finding.message.rstrip('.')}")
    return finding


def _repairs(finding: Finding) -> tuple[Repair, ...]:
    if finding.lock and finding.curve:
        raise Refusal(f"Cannot repair {finding.curve.label} of {finding.curve.part.name}. {finding.lock}")
    return finding.repairs


def _apply(repairs: Iterable[Repair], animation: Animation, change: Transaction) -> None:
    edited: dict[Curve, Keys] = {}
    for repair in repairs:
        if isinstance(repair, KeyEdit):
            if repair.curve not in edited:
                edited[repair.curve] = repair.curve.keys.copy()
            repair.change(edited[repair.curve])
        elif isinstance(repair, SetRange):
            action = animation.players[repair.clip].action
            for setting, value in {
                "use_frame_range": True,
                "frame_start": repair.start,
                "frame_end": repair.end,
            }.items():
                change.set(action, setting, value)
        else:
            player = animation.players[repair]
            change.set(player, "action_slot", versions.best_slot(player, animation.objects[repair.object]))
    for curve, keys in edited.items():
        write_keys(animation.fcurves[curve], keys, change)
    bpy.context.view_layer.update()
