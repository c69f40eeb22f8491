"""What an export is asked for, and what each engine needs."""

import math
from dataclasses import dataclass

from ...errors import Refusal
from ..core.sampling import frames_per_second

AUTO, GAME, IMPORTED = SKELETONS = "AUTO", "GAME", "IMPORTED"
KEEP, ROOT, IN_PLACE = TRAVELS = "KEEP", "ROOT", "IN_PLACE"
GENERIC, GODOT, UNITY, UNREAL = "GENERIC", "GODOT", "UNITY", "UNREAL"
MOST_FPS = 240

_FEWEST_KEYS_A_SECOND = 47  # Engines draw straight lines between keys, and halving their gap quarters a foot's slip.


@dataclass(frozen=True)
class Engine:
    fps: int = 0  # at which its importer samples a clip, whatever keys that has; 0 where it takes the file's
    keeps_subframes: bool = False  # whether it plays keys that lie between a file's frames
    wants_centimetres: bool = False  # whether it takes an FBX's numbers for centimetres, whatever the file states
    armature_name: str = ""  # the one name under which it does not take the armature object for a bone


ENGINES = {
    GENERIC: Engine(keeps_subframes=True),
    GODOT: Engine(fps=30),
    UNITY: Engine(),
    UNREAL: Engine(fps=30, wants_centimetres=True, armature_name="Armature"),
}


@dataclass(frozen=True)
class ExportOptions:
    """The keywords of `export`."""

    whole_set: bool = True
    clips_only: bool = False
    skeleton: str = AUTO
    engine: str = GENERIC
    fps: int = 0
    travel: str = KEEP
    file_per_clip: bool = False

    def __post_init__(self) -> None:
        for keyword, choices in (("skeleton", SKELETONS), ("engine", ENGINES), ("travel", TRAVELS)):
            if (given := getattr(self, keyword)) not in choices:
                raise Refusal(f"There is no {keyword} named '{given}'. Choose one of {', '.join(choices)}")
        if not 0 <= self.fps <= MOST_FPS:
            raise Refusal(f"A file cannot have {self.fps} frames a second. Give up to {MOST_FPS}, or 0 for the usual")

    @property
    def needs(self) -> Engine:
        return ENGINES[self.engine]

    @property
    def is_as_imported(self) -> bool:
        return self.skeleton == IMPORTED or (self.skeleton == AUTO and self.clips_only)

    @property
    def keys_per_second(self) -> float:
        own = frames_per_second()
        return self.fps or self.needs.fps or own * math.ceil(_FEWEST_KEYS_A_SECOND / own)

    @property
    def file_fps(self) -> float:
        """The frame rate that the file states. Where it is the scene's, keys may lie between frames."""
        return frames_per_second() if self.needs.keeps_subframes and not self.fps else self.keys_per_second
