"""A test that its program refuses shows a new name, unless the arguments were all known."""

import pytest

from bot.proof.new_options import needs_a_new_option
from bot.proof.parts import Parts
from bot.proof.runs import Case
from tests.proof.patches import patch

OLD = "def run(times: int): ...\n"
CLICK = "E  assert 2 == 0\nE   +  where 2 = <Result SystemExit(2)>.exit_code"


def is_new(code, test, detail=CLICK, old_test="run(['--times', '1'])"):
    changes = patch({"cli.py": (OLD, OLD + code), "t.py": (old_test, old_test + test)}).changes
    parts = Parts(code=("cli.py",), changes={each.path: each for each in changes})
    return needs_a_new_option(Case("failed", detail, "t.py"), parts)


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("option('--dry-run')", "run(['--dry-run'])"),
        ("def go(dry_run: bool): ...", "run('go --dry-run')"),
        ("def export(): ...", "run(['export'])"),
    ],
)
def test_a_new_option_or_subcommand_is_only_a_name(code, test):
    assert is_new(code, test)


@pytest.mark.parametrize(
    "detail",
    [
        "E  SystemExit: 2",
        "AssertionError: 2 != 0",
        "assert 'done' in 'Usage: run [OPTIONS]'",
        "CalledProcessError: Command 'run' returned non-zero exit status 2.",
        "CompletedProcess(args=['run'], returncode=2)",
    ],
)
def test_a_refusal_is_known_in_each_form(detail):
    assert is_new("option('--dry-run')", "run(['--dry-run'])", detail)


def test_a_flag_for_another_program_is_behaviour():
    assert not is_new("git('--no-color')", "called_with('--no-color')", "AssertionError: not called so")


def test_a_refused_value_of_an_old_option_is_behaviour():
    assert not is_new("most = 4", "run(['--times', '3'])", old_test="")


def test_a_word_that_the_old_tests_had_is_not_new():
    assert not is_new("limit = 4", "run(['--times', '3'])", old_test="name = 'limit'")
