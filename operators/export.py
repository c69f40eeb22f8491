"""Export for a game engine."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from ..scene.game.export import WRITERS, export
from .base import CharacterJob, path_keyword

_FORMATS = (
    (".glb", "glTF (.glb)", "One file, for Godot and most other engines"),
    (".gltf", "glTF (.gltf)", "Text, with its data and textures beside it"),
    (".fbx", "FBX (.fbx)", "For Unity and Unreal"),
)


class FOOTFALL_OT_export(CharacterJob):
    """Write what the character plays as glTF or FBX, with each clip's speed and footfalls in a JSON file beside it"""

    bl_idname = "footfall.export"
    bl_label = "Export for a Game"
    bl_options = set()

    if TYPE_CHECKING:
        filepath: str
        whole_set: bool
        suffix: str
    else:
        filepath: path_keyword("File", "Ends in .glb, .gltf or .fbx")
        whole_set: BoolProperty(
            name="Whole Set",
            description="Where the active action belongs to a locomotion set, write all of the set's clips",
            default=True,
            options={"SKIP_SAVE"},
        )
        # For the file browser alone.
        suffix: EnumProperty(name="Format", items=_FORMATS, options={"HIDDEN"})
        filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in WRITERS), options={"HIDDEN"})
        check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        assert context
        name = bpy.path.clean_name(self.armature(context).name) + self.suffix
        self.filepath = self.filepath or str(Path(bpy.data.filepath).with_name(name) if bpy.data.filepath else name)
        self._shown_suffix = self.suffix
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context | None) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(self, "suffix")
        self.layout.prop(self, "whole_set")

    def check(self, context: Context | None) -> bool:
        """In the file browser, the format and the name's ending follow whichever of them was changed."""
        path, before = Path(self.filepath), self.filepath
        if self.suffix == self._shown_suffix and path.suffix.lower() in WRITERS:
            self.suffix = path.suffix.lower()
        elif path.name and not path.is_dir():
            self.filepath = str(path.with_suffix("") if path.suffix.lower() in WRITERS else path) + self.suffix
        self._shown_suffix = self.suffix
        return self.filepath != before

    def run(self, context: Context) -> str:
        return f"Wrote {export(self.armature(context), self.filepath, whole_set=self.whole_set)}"


CLASSES = (FOOTFALL_OT_export,)
