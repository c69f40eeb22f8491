"""Finds the faults in a character's curves, and repairs them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import bpy
from bpy.types import Object

from ..analysis.lint.curves import Curve
from ..analysis.lint.findings import Edit, Finding, Repair
from ..analysis.lint.handles import pins
from ..analysis.lint.keys import Keys
from ..analysis.lint.rules import check, is_mended_unasked
from ..analysis.lint.shot import Shot
from ..errors import Refusal
from . import versions
from .curves import Animation, write_keys
from .owner import require_editable
from .playing import playing_ground
from .progress import Progress
from .shots import open_shot
from .transaction import Transaction, transaction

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
    with open_shot(armature, playing_ground(armature, ground), progress) as (shot, _):
        return _inspection(shot)


def mend(armature: Object, ground: str, named: str, progress: Progress | None) -> Inspection:
    """One repair can bring another fault to light, so this goes in rounds."""
    require_editable(armature)
    surface = playing_ground(armature, ground)
    fixed: dict[str, Finding] = {}
    with transaction() as change:
        for rounds_left in reversed(range(2 if named else _MOST_ROUNDS)):
            with open_shot(armature, surface, progress) as (shot, animation):
                found = _inspection(shot)
                chosen = [] if not rounds_left else [_named(found, named)] if named else _next_to_mend(found)
                repairs = [repair for each in chosen for repair in _repairs(each)]
                if rounds_left and not repairs:
                    repairs += pins(shot)
            if not repairs:
                break
            _apply(repairs, animation, change)
            fixed |= {each.id: each for each in chosen}
    return replace(found, fixed=tuple(fixed.values()))


def _next_to_mend(found: Inspection) -> list[Finding]:
    """Those of one rule. Its repairs change the motion, so the other rules judge it again afterwards."""
    due = list(filter(is_mended_unasked, found.findings))
    return [each for each in due if each.rule == due[0].rule]


def _inspection(shot: Shot) -> Inspection:
    lacks_legs = shot.motion is None and any(curve.moves for curve in shot.curves)
    return Inspection(shot.armature, tuple(check(shot)), (NO_LEGS,) if lacks_legs else ())


def _named(found: Inspection, wanted: str) -> Finding:
    finding = next((each for each in found.findings if each.id == wanted), None)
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
        if isinstance(repair, Edit):
            if repair.curve not in edited:
                edited[repair.curve] = repair.curve.keys.copy()
            repair.change(edited[repair.curve])
        else:
            player = animation.players[repair]
            change.set(player, "action_slot", versions.best_slot(player, animation.objects[repair.object]))
    for curve, keys in edited.items():
        write_keys(animation.fcurves[curve], keys, change)
    bpy.context.view_layer.update()
