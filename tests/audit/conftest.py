import shutil
from typing import NamedTuple

import pytest

from bot.cli import main
from tests.audit.bundles import V1
from tests.support.runs import SANDBOX, base_environ


class Said(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def audit(capsys):
    """`glovebox audit ...`, with no key."""

    def run(*words, environ=None):
        capsys.readouterr()
        if words[0] == "replay":
            words = ("replay", f"--sandbox={SANDBOX}", *words[1:])
        code = main(["audit", *map(str, words)], {**base_environ(), **(environ or {})})
        return Said(code, *capsys.readouterr())

    return run


@pytest.fixture
def bundle(tmp_path):
    """A real run's bundle, to damage at will."""
    return shutil.copytree(V1, tmp_path / "bundle")
