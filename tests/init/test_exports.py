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
        ("echo NAME=py3.12 | tr -d . >> $GITHUB_ENV", UNKNOWN),
        ('echo "V=$(date)" >> $GITHUB_ENV\n- run: echo "NAME=${V//./}" >> $GITHUB_ENV', UNKNOWN),
        ("echo NAME={1..3} >> $GITHUB_ENV", UNKNOWN),
        ('source a.sh; echo "NAME=$PYTHON" >> $GITHUB_ENV', UNKNOWN),
        ('PYTHON+=t; echo "NAME=$PYTHON" >> $GITHUB_ENV', UNKNOWN),
        ("if [ -f a ]; then exit 0; fi; echo NAME=a >> $GITHUB_ENV", UNKNOWN),
        ("echo NAME=a >> $GITHUB_ENV; echo NAME=b | tee -a $GITHUB_ENV", UNKNOWN),
        ("echo NAME=a >> $GITHUB_ENV; cat more >> $GITHUB_ENV", UNKNOWN),
        ("echo NAME=a >> $GITHUB_ENV; echo NAME=${{ github.ref }} >> $GITHUB_ENV", UNKNOWN),
        ("echo NAME=a >> $GITHUB_ENV; echo OTHER=$(date) >> $GITHUB_ENV", "a"),
        ("echo NAME=a >> $GITHUB_ENV; if [ -f b ]; then echo B=1 >> $GITHUB_ENV; fi", "a"),
        ('echo "NAME=$(date)" >> $GITHUB_ENV', UNKNOWN),
        ('PYTHON=4; echo "NAME=$PYTHON" >> $GITHUB_ENV', "4"),
        ("V=3.12; V=py$(echo $V | tr -d .); echo NAME=$V >>$GITHUB_ENV", "py312"),
        ("V=a; V=$(date); echo NAME=$V >>$GITHUB_ENV", UNKNOWN),
        ("V=a; if [ -f b ]; then V=b; fi; echo NAME=$V >>$GITHUB_ENV", UNKNOWN),
        ("V=a; [ -f b ] && V=b; echo NAME=$V >>$GITHUB_ENV", UNKNOWN),
        ('V=; : "${V:=b}"; echo NAME=$V >>$GITHUB_ENV', UNKNOWN),
        ("V=a; printf -v V b; echo NAME=$V >>$GITHUB_ENV", UNKNOWN),
        ("V=a; echo ${V}; echo NAME=$V >>$GITHUB_ENV", "a"),
        ("V=a date; echo NAME=$V >>$GITHUB_ENV", UNKNOWN),
        ("echo NAME=a >> $GITHUB_ENV; if [ -f b ]; then echo NAME=b >> $GITHUB_ENV; fi", UNKNOWN),
        ("if [ -f b ]; then echo NAME=b >> $GITHUB_ENV; fi", UNKNOWN),
    ],
)
def test_a_variable_has_its_value_in_the_settings_if_no_run_is_needed_to_know_it(init, script, value):
    written = init({CI: job(f"- run: |\n    {script}\n- run: pytest", env="{PYTHON: '3.12'}")})
    assert written.settings.env["NAME"] == value
    assert ('NAME = "ITS VALUE HERE"' in written.said) == (value == UNKNOWN)


@pytest.mark.parametrize(
    ("name", "command", "status"), [("NAME", "pytest", 0), ("NAME", "pytest $NAME", 1), ("TOXENV", "tox", 1)]
)
def test_a_variable_that_a_block_may_change_keeps_the_jobs_value(init, name, command, status):
    steps = f"- run: if [ -f b ]; then echo {name}=b >> $GITHUB_ENV; fi\n- run: {command}"
    written = init({CI: job(steps, env=f"{{{name}: a}}")}, status=status)
    assert written.settings.env[name] == "a"
    assert (f"The tests depend on `{name}`" in written.said) == bool(status)


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("echo name=py312 >> $GITHUB_OUTPUT", "tox -e py312"),
        ("echo name=a >> $GITHUB_OUTPUT; cat more >> $GITHUB_OUTPUT", "tox -e py"),
        (
            "if [ -f a ]; then echo name=$(cat a) >>$GITHUB_OUTPUT; else echo name=b >>$GITHUB_OUTPUT; fi",
            "tox -e py",
        ),
    ],
)
def test_an_output_is_filled_in_only_if_it_is_sure(init, script, command):
    steps = f"- id: it\n  run: |\n    {script}\n- run: tox -e ${{{{ steps.it.outputs.name }}}}"
    assert init({CI: job(steps)}).settings.commands == (command,)


@pytest.mark.parametrize(
    ("more", "value"),
    [("", "python"), ("\n- uses: actions/setup-python@v6", "${steps_it_outputs_python_path}")],
)
def test_the_path_of_a_jobs_only_python_needs_no_run(init, more, value):
    steps = f"- {{id: it, uses: actions/setup-python@v6}}{more}\n"
    steps += "- run: pytest --with=${{ steps.it.outputs.python-path }}"
    assert init({CI: job(steps)}).settings.commands == (f"pytest --with={value}",)


def test_the_steps_of_a_local_action_have_their_own_ids(init):
    writes = "{{id: it, shell: bash, run: echo path={} >> $GITHUB_OUTPUT}}".format
    files = {
        CI: job(f"- {writes('tests')}\n- uses: ./a\n- run: pytest ${{{{ steps.it.outputs.path }}}}"),
        "a/action.yml": f"runs: {{using: composite, steps: [{writes('other')}]}}",
    }
    assert init(files).settings.commands == ("pytest tests",)


def test_the_runners_search_path_is_not_saved_for_a_terminal(init):
    assert "PATH" not in init({CI: job("- run: echo PATH=/opt/bin >> $GITHUB_ENV\n- run: pytest")}).toml


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ('uv run --python "$CHOSEN" pytest', "uv run --no-sync pytest"),
        ("python -u $OPTIONS -m pytest", "python -u $OPTIONS -m pytest"),
    ],
)
def test_an_unknown_variable_does_not_hide_the_program(init, command, line):
    assert init({CI: job(f"- run: {command}")}).settings.commands == (line,)


@pytest.mark.parametrize(
    ("setup", "step", "line"),
    [
        (
            'run: echo "$GITHUB_WORKSPACE/.venv/bin" >> $GITHUB_PATH',
            "run: pytest",
            ". .venv/bin/activate && pytest",
        ),
        (
            "{uses: astral-sh/setup-uv@v7, with: {activate-environment: true}}",
            "{run: pytest, working-directory: a}",
            "cd a && . ../.venv/bin/activate && pytest",
        ),
        (
            "run: echo venv/bin >> $GITHUB_PATH",
            "run: cd a && pytest",
            ". venv/bin/activate && cd a && pytest",
        ),
        ("run: echo .venv/bin >> $GITHUB_PATH", "run: uv run pytest", "uv run --no-sync pytest"),
        ("run: cd a && echo $PWD/.venv/bin >> $GITHUB_PATH", "run: pytest", "pytest"),
        (
            "run: echo venv/bin >> $GITHUB_PATH",
            "run: make\n- run: python gen.py && pytest",
            "(. venv/bin/activate && make) && . venv/bin/activate && python gen.py && pytest",
        ),
        (
            "run: echo venv/bin >> $GITHUB_PATH",
            "run: uv sync && pytest",
            ". venv/bin/activate && pytest",
        ),
        (
            "{uses: astral-sh/setup-uv@v7, with: {activate-environment: true, venv-path: a}}",
            "run: pytest",
            "pytest",
        ),
        ("run: echo ~/.local/bin >> $GITHUB_PATH", "run: pytest", "pytest"),
    ],
)
def test_a_line_activates_the_environment_that_ci_puts_on_its_path(init, setup, step, line):
    assert init({CI: job(f"- {setup}\n- {step}")}).settings.commands == (line,)


def test_a_python_that_is_kept_off_the_path_needs_its_own(init):
    steps = "- {id: it, uses: actions/setup-python@v6, with: {update-environment: false}}\n"
    written = init({CI: job(steps + "- run: pytest --with=${{ steps.it.outputs.python-path }}")})
    assert written.settings.commands == ("pytest --with=${steps_it_outputs_python_path}",)


def test_a_step_makes_its_environment_before_it_activates_it(init):
    steps = "- run: echo .venv/bin >> $GITHUB_PATH\n- run: uv venv && uv pip install . && pytest"
    assert init({CI: job(steps)}).steps[-1] == "uv venv\n. .venv/bin/activate\nuv pip install ."


def test_a_variable_that_only_steps_write_comes_from_the_runner_with_no_doubt(init):
    steps = "- run: echo NAME=a >> $GITHUB_ENV\n- run: if [ -f b ]; then echo NAME=b >> $GITHUB_ENV; fi\n"
    assert init({CI: job(steps + "- run: pytest $NAME")}).settings.env["NAME"] == UNKNOWN


def test_a_line_exports_only_what_a_shell_can(init):
    steps = "- run: pytest a\n- run: pytest b\n  env: {own-name: 1, TOP: '${{ github.workspace }}'}"
    written = init({CI: job(steps, env="{node-version: 20}")})
    assert written.settings.commands[1].endswith(' && export TOP="$GITHUB_WORKSPACE" && pytest b')
    assert "node-version" not in written.toml
