"""Per-test results from a real pytest, however the project calls it. The projects are the tests' own."""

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


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "cd pkg && PYTHONPATH=src python -m pytest --maxfail=1",
        "pytest -n 1 -x -W error",
        "pytest --junitxml=own.xml && false || test -s own.xml",
    ],
)
def test_every_test_is_reported_under_one_name_however_pytest_is_called(run, command):
    files = {"Makefile": "test:\n\tpytest -x\n", "pkg/test_a.py": RED_THEN_GREEN}
    found = run(command, files)
    assert states(found) == {"pkg/test_a.py::test_red": "failed", "pkg/test_a.py::test_green": "passed"}
    assert "assert 1 == 2" in found.tests["pkg/test_a.py::test_red"].detail


def test_a_report_that_the_project_configures_is_still_written(run):
    files = {"pytest.ini": "[pytest]\naddopts = --junitxml=own.xml\n", "test_a.py": GREEN}
    found = run("pytest && test -s own.xml", files)
    assert found.green
    assert states(found) == {"test_a.py::test_green": "passed"}


def test_several_calls_in_one_command_are_all_reported(run):
    files = {"a/test_it.py": RED_THEN_GREEN, "b/test_it.py": GREEN}
    found = run("(cd a && pytest); cd b && pytest", files)
    assert found.status == 0
    assert not found.green
    assert set(found.tests) == {
        "a/test_it.py::test_red",
        "a/test_it.py::test_green",
        "b/test_it.py::test_green",
    }


def test_a_pytest_that_cannot_see_the_plugin_still_reports(run):
    files = {"Makefile": "test:\n\tPYTHONPATH=. pytest\n", "test_a.py": GREEN, "test_b.py": "import absent\n"}
    found = run("make test", files)
    assert states(found) == {"test_a::test_green": "passed", "test_b": "error"}
    assert found.find("test_b::test_any").failed


def test_each_kind_of_result_is_told_apart_and_a_broken_file_hides_no_other(run):
    kinds = """
import subprocess, pytest

@pytest.fixture
def leaky():
    yield
    raise OSError("\\x1b[31m\\x00\\udcff")

@pytest.mark.parametrize("n", [1, 1, "a::b"])
def test_cases(n): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail(strict=True)
def test_strict(): pass
def test_teardown(leaky): pass
def test_subtests(subtests):
    with subtests.test(): assert False
def test_runs_pytest():
    assert subprocess.run(["pytest", "inner.py"]).returncode == 1
"""
    files = {
        "test_kinds.py": kinds,
        "inner.py": RED_THEN_GREEN,
        "test_broken.py": "from os import absent\n",
        "test_absent.py": "import pytest\npytest.importorskip('absent')\n",
    }
    assert states(run("pytest", files)) == {
        "test_absent.py": "skipped",
        "test_broken.py": "error",
        "test_kinds.py::test_cases[1_0]": "passed",
        "test_kinds.py::test_cases[1_1]": "passed",
        "test_kinds.py::test_cases[a::b]": "passed",
        "test_kinds.py::test_xfail": "skipped",
        "test_kinds.py::test_strict": "failed",
        "test_kinds.py::test_teardown": "error",
        "test_kinds.py::test_subtests": "failed",
        "test_kinds.py::test_runs_pytest": "passed",
    }


def test_a_runner_that_dies_with_status_zero_is_not_green(run):
    found = run("pytest", {"test_a.py": GREEN + "def test_exit():\n    import os; os._exit(0)\n"})
    assert (found.status, found.green, found.tests) == (0, False, {})
