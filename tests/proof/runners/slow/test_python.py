"""Results from real Django, tox and pytest-cov."""

import os

import pytest

from tests.proof.runners.results import states
from tests.support.needs import ROOT

ENV = {"PATH": os.pathsep.join([str(ROOT / ".tools/python/bin"), os.environ["PATH"]])}
OFFLINE = ENV | {"TOX_SKIP_PKG_INSTALL": "true", "UV_NO_SYNC": "1", "UV_OFFLINE": "1", "PIP_NO_INDEX": "1"}
DJANGO = {
    "settings.py": "SECRET_KEY = 'x'\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
    "shop/__init__.py": "",
    "shop/tests.py": """
from django.test import SimpleTestCase, TestCase
class Prices(TestCase):
    def test_a_red(self): self.assertEqual(1, 2)
    def test_green(self): pass
class Names(SimpleTestCase):
    def test_green(self): pass
""",
}
RED_THEN_GREEN = "def test_red():\n    assert 1 == 2\n\n\ndef test_green():\n    pass\n"


@pytest.mark.parametrize("flags", ["", "--parallel 2"])
def test_django_reports_and_selects(run, flags):
    command = f"python -m django test --settings settings --failfast {flags}"
    found = run(command, DJANGO, env=ENV)
    red = "shop/tests.py::Prices::test_a_red"
    green = (f"shop/tests.py::{name}::test_green" for name in ("Prices", "Names"))
    assert states(found) == {red: "failed", **dict.fromkeys(green, "passed")}
    assert found.tests[red].gist == "AssertionError: 1 != 2"
    assert states(run(command, select=[found.tests[red]], env=ENV)) == {red: "failed"}


@pytest.mark.parametrize("tox", ["python", "tox3"])
def test_tox_passes_the_hooks_to_an_environment_with_its_own_variables(run, tox):
    config = f"""
[tox]
envlist = unit
[testenv:unit]
package = skip
passenv = HOME
setenv = PYTHONPATH = src
allowlist_externals = *
commands =
    {ROOT}/.tools/python/bin/pytest -x test_a.py
    python -m unittest test_b
"""
    case = "import unittest\nclass B(unittest.TestCase):\n    def test_b(self): pass\n"
    files = {"tox.ini": config, "test_a.py": RED_THEN_GREEN, "test_b.py": case}
    found = run(f"{ROOT}/.tools/{tox}/bin/tox", files, env=ENV)
    assert states(found) == {
        "test_a.py::test_red": "failed",
        "test_a.py::test_green": "passed",
        "test_b.py::B::test_b": "passed",
    }
    assert found.status


def test_a_coverage_threshold_does_not_fail_a_selection(run):
    command = "pytest --cov=. --cov-fail-under=100"
    assert run(command, {"test_a.py": RED_THEN_GREEN}, names=["test_a.py::test_green"], env=ENV).green


def test_tox_skips_the_installs_among_its_commands(run):
    config = "[testenv]\npackage = skip\ncommands_pre = pip install absent\n"
    config += "commands =\n  poetry lock\n  python -m pip install absent\n  python -m unittest test_b\n"
    case = "import unittest\nclass B(unittest.TestCase):\n    def test_b(self): pass\n"
    found = run("tox -e py", {"tox.ini": config, "test_b.py": case}, env=OFFLINE)
    assert (found.green, states(found)) == (True, {"test_b.py::B::test_b": "passed"})


@pytest.mark.parametrize("flags", ["-Im", "-I -m"])
def test_an_isolated_python_under_tox_gives_results_by_test(run, flags):
    config = f"[testenv]\npackage = skip\ncommands = python {flags} unittest discover\n"
    case = "import unittest\nclass B(unittest.TestCase):\n    def test_b(self): pass\n"
    found = run("tox -e py", {"tox.ini": config, "test_b.py": case}, env=OFFLINE)
    assert states(found) == {"test_b.py::B::test_b": "passed"}


@pytest.mark.parametrize("tox", ["python", "tox3"])
def test_tox_passes_on_what_keeps_uv_from_installing(run, tox):
    config = "[testenv]\npackage = skip\nallowlist_externals = *\ncommands = printenv UV_NO_SYNC UV_OFFLINE\n"
    assert run(f"{ROOT}/.tools/{tox}/bin/tox -e py", {"tox.ini": config}, env=OFFLINE).green


@pytest.mark.parametrize("form", ["", "run", "run-parallel"])
def test_tox_does_not_sync_a_lock_file_again(run, form):
    config = "[testenv]\nrunner = uv-venv-lock-runner\ncommands = python -c pass\n"
    files = {"tox.ini": config, "pyproject.toml": "[project]\nname = 'a'\nversion = '1'\n"}
    command = f"{ROOT}/.tools/tox-uv/bin/tox {form} -e py"
    assert run(command, files, env=OFFLINE | {"TOX_SKIP_UV_SYNC": "true"}).green
    assert not run(command, env=OFFLINE).green
