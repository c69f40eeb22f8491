"""The bone map that a .blend keeps for the user to edit, with what was detected, so that edits can be told from it.

Empty entries are skipped. A limb's side is not kept, for it follows from the facing.
"""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...anatomy.bone_map import SIDES, ArmMap, BoneMap, LegMap, Side
from ...anatomy.doubts import PART_OF
from ...anatomy.skeleton import Skeleton
from ...anatomy.validate_map import arranged, knee_at_rest, knee_choices, require_sound
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ..core.transaction import Transaction
from .bone_map_properties import PROPERTY, Plain, SavedRig, dump, load, saved_rig
from .read_skeleton import rest_fingerprint

FORMAT = 1

_PARTS = ("forward", "up", "pelvis", "spine", "neck", "head", "tail", "legs", "arms")


class MapNotes(NamedTuple):
    """What is saved with a map, and is not the user's to edit. See `Skeleton.stance` and `Rig.bypassed`."""

    stance: dict[str, Floats]
    bypassed: tuple[str, ...]


def require_known_format(armature: Object) -> None:
    saved = saved_rig(armature)
    if saved and saved.format > FORMAT:
        raise Refusal(
            f"The bone map of '{armature.name}' was saved by a newer Footfall (format {saved.format}). Update Footfall"
        )


def load_map(armature: Object, skeleton: Skeleton) -> BoneMap | None:
    """None where it is time to detect: there is no map, or the skeleton has changed and the map holds no edits."""
    require_known_format(armature)
    saved = saved_rig(armature)
    values = dump(saved) if saved else {}
    if not values or not _holds(armature, values):
        return None
    bone_map, is_edited = _from_plain(values), bool(_edited_parts(values))
    if is_edited:
        require_sound(skeleton, bone_map)
    choices = knee_choices(bone_map)
    legs = tuple(
        replace(leg, knee=choices.get(plain["knee"]) or knee_at_rest(skeleton, bone_map, leg))
        for leg, plain in zip(bone_map.legs, filter(_is_filled, values["legs"]), strict=True)
    )
    bone_map = replace(bone_map, legs=legs)
    return arranged(skeleton, bone_map) if is_edited else bone_map


def has_map(armature: Object) -> bool:
    saved = saved_rig(armature)
    return bool(saved) and _holds(armature, dump(saved))


def edited_parts(armature: Object) -> set[str]:
    saved = saved_rig(armature)
    return _edited_parts(dump(saved)) if saved else set()


def part_with(saved: SavedRig, bone: str) -> str:
    """Where the bone is listed: "trunk", "arms" or "legs". One that is not listed counts with the legs."""
    bone_map = _from_plain(dump(saved))
    if any(bone in arm.bones for arm in bone_map.arms):
        return "arms"
    return "trunk" if bone in bone_map.bones and bone not in bone_map.limb_bones else "legs" if bone else ""


def open_doubts(saved: SavedRig) -> tuple[str, ...]:
    return _open_doubts(dump(saved))


def save_map(
    armature: Object,
    bone_map: BoneMap,
    change: Transaction,
    stance: Mapping[str, Floats],
    *,
    is_for_walks: bool = False,
    is_users: bool = False,
) -> None:
    """`is_users` keeps it as an edited map, which is never detected afresh unless the user asks."""
    require_known_format(armature)
    before = saved_rig(armature)
    change.on_failure(partial(load, before, dump(before)) if before else partial(armature.property_unset, PROPERTY))
    saved = getattr(armature, PROPERTY)
    if armature.override_library:  # Blender 5 saves only what differs from a map that the library's object has.
        getattr(armature.override_library.reference, PROPERTY)
    load(saved, _to_plain(bone_map) | {"format": FORMAT, "is_for_walks": is_for_walks})
    values = dump(saved)
    found = {part: values[part] for part in _PARTS} | ({"forward": None} if is_users else {})
    turns = {bone: rotations.to_rotation_vector(turn).tolist() for bone, turn in stance.items()}
    saved.detected = json.dumps(
        found | {"doubts": bone_map.doubts, "rest": rest_fingerprint(armature), "stance": turns}
    )


def load_notes(armature: Object) -> MapNotes:
    saved = saved_rig(armature)
    detected = json.loads(saved.detected or "{}") if saved else {}
    stance = {bone: rotations.from_rotation_vector(np.array(turn)) for bone, turn in detected.get("stance", {}).items()}
    return MapNotes(stance, tuple(detected.get("bypassed", ())))


def is_tried(armature: Object) -> bool:
    """Whether a trial walk has been looked at, for the map and the bones as they are now."""
    saved = saved_rig(armature)
    return bool(saved) and _detected(values := dump(saved)).get("tried") == _checksum(armature, values)


def save_trial(armature: Object, bypassed: tuple[str, ...], change: Transaction) -> None:
    values = dump(saved := saved_rig(armature))
    notes = {"tried": _checksum(armature, values), "bypassed": bypassed}
    change.set(saved, "detected", json.dumps(_detected(values) | notes))


def _checksum(armature: Object, values: Plain) -> int:
    return zlib.crc32(json.dumps([values[part] for part in _PARTS]).encode(), rest_fingerprint(armature))


def forget_map(armature: Object, change: Transaction) -> None:
    """Drops a map that only a walk asked for, unless the user has put anything into it."""
    saved = saved_rig(armature)
    if saved and saved.is_for_walks and not saved.real_height_m and not edited_parts(armature):
        change.on_success(partial(armature.property_unset, PROPERTY))


def _detected(values: Plain) -> Plain:
    detected: Plain = json.loads(values["detected"] or "{}")
    return detected


def _edited_parts(values: Plain) -> set[str]:
    detected = _detected(values)
    if "rest" not in detected:  # filled in by hand from the start
        return set(_PARTS) if values["legs"] else set()
    return {part for part in _PARTS if values[part] != detected.get(part)}


def _holds(armature: Object, values: Plain) -> bool:
    return bool(_edited_parts(values)) or _detected(values).get("rest") == rest_fingerprint(armature)


def _open_doubts(values: Plain) -> tuple[str, ...]:
    doubts = _detected(values).get("doubts", ())
    settled = _edited_parts(values) if doubts else set()
    return tuple(doubt for doubt in doubts if PART_OF.get(doubt) not in settled)


def _to_plain(bone_map: BoneMap) -> Plain:
    def chain(bones: Iterable[str]) -> list[Plain]:
        return [{"bone": bone} for bone in bones]

    knees = {direction: choice for choice, direction in knee_choices(bone_map).items()}
    legs = [
        {"blade": leg.blade, "segments": chain(leg.segments), "foot": leg.foot, "toes": chain(leg.toes)}
        | {"knee": knees.get(leg.knee, "REST")}
        for leg in bone_map.legs
    ]
    arms = [
        {"clavicle": arm.clavicle, "upper_arm": arm.upper_arm, "forearm": arm.forearm, "hand": arm.hand}
        | {"thumb": chain(arm.thumb), "fingers": [{"bones": chain(finger)} for finger in arm.fingers]}
        for arm in bone_map.arms
    ]
    single = {part: getattr(bone_map, part) for part in ("forward", "up", "pelvis", "head")}
    chains = {part: chain(getattr(bone_map, part)) for part in ("spine", "neck", "tail")}
    return single | chains | {"legs": legs, "arms": arms}


def _from_plain(values: Plain) -> BoneMap:
    """With the limbs in the order listed and every knee forwards, until the skeleton has been consulted."""

    def chain(entries: list[Plain]) -> tuple[str, ...]:
        return tuple(entry["bone"] for entry in entries if entry["bone"])

    def arm_map(arm: Plain, side: Side) -> ArmMap:
        fingers = tuple(filter(None, (chain(finger["bones"]) for finger in arm["fingers"])))
        digits = (fingers, chain(arm["thumb"])) if arm["hand"] else ((), ())
        return ArmMap(side, arm["clavicle"], arm["upper_arm"], arm["forearm"], arm["hand"], *digits)

    def leg_map(leg: Plain, side: Side) -> LegMap:
        toes = chain(leg["toes"]) if leg["foot"] else ()
        return LegMap(side, chain(leg["segments"]), leg["foot"], toes, tuple(values["forward"]), leg["blade"])

    return BoneMap(
        forward=tuple(values["forward"]),
        up=tuple(values["up"]),
        pelvis=values["pelvis"],
        spine=chain(values["spine"]),
        neck=chain(values["neck"]),
        head=values["head"],
        legs=tuple(map(leg_map, filter(_is_filled, values["legs"]), cycle(SIDES))),
        arms=tuple(arm for arm in map(arm_map, values["arms"], cycle(SIDES)) if arm.bones),
        tail=chain(values["tail"]),
        doubts=_open_doubts(values),
    )


def _is_filled(leg: Plain) -> bool:
    return bool(leg["foot"]) or any(entry["bone"] for entry in leg["segments"])
