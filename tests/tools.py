"""Finds the external programs that some tests run."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SCRIPTS = Path(sys.executable).parent


def find_tool(name):
    executable = shutil.which(
        name, path=os.pathsep.join([str(SCRIPTS), os.environ["PATH"], str(ROOT / ".tools/bin")])
    )
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing; run .ci/install-tools")
    return executable
