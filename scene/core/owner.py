"""Which armature an object belongs to."""

from bpy.types import Object

from ...errors import Refusal

OWNER = "footfall_armature"  # on every object that Footfall leaves in a scene
ROLE = "footfall_role"
SERIAL = "footfall_serial"  # on a walk's objects and actions: which of the character's walks they belong to
SEQUEL_OF = "footfall_sequel_of"  # on the action that plays after a walk: the serial of that walk
CLOCK = "footfall_clock"  # on a character: which frame of a walk it is playing
TIE_PREFIX = "Footfall "  # of the names of the constraints on a character's legs
COLLECTION = "footfall_collection"  # on a walk's hidden legs: the collection of the character's controls

NO_ARMATURE = "No armature is active. Select a rigged character, or press Add Mannequin"


def armature_of(obj: Object | None) -> Object | None:
    """The object itself, or the armature that this mesh, prop or control goes with."""
    if obj is None:
        return None
    if obj.get(ROLE):
        owner: Object | None = obj.get(OWNER)
        return owner
    if obj.type == "ARMATURE":
        return obj
    inside = [child for child in obj.children_recursive if child.type == "ARMATURE"] if obj.type == "EMPTY" else []
    return inside[0] if len(inside) == 1 else obj.find_armature() or armature_of(obj.parent)


def require_armature(obj: Object | None) -> Object:
    armature = armature_of(obj)
    if armature is None:
        raise Refusal(NO_ARMATURE)
    return armature


def require_editable(armature: Object) -> None:
    override = armature.override_library
    if armature.library or (override and override.is_system_override):
        raise Refusal(
            f"'{armature.name}' is linked from another file and cannot be edited. "
            "Make it editable with Object > Library Override > Make"
        )
