"""Which of CI's linters `init` makes lines."""

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("run: pre-commit run --all-files", "needs the network"),
        ("uses: astral-sh/ruff-action@v3", "only an action installs it"),
        ("run: ruff check || true", "CI does not require it"),
        ("{run: mypy, continue-on-error: true}", "CI does not require it"),
    ],
)
def test_a_linter_that_cannot_judge_a_patch_is_only_named(init, step, reason):
    written = init({CI: job(f"- run: pytest\n- {step}")})
    assert written.settings.commands == ("pytest",)
    assert reason in written.said


def test_a_required_linter_is_a_line_with_its_install(init):
    lint = job("- run: pip install ruff\n- run: ruff check", "lint")
    tests = job("- run: pytest\n- run: pip install mypy\n- run: mypy\n- run: pip install twine")
    written = init({CI: tests, ".github/workflows/lint.yml": lint})
    assert written.settings.commands == ("pytest", "mypy", "ruff check")
    assert written.steps == ["pip install mypy", "pip install ruff"]


def test_a_linter_gets_the_files_that_its_job_makes(init):
    lint = job("- run: touch local_settings.py\n- run: mypy", "lint")
    written = init({CI: job("- run: pytest"), ".github/workflows/lint.yml": lint})
    assert written.settings.commands == ("pytest", "touch local_settings.py && mypy")


@pytest.mark.parametrize(
    ("package", "is_live"), [("{}", False), ('{"devDependencies": {"pyright": "1"}}', True)]
)
def test_pyright_is_a_line_only_if_npm_installs_it(init, package, is_live):
    written = init({CI: job("- run: pytest\n- run: pyright ."), "package.json": package})
    assert ("pyright ." in written.settings.commands) == is_live
    assert ("may download Node" in written.said) != is_live


def test_a_linter_that_names_another_python_is_left_to_ci(init):
    tests = job("- run: pytest", strategy="{matrix: {python: ['3.12']}}")
    steps = "- run: uv run -p 3.14 ruff check"
    written = init({CI: tests, ".github/workflows/lint.yml": job(steps, "lint")})
    assert written.settings.commands == ("pytest",)
    assert "ruff check  [lint.yml:lint]: needs other versions" in written.said


@pytest.mark.parametrize("linter", ["poe lint", "tox -c pyproject.toml -e flake8"])
def test_a_linter_behind_a_task_runner_is_a_line(init, linter):
    assert init({CI: job(f"- run: pytest\n- run: {linter}")}).settings.commands == ("pytest", linter)


@pytest.mark.parametrize(
    ("recipe", "is_taken"),
    [("uv run ruff check", True), ("uvx ruff check", False), ("ruff check; python -m build", False)],
)
def test_a_linter_that_its_script_downloads_is_left_to_ci(init, recipe, is_taken):
    written = init({CI: job("- run: pytest\n- run: make lint"), "Makefile": f"lint:\n\t{recipe}\n"})
    assert ("make lint" in written.settings.commands) is is_taken
    assert ("needs the network" in written.said) is not is_taken


def test_a_linters_job_may_not_uninstall_what_the_tests_need(init):
    files = {
        "pyproject.toml": "[tool.poe.tasks]\ninstall = 'uv sync'\n",
        CI: job("- run: poe install --group test\n- run: pytest"),
        ".github/workflows/lint.yml": job("- run: poe install --only-group lint\n- run: mypy", "lint"),
    }
    written = init(files)
    assert (written.steps, written.settings.commands) == (["poe install --group test"], ("pytest",))
    assert "mypy  [lint.yml:lint]: needs other install steps" in written.said


def test_a_linter_that_a_variable_selects_is_named_with_it(init):
    steps = "- {run: tox, env: {TOXENV: '${{ matrix.env }}'}}"
    files = {CI: job(steps, strategy="{matrix: {env: [py, lint]}}"), ".pre-commit-config.yaml": ""}
    assert "TOXENV=lint tox  [ci.yml:build]: may run pre-commit" in init(files).said


@pytest.mark.parametrize(
    ("tests", "linter", "files"),
    [
        ("pytest", "tox -e py-mypy", {"tox.ini": "[testenv]\nbasepython =\n  a,mypy: python3.14"}),
        ("cargo test", "cargo +beta clippy", {}),
        ("cargo test", "rustup override set 1.85.0 && cargo fmt --check", {}),
        ("pytest", "tox -e mypy", {"tox.ini": "[testenv:mypy]\nbasepython = python3.10\ncommands = mypy"}),
    ],
)
def test_a_linter_that_asks_for_another_version_is_named(init, tests, linter, files):
    written = init(
        files | {CI: job(f"- run: {tests}"), ".github/workflows/a.yml": job(f"- run: {linter}", "lint")}
    )
    assert written.settings.commands == (tests,)
    assert "[a.yml:lint]: needs other versions" in written.said


def test_a_linters_job_keeps_the_tests_environment_and_fetches_its_stubs_first(init):
    lint = job("- run: uv venv -p 3.12\n- run: mypy --install-types", "lint")
    written = init({CI: job("- run: uv sync\n- run: pytest"), ".github/workflows/a.yml": lint})
    assert written.steps == ["uv sync", "uv venv --allow-existing -p 3.12", "mypy --install-types || true"]


def test_a_linter_that_an_action_only_wraps_is_a_line(init):
    steps = "- run: pytest\n- {uses: a/matcher-wrap@v4, with: {run: flake8}}\n- uses: psf/black@stable"
    assert init({CI: job(steps)}).settings.commands == ("pytest", "flake8")


@pytest.mark.parametrize(("install", "commands"), [("sync", ("pytest",)), ("install", ("pytest", "mypy"))])
def test_a_linter_that_a_later_step_uninstalls_is_left_to_ci(init, install, commands):
    written = init({CI: job(f"- run: mypy\n- run: poetry {install} --only test\n- run: pytest")})
    assert written.settings.commands == commands
    assert ("a later step may uninstall it" in written.said) == (install == "sync")


@pytest.mark.parametrize(
    ("command", "is_live"), [("ruff format --check", False), ("uv run --no-sync ruff format --check", True)]
)
def test_a_later_step_may_run_the_linter_that_an_action_installed(init, command, is_live):
    written = init(
        {CI: job(f"- run: pytest\n- uses: astral-sh/ruff-action@v3\n- run: {command}\n- run: mypy")}
    )
    assert written.settings.commands == ("pytest", *[command] * is_live, "mypy")


@pytest.mark.parametrize(("version", "is_live"), [("3.10", False), ("3.12", True)])
def test_a_session_of_nox_may_insist_on_the_python_of_its_job(init, version, is_live):
    steps = "- {{uses: actions/setup-python@v6, with: {{python-version: '{}'}}}}\n- run: nox -s {}".format
    files = {CI: job(steps("3.12", "tests")), ".github/workflows/a.yml": job(steps(version, "mypy"), "lint")}
    written = init(files)
    assert ("nox -s mypy -R" in written.settings.commands) is is_live
    assert ("[a.yml:lint]: needs other versions" in written.said) is not is_live


def test_each_tool_that_one_action_installs_by_its_ref_is_kept(init):
    tests = job("- uses: taiki-e/install-action@nextest\n- run: cargo nextest run")
    lint = job("- uses: taiki-e/install-action@just\n- run: cargo fmt --check", "lint")
    steps = init({CI: tests, ".github/workflows/a.yml": lint}).steps
    assert {"taiki-e/install-action@nextest", "taiki-e/install-action@just"} <= {*steps}


def test_commands_of_one_step_fetch_what_they_share_once(init):
    written = init({CI: job("- run: uv run pytest && uv run mypy && uv run ruff check")})
    assert written.steps == ["uv run python --version"]


@pytest.mark.parametrize(
    ("recipe", "is_live"),
    [
        ("uv run ruff format", False),
        ("uv run ruff check --fix", False),
        ("uv run black --check .", True),
        ("uv run ruff check --fix --diff", True),
        ("ruff check --fix", True),
    ],
)
def test_no_step_runs_a_linter_that_rewrites_the_users_files(init, recipe, is_live):
    written = init({CI: job("- run: pytest\n- run: make lint"), "Makefile": f"lint:\n\t{recipe}\n"})
    assert ("make lint" in written.settings.commands) is is_live
    assert ("make lint || true" in written.steps) is (is_live and "uv" in recipe)
    assert ("would rewrite your files" in written.said) is not is_live


def test_a_linter_that_a_script_installs_too_is_a_line(init):
    steps = (
        "- run: pytest\n- uses: astral-sh/ruff-action@v3\n- run: pip install ruff\n- run: ruff format --check"
    )
    assert init({CI: job(steps)}).settings.commands == ("pytest", "ruff format --check")


@pytest.mark.parametrize(
    ("command", "files", "is_live"),
    [
        ("yamllint .", {}, True),
        ("uv run --no-sync --directory api deptry .", {}, True),
        ("cargo clippy --version", {}, False),
        ("npx markdownlint .", {"package.json": "{}"}, True),
        ("npx markdownlint .", {}, False),
    ],
)
def test_a_linter_is_known_as_the_proof_knows_it(init, command, files, is_live):
    written = init(files | {CI: job(f"- run: pytest\n- run: {command}")})
    assert written.settings.commands[1:] == (command,) * is_live


@pytest.mark.parametrize(
    ("script", "is_live"),
    [
        ("pytest; mypy made/**/*.py", False),
        ("curl -O localhost/actionlint; ./actionlint", False),
        ("pytest; mypy src/**/*.py", True),
        ("pytest; .venv/bin/mypy ./src", True),
        ("pytest; cd src; mypy ./a.py", True),
        ("pytest; staticcheck ./...", True),
        ("pytest; mypy --cache-dir .cache/mypy src", True),
        ("echo; mypy made/a.py", True),
    ],
)
def test_a_linter_is_left_out_if_its_step_makes_what_it_needs(init, script, is_live):
    written = init({"src/a.py": "", CI: job(f"- run: pytest\n- run: {script}")})
    assert (len(written.settings.commands), "which its step makes" in written.said) == (
        1 + is_live,
        not is_live,
    )


@pytest.mark.parametrize(("outcome", "is_live"), [("!= 'skipped'", True), ("== 'failure'", False)])
def test_an_earlier_step_is_taken_to_have_passed(init, outcome, is_live):
    steps = f"- {{run: pytest, id: a}}\n- run: mypy\n  if: always() && steps.a.outcome {outcome}"
    assert ("mypy" in init({CI: job(steps)}).settings.commands) == is_live


def test_a_step_that_is_left_out_is_not_taken_to_have_passed(init):
    steps = "- {run: 'login ${{ secrets.A }}', id: a}\n"
    steps += "- run: pip install private\n  if: steps.a.outcome == 'success'\n- run: pytest"
    assert init({CI: job(steps)}).steps == []


def test_a_frameworks_own_checks_run_in_the_sandbox(init):
    checks = ("python manage.py check", "python manage.py makemigrations --dry-run --check")
    steps = (*checks, "flask --app shop db upgrade", "flask db check", "pytest")
    written = init({CI: job("".join(f"- run: {step}\n" for step in steps))})
    assert written.settings.commands == (" && ".join(steps[2:]), *checks)
