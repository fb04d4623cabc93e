"""Results from a real unittest."""

import pytest

from tests.proof.runners.results import lacking, states

TESTS = """
import os, subprocess, sys, unittest

class Sums(unittest.TestCase):
    def test_a_red(self): self.assertEqual(1, 2)
    def test_green(self): self.assertEqual(sys.customized, "by the project")
    def test_new(self): os.absent()
    def test_rows(self):
        for row in (1, 2):
            with self.subTest(row): self.assertEqual(row, 2)
    @unittest.skip("not today")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    def test_runs_unittest(self):
        subprocess.run([sys.executable, "-m", "unittest", "tests.test_b"], capture_output=True)

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_any(self): pass
"""
FILES = {
    "tests/__init__.py": "",
    "tests/test_a.py": TESTS,
    "tests/test_b.py": "from os import absent\n",
    "tests/test_c.py": "1 / 0\n",
    "lib/sitecustomize.py": "import sys\nsys.customized = 'by the project'\n",
    "Makefile": "test:\n\tPYTHONPATH=lib python -m unittest --failfast\n",
}
SUMS = "tests/test_a.py::Sums::test_"


def test_each_kind_of_result_is_reported_and_can_be_selected(run):
    found = run("make test", FILES)
    assert states(found) == {
        **{SUMS + name: "failed" for name in ("a_red", "new", "rows")},
        f"{SUMS}rows [subtest 1]": "failed",
        f"{SUMS}rows [subtest 2]": "passed",
        **{SUMS + name: "passed" for name in ("green", "runs_unittest")},
        **{SUMS + name: "skipped" for name in ("skipped", "known")},
        **dict.fromkeys(("tests/test_a.py::Unready", "tests/test_b.py", "tests/test_c.py"), "error"),
    }
    assert lacking(found) == {f"{SUMS}new", "tests/test_b.py"}
    assert found.tests[f"{SUMS}a_red"].gist == "AssertionError: 1 != 2"
    assert found.tests[f"{SUMS}known"].expected_failure
    assert found.find("tests/test_a.py::Unready::test_any").gist == "OSError: no database"

    command = "PYTHONPATH=lib python -m unittest tests.test_a tests.test_b"
    alone = run(command, names=[f"{SUMS}green", "tests/test_b.py::New::test_it"], known=found.tests)
    assert (states(alone), alone.narrowed) == ({f"{SUMS}green": "passed", "tests/test_b.py": "error"}, True)


@pytest.mark.parametrize("command", ["make test", "PYTHONPATH=lib python -Im coverage run -m unittest"])
def test_coverage_keeps_the_hooks_however_it_is_started(run, command):
    files = {**FILES, "Makefile": "export PYTHONPATH := lib\ntest:\n\tcoverage run -m unittest\n"}
    assert states(run(command, files))[f"{SUMS}green"] == "passed"


def test_a_test_can_be_selected_by_its_dotted_name(run):
    found = run("make test", FILES, names=["tests.test_a.Sums.test_green"])
    assert (states(found), found.narrowed) == ({f"{SUMS}green": "passed"}, True)


def test_a_run_inside_a_test_of_another_runner_is_not_the_suite(run):
    script = """
from unittest import *
class Outer(TestCase):
    def runTest(self): TextTestRunner().run(FunctionTestCase(self.fail))
assert Outer().run().wasSuccessful()
"""
    found = run("python own.py", {"own.py": script})
    assert (found.status, found.cases) == (0, None)
