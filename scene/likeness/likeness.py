"""From a walk's settings to what it is like: learned when a clip is new to it, and fitted to its body."""

from dataclasses import replace

from ...solver.learning.fit import fit_strides
from ...solver.learning.learned_stride import LearnedStride
from ...solver.likeness import Likeness
from ...solver.planning.gait_settings import GaitSettings
from ..core.cache import Latest
from ..rig.placement import Placement
from ..rig.rig import Rig
from ..state.walk_settings import LIKES, Like, WalkSettings, gait_settings_of
from .source import SourceClip, learn

_learned, _fitted = {like: Latest() for like in LIKES}, Latest()


def with_learned(settings: WalkSettings, rig: Rig) -> tuple[WalkSettings, list[str]]:
    """The settings with what their clips teach, and the clips that had to be learned from."""
    settings, news = dict(settings), []
    for like in LIKES:
        if (obj := settings[like.object]) and settings[like.learned] and not obj.users_scene:  # It was deleted.
            settings |= dict.fromkeys((like.object, like.action))
        if source := _source_to_learn(like, settings, rig):
            learned = _learn_once(like, source, rig)
            settings[like.learned] = learned.as_text()
            news.append(learned.source)
    return settings, news


def gait_settings_for(settings: WalkSettings, placement: Placement) -> GaitSettings:
    """With what the walk has learned."""
    own, body = gait_settings_of(settings, len(placement.body.legs)), placement.body
    texts = [settings[like.learned] for like in LIKES if settings[like.learned]]
    if not (texts and own.style.usual.like_amount):
        return own
    strides = _fitted.get(
        (texts, body), lambda: fit_strides([*map(LearnedStride.from_text, texts)], placement.rig.skeleton, body)
    )
    return replace(own, likeness=Likeness(strides, settings["like_part"], settings["gait"]))


def _source_to_learn(like: Like, settings: WalkSettings, rig: Rig) -> SourceClip | None:
    """None if there is none, or if it has nothing new."""
    obj, action, text = settings[like.object], settings[like.action], settings[like.learned]
    if not (obj or action):
        return None
    source = SourceClip(obj or rig.armature, action, settings[like.start], settings[like.end])
    is_known = text and (not source.curves or LearnedStride.from_text(text).checksum == source.checksum)
    return None if is_known else source


def _learn_once(like: Like, source: SourceClip, rig: Rig) -> LearnedStride:
    """A crowd may all walk like one clip."""
    if source.armature == rig.armature:
        return learn(source, rig)
    return _learned[like].get((source.armature.session_uid, source.name, source.checksum), lambda: learn(source))
