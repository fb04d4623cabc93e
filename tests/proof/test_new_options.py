"""A test that passes an option which the patch declares shows only a new name."""

import pytest

from bot.proof.new_options import needs_a_new_option
from bot.proof.parts import Parts
from bot.proof.runs import Case
from tests.proof.patches import patch

OLD = "import typer\n\n@option('--json')\ndef run(times: int):\n    pass\n"
OLD_TEST = "run(['--times', '1', '--json'])\n"


def is_new(code, test, detail="assert 0 == 2", path="cli.py"):
    changes = patch({path: (OLD, OLD + code), "t.py": (OLD_TEST, OLD_TEST + test)}).changes
    parts = Parts(code=(path,), changes={each.path: each for each in changes})
    return needs_a_new_option(Case("failed", detail, "t.py"), parts)


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("parser.add_argument('-s', '--shout')", "run(['-s'])"),
        ("commands.add_parser('export')", "run(['export'])"),
        ("@option(\n    '--json',\n)\ndef other():\n    pass\n", "run(['other', '--json'])"),
        ("x = typer.Option(False, '--all')", "run('go --all')"),
        ("def go(dry_run: bool = True):\n    pass\n", "run('go --no-dry-run')"),
        ("@app.command()\n@more\ndef clean_up():\n    pass\n", "run(['clean-up'])"),
    ],
)
def test_a_new_option_or_subcommand_is_only_a_name(code, test):
    assert is_new(code, test)


def test_in_any_language_an_option_that_the_base_refuses_is_only_a_name():
    assert is_new("", 'run("--all")', "error: unexpected argument '--all' found", "main.rs")
    assert not is_new("", 'run("go")', "git: unknown option --all", "main.rs")


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("git('--no-color')", "called_with('--no-color')"),
        ("most = 4", "run(['--times', '3', '--json'])"),
        ("value = table['attempts']", "retries({'attempts': 2})"),
        ("# As option('--all') does.\nx = 1", "run(['--all'])"),
        ("parser.add_argument('--shout')", "run(['--times', '3'])"),
    ],
)
def test_any_other_failure_is_behaviour(code, test):
    assert not is_new(code, test)
