"""Export for a game engine."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..scene.core.sampling import frames_per_second
from ..scene.game import export_options as choices
from ..scene.game.export import export
from ..scene.game.exporters import WRITERS
from ..scene.state.saved_cycle import active_cycle
from ..scene.state.walk_settings import redefined
from .base import CharacterJob, path_keyword

_FORMATS = (
    (".glb", "glTF (.glb)", "One file, for Godot and most other engines"),
    (".gltf", "glTF (.gltf)", "Text, with its data and textures beside it"),
    (".fbx", "FBX (.fbx)", "For Unity and Unreal"),
)
_ENGINES = (
    (choices.GENERIC, "Generic", "For three.js, and any other that plays a file's keys as they are"),
    (choices.GODOT, "Godot", "At 30 frames a second, with loops named so that they are imported as loops"),
    (choices.UNITY, "Unity", "With a frame for each key, and each clip's import settings in the JSON file"),
    (choices.UNREAL, "Unreal", "At 30 frames a second, in centimetres, and with the root bone on top"),
)
_ENGINE_FORMATS = {choices.GODOT: ".glb", choices.UNITY: ".fbx", choices.UNREAL: ".fbx"}
_SKELETONS = (
    (choices.AUTO, "Auto", "As imported for clips only, and otherwise a game skeleton"),
    (choices.GAME, "Game", "The deform bones and the sockets in one hierarchy, at scale 1"),
    (choices.IMPORTED, "As Imported", "Every bone, with the hierarchy, the rest pose and the units that it came with"),
)
_TRAVELS = (
    (choices.KEEP, "Keep", "Leave the travel where the clip has it"),
    (choices.ROOT, "On the Root", "Put the travel on a root bone, which the file gets if the rig has none"),
    (choices.IN_PLACE, "In Place", "Take the travel out"),
)
OPTIONS: dict[str, Any] = {
    "engine": EnumProperty(name="Engine", description="Sets the frame rate, units and names it needs", items=_ENGINES),
    "fps": IntProperty(
        name="Frame Rate", description="Keys a second in the file. 0 suits the engine", min=0, max=choices.MOST_FPS
    ),
    "skeleton": EnumProperty(name="Skeleton", description="Which bones to write, and in what units", items=_SKELETONS),
    "travel": EnumProperty(name="Travel", description="Where each clip's travel goes", items=_TRAVELS),
    "clips_only": BoolProperty(
        name="Clips Only", description="Write no meshes, for a character that is in the engine already"
    ),
    "file_per_clip": BoolProperty(name="A File for Each Clip", description="Write each clip as NAME@CLIP"),
    "whole_set": BoolProperty(
        name="Whole Set",
        description="Where the active action belongs to a locomotion set, write all of the set's clips",
        default=True,
    ),
}


class FOOTFALL_OT_export(CharacterJob):
    """Write what the character plays as glTF or FBX, with each clip's speed and footfalls in a JSON file beside it"""

    bl_idname = "footfall.export"
    bl_label = "Export for a Game"
    bl_options = set()

    __annotations__ = {
        "filepath": path_keyword("File", "Ends in .glb, .gltf or .fbx"),
        **{key: redefined(definition, options={"SKIP_SAVE"}) for key, definition in OPTIONS.items()},
        # For the file browser alone.
        "suffix": EnumProperty(name="Format", items=_FORMATS, options={"HIDDEN"}),
        "filter_glob": StringProperty(default=";".join(f"*{suffix}" for suffix in WRITERS), options={"HIDDEN"}),
        "check_existing": BoolProperty(default=True, options={"HIDDEN"}),
    }
    if TYPE_CHECKING:
        filepath: str
        suffix: str
        engine: str
        fps: int

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        assert context
        name = bpy.path.clean_name(self.armature(context).name) + self.suffix
        self.filepath = self.filepath or str(Path(bpy.data.filepath).with_name(name) if bpy.data.filepath else name)
        self._shown_suffix, self._shown_engine = self.suffix, self.engine
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context | None) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for key in dict.fromkeys(("engine", "suffix", *OPTIONS)):
            self.layout.prop(self, key)
            if key == "fps" and not self.fps:
                hint = self.layout.row()
                hint.alignment, hint.active = "RIGHT", False
                hint.label(text="0 suits the engine")

    def check(self, context: Context | None) -> bool:
        """In the file browser, an engine picks its format. The format and the name's ending follow each other."""
        if self.engine != self._shown_engine:
            self.suffix, self._shown_engine = _ENGINE_FORMATS.get(self.engine, self.suffix), self.engine
        path, before = Path(self.filepath), self.filepath
        if self.suffix == self._shown_suffix and path.suffix.lower() in WRITERS:
            self.suffix = path.suffix.lower()
        elif path.name and not path.is_dir():
            self.filepath = str(path.with_suffix("") if path.suffix.lower() in WRITERS else path) + self.suffix
        self._shown_suffix = self.suffix
        return self.filepath != before

    def run(self, context: Context) -> str:
        options = choices.ExportOptions(**self.given(OPTIONS))
        if active_cycle(self.armature(context)) and options.keys_per_second % frames_per_second() > 1e-3:
            rate = f"{options.keys_per_second:g}"
            self.warn((f"Feet will slip a little at {rate} fps. Set the scene to that rate, and make the cycle again",))
        return f"Wrote {export(self.armature(context), self.filepath, **self.given(OPTIONS))}"


CLASSES = (FOOTFALL_OT_export,)
