"""Changes to a glTF that Blender's exporter has written, for which it has no setting."""

import math
from collections.abc import Collection, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from mathutils import Matrix

from .gltf_file import Gltf
from .original_file import OriginalFile

_OF_A_BARE_NODE = ("name", "children", "translation", "rotation", "scale", "matrix")


def drop_scale_tracks(gltf: Gltf, unscaled: Collection[str]) -> None:
    """Of the joints of these names. An engine would blend them all, and they would undo a game's own scaling."""
    nodes = gltf.json["nodes"]
    joints = {joint for skin in gltf.json.get("skins", ()) for joint in skin["joints"]}
    idle = {joint for joint in joints if nodes[joint].get("name") in unscaled}
    for animation in gltf.json.get("animations", ()):
        channels = animation["channels"]
        _keep(animation, [each for each in channels if each["target"]["path"] != "scale" or _node(each) not in idle])


def order_children(gltf: Gltf, objects: Sequence[str]) -> None:
    """Puts each node's children in the order in which the `objects` of these names lie beneath them.

    Blender's importer adds objects in the file's order. Where a bone and an object share a name, three.js numbers
    whichever comes later, and finds a track's bone by that name.
    """
    nodes, ranks = gltf.json["nodes"], {name: rank for rank, name in enumerate(objects)}
    joints = {joint for skin in gltf.json.get("skins", ()) for joint in skin["joints"]}

    @cache
    def rank(node: int) -> float:
        own = math.inf if node in joints else ranks.get(nodes[node].get("name"), math.inf)
        return min([own, *map(rank, nodes[node].get("children", ()))])

    for joint in joints:
        nodes[joint].get("children", []).sort(key=rank)


def put_on_original_nodes(gltf: Gltf, original: OriginalFile) -> None:
    """Gives a file of clips the original's own nodes, in their order and their pose, without what those carry.

    Engines find a clip's bones by name, path or number, and Blender keeps none of them for certain. A file that has
    a bone which the original lacks is left as it is.
    """
    nodes, source = gltf.json["nodes"], original.gltf
    joints = {joint for skin in gltf.json["skins"] for joint in skin["joints"]}
    animations = gltf.json.get("animations", ())
    animated = {_node(channel) for animation in animations for channel in animation["channels"]}
    bones = {node: nodes[node]["name"] if node in joints else "" for node in animated}
    if not original.nodes.keys() >= set(bones.values()):
        return
    bare = [{key: deepcopy(node[key]) for key in _OF_A_BARE_NODE if key in node} for node in source["nodes"]]
    for channel in (channel for animation in animations for channel in animation["channels"]):
        channel["target"]["node"] = original.nodes[bones[_node(channel)]]
        make_animatable(bare[_node(channel)])
    gltf.json["nodes"], gltf.json["scene"] = bare, source.get("scene", 0)
    gltf.json["scenes"] = [_only(scene, "name", "nodes") for scene in source.get("scenes", gltf.json["scenes"])]
    gltf.json["skins"] = [_only(skin, "name", "joints", "skeleton") for skin in source["skins"]]


def _node(channel: Any) -> int:
    return int(channel["target"]["node"])


def _only(item: Any, *keys: str) -> dict[str, Any]:
    return {key: item[key] for key in keys if key in item}


def _keep(animation: Any, channels: list[Any]) -> None:
    animation["samplers"] = [animation["samplers"][channel["sampler"]] for channel in channels]
    animation["channels"] = [channel | {"sampler": index} for index, channel in enumerate(channels)]


def make_animatable(node: Any) -> None:
    """glTF does not let a node that has a matrix be animated."""
    if "matrix" in node:
        place, turn, scale = Matrix(np.reshape(node.pop("matrix"), (4, 4)).T.tolist()).decompose()
        node.update(translation=place[:], rotation=(turn.x, turn.y, turn.z, turn.w), scale=scale[:])
