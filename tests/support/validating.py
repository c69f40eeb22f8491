"""Khronos's glTF validator."""

import json
import shutil

import pytest
from processes import ROOT, run

MODULES = ROOT / ".dev" / "node" / "node_modules"

needs_validator = pytest.mark.skipif(
    not (shutil.which("node") and MODULES.exists()), reason="needs `npm install --prefix .dev/node gltf-validator`"
)


def khronos_errors(path):
    issues = json.loads(run("node", ROOT / "tests" / "support" / "validate_gltf.cjs", path, NODE_PATH=MODULES))
    return [message for message in issues["messages"] if message["severity"] == 0]
