"""Values that one step of CI hands to another."""

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init

UNKNOWN = "${{ env.NAME }}"


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ('echo "NAME=py312" >> $GITHUB_ENV', "py312"),
        ('echo NAME=py$(echo $PYTHON | tr -d .) >>"$GITHUB_ENV"', "py312"),
        ("echo \"NAME=py$(echo '3.12' | tr -d '.')\" >> ${GITHUB_ENV}", "py312"),
        ('echo "NAME=py${PYTHON//./}" >> $GITHUB_ENV', "py312"),
        ("echo 'NAME=$PYTHON' >> $GITHUB_ENV", UNKNOWN),
        ('echo "NAME=$(date)" >> $GITHUB_ENV', UNKNOWN),
        ('PYTHON=4; echo "NAME=$PYTHON" >> $GITHUB_ENV', UNKNOWN),
        ("echo NAME=a >> $GITHUB_ENV; if [ -f b ]; then echo NAME=b >> $GITHUB_ENV; fi", UNKNOWN),
        ("if [ -f b ]; then echo NAME=b >> $GITHUB_ENV; fi", UNKNOWN),
    ],
)
def test_a_variable_has_its_value_in_the_settings_if_no_run_is_needed_to_know_it(init, script, value):
    written = init({CI: job(f"- run: |\n    {script}\n- run: pytest", env="{PYTHON: '3.12'}")})
    assert written.settings.env["NAME"] == value
    assert ("ITS VALUE HERE" in written.said) == (value == UNKNOWN)


def test_a_variable_that_a_block_may_change_keeps_the_jobs_value(init):
    steps = "- run: if [ -f b ]; then echo NAME=b >> $GITHUB_ENV; fi\n- run: pytest"
    assert init({CI: job(steps, env="{NAME: a}")}).settings.env["NAME"] == "a"


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("echo name=py312 >> $GITHUB_OUTPUT", "tox -e py312"),
        (
            "if [ -f a ]; then echo name=$(cat a) >>$GITHUB_OUTPUT; else echo name=b >>$GITHUB_OUTPUT; fi",
            "tox -e ${steps_it_outputs_name}",
        ),
    ],
)
def test_an_output_is_filled_in_only_if_it_is_sure(init, script, command):
    steps = f"- id: it\n  run: |\n    {script}\n- run: tox -e ${{{{ steps.it.outputs.name }}}}"
    assert init({CI: job(steps)}).settings.commands == (command,)


@pytest.mark.parametrize(("output", "value"), [("python-version", "3.12"), ("python-path", "python")])
def test_the_outputs_of_setup_python_need_no_run(init, output, value):
    setup = "- {id: it, uses: actions/setup-python@v6, with: {python-version: '3.12'}}"
    written = init({CI: job(f"{setup}\n- run: pytest --with=${{{{ steps.it.outputs.{output} }}}}")})
    assert written.settings.commands == (f"pytest --with={value}",)


def test_an_unknown_value_of_an_option_does_not_hide_the_program(init):
    assert init({CI: job('- run: uv run --python "$CHOSEN" pytest')}).settings.commands == (
        "uv run --no-sync pytest",
    )
