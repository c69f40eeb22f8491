"""What moves what in a rig, by parenting and by constraints."""

from collections.abc import Collection, Container

import numpy as np

from ...geometry.arrays import Floats
from ..skeleton import Skeleton
from .constraints import Link, Linkage, Tie


class Wiring:
    """A rig's links, less those that have been cut."""

    def __init__(self, skeleton: Skeleton, linkage: Linkage) -> None:
        self.skeleton, self.linkage = skeleton, linkage
        self.switches = dict(linkage.switches)
        self._links = dict(linkage.links)
        names = (*skeleton.names, "")
        self._parents: dict[str, str] = dict(
            zip(skeleton.names, (names[i] for i in skeleton.parents.tolist()), strict=True)
        )
        self._tolerance = 0.003 * float(np.ptp(skeleton.rest[:, :3, 3], axis=0).max())

    def parent(self, bone: str) -> str:
        return self._parents[bone]

    def links(self, bone: str, *ties: Tie) -> list[Link]:
        return [link for link in self._links.get(bone, ()) if link.tie in ties]

    def cut(self, bone: str, *links: Link) -> None:
        for link in links:
            self._links[bone] = tuple(other for other in self._links[bone] if other is not link)
            self.switches[link.off[0]] = link.off[1]

    def stiffen(self, bones: Collection[str]) -> None:
        """Stops IK from stretching these bones. A chain that may stretch also shortens as it bends."""
        for link in (link for links in self._links.values() for link in links if link.stretch):
            if any(bone in bones for bone in link.chain):
                self.switches[link.stretch] = 0

    def line(self, bone: str, until: Container[str] = (), tie: Tie = Tie.TURN) -> list[str]:
        """The bone, the one that it turns with while unposed, and so on up. With `Tie.PLACE`, moves with."""
        line: list[str] = []
        while bone and bone not in line and (not line or bone not in until):
            line.append(bone)
            bone = self.source(bone, tie)
        return line

    def source(self, bone: str, tie: Tie = Tie.TURN) -> str:
        if bone in self._links and (copied := self.links(bone, Tie.FOLLOW, tie)):
            return copied[-1].target
        return "" if tie is Tie.TURN and bone in self.linkage.hinged else self._parents[bone]

    def is_free(self, bone: str) -> bool:
        """Whether rotation keys decide how the bone turns."""
        return not self.links(bone, Tie.FOLLOW, Tie.TURN, Tie.BLEND)

    def is_control(self, bone: str) -> bool:
        return bone not in self.linkage.mechanism and self.is_free(bone)

    def deforms(self, bone: str) -> bool:
        return bool(self.skeleton.deforms[self.skeleton.index[bone]])

    def tail(self, bone: str) -> Floats:
        return self.skeleton.tails[self.skeleton.index[bone], :]

    def starts_at(self, bone: str, point: Floats) -> bool:
        return bool(np.abs(self.skeleton.head(bone) - point).max() < self._tolerance)
