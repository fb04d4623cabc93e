"""What a test needs from the machine. A missing program skips the test on a laptop and fails it in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}; .ci/run should have installed it")
    pytest.skip(f"{reason}; .ci/run installs it")


def program(name):
    """The program's path, from PATH or from where .ci/run installs tools."""
    search = os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools" / "bin")])
    return shutil.which(name, path=search) or missing(f"{name} is not installed")


def shared_data(relative):
    """A file of GitHub's published data, which is kept outside the repository."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        pytest.skip(f"../shared/data/{relative} is absent")
    return path
