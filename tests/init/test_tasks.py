"""`init` reads what tox, make and the like run."""

import subprocess
import sys

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init
from tests.support.repos import CALC, write


def test_a_make_target_that_installs_is_split(init, tmp_path):
    makefile = "richtest: install_deps\n\t@echo go test ./...\ninstall_deps:\n\tgo get -v ./...\n"
    written = init({CI: job("- run: make richtest"), "Makefile": makefile})
    (line,) = written.settings.commands

    assert written.steps[0].startswith("make install_deps")
    assert "go get" not in subprocess.check_output(f"{line} --dry-run", shell=True, cwd=tmp_path, text=True)


@pytest.mark.parametrize(
    ("step", "files"),
    [
        ("just python=3.12 cov", {"Justfile": "cov *args='-x': sync\n    {{ run }} pytest {{args}}\n"}),
        ("poe all", {"pyproject.toml": "[tool.poe.tasks]\nall = ['unit']\nunit = {cmd = 'pytest -q'}\n"}),
        ("just ci", {"justfile": 'py := "python3"\nci: unit\nunit:\n  {{py}} -m pytest\n'}),
        ("make coverage-report", {"Makefile": "coverage-report:\n\tpytest --cov\n"}),
        ("./test.sh slow", {"test.sh": "slow() {\n  radish\n}\n$@\n"}),
        ("./run.sh lint test", {"run.sh": "lint() {\n  ruff check\n}\ntest() {\n  pytest\n}\n"}),
        ("tox -e slow", {"tox.ini": "[testenv:slow]\ncommands = {[testenv]commands} tests/slow\n"}),
        ("tox -e features", {"tox.ini": "[testenv:features]\ncommands = radish\n"}),
        ("pdm run test", {"pyproject.toml": "[tool.pdm.scripts]\ntest = 'pytest'\n"}),
        ("pdm every", {"pyproject.toml": "[tool.pdm.scripts]\nevery = {composite = ['pytest -q']}\n"}),
        ("python -m manage test", {"manage.py": ""}),
        ("coverage run", {".coveragerc": "[run]\ncommand_line = -m unittest\n"}),
        ("hatch run +py=3.12 dev:all", {"hatch.toml": "[envs.dev.scripts]\nall = ['pytest {args}']\n"}),
    ],
)
def test_a_task_is_known_by_what_it_runs(init, step, files):
    assert init({CI: job(f"- run: {step}")} | files).settings.commands == (step,)


def test_a_script_of_pdm_does_not_replace_its_own_command(init):
    files = {
        CI: job("- run: pdm sync\n- run: pytest"),
        "pyproject.toml": "[tool.pdm.scripts]\nsync = 'pytest -x'",
    }
    written = init(files)
    assert (written.steps, written.settings.commands) == (["pdm sync"], ("pytest",))


TOX_INI = """
[testenv]
commands =
    unit: pytest
    !unit: pip-audit
[testenv:{rules,more}]
commands = - pre-commit run
[testenv:lint]
commands = ruff check
"""


TOX_TOML = """
[tool.tox.env_run_base]
commands = [["pip-audit"]]
[tool.tox.env]
unit.commands = [["pytest", {replace = "posargs"}]]
rules.commands = [["pre-commit", "run"]]
lint.commands = [["ruff", "check"]]
"""


@pytest.mark.parametrize("files", [{"tox.ini": TOX_INI}, {"pyproject.toml": TOX_TOML}])
def test_an_environment_of_tox_is_known_by_its_commands(init, files):
    steps = "\n".join(f"- run: tox -e {name}" for name in ("unit", "security", "rules", "lint"))
    written = init({CI: job(steps), ".pre-commit-config.yaml": ""} | files)
    assert written.settings.commands == ("tox -e unit", "tox -e lint")
    assert "tox -e rules  [ci.yml:build]: needs the network" in written.said
    assert "tox -e security  [ci.yml:build]" in written.said


def test_tox_is_not_guessed_where_its_commands_need_a_factor(init):
    written = init(CALC | {"tox.ini": "[testenv]\ncommands =\n    tests: pytest\n"})
    assert written.settings.commands == ("python -m pytest",)


def test_a_noxfile_that_runs_itself_is_nox(init):
    written = init({CI: job("- run: uv run --python 3.12 noxfile.py -s tests")})
    assert written.settings.commands == ("nox -s tests -R",)
    assert written.steps == ["uv tool install nox\nnox -s tests --install-only"]


def test_a_scripts_task_that_only_reports_coverage_is_no_test(init):
    script = "function tests {\n  pytest\n}\nfunction coverage-report {\n  coverage report\n}\n$@\n"
    written = init({CI: job("- run: ./run.sh tests\n- run: ./run.sh coverage-report"), "run.sh": script})
    assert written.settings.commands == ("./run.sh tests",)


def test_the_step_that_fetches_for_a_task_runs_no_test(init, tmp_path):
    files = {"Makefile": "test:\n\tuv run pytest\n", "test_a.py": "def test_a():\n    open('ran', 'w')\n"}
    (step,) = init({CI: job("- run: make test")} | files).steps
    write(tmp_path, {"uv": f'#!/bin/sh\ntouch fetched\nexec {sys.executable} -m "$2"\n'})
    (tmp_path / "uv").chmod(0o755)
    subprocess.run(["sh", "-ec", step], cwd=tmp_path, env={"PATH": f"{tmp_path}:/usr/bin:/bin"}, check=True)
    assert ((tmp_path / "fetched").exists(), (tmp_path / "ran").exists()) == (True, False)


def test_an_environment_that_runs_nothing_is_not_taken_for_the_tests(init):
    files = {CI: job("- run: tox -e py", "tests"), "tox.ini": "[testenv]\ncommands =\n  unit: pytest\n"}
    assert init(CALC | files, status=1).settings.commands == ("python -m pytest",)


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": "[gh-actions]\npython =\n  3.11: py311, lint\n  3.12: py312\n"},
        {"pyproject.toml": '[tool.tox.gh-actions]\npython = """\n  3.11: py311, lint\n  3.12: py312\n"""'},
        {"tox.toml": '[gh.python]\n"3.11" = ["py311", "lint"]\n"3.12" = ["py312"]\n'},
    ],
)
def test_what_a_plugin_of_tox_adds_for_any_python_is_named(init, files):
    steps = "- uses: actions/setup-python@v5\n  with: {python-version: '${{ matrix.python }}'}\n- run: tox"
    written = init({CI: job(steps, strategy="{matrix: {python: ['3.11', '3.12']}}")} | files)
    assert written.settings.commands == ("tox -e py312",)
    assert "tox -e lint  [ci.yml:build]: tox selects it too in CI" in written.said


def test_a_plugin_of_tox_may_select_environments_by_their_whole_names(init):
    steps = "- {uses: actions/setup-python@v5, with: {python-version: '3.12'}}\n- run: tox"
    written = init({CI: job(steps), "tox.ini": "[gh-actions]\npython =\n  3.12: py312-{a,b,c,d,e}\n"})
    assert written.settings.commands == ("tox -e py312-a,py312-b,py312-c,py312-d",)
    assert "tox -e py312-e  [ci.yml:build]" in written.said


def test_a_plugin_of_tox_selects_by_the_legs_variables_too(init):
    steps = "- {uses: actions/setup-python@v5, with: {python-version: '3.12'}}\n"
    steps += "- {run: tox, env: {DJANGO: '5.0'}}"
    tox_ini = "[tox]\nenvlist = py312-dj{42,50,main}\n[gh-actions]\npython = 3.12: py312\n"
    tox_ini += "[gh-actions:env]\nDJANGO =\n  4.2: dj42\n  5.0: dj50\n"
    assert init({CI: job(steps), "tox.ini": tox_ini}).settings.commands == ("tox -e py312-dj50",)


@pytest.mark.parametrize(
    "section",
    ["commands =\n  pip install -e .\n  pytest", "commands_pre = poetry install\ncommands = pytest"],
)
def test_an_environment_of_tox_that_installs_for_itself_runs_once_on_the_runner(init, section):
    written = init({CI: job("- run: tox -e py"), "tox.ini": f"[testenv]\n{section}"})
    assert (written.steps, written.settings.commands) == (["tox -e py || true"], ("tox -e py",))


def test_a_list_of_sessions_is_no_test(init):
    steps = "- run: echo $(nox --list-sessions --json)\n- run: pytest"
    assert init({CI: job(steps)}).settings.commands == ("pytest",)


def test_an_environment_that_only_prepares_is_a_step(init):
    tox_ini = "[testenv]\ncommands = pytest\n[testenv:prepare-tests]\ncommands = python prepare_data.py"
    written = init({CI: job("- run: tox -e prepare-tests\n- run: tox -e py312-deps"), "tox.ini": tox_ini})
    assert (written.steps[0], written.settings.commands) == ("tox -e prepare-tests", ("tox -e py312-deps",))


def test_a_plugin_of_tox_adds_nothing_where_ci_names_the_environments(init):
    steps = "- {uses: actions/setup-python@v5, with: {python-version: '3.12'}}\n- run: tox -e unit"
    written = init({CI: job(steps), "tox.ini": "[gh-actions]\npython = 3.12: py312, lint"})
    assert "a plugin of tox" not in written.said


@pytest.mark.parametrize(("setting", "plugin"), [("runner = uv-venv-runner", " tox-uv"), ("", "")])
def test_a_guess_installs_the_runner_that_tox_asks_for(init, setting, plugin):
    written = init(CALC | {"tox.ini": f"[testenv]\ncommands = pytest\n{setting}"})
    assert written.steps[1].splitlines()[0] == f"python -m pip install tox{plugin}"


def test_an_environment_that_installs_and_then_tests_is_a_line(init):
    tox_ini = "[testenv]\ncommands_pre = poetry install\ncommands = radish"
    written = init({CI: job("- run: tox -e min-deps\n- run: tox -e setuptools"), "tox.ini": tox_ini})
    assert written.settings.commands == ("tox -e min-deps", "tox -e setuptools")


def test_a_sessions_parameters_do_not_make_it_a_linter(init):
    written = init({CI: job("- run: nox -s 'tests(format)'\n- run: nox -s 'docs(test)'")})
    assert written.settings.commands == ("nox -s 'tests(format)' -R",)


def test_every_session_that_nox_is_given_is_read(init):
    assert init({CI: job("- run: nox -s lint tests")}).settings.commands == ("nox -s lint tests -R",)


PIXI = """
[tasks]
types = "mypy"
all = {depends-on = ["unit"]}
[feature.test.tasks]
unit = {cmd = "pytest -q"}
"""


def test_a_task_of_pixi_is_known_by_what_it_runs(init):
    steps = (
        "- run: pixi run -e test pip install a\n- run: pixi run --environment test all\n- run: pixi run types"
    )
    written = init({CI: job(steps), "pixi.toml": PIXI})
    assert written.settings.commands == ("pixi run --as-is --environment test all", "pixi run --as-is types")
    assert written.steps[:2] == ["pixi run -e test pip install a", "pixi run --environment test true"]


@pytest.mark.parametrize(
    ("session", "is_taken"), [("build", False), ("api-codegen", False), ("unit", True), ("test-build", True)]
)
def test_another_jobs_session_that_is_named_for_a_build_is_no_test(init, session, is_taken):
    other = job(f"- run: nox -s {session}", "other")
    written = init({CI: job("- run: nox -s tests", "tests"), ".github/workflows/a.yml": other})
    assert (f"nox -s {session} -R" in written.settings.commands) is is_taken
    assert ("other steps  [a.yml:other]" in written.said) is not is_taken


def test_a_script_that_generates_tests_starts_their_line(init):
    files = {CI: job("- run: bin/generate_tests.py\n- run: pytest"), "bin/generate_tests.py": ""}
    assert init(files).settings.commands == ("bin/generate_tests.py && pytest",)


@pytest.mark.parametrize("command", ["tox -e py", "tox"])
@pytest.mark.parametrize("commands", ["uv run --active pytest", "poetry install\n  pytest"])
def test_an_environment_of_tox_that_its_commands_fill_runs_once_on_the_runner(init, command, commands):
    files = {CI: job(f"- run: {command}"), "tox.ini": f"[testenv]\ncommands = {commands}"}
    assert init(files).steps == ["tox -e py || true"]


@pytest.mark.parametrize(
    ("inputs", "command"),
    [("{}", "pytest"), ('{custom-pytest: py.test, custom-arguments: "a\\nb"}', "py.test a b")],
)
def test_the_action_that_runs_pytest_is_its_command(init, inputs, command):
    written = init({CI: job(f"- uses: pavelzw/pytest-action@v2\n  with: {inputs}")})
    assert written.settings.commands == (command,)


@pytest.mark.parametrize("script", ["./generate_and_test.sh", "npm run build-and-test"])
def test_a_script_that_builds_and_tests_is_a_line(init, script):
    assert init({CI: job(f"- run: pytest\n- run: {script}")}).settings.commands == ("pytest", script)


@pytest.mark.parametrize(
    ("build", "install", "is_kept"),
    [
        ("python -m build --wheel", "pip install dist/*.whl", True),
        ("python -m build", "pip install dist/calc-1.tar.gz", True),
        ("python -m build --wheel", "pip install --find-links dist calc", True),
        ("python -m build --wheel", "pip install .", False),
    ],
)
def test_a_package_that_the_job_installs_is_built_on_the_runner_alone(init, build, install, is_kept):
    written = init({CI: job(f"- run: {build}\n- run: {install}\n- run: pytest")})
    assert (written.steps, written.settings.commands) == ([*[build] * is_kept, install], ("pytest",))


def test_the_other_environments_of_a_plain_tox_are_named(init):
    written = init({CI: job("- run: tox"), "tox.ini": "[tox]\nenvlist = py, py312, integration"})
    assert written.settings.commands == ("tox -e py",)
    assert "tox -e integration  [ci.yml:build]: tox selects it too in CI" in written.said


def test_a_plain_tox_that_names_no_python_runs_the_listed_environments_with_tests(init):
    settings = """env_list = ["coverage", "migrations", "docs"]
env.coverage.commands = [["coverage", "run", "-m", "pytest"]]
env.migrations.commands = [["python", "manage.py", "makemigrations", "--check"]]
"""
    written = init({CI: job("- run: tox"), "tox.toml": settings})
    assert written.settings.commands == ("tox -e coverage",)
    assert "tox -e migrations,docs  [ci.yml:build]: tox selects it too in CI" in written.said


def test_no_other_environment_is_named_where_a_variable_chooses_one(init):
    files = {CI: job("- {run: tox, env: {TOXENV: py}}"), "tox.ini": "[tox]\nenvlist = py312, integration"}
    assert "integration" not in init(files).said


def test_the_tests_that_a_script_gives_cargo_are_built_on_the_runner(init):
    recipe = "test:\n\tcargo test\n\tcargo test --doc\n\tcargo test -F $$A\n\t> a\n\tcargo test b >a\n"
    recipe += "\tcargo test --all-features -- --ignored\n\t(cd a && cargo test)\n\tcargo test -F b\n"
    written = init({CI: job("- run: make test"), "Makefile": recipe})
    assert written.steps[0].splitlines() == [
        "cargo fetch",
        "cargo test --no-run || true",
        "cargo test --all-features --no-run -- --ignored || true",
    ]
    assert written.settings.commands == ("make test",)


@pytest.mark.parametrize(("command", "is_test"), [("uv build", False), ("python smoke.py", True)])
def test_an_environment_of_tox_that_only_checks_the_package_is_no_test(init, command, is_test):
    config = f"[testenv]\ncommands = pytest\n[testenv:meta]\ncommands =\n  {command}\n  twine check a\n"
    written = init({CI: job("- run: tox -e py\n- run: tox -e meta"), "tox.ini": config})
    assert ("tox -e meta" in written.settings.commands) == is_test


def test_a_session_that_builds_after_the_tests_is_left_out(init):
    assert init({CI: job("- run: nox -s tests\n- run: nox -s build")}).settings.commands == (
        "nox -s tests -R",
    )


def test_a_plugin_of_tox_selects_by_the_python_that_uv_starts_it_with(init):
    config = "[tox]\nenvlist = py{311,312}-a\n[gh-actions]\npython =\n  3.11: py311\n  3.12: py312\n"
    written = init({CI: job("- run: uvx --python 3.11 --with tox-gh-actions tox"), "tox.ini": config})
    assert written.settings.commands == ("tox -e py311-a",)


def test_a_program_in_an_environment_of_hatch_is_known_by_its_own_name(init):
    installs = "hatch run test:python -m ensurepip; hatch run test:pip install redis"
    written = init({CI: job(f"- run: {installs}\n- run: hatch run test:test")})
    assert written.steps[0] == installs
    assert written.settings.commands == ("hatch run test:test",)


@pytest.mark.parametrize(
    ("recipe", "line"),
    [("uv build", "pytest"), ("python -m build", "pytest"), ("cc a.c; uv build", "make build && pytest")],
)
def test_a_package_is_built_only_on_the_runner(init, recipe, line):
    written = init({CI: job("- run: make build\n- run: pytest"), "Makefile": f"build:\n\t{recipe}\n"})
    assert (written.steps, written.settings.commands) == (["make build"], (line,))


def test_an_environment_of_tox_may_spell_python_out(init):
    config = "[tox]\nenvlist = python3.11-a\n[gh-actions]\npython =\n  3.11: python3.11\n"
    steps = "- uses: actions/setup-python@v5\n  with: {python-version: '3.11'}\n- run: tox"
    assert init({CI: job(steps), "tox.ini": config}).settings.commands == ("tox -e python3.11-a",)


@pytest.mark.parametrize(("first", "builds"), [("true", 3), ("cd a", 0)])
def test_only_a_few_of_cargos_tests_are_built_and_none_after_a_change_of_folder(init, first, builds):
    script = "\n".join([first, *(f"cargo test -p {name}" for name in "abcd")])
    assert init({CI: job("- run: sh test.sh"), "test.sh": script}).text.count("--no-run") == builds


def test_a_task_may_remove_the_files_that_it_makes_again(init):
    files = {"Makefile": "generate:\n\trm -r made\n\tprotoc a.proto\n", "made/a.py": ""}
    assert init(files | {CI: job("- run: make generate\n- run: pytest")}).steps == ["make generate"]


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("just types", {"justfile": "types:\n    hatch run types:check\n"}),
        ("task test", {"Taskfile.yml": "tasks: {test: {cmds: [uv run coverage run -m unittest]}}"}),
    ],
)
def test_a_task_whose_launcher_installs_is_run_once_on_the_runner(init, line, files):
    written = init({CI: job(f"- run: {line}\n- run: pytest"), **files})
    assert line in written.settings.commands
    assert written.steps == [f"{line} || true"]


def test_nextest_builds_its_tests_without_the_options_that_it_would_refuse(init):
    line = "cargo nextest run --no-fail-fast --locked --retries $(cat a b) -j4 --no-tests=warn"
    written = init({CI: job(f"- run: {line}")})
    assert (written.steps, written.settings.commands) == (["cargo nextest run --locked --no-run"], (line,))


def test_cargo_builds_its_tests_with_all_its_options(init):
    assert init({CI: job("- run: cargo test -j 1")}).steps == ["cargo test -j 1 --no-run"]


def test_each_copy_collects_djangos_static_files(init):
    lines = ("python manage.py collectstatic --noinput", "python manage.py test")
    written = init({CI: job("\n".join(f"- run: {line}" for line in lines)), "manage.py": ""})
    assert written.settings.commands == (" && ".join(lines),)


def test_tox_tests_the_source_in_place_of_a_package_that_a_step_built(init):
    written = init({CI: job("- run: python -m build\n- run: tox -e py --installpkg `find dist/*.whl` -- -q")})
    assert written.settings.commands == ("tox -e py -- -q",)


@pytest.mark.parametrize(("given", "install"), [("", "make env/done"), (" EXTRA=a", "make EXTRA=a env/done")])
def test_a_variable_may_name_the_target_that_installs(init, given, install):
    makefile = (
        "VENV ?= env\n$(VENV)/done: setup.py\n\tpip install .[$(EXTRA)]\ntest: $(VENV)/done\n\tpytest\n"
    )
    written = init({CI: job(f"- run: make test{given}"), "Makefile": makefile})
    assert written.steps == [install]
    assert written.settings.commands == (f"make test{given} -o env/done",)


def test_a_scripts_own_variable_may_name_the_test_runner(init):
    written = init({CI: job("- run: runner=pytest; $runner tests")})
    assert written.settings.commands == ("runner=pytest && $runner tests",)


VENV = "$(VENV): setup.py\n\tpip install .\ntest: $(VENV)\n\tpytest\n"


@pytest.mark.parametrize(
    ("start", "command", "line"),
    [
        ("VENV ?= env\n", "make test VENV=.ci", "make test VENV=.ci -o .ci"),
        ("ifdef A\nVENV = a\nelse\nVENV = b\nendif\n", "make test", "make test"),
        ("VENV = env\nbuild: $(VENV)\n\tgcc a.c\n", "make build; pytest", "make build -o env && pytest"),
    ],
)
def test_make_is_told_to_skip_only_an_install_whose_name_is_sure(init, start, command, line):
    assert init({CI: job(f"- run: {command}"), "Makefile": start + VENV}).settings.commands == (line,)


@pytest.mark.parametrize(("given", "lines"), [("", ("make lint -o env",)), (" EXTRA=lint", ())])
def test_a_linter_may_need_the_tests_own_install(init, given, lines):
    makefile = f"VENV = env\n{VENV}lint: $(VENV)\n\truff check\n"
    written = init({CI: job(f"- run: make test\n- run: make lint{given}"), "Makefile": makefile})
    assert written.settings.commands[1:] == lines
