"""Generate Walk."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any

import bpy
from bpy.types import Object

from ...errors import Refusal
from ..core.outcome import Outcome
from ..core.progress import Progress
from ..core.transaction import Transaction, transaction
from ..likeness.likeness import with_learned
from ..state import nla_stack, walk_sequence
from ..state.control_objects import make_active
from ..state.footprints import count_edits
from ..state.saved_walk import keyed_sliders, setting_keys, settings_of
from ..state.solved_settings import last_record
from ..state.walk_settings import KEYED_SLIDERS, SLIDERS, defaults, read_settings, with_keywords
from . import follow
from .adopt import adopt_edits
from .make import Givens, WalkJob, make_walk, read_givens
from .read_inputs import reading_inputs, require_ready
from .retime import make_way


def generate_walks(
    armatures: list[Object],
    name: str,
    reset: bool,
    keywords: Mapping[str, Any],
    progress: Progress | None = None,
    learned: Mapping[str, str] = MappingProxyType({}),
    own_keywords: Mapping[Object, Mapping[str, Any]] = MappingProxyType({}),
) -> Outcome:
    """For all of the armatures or for none. All are read before any is written, so Blender evaluates the scene once.

    `learned` has what was learned from clips in other files, by setting. `own_keywords` has more keywords, by armature.
    """
    naming = partial(_naming, len(armatures) > 1)
    jobs, all_givens, outcomes, warnings = list[WalkJob](), list[Givens](), list[Outcome](), list[str]()
    lessons: dict[str, None] = {}

    def report() -> None:
        if progress:
            progress((len(all_givens) + len(outcomes)) / (2 * len(jobs)))

    with transaction(*armatures) as change:
        for armature in armatures:
            with naming(armature):
                require_ready(armature)
                has_changed = adopt_edits(armature, change)
                jobs.append(_job(armature, name, reset, {**keywords, **own_keywords.get(armature, {})}, learned))
                warnings += _prepare(jobs[-1], has_changed, change)
        jobs.sort(key=lambda job: job.settings["frame_start"])
        with reading_inputs(armatures, change) as read:
            for number, job in enumerate(jobs):
                with naming(job.armature):
                    following = walk_sequence.neighbours(job.armature, job.old, job.settings["frame_start"])[1]
                    all_givens.append(read_givens(job, read, following and following.frame_start, change))
                    settings, news = with_learned(job.settings, all_givens[-1].shot.placement.rig)
                    jobs[number], lessons = replace(job, settings=settings), lessons | dict.fromkeys(news)
                report()
        for job, givens in zip(jobs, all_givens, strict=True):
            with naming(job.armature):
                warnings += _overruled(job, change)
                walk, outcome = make_walk(job, givens, change)
                make_active(walk, change)
                outcomes.append(outcome)
                warnings += [*outcome.warnings, *follow.follow_on(job.armature, walk.frame_start, change)]
            report()
    bpy.context.view_layer.update()
    message = outcomes[0].message if len(outcomes) == 1 else f"Generated {len(outcomes)} walks"
    message += "".join(f". Learned from {clip}" for clip in lessons)
    return Outcome(message, tuple(dict.fromkeys(warnings)))


@contextmanager
def _naming(is_one_of_many: bool, armature: Object) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if is_one_of_many:
            raise Refusal(f"{armature.name}: {refusal}") from None
        raise


def _job(armature: Object, name: str, reset: bool, keywords: Mapping[str, Any], learned: Mapping[str, str]) -> WalkJob:
    name, old = walk_sequence.walk_to_replace(armature, name)
    saved = None if reset else settings_of(old)
    settings = with_keywords(read_settings(saved) if saved else defaults(), keywords)
    settings |= learned
    previous = walk_sequence.neighbours(armature, old, settings["frame_start"])[0]
    if previous and not (old or reset or "ground" in keywords):
        settings["ground"] = last_record(previous).data["ground"]
    walk_sequence.require_frames(settings["frame_start"], settings["frame_end"])
    walk_sequence.require_room(armature, old, settings["frame_start"], settings["frame_end"])
    given = {*keywords, *(SLIDERS if "style" in keywords else ())}
    overruled = [key for key in ("speed", *KEYED_SLIDERS) if reset or key in given]
    settings |= {slider: values for slider, values in keyed_sliders(old, settings).items() if slider not in overruled}
    return WalkJob(armature, name, old, settings, overruled)


def _prepare(job: WalkJob, has_changed: bool, change: Transaction) -> list[str]:
    """Moves later walks out of the way, and brings earlier ones up to date. Returns warnings."""
    start, armature = job.settings["frame_start"], job.armature
    if job.old:
        make_way(armature, job.old, start, job.settings["frame_end"], change)
    earlier = [walk for walk in walk_sequence.generated_walks(armature, but=job.old) if walk.frame_start < start]
    stale = earlier if has_changed or any(map(follow.has_moved, earlier)) else []
    if earlier and earlier[-1].get(nla_stack.HANDS_OVER) and walk_sequence.touch(earlier[-1].frame_end, start):
        stale = stale or earlier[-1:]  # It stops for the animation after it, and now has to walk on instead.
    next_starts = [*(walk.frame_start for walk in stale[1:]), start]
    return [
        each for walk, at in zip(stale, next_starts, strict=False) for each in follow.solve_unasked(walk, at, change)
    ]


def _overruled(job: WalkJob, change: Transaction) -> list[str]:
    """Warns of what the animator did to the old walk that this one overrules, and mutes overruled keys."""
    warnings = []
    if job.old and (edits := count_edits(job.old)):
        warnings.append(f"Replaced footprints, {edits} of them edited. To keep edits, undo and press Update Walk")
    for key in job.overruled:
        if keyed := setting_keys(job.old).get(key):
            change.set(keyed, "mute", True)
            what, empty = key.replace("_", " "), job.old.settings.name
            warnings.append(f"The {what} keys on '{empty}' are muted. Unmute them to use them again")
    return warnings
