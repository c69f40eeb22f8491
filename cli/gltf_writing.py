"""Replaces some channels of some clips in an imported glTF, so that it can be written back as it was read.

Blender's exporter would write the whole file anew, and resample or drop what its importer did not understand.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from bpy.types import FCurve, Object
from mathutils import Matrix, Quaternion, Vector

from ..errors import Refusal
from ..geometry.arrays import Floats
from ..scene.animation.keys import pairs_of
from ..scene.core.sampling import frames_per_second
from ..scene.game.gltf_edits import make_animatable
from ..scene.game.gltf_file import Gltf
from ..scene.game.stored_clips import ClipKeys, StoredClip, changed_paths

_TO_Y_UP = Quaternion((1, 0, 0), -np.pi / 2)
_FLOAT = 5126  # glTF's code for the component type
_PATHS = {"location": "translation", "rotation_quaternion": "rotation"}


def replace_channels(
    gltf: Gltf, armature: Object, nodes: Mapping[str, int], changes: Mapping[StoredClip, ClipKeys]
) -> None:
    """Gives each clip the locations and rotations in which its new keys differ from its own.

    `nodes` has the glTF node of each bone, and under "" that of the armature object.
    """
    floats = bytearray()
    accessors: list[Any] = []

    def add_accessor(values: Floats, **extent: list[float]) -> int:
        kind = f"VEC{values.shape[1]}" if values.ndim > 1 else "SCALAR"
        accessors.append({"byteOffset": len(floats), "componentType": _FLOAT, "count": len(values), "type": kind})
        accessors[-1] |= extent
        floats.extend(values.astype("<f4").tobytes())
        return len(gltf.json["accessors"]) + len(accessors) - 1

    for clip, keys in changes.items():
        inputs: dict[bytes, int] = {}
        samplers = {}
        for bone, target, seconds, values in _channels(armature, clip, keys):
            if bone not in nodes:
                raise Refusal("The skeleton has no one node that carries it. Write another kind of file, with --format")
            if (times := seconds.tobytes()) not in inputs:
                inputs[times] = add_accessor(seconds, min=[float(seconds[0])], max=[float(seconds[-1])])
            samplers[nodes[bone], target] = {"input": inputs[times], "output": add_accessor(values)}
        _replace_samplers(gltf, gltf.json["animations"][clip.index], samplers)
    if floats:
        view = gltf.add_buffer_view(bytes(floats))
        gltf.json["accessors"] += [accessor | {"bufferView": view} for accessor in accessors]


def _channels(armature: Object, clip: StoredClip, keys: ClipKeys) -> Iterator[tuple[str, str, Floats, Floats]]:
    """For each changed channel: the bone, glTF's name for the property, the times, and the values as glTF has them."""
    changed = changed_paths(clip.keys.get(armature), keys)
    for name, owner in (("", armature), *armature.pose.bones.items()):
        for attribute, target in _PATHS.items():
            if (path := owner.path_from_id(attribute)) in changed:
                curves = sorted(keys.curves_of(path), key=lambda curve: curve.array_index)
                frames, values = _keyed_values(curves, clip.span)
                # The importer keeps a joint's own axes, so a bone's pose on its parent is its node's.
                rest = _rest_on_parent(owner.bone) if name else _TO_Y_UP.to_matrix().to_4x4()
                if target == "translation":
                    moved = [(rest @ Vector(value))[:] for value in values]
                else:
                    back = Quaternion() if name else _TO_Y_UP.inverted()
                    turns = (rest.to_quaternion() @ Quaternion(value).normalized() @ back for value in values)
                    moved = [(turn.x, turn.y, turn.z, turn.w) for turn in turns]
                seconds, kept = np.unique((frames / frames_per_second()).astype(np.float32), return_index=True)
                yield name, target, seconds, np.array(moved)[kept]


def _keyed_values(curves: list[FCurve], span: tuple[float, float]) -> tuple[Floats, list[list[float]]]:
    """On every frame that one of the curves has a key on, and at both ends of the clip, which so keeps its length."""
    frames = np.unique(np.concatenate([span, *(pairs_of(curve)[::2] for curve in curves)]).clip(*span))
    return frames, [[curve.evaluate(frame) for curve in curves] for frame in frames.tolist()]


def _rest_on_parent(bone: Any) -> Matrix:
    above = bone.parent.matrix_local.inverted() if bone.parent else _TO_Y_UP.to_matrix().to_4x4()
    rest: Matrix = above @ bone.matrix_local
    return rest


def _replace_samplers(gltf: Gltf, animation: Any, samplers: dict[tuple[int, str], Any]) -> None:
    """Puts these samplers, by node and property, in place of the animation's own."""
    channels = [
        (channel, animation["samplers"][channel["sampler"]])
        for channel in animation["channels"]
        if (channel["target"].get("node"), channel["target"]["path"]) not in samplers
    ]
    for (node, path), sampler in samplers.items():
        make_animatable(gltf.json["nodes"][node])
        channels.append(({"target": {"node": node, "path": path}}, sampler))
    animation["channels"] = [channel | {"sampler": index} for index, (channel, _) in enumerate(channels)]
    animation["samplers"] = [sampler for _, sampler in channels]
