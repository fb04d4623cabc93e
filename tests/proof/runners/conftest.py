import itertools
import os
import shutil
import subprocess

import pytest

from bot.proof.runners import sandbox_files
from bot.proof.runners.launch import Reports
from bot.proof.runners.reading import read_run
from bot.proof.runners.script import reporting
from bot.proof.runners.selection import of_cases, of_names, selection_files
from bot.proof.runners.sources import Sources
from tests.support.needs import ROOT
from tests.support.repos import write
from tests.support.runs import PATH, base_environ

collect_ignore = ["slow"]  # `make test-runners` runs these


@pytest.fixture
def run(tmp_path):
    """Run a command with the hooks, in a plain shell. The projects are the tests' own, so need no sandbox."""
    hooks, workspace, numbers = tmp_path / "hooks", tmp_path / "work space", itertools.count()
    write(hooks, sandbox_files())

    def run(command, files=(), *, select=(), names=(), known=(), reports=(), env=(), requests=()):
        write(workspace, dict(files))
        results = tmp_path / f"results {next(numbers)}"
        results.mkdir()
        sources = Sources(workspace, str(workspace))
        selection = of_cases(select) or of_names(names, dict(known), sources)
        write(results, selection_files(selection) | dict(requests))
        found = Reports(sources, reports)
        script = reporting(command, str(workspace), str(results), str(hooks), str(tmp_path / "shims"))
        environ = base_environ() | {
            "PATH": os.pathsep.join([PATH, str(ROOT / ".tools/bin")]),
            "LANG": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_ADDOPTS": "-p no:hypothesispytest -p no:anyio -p no:cacheprovider",
            **dict(env),
        }
        done = subprocess.run(
            [shutil.which("sh"), "-c", script],
            cwd=workspace,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        written = {path.name: path.read_bytes() for path in results.iterdir()}
        print(done.stdout)
        return read_run(done.returncode, done.stdout, written, found.written(), sources, selection)

    run.workspace = workspace
    return run
