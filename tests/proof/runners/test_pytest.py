"""Results from a real pytest, however the project calls it."""

import sys

import pytest

from bot.proof.junit import MAX_BYTES
from tests.proof.runners.results import lacking, states

RED_THEN_GREEN = "def test_red():\n    assert 1 == 2\n\n\ndef test_green():\n    pass\n"
GREEN = "def test_green():\n    pass\n"


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "cd pkg && PYTHONPATH=src python -m pytest --maxfail=1",
        "pytest -n 1 --dist loadgroup -x -W error",
        "python $(which pytest) -x",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -x",
        "pytest -p no:legacypath -p no:junitxml -p no:doctest -p no:stepwise -p no:skipping -p no:terminal",
        "pytest -k 'red' && cd pkg && pytest -k green 2>&1",
        "pytest --junitxml=own.xml && false || test -s own.xml",
    ],
)
def test_every_test_is_reported_under_one_name_however_pytest_is_called(run, command):
    grouped = "import pytest\npytestmark = pytest.mark.xdist_group('one')\n" + RED_THEN_GREEN
    files = {"Makefile": "test:\n\tPYTHONPATH=. pytest -x\n", "pkg/test_a.py": grouped}
    found = run(command, files)
    assert states(found) == {"pkg/test_a.py::test_red": "failed", "pkg/test_a.py::test_green": "passed"}
    assert not found.green
    assert "assert 1 == 2" in found.tests["pkg/test_a.py::test_red"].detail


@pytest.mark.parametrize("runner", ["pytest", "pytest -n 1", "python -m unittest"])
@pytest.mark.parametrize("own", ["", "lib"])
def test_a_python_that_a_test_starts_has_only_the_projects_own_path(run, runner, own):
    test = f"""
import os, unittest

class Path(unittest.TestCase):
    def test_it(self):
        self.assertEqual(os.environ.get("PYTHONPATH", ""), {own!r})
"""
    found = run(f"{runner} && {runner}", {"test_a.py": test}, env={"PYTHONPATH": own} if own else {})
    assert (found.green, found.reports) == (True, 2)


@pytest.mark.parametrize("call", ["execvpe(argv[0], argv, env=os.environ)", "execv(argv[0], argv)"])
def test_a_pytest_that_starts_itself_again_is_still_reported(run, call):
    conftest = f"""
import os, sys

def pytest_configure():
    argv = [sys.executable, "-m", "pytest", *sys.argv[1:]]
    if not os.environ.get("AGAIN"):
        os.environ["AGAIN"] = "1"
        os.{call}
"""
    test = "import os\n\ndef test_it():\n    assert os.environ['AGAIN'] and os.execv.__module__ == 'posix'\n"
    assert states(run("pytest", {"conftest.py": conftest, "test_a.py": test})) == {
        "test_a.py::test_it": "passed"
    }


def test_a_report_that_the_project_configures_is_still_written(run):
    files = {"pytest.ini": "[pytest]\naddopts = --junitxml=own.xml\n", "test_a.py": GREEN}
    found = run("pytest && test -s own.xml", files, reports=["own.xml"])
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
    files = {
        "Makefile": f"test:\n\tPYTHONPATH=. {sys.executable} -m pytest\n",
        "t/test_a.py": GREEN,
        "t/test_b.py": "import absent\n",
    }
    found = run("make test", files)
    assert states(found) == {"t/test_a.py::test_green": "passed", "t/test_b.py": "error"}
    assert found.find("t/test_b.py::test_any").lacks_name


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
    with subtests.test(row=1): assert False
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
        "test_kinds.py::test_subtests [subtest row=1]": "failed",
        "test_kinds.py::test_runs_pytest": "passed",
    }


def test_the_tests_find_the_real_programs_and_not_the_shims(run):
    test = "import shutil, sys\ndef test_path(): assert shutil.which('python').startswith(sys.prefix)\n"
    assert run("pytest", {"test_a.py": test}).green


def test_a_runner_that_dies_with_status_zero_is_not_green(run):
    found = run("pytest", {"test_a.py": GREEN + "def test_exit():\n    import os; os._exit(0)\n"})
    assert (found.status, found.green, found.tests) == (0, False, {})
    assert found.cases["test_a.py::test_green"].passed
    assert found.cases["test_a.py::test_exit"].failed


def test_a_missing_name_is_told_from_wrong_behaviour(run):
    code = '''
class Box:
    def size(self): return self.misspelt
def add(a, b):
    """
    >>> add(1, 2)
    3
    """
    return None
'''
    tests = """
import calc, pytest
def test_function(): calc.mul(1, 2)
def test_method(): calc.Box().weight()
def test_keyword(): calc.add(1, 2, exact=True)
def test_position(): calc.add(1, 2, 3)
def test_import(): from calc import div
def test_hasattr(): assert hasattr(calc, "mul")
def test_none(): calc.add(1, 2).real
def test_type(): calc.add(1, 2) + 1
def test_inside(): calc.Box().size()
@pytest.mark.xfail
def test_known(): assert calc.add(1, 2) == 3
"""
    files = {"calc.py": code, "test_a.py": tests, "test_b.py": "from calc import mul", "test_c.py": "1 / 0"}
    found = run("python -m pytest --doctest-modules", files)
    new = ("function", "method", "keyword", "position", "import", "hasattr")
    assert lacking(found) == {"test_b.py", *(f"test_a.py::test_{name}" for name in new)}
    assert found.find("test_b.py::test_any").group
    assert found.find("test_c.py::test_any").failed
    assert found.tests["test_a.py::test_known"].expected_failure
    assert [name for name, case in found.tests.items() if case.inline] == ["calc.py::calc.add"]
    assert "Expected:" in found.tests["calc.py::calc.add"].gist
    assert found.tests["test_a.py::test_type"].gist.splitlines()[-1].startswith("E   TypeError")


@pytest.mark.parametrize(
    ("command", "names"), [("cd t && pytest -n 1", ["t/test_a.py"]), ("pytest -n 1", [])]
)
def test_only_the_selected_tests_run(run, command, names):
    tests = "import pytest\n@pytest.mark.parametrize('x', ['$(a) b', 'c'])\ndef test_x(x): pass\n"
    files = {"t/test_a.py": GREEN, "t/test_b.py": tests, "t/test_c.py": "1 / 0"}
    found = run(command, files, names=[*names, "./t/test_b.py::test_x[$(a) b]", "t/test_b.py::test_absent"])
    assert set(found.tests) == {"t/test_b.py::test_x[$(a) b]", *(f"{name}::test_green" for name in names)}
    assert found.narrowed
    assert found.green


def test_tests_with_huge_ids_fit_the_room_for_results_and_can_be_selected(run, tmp_path):
    test = "import pytest\n@pytest.mark.parametrize('text', 'abcd', ids=lambda end: 'x' * 9_000_000 + end)\n"
    files = {"test_a.py": f"{test}def test_text(text): assert len(text)\n"}
    found = run("python -m pytest -q", files)
    assert (found.green, len(found.tests)) == (True, 4)
    assert 0 < sum(path.stat().st_size for path in tmp_path.glob("results */*")) < MAX_BYTES
    assert len(run("python -m pytest -q", select=[next(iter(found.tests.values()))]).tests) == 1


@pytest.mark.parametrize(("unreached", "status"), [("", 0), ("def other():\n    pass\n", 2)])
def test_the_hooks_do_not_count_in_the_projects_coverage(run, unreached, status):
    files = {"test_a.py": f"def test_a(): pass\n{unreached}"}
    found = run("python -m coverage run -m pytest && python -m coverage report --fail-under=100", files)
    assert (found.status, "glovebox_" in found.output) == (status, False)


@pytest.mark.parametrize(
    ("rows", "state"),
    [("x", "skipped"), ("xx", "skipped"), ("xf", "failed"), ("fx", "failed"), ("xfx", "failed")],
)
def test_subtests_that_are_expected_to_fail_neither_fail_their_test_nor_hide_a_failure(run, rows, state):
    test = f"""
import pytest
def test_rows(subtests):
    for number, row in enumerate({rows!r}):
        with subtests.test(number=number):
            if row == "x":
                pytest.xfail("later")
            raise KeyError(row)
"""
    found = run("pytest", {"test_a.py": test})
    case = found.tests["test_a.py::test_rows"]
    assert (case.state, case.expected_failure, found.green) == (state, state == "skipped", state == "skipped")
    assert ("KeyError" in case.gist) == (state == "failed")


def test_a_plugins_check_of_a_file_does_not_make_it_a_file_of_tests(run):
    plugin = """
import pytest
class Check(pytest.Item):
    def runtest(self): pass
class Source(pytest.File):
    def collect(self): yield Check.from_parent(self, name="ruff")
def pytest_collect_file(parent, file_path):
    return Source.from_parent(parent, path=file_path) if file_path.name == "calc.py" else None
"""
    found = run("pytest", {"conftest.py": plugin, "calc.py": "", "test_a.py": GREEN})
    inline = {name: case.inline for name, case in found.tests.items()}
    assert inline == {"calc.py::ruff": True, "test_a.py::test_green": False}
