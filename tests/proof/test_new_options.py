"""A test that passes an option which the patch declares shows only a new name."""

import pytest

from bot.proof.new_options import needs_a_new_option
from bot.proof.parts import Parts
from bot.proof.runners.names import in_output, refuses_option
from bot.proof.runs import Case
from tests.proof.patches import change

OLD = "@cli.command()\n@option('--json')\ndef run(times: int):\n    pass\n"


def is_new(code, test, beside=""):
    detail, path = "assert 0 == 2", "cli.py"
    text = f"{beside}\ndef test_it():\n    {test}\n"
    parts = Parts(code=(path,), changes={path: change(path, OLD, OLD + code)}, read=lambda _: text)
    return needs_a_new_option("t.py::test_it[1]", Case("failed", detail, "t.py"), parts)


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("parser.add_argument('-s', '--shout')", "run(['-s'])"),
        ("commands.add_parser('export')", "run('--mode a export'.split())"),
        ("@option(\n    '--json',\n)\ndef other():\n    pass\n", "run(['other', '--json'])"),
        ("x = typer.Option(False, '--all')", "run('go --all=1')"),
        ("def main(dry_run: bool = True):\n    pass\n", "run('go --no-dry-run')"),
        ("@app.command()\n@more\ndef clean_up_cmd():\n    pass\n", "run(['clean-up'])"),
        ("def show(double: bool):\n    pass\napp.command()(show)\n", "run([\"it's\", '--double'])"),
        ("@cli.command(name='list')\ndef list_():\n    pass\n", "run(['list'])"),
    ],
)
def test_a_new_option_or_subcommand_is_only_a_name(code, test):
    assert is_new(code, test)


def test_in_any_language_an_option_that_the_base_refuses_is_only_a_name():
    assert refuses_option("error: unexpected argument '--all' found", 'run("--all")')
    assert not refuses_option("git: unknown option --all", 'run("go")')
    assert not refuses_option("'' == 'unknown option --all'", 'run("--all") == "unknown option --all"')


@pytest.mark.parametrize(("name", "counts"), [("test_other", False), ("shout", True)])
def test_what_a_helper_passes_counts_and_not_what_another_test_does(name, counts):
    beside = f"@each(['--shout'])\ndef {name}(words):\n    run(words)\n"
    assert is_new("parser.add_argument('--shout')", "shout()", beside=beside) is counts


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("git('--no-color')", "called_with('--no-color')"),
        ("commands.add_parser('mean')", '"""Tests the mean."""'),
        ("most = 4", "run(['--times', '3', '--json'])"),
        ("value = table['attempts']", "retries({'attempts': 2})"),
        ("# As option('--all') does.\nx = 1", "run(['--all'])"),
        ("x = found.group(0)\ndef strip(times):\n    pass\n", "run(['strip', '--times'])"),
    ],
)
def test_any_other_failure_is_behaviour(code, test):
    assert not is_new(code, test)


@pytest.mark.parametrize(
    ("output", "is_name"), [("Error: unknown flag: --all", True), ("got 1, want 2", False)]
)
def test_a_script_whose_program_refuses_an_option_shows_only_a_name(output, is_name):
    assert in_output(output) is is_name
