"""Samples a character and gives the figures of its walk."""

from bpy.types import Object

from ...analysis.contacts.detect import detect_contacts
from ...analysis.metrics import Report, walk_report
from ..core.progress import Progress, part_of
from ..rig.rig import read_rig
from .playback import ground_source, playing_span, sample_playing
from .skin_checks import check_skin
from .still_space import in_still_space
from .walking_span import walking_span


def measure(armature: Object, *, ground: str = "", progress: Progress | None = None) -> Report:
    """The figures of what the armature plays, as the manual lists them. The scene is left as it was.

    Sinking is measured against the mesh or collection that `ground` names, or else the active walk's ground, or else
    the level floor. `progress` is told the share that is done.
    """
    source, rig = ground_source(armature, ground), read_rig(armature)
    played = sample_playing(rig, walking_span(rig, playing_span(armature)), part_of(progress, 0.0, 0.6))
    still = in_still_space(armature, played, source)
    pattern = detect_contacts(still.motion)
    return walk_report(armature.name, still.motion, pattern, check_skin(rig, still, pattern, part_of(progress, 0.6, 1)))
