"""Makes a transition begin and end exactly in its cycles' first poses.

Its feet and its hips do already. What is left is in the fingers, the fold of a swinging leg, and all that was lifted
out of the floor.
"""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.loops import basis_parts, from_basis_parts
from ...geometry.signals import smoothstep
from ..body.body import Body
from ..posing.solve import SolvedMotion
from .higher_swings import with_ankle_at


def meeting(body: Body, motion: SolvedMotion, first: SolvedMotion, second: SolvedMotion, fade: float) -> SolvedMotion:
    """The difference at each end is gone within `fade` samples of it."""
    samples = np.arange(len(motion.travel))
    leaving = smoothstep(samples, min(fade, samples[-1]), 0)
    deltas, bends = dict(motion.deltas), dict(motion.bends)
    for cycle, end, share in ((first, 0, leaving), (second, -1, leaving[::-1])):
        for bone, own in deltas.items():
            deltas[bone] = own @ _faded(np.linalg.solve(own[end], motion.travel[end] @ cycle.deltas[bone][0]), share)
        for bone in bends | cycle.bends:
            unbent = np.eye((bends | cycle.bends)[bone].shape[-1])[None]
            own, wanted = bends.get(bone, unbent), cycle.bends.get(bone, unbent)[0]
            if own.shape[-1] == 4:
                parts = basis_parts(own)
                bends[bone] = from_basis_parts(parts + share[:, None, None] * (basis_parts(wanted) - parts[end]))
            else:
                bends[bone] = own @ rotations.blend(np.eye(3), own[end].T @ wanted, share)
    for leg in (each for each in body.legs if not each.peg_links):
        deltas |= with_ankle_at(leg, deltas, rotations.move(motion.deltas[leg.links[-1].bone], leg.chain.joints[-1]))
    return replace(motion, deltas=deltas, bends=bends)


def _faded(offset: Floats, share: Floats) -> Floats:
    return rotations.transform(rotations.blend(np.eye(3), offset[:3, :3], share), share[:, None] * offset[:3, 3])
