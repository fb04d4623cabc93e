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
\tpytest
"""
POE = """
[tool.poe.tasks]
check = ["lint", "test"]
ci.sequence = ["check-commit", {cmd = "pre-commit run -a"}, "test"]
check-commit = "cz check"
lint = "ruff check"
test.script = "pytest:main"
"""
FILES = {
    "Makefile": MAKEFILE,
    "justfile": "ci: lint test\nlint:\n  mypy\ntest:\n  pytest\n",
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
    ["make all", "make own", "poe check -x", "tox -e py-a,py-b", "./plain.sh", "./moves.sh", "./ci.sh fast"],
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
