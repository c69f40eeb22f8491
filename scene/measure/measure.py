"""Samples a character and gives the figures of its walk."""

from bpy.types import Collection, Object

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.drift import MeasuredContact, measured_contacts
from ...analysis.metrics import Report, walk_report
from ...analysis.sampled_motion import SampledMotion
from ...anatomy.soles import sole_bones
from ...geometry.arrays import Floats
from ..core.progress import Progress, part_of
from ..rig.rig import Rig, read_rig
from .playback import fine_frames, first_real_frame, ground_source, playing_span, require_upright, sample_motion
from .skin_checks import check_skin
from .skin_poses import SkinPoses
from .still_space import in_still_space
from .walking_span import walking_span


def measure(armature: Object, *, ground: str = "", progress: Progress | None = None) -> Report:
    """The figures of what the armature plays, as the manual lists them. The scene is left as it was.

    Sinking is measured against the mesh or collection that `ground` names, or else the active walk's ground, or else
    the level floor. `progress` is told the share that is done.
    """
    source, rig = ground_source(armature, ground), read_rig(armature)
    frames = frames_to_measure(rig)
    require_upright(rig)
    poses, soles = SkinPoses(rig, frames), sole_bones(rig.skeleton, rig.bone_map)
    played = sample_motion(rig, frames, part_of(progress, 0.0, 0.6), soles, poses.keep)
    still = in_still_space(armature, played, source)
    pattern = detect_contacts(still.motion)
    verdict = check_skin(rig, poses, still, pattern, part_of(progress, 0.6, 1))
    return walk_report(armature.name, still.motion, pattern, verdict)


def frames_to_measure(rig: Rig) -> Floats:
    """Finely, over the part of what the armature plays that the user means."""
    first, last = walking_span(rig, playing_span(rig.armature))
    return fine_frames(first_real_frame(rig, first, last), last)


def measure_contacts(
    rig: Rig, ground: Object | Collection | None, progress: Progress | None = None, seen: SampledMotion | None = None
) -> list[MeasuredContact]:
    """The contacts that `measure` would list. What plays is not sampled again if it was `seen` at those frames."""
    frames = frames_to_measure(rig)
    played = seen.on_frames(frames) if seen else None
    played = played or sample_motion(rig, frames, progress, sole_bones(rig.skeleton, rig.bone_map))
    motion = in_still_space(rig.armature, played, ground).motion
    return measured_contacts(motion, detect_contacts(motion))
