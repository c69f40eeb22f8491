"""Playing exports in three.js."""

import json
import shutil
from typing import NamedTuple

import numpy as np
import pytest
from processes import ROOT, run
from validating import MODULES

needs_three = pytest.mark.skipif(
    not (shutil.which("node") and (MODULES / "three").exists()), reason="needs `npm install --prefix .dev/node three`"
)


class Played(NamedTuple):
    joints: dict  # (phases, 3) for each bone
    soles: np.ndarray  # (phases, vertices, 3)


def play(character, clips, takes, soles=-1e9):
    """Each take is the weights of clips by name, and the phases to look at. A track that finds no node is a failure."""
    job = clips.with_name("three.json")
    takes = [{"weights": weights, "phases": list(phases)} for weights, phases in takes]
    job.write_text(json.dumps({"character": str(character), "clips": str(clips), "takes": takes, "soles": soles}))
    printed = json.loads(run("node", ROOT / "tests" / "support" / "play_in_three.mjs", job, NODE_PATH=MODULES))
    return [
        Played(
            dict(zip(printed["bones"], np.array([each["joints"] for each in take]).swapaxes(0, 1), strict=True)),
            np.array([each["soles"] for each in take]),
        )
        for take in printed["takes"]
    ]


def slip(soles):
    """How far the steps of the stillest vertex lead from their start, over (samples, vertices, 3) of one stance."""
    steps = np.diff(soles[..., :2], axis=0)
    stillest = steps[np.arange(len(steps)), np.linalg.norm(steps, axis=2).argmin(axis=1)]
    return np.linalg.norm(stillest.cumsum(axis=0), axis=1).max()
