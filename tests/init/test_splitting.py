"""A task that does several things is taken apart, so that the sandbox gets only what can run there."""

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init

MAKEFILE = """
ci: build lint test docs
all: build test
build:
\tcc a.c
lint:
\truff check
docs:
\tsphinx-build . out
test:
\tpytest
own: lint
# The comment does not end the rule.
\tpytest
more: lint test functional
functional:
\tcram t
"""
POE = """
[tool.poe.tasks]
check = ["lint", "test"]
ci.sequence = ["check-commit", {cmd = "pre-commit run -a"}, "test"]
set = {sequence = ["lint", "test"], env = {A = "1"}}
coded = ["lint", "test", {script = "e2e:main"}]
check-commit = "cz check"
lint = "ruff check"
test.script = "pytest:main"
"""
FILES = {
    "Makefile": MAKEFILE,
    "justfile": "ci: lint test\nlint:\n  mypy\ntest *args:\n  pytest\n",
    "other.mk": "ci:\n\tpytest\n",
    "sub/Makefile": f"include e2e.mk\n{MAKEFILE}",
    "exports.sh": "export PYTEST_ADDOPTS=-x\npip install -e .\npytest\n",
    "pyproject.toml": POE,
    "tox.ini": "[testenv]\ncommands = pytest\n[testenv:pep8]\ncommands = flake8\n"
    "[testenv:coverage-report]\ncommands = coverage report\n",
    "ci.sh": "set -e\npip install -e .\npytest -x\n",
    "tool.sh": "uvx nox -s unit\n",
    "plain.sh": "ruff check\npytest -x\n",
    "moves.sh": 'cd "$(dirname "$0")"\npip install -e .\npytest -x\n',
}


@pytest.mark.parametrize(
    ("step", "commands"),
    [
        ("make lint test", ["make test", "make lint"]),
        ("make -j2 ci", ["make -j2 build && make -j2 test", "make -j2 lint"]),
        ("just ci", ["just test", "just lint"]),
        ("poe check", ["poe test", "poe lint"]),
        ("poetry run poe ci", ["poetry run poe test"]),
        ("tox -e py-a,py-b,coverage-report", ["tox -e py-a,py-b"]),
        ("tox -epep8,py -- -x", ["tox -epy -- -x", "tox -epep8 -- -x"]),
        ("./ci.sh", ["pytest -x"]),
        ("./tool.sh", ["nox -s unit -R"]),
    ],
)
def test_each_part_goes_where_it_can_run(init, step, commands):
    assert list(init(FILES | {CI: job(f"- run: {step}")}).settings.commands) == commands


@pytest.mark.parametrize(
    "step",
    [
        *("make all", "make own", "make more", "make -f other.mk ci", "make -C sub ci", "just test lint"),
        *("poe check -x", "poe set", "poe coded", "tox -e py-a,py-b"),
        *("./plain.sh", "./moves.sh", "./exports.sh", "./ci.sh fast", "DB=pg bash ci.sh", "xvfb-run ./ci.sh"),
    ],
)
def test_a_task_stays_whole_if_it_can_run_or_its_parts_would_act_differently(init, step):
    assert init(FILES | {CI: job(f"- run: {step}")}).settings.commands == (step,)


def test_the_installs_of_a_script_become_a_step(init):
    assert init(FILES | {CI: job("- run: bash ci.sh")}).steps == ["set -e\npip install -e ."]


def test_the_parts_that_are_not_run_are_named(init):
    said = init(FILES | {CI: job("- run: poetry run poe ci\n- run: make ci")}).said
    assert "poetry run pre-commit run -a  [ci.yml:build]: needs the network" in said
    assert "poetry run poe check-commit  [ci.yml:build]" in said
    assert "make docs  [ci.yml:build, step 2]" in said


def test_environments_that_a_variable_names_are_split_too(init):
    commands = init(FILES | {CI: job("- {run: tox, env: {TOXENV: 'py,pep8'}}")}).settings.commands
    assert commands == ("tox -e py", "tox -e pep8")


@pytest.mark.parametrize(
    ("step", "command"),
    [
        ("{run: TOXENV=py312 tox, env: {TOXENV: 'py,pep8'}}", "TOXENV=py312 tox"),
        ("{run: tox, env: {TOX_ENV: py312-django}}", "tox -e py312-django"),
    ],
)
def test_the_variable_that_tox_would_obey_names_its_environments(init, step, command):
    assert init(FILES | {CI: job(f"- {step}")}).settings.commands == (command,)
