"""The first release's results from a real pytest, whose ids old bundles hold."""

import subprocess

import pytest

from bot.compat.proof import reports
from bot.compat.proof.pytest_plugin import FOLDER
from tests.support.repos import write
from tests.support.runs import PATH

QUICK = "-p no:hypothesispytest -p no:anyio -p no:cacheprovider"
RED_THEN_GREEN = "def test_red():\n    assert 1 == 2\n\n\ndef test_green():\n    pass\n"
GREEN = "def test_green():\n    pass\n"


@pytest.fixture
def run(tmp_path):
    plugin, workspace = tmp_path / "plugin.zip", tmp_path / "work space"
    plugin.write_bytes(reports.plugin_archive())
    (workspace / FOLDER).mkdir(parents=True)

    def run(command, files):
        write(workspace, files)
        script = reports.reporting(command, str(workspace), str(plugin))
        environ = {"PATH": PATH, "PYTEST_ADDOPTS": QUICK}
        done = subprocess.run(
            ["sh", "-c", script], cwd=workspace, env=environ, capture_output=True, errors="replace"
        )
        written = {str(path.relative_to(workspace)): path.read_bytes() for path in workspace.rglob("*.xml")}
        return reports.read_run(done.returncode, done.stdout + done.stderr, written, str(workspace))

    return run


def states(run):
    return {name: case.state for name, case in run.tests.items()}


def test_the_plugin_reports_every_test_after_a_failure(run):
    found = run("cd pkg && pytest -x", {"pkg/test_a.py": RED_THEN_GREEN})
    assert states(found) == {"pkg/test_a.py::test_red": "failed", "pkg/test_a.py::test_green": "passed"}


def test_a_pytest_that_cannot_see_the_plugin_still_reports(run):
    files = {"Makefile": "test:\n\tPYTHONPATH=. pytest\n", "test_a.py": GREEN, "test_b.py": "import absent\n"}
    found = run("make test", files)
    assert states(found) == {"test_a::test_green": "passed", "test_b": "error"}
    assert found.find("test_b::test_any").failed
