"""An `if` in a script that the leg's values decide."""

import pytest

from bot.init.ci.branches import branches
from bot.init.ci.statements import statements
from tests.init.written import CI, job
from tests.init.written import init as init


def taken(script):
    (block,) = statements(script)
    return [each.text for each in branches(block, {"DB": "sqlite", "EMPTY": ""})[0]]


@pytest.mark.parametrize(
    ("script", "texts"),
    [
        ('if [ "3.12" != "pypy" ]; then\n  a\n  b\nelse\n  c\nfi', ["a", "b"]),
        ("if [[ 3.12 == pypy* ]]\nthen a\nelif test x = 'x'; then b; else c; fi", ["b"]),
        ('if [[ "pypy3" == pypy* ]]; then a; fi', ["a"]),
        ('if [[ "pypy3" == "pypy*" ]]; then a; else b; fi', ["b"]),
        ('if [ -n "" ]; then a; elif [ -z "" ]; then b; fi', ["b"]),
        ('if [ "${EMPTY-x}" = x ]; then a; elif [ "${EMPTY:-x}" = x ]; then b; fi', ["b"]),
        ('if [ "" = "true" ]; then a; fi', []),
        ('if [ "$DB" = sqlite ]; then a; else b; fi', ["a"]),
    ],
)
def test_the_branch_that_runs_is_taken(script, texts):
    assert taken(script) == texts


@pytest.mark.parametrize(
    "script",
    [
        'if [ "$OTHER" = a ]; then a; fi',
        "if [ '$DB' = sqlite ]; then a; fi",
        'if [ "${{ github.ref }}" = a ]; then a; fi',
        "if [ a = b ]; then a; elif [ -f c ]; then b; else c; fi",
        "if [ a = a ] && [ -f b ]; then a; fi",
        "if [ a = a ]; then if [ -f b ]; then a; fi; fi",
        "if [ a = a ]; then for b in c; do d; done; fi",
        'if [ a = b ]; then echo "c; else d"; fi',
        "if [ a = a ]; then a; fi > log",
        "if [ a = a ]; then a; fi || true",
    ],
)
def test_any_other_block_stays_whole(script):
    assert taken(script) == [statements(script)[0].text]


@pytest.mark.parametrize(
    ("first", "command"),
    [("true", "tox -e a"), ("DB=$(cat db)", "then tox -e a"), (". ./env.sh", "then tox -e a")],
)
def test_a_variable_decides_unless_the_script_sets_it(init, first, command):
    script = f'{first}; if [ "$DB" = sqlite ]; then tox -e a; else tox -e b; fi'
    (line,) = init({CI: job(f"- run: {script}", env="{DB: sqlite}")}).settings.commands
    assert command in line
    assert ("tox -e b" in line) == (first != "true")


def test_a_variable_that_an_earlier_step_may_change_decides_nothing(init):
    steps = "- run: if [ -f a ]; then echo DB=b >> $GITHUB_ENV; fi\n"
    steps += '- run: if [ "$DB" = b ]; then pytest slow; else pytest; fi'
    (line,) = init({CI: job(steps, env="{DB: a}")}, status=1).settings.commands
    assert "pytest slow" in line


def test_the_tests_of_a_branch_that_is_not_taken_are_named(init):
    written = init({CI: job("- run: pytest; if [ ${{ github.event_name }} = push ]; then pytest slow; fi")})
    assert written.settings.commands == ("pytest",)
    assert "pytest slow  [ci.yml:build, step 1]: does not run in this leg" in written.said


@pytest.mark.parametrize(("files", "is_taken"), [({}, True), ({"Cargo.lock": ""}, False)])
def test_a_condition_may_ask_whether_the_checkout_has_a_file(init, files, is_taken):
    steps = """
        - if: hashFiles('Cargo.lock') == ''
          run: cargo generate-lockfile
        - if: hashFiles('Cargo.lock') != ''
          run: cargo test --locked
    """
    written = init({CI: job(steps), "Cargo.toml": "", **files})
    assert ("cargo generate-lockfile" in written.steps) is is_taken
    assert written.settings.test_command == ("cargo test --locked",)
