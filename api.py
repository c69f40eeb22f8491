"""Footfall for scripts. These names are kept in every later release; all other modules are private.

Each function does what the operator of the same name does, to the armature that it is given, and needs the add-on to
be registered. Each does all of its job, or raises `Refusal` and changes nothing.
"""

import bpy as _bpy

from .errors import Refusal
from .scene.core.outcome import Outcome
from .scene.game.bake import bake
from .scene.game.cycles import make_cycle
from .scene.game.export import export
from .scene.game.locomotion_set import make_locomotion_set
from .scene.lint.key_tools import mirror_foot, protect_keys
from .scene.lint.lint import fix_curves, lint_curves
from .scene.lock.lock import lock_feet
from .scene.measure.measure import measure
from .scene.review.review import review
from .scene.rig.mannequin import add_mannequin
from .scene.walk import generate as _generating
from .scene.walk.add_mark import add_mark
from .scene.walk.change_timing import pause_walk, retime_walk
from .scene.walk.update import keep_seconds, remove_walk, update_walk
from .scene.walk.vary import vary_walks

__all__ = [
    "Outcome",
    "Refusal",
    "add_mannequin",
    "add_mark",
    "pause_walk",
    "retime_walk",
    "vary_walks",
    "bake",
    "export",
    "fix_curves",
    "generate_walk",
    "keep_seconds",
    "lint_curves",
    "lock_feet",
    "make_cycle",
    "make_locomotion_set",
    "measure",
    "mirror_foot",
    "protect_keys",
    "remove_walk",
    "review",
    "update_walk",
]


def generate_walk(armature: _bpy.types.Object, *, name: str = "", reset: bool = False, **settings: object) -> Outcome:
    """Make the walk of this name, or replace it. A setting that is left out keeps its saved value, unless `reset`.

    An object, a collection or an action may be given by its name, or as itself.
    """
    return _generating.generate_walks([armature], name, reset, settings)
