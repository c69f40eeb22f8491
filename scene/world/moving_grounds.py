"""Reads a ground of which some objects move: a lift, a boat beside a quay, or the deck that a character hangs from."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Collection, Object

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.moving_ground import GroundPart, MovingGround
from .grounds import objects_of, read_surface
from .paths import can_move, sample_objects

_STILL = 1e-6


@dataclass(frozen=True)
class Scenery:
    ground: MovingGround
    objects: list[Object | None]  # for each part; None for all that stands still

    @property
    def moves(self) -> bool:
        return any(part.moves for part in self.ground.parts)


def may_move(source: Object | Collection | None, deck: Object | None) -> bool:
    return any(map(_may_move, objects_of(source))) if source else can_move(deck)


def read_scenery(source: Object | Collection | None, deck: Object | None, frames: Floats) -> Scenery:
    """Of the ground `source`, or with none a level floor that goes with `deck`. The first frame must be current."""
    objects = objects_of(source) if source else [deck] if deck else []
    movers = [obj for obj in objects if (_may_move(obj) if source else can_move(obj))]
    tracks = dict(zip(movers, sample_objects(movers, frames) if movers else (), strict=True))
    tracks = {obj: track for obj, track in tracks.items() if is_moving(track)}
    parts: dict[Object | None, GroundPart] = {}
    for obj, track in tracks.items():
        if not rotations.keeps_size(track @ np.linalg.inv(track[0])):
            raise Refusal(f"'{obj.name}' changes size during the walk. A ground may only move and turn")
        parts[obj] = GroundPart(read_surface([obj], obj.name) if source else None, track[0], track, moves=True)
    still = [obj for obj in objects if obj not in tracks and (obj.type == "MESH" or obj.instance_collection)]
    if (source and still) or not parts:
        surface = read_surface(still, source.name) if source else None
        parts[None] = GroundPart(surface, np.eye(4), np.broadcast_to(np.eye(4), (len(frames), 4, 4)), moves=False)
    return Scenery(MovingGround(frames, list(parts.values())), list(parts))


def is_moving(track: Floats) -> bool:
    return bool(np.ptp(track, axis=0).max() > _STILL * np.abs(track).max())


def _may_move(obj: Object) -> bool:
    return can_move(obj) and (obj.type == "MESH" or obj.instance_collection is not None)
