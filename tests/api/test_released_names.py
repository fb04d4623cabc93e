"""The first release's module paths, classes, members and keywords still work."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import glovebox
from sandbox.moves import MOVES
from tests.support.repos import git, write
from tests.support.runs import base_environ


def test_a_program_written_for_the_first_release_runs(repo, tmp_path):
    write(repo, {"calc.py": "def add(a, b):\n    return a + b\n"})
    write(tmp_path, {"fix.diff": git(repo, "diff") + "\n"})
    git(repo, "checkout", ".")
    program = Path(__file__).with_name("first_release_program.py")
    command = [sys.executable, program, repo, tmp_path / "out", tmp_path / "fix.diff"]
    done = subprocess.run(command, env=base_environ(), capture_output=True, text=True)
    assert done.stderr == ""
    head = glovebox.open_bundle(tmp_path / "out").result["audit_head"]
    assert done.stdout == f"{repo} calc.py\nTrue {head}\n"


def test_an_old_path_is_the_same_module_as_the_new_one():
    for old, new in MOVES.items():
        if ":" not in old:
            assert import_module(old) is import_module(new)
