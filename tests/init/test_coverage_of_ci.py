"""`init` takes all of CI's tests and linters, or says which it does not."""

import subprocess
import sys

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init
from tests.support.repos import CALC, write


def sharded(matrix, step):
    return {CI: job(f"- {step}", strategy=f"{{matrix: {{python: ['3.11', '3.12'], {matrix}}}}}")}


@pytest.mark.parametrize(
    ("matrix", "step", "commands"),
    [
        ("n: [1, 2, 3]", "run: pytest --splits 3 --group ${{ matrix.n }} -q", ["pytest -q"]),
        ("n: [1, 2]", "run: npx jest --shard=${{ matrix.n }}/2", ["npx jest"]),
        ("n: [1, 2]", "run: cargo nextest run --partition count:${{ matrix.n }}/2", ["cargo nextest run"]),
        ("n: [a, b]", "run: pytest tests/${{ matrix.n }}", ["pytest tests/a", "pytest tests/b"]),
        ("n: [a, docs]", "run: pytest tests/${{ matrix.n }}", ["pytest tests/a", "pytest tests/docs"]),
        ("n: [0, 1]", "run: ./test.sh ${{ matrix.n }} 2", ["./test.sh 0 2", "./test.sh 1 2"]),
        (
            "n: [1, 2]",
            "{run: pytest, env: {SHARD: '${{ matrix.n }}'}}",
            ["export SHARD=1 && pytest", "export SHARD=2 && pytest"],
        ),
    ],
)
def test_a_suite_that_a_matrix_divides_is_run_whole(init, matrix, step, commands):
    written = init(sharded(matrix, step) | {"tests/docs/test_a.py": ""})
    assert sorted(written.settings.commands) == commands


@pytest.mark.parametrize(
    "files",
    [
        sharded(f"n: {list(range(30))}", "run: ./test.sh ${{ matrix.n }}"),
        sharded("n: [a, b]", "run: pip install .[${{ matrix.n }}] && pytest tests/${{ matrix.n }}"),
        sharded("n: '${{ fromJSON(needs.plan.outputs.shards) }}'", "run: pytest ${{ matrix.n }}"),
        {
            CI: job(
                "- run: pytest tests/${{ matrix.n }}",
                strategy="{matrix: {include: [{n: a, python: '3.11'}, {n: b, python: '3.12'}]}}",
            )
        },
    ],
    ids=["too many", "other installs", "computed", "a version for each"],
)
def test_it_is_not_sure_when_it_cannot_take_every_share(init, files):
    written = init(files | CALC | {"tests/a/test_a.py": "", "tests/b/test_b.py": ""}, status=1)
    assert "Not sure that these are your tests" in written.said
    assert "may not be the right tests" in written.toml


def test_a_job_that_tests_in_an_unknown_way_is_named(init):
    other = job("- run: docker compose run browser", "browser")
    written = init({CI: job("- run: pytest"), ".github/workflows/more.yml": other})
    assert "[more.yml:browser]" in written.said
    assert "[more.yml:browser]" in written.toml


def test_a_script_that_ends_a_job_is_offered_and_taken_when_the_job_is_named(init):
    files = {CI: job("- run: pip install .\n- run: python run_suite.py"), "run_suite.py": ""}
    assert init(files, status=1).settings.commands == ("python run_suite.py",)
    assert init(files, "--job=build").settings.commands == ("python run_suite.py",)


def test_a_harmless_expression_does_not_lose_the_job(init):
    steps = """
        - run: echo "${{ github.actor }}" > who
        - run: bash scripts/test.sh "Coverage for ${{ github.sha }}"
    """
    assert init({CI: job(steps)}).settings.commands == ('bash scripts/test.sh "Coverage for HEAD"',)


def test_a_script_that_asks_whether_it_is_in_ci_gets_the_same_answer(init):
    assert init({CI: job("- run: scripts/test")}).settings.env == {"GITHUB_ACTIONS": "true"}


def test_a_make_target_that_installs_is_split(init, tmp_path):
    makefile = "richtest: install_deps\n\t@echo go test ./...\ninstall_deps:\n\tgo get -v ./...\n"
    written = init({CI: job("- run: make richtest"), "Makefile": makefile})
    (line,) = written.settings.commands

    assert written.steps[0].startswith("make install_deps")
    assert "go get" not in subprocess.check_output(f"{line} --dry-run", shell=True, cwd=tmp_path, text=True)


def test_tabs_that_yaml_allows_are_read(init):
    written = init({CI: job("- run: make test\t# all\n- run: flake8\t")})
    assert written.settings.commands == (
        "make test",
        "flake8",
    )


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


def part(folder, command, on="pull_request"):
    text = job("- run: " + command, "test", defaults=f"{{run: {{working-directory: {folder}}}}}")
    return {f".github/workflows/{folder}.yml": text.replace("on: push", f"on: {on}")}


MANIFESTS = {"api/pyproject.toml": "", "web/package.json": "{}"}


def suites(written):
    return [(suite.paths, suite.test_command) for suite in written.settings.suite]


def test_each_part_gets_a_suite_with_the_paths_of_cis_filter_and_no_others(init):
    api = part("api", "pytest && ruff check", "{pull_request: {paths: ['api/**', '**.proto', '!api/*.md']}}")
    written = init(MANIFESTS | api | part("web", "npm ci && npm test"))
    assert suites(written) == [
        (("api/**", "**/*.proto"), ("cd api && pytest", "cd api && ruff check")),
        ((), ("cd web && npm test",)),
    ]


def test_paths_come_from_a_filter_job_too(init):
    workflow = """
on: pull_request
jobs:
  changes:
    runs-on: ubuntu-latest
    outputs: {api: "${{ steps.filter.outputs.api }}"}
    steps:
      - {id: filter, uses: dorny/paths-filter@v3, with: {filters: "api: ['api/**', 'uv.lock']"}}
  test:
    needs: changes
    if: needs.changes.outputs.api == 'true'
    runs-on: ubuntu-latest
    steps: [{run: cd api && pytest}]
"""
    written = init(MANIFESTS | {CI: workflow} | part("web", "npm test"))
    assert (("api/**", "uv.lock"), ("cd api && pytest",)) in suites(written)


def test_a_monorepo_may_have_any_number_of_parts(init):
    files = {}
    for number in range(20):
        files |= part(f"p{number}", "go test ./...") | {f"p{number}/go.mod": ""}
    assert len(init(files).settings.suite) == 20


def test_legs_that_differ_in_what_they_compile_are_all_taken(init):
    step = "run: cargo build --features ${{ matrix.f }} && cargo test --features ${{ matrix.f }}"
    commands = init(sharded("f: [a, b]", step)).settings.commands
    assert commands == ("cargo test --features a", "cargo test --features b")


def test_a_script_that_fetches_for_the_tests_stays_on_the_runner(init):
    written = init({CI: job("- run: python tests/get_spec.py\n- run: pytest"), "tests/get_spec.py": ""})
    assert (written.steps, written.settings.commands) == (["python tests/get_spec.py"], ("pytest",))


def test_a_linter_gets_the_files_that_its_job_makes(init):
    lint = job("- run: touch local_settings.py\n- run: mypy", "lint")
    written = init({CI: job("- run: pytest"), ".github/workflows/lint.yml": lint})
    assert written.settings.commands == ("pytest", "touch local_settings.py && mypy")


@pytest.mark.parametrize("name", [".circleci/config.yml", ".builds/alpine.yml", ".gitlab-ci.yml"])
@pytest.mark.parametrize(("script", "status"), [("python3 -m pytest tests", 0), ("./run-all", 1)])
def test_ci_on_another_service_is_named_and_must_bear_out_the_guess(init, name, script, status):
    written = init(CALC | {name: f"script: {script}"}, status=status)
    assert all(f"[{name}]: only GitHub's workflows are read" in text for text in (written.said, written.toml))


def test_ci_on_another_service_is_named_beside_a_workflow(init):
    assert "[.travis.yml]" in init({CI: job("- run: pytest"), ".travis.yml": "script: ./run-all"}).said


def test_a_feature_of_a_crate_is_not_a_part(init):
    steps = '- run: cargo test\n- run: cargo test --features "url/serde"'
    written = init({CI: job(steps), "Cargo.toml": "", "url/Cargo.toml": ""})
    assert len(written.settings.commands) == 2
    assert "[[suite]]" not in written.toml


@pytest.mark.parametrize(
    ("package", "is_live"), [("{}", False), ('{"devDependencies": {"pyright": "1"}}', True)]
)
def test_pyright_is_a_line_only_if_npm_installs_it(init, package, is_live):
    written = init({CI: job("- run: pytest\n- run: pyright ."), "package.json": package})
    assert ("pyright ." in written.settings.commands) == is_live
    assert ("may download Node" in written.said) != is_live


@pytest.mark.parametrize(
    ("shell", "status"), [('script -q -e -c "bash -e {0}"', 0), ("xvfb-run bash {0}", 0), ("fish {0}", 1)]
)
def test_a_step_is_read_if_a_wrapper_starts_its_shell(init, shell, status):
    written = init({CI: job(f"- {{run: pytest -x, shell: '{shell}'}}")}, status=status)
    assert ("pytest -x" in written.toml) == (status == 0)


@pytest.mark.parametrize(
    ("step", "files"),
    [
        ("just python=3.12 cov", {"Justfile": "cov *args='-x': sync\n    {{ run }} pytest {{args}}\n"}),
        ("poe all", {"pyproject.toml": "[tool.poe.tasks]\nall = ['unit']\nunit = {cmd = 'pytest -q'}\n"}),
        ("just ci", {"justfile": 'py := "python3"\nci: unit\nunit:\n  {{py}} -m pytest\n'}),
        ("make coverage-report", {"Makefile": "coverage-report:\n\tpytest --cov\n"}),
        ("./test.sh slow", {"test.sh": "slow() {\n  behave\n}\n$@\n"}),
        ("./run.sh lint test", {"run.sh": "lint() {\n  ruff check\n}\ntest() {\n  pytest\n}\n"}),
        ("tox -e slow", {"tox.ini": "[testenv:slow]\ncommands = {[testenv]commands} tests/slow\n"}),
        ("tox -e features", {"tox.ini": "[testenv:features]\ncommands = behave\n"}),
        ("pdm run test", {"pyproject.toml": "[tool.pdm.scripts]\ntest = 'pytest'\n"}),
        ("hatch run +py=3.12 dev:all", {"hatch.toml": "[envs.dev.scripts]\nall = ['pytest {args}']\n"}),
    ],
)
def test_a_task_is_known_by_what_it_runs(init, step, files):
    assert init({CI: job(f"- run: {step}")} | files).settings.commands == (step,)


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


def test_a_plugin_that_is_installed_after_the_tests_does_not_reach_them(init):
    steps = "- run: pip install .\n- run: pytest\n- run: calc install a-plugin\n- run: ./test-plugin.sh"
    assert init({CI: job(steps)}).settings.commands == ("pytest", "./test-plugin.sh")
    written = init({"pyproject.toml": "[project.scripts]\ncalc = 'calc:main'\n"})
    assert (written.settings.commands, written.steps) == (("pytest",), ["pip install ."])
    assert "./test-plugin.sh  [ci.yml:build]: CI installs or cleans again before it" in written.said


def test_a_linter_that_names_another_python_is_left_to_ci(init):
    tests = job("- run: pytest", strategy="{matrix: {python: ['3.12']}}")
    steps = "- run: uv run -p 3.14 ruff check"
    written = init({CI: tests, ".github/workflows/lint.yml": job(steps, "lint")})
    assert written.settings.commands == ("pytest",)
    assert "ruff check  [lint.yml:lint]: needs other versions" in written.said


def test_the_step_that_fetches_for_a_task_runs_no_test(init, tmp_path):
    files = {"Makefile": "test:\n\tuv run pytest\n", "test_a.py": "def test_a():\n    open('ran', 'w')\n"}
    (step,) = init({CI: job("- run: make test")} | files).steps
    write(tmp_path, {"uv": f'#!/bin/sh\ntouch fetched\nexec {sys.executable} -m "$2"\n'})
    (tmp_path / "uv").chmod(0o755)
    subprocess.run(["sh", "-ec", step], cwd=tmp_path, env={"PATH": f"{tmp_path}:/usr/bin:/bin"}, check=True)
    assert ((tmp_path / "fetched").exists(), (tmp_path / "ran").exists()) == (True, False)


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("run: nox -s tests -- dist/*.whl", 0),
        ("run: python -m unittest", 1),
        ("{run: pytest, working-directory: other}", 1),
    ],
)
def test_a_job_that_tests_another_jobs_package_must_bear_out_the_guess(init, step, status):
    files = {
        CI: job(f"- uses: actions/download-artifact@v4\n- {step}"),
        "noxfile.py": "session.run('pytest')",
    }
    written = init(CALC | files, status=status)
    assert written.settings.commands == ("python -m pytest",)
    assert "needs the output of another job" in written.toml


def test_a_special_job_is_not_taken_for_the_tests_without_a_word(init):
    files = {
        CI: job("- run: pytest other", "downstream"),
        ".github/workflows/a.yml": job("- run: odd", "test"),
    }
    assert "ci.yml:downstream looks like a special case" in init(files, status=1).said


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("end-to-end-test", "- run: pytest -m slow"),
        (
            "test",
            "- uses: actions/checkout@v4\n  with: {repository: a/b, path: plugin}\n"
            "- {run: pytest, working-directory: plugin}",
        ),
    ],
)
def test_the_unit_tests_are_preferred_whatever_their_options(init, name, steps):
    files = {".github/workflows/a.yml": job(steps, name), CI: job("- run: pytest --cov", "unit")}
    assert init(files).settings.commands == ("pytest --cov",)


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


def test_a_job_that_lints_too_is_still_the_test_job(init):
    tests = job("- run: cargo test", "testing").replace(
        "    runs-on", "    name: Style and lint\n    runs-on"
    )
    written = init({CI: tests, ".github/workflows/a.yml": job("- run: cargo llvm-cov", "report")})
    assert written.settings.commands == ("cargo test",)


def test_a_side_job_does_not_stand_in_for_tests_that_cannot_be_carried_over(init):
    tests = job("- uses: actions/download-artifact@v4\n- run: pytest", "tests")
    written = init(CALC | {CI: tests, ".github/workflows/a.yml": job("- run: tox -f color", "colors")})
    assert written.settings.commands == ("python -m pytest",)


def test_a_linters_job_may_not_uninstall_what_the_tests_need(init):
    files = {
        "pyproject.toml": "[tool.poe.tasks]\ninstall = 'uv sync'\n",
        CI: job("- run: poe install --group test\n- run: pytest"),
        ".github/workflows/lint.yml": job("- run: poe install --only-group lint\n- run: mypy", "lint"),
    }
    written = init(files)
    assert (written.steps, written.settings.commands) == (["poe install --group test"], ("pytest",))
    assert "mypy  [lint.yml:lint]: needs other install steps" in written.said


def test_a_file_that_ci_writes_in_the_repository_is_written_in_the_sandbox_too(init, tmp_path):
    steps = """
    - run: |
        mkdir ${{ github.workspace }}/data
        echo "ENV: dev" > ${{ github.workspace }}/data/config.yml
        echo "NAME: a" >> data/config.yml
        echo "private" > ~/.calcrc
    - run: ./test.sh
    """
    (command,) = init({CI: job(steps), "test.sh": "#!/bin/sh\ncat data/config.yml\n"}).settings.commands
    (tmp_path / "test.sh").chmod(0o755)
    assert ".calcrc" not in command
    assert subprocess.check_output(["sh", "-c", command], cwd=tmp_path, text=True) == "ENV: dev\nNAME: a\n"


def test_a_linter_that_a_variable_selects_is_named_with_it(init):
    steps = "- {run: tox, env: {TOXENV: '${{ matrix.env }}'}}"
    files = {CI: job(steps, strategy="{matrix: {env: [py, lint]}}"), ".pre-commit-config.yaml": ""}
    assert "TOXENV=lint tox  [ci.yml:build]: may run pre-commit" in init(files).said


def test_the_leg_that_shows_a_test_runner_is_preferred(init):
    files = {
        CI: job("- run: tox -e ${{ matrix.env }}", strategy="{matrix: {env: [check, py312-a]}}"),
        "tox.ini": "[testenv]\ncommands =\n  py3{10-13}: {posargs:pytest}\n[testenv:check]\ncommands = ./a",
    }
    assert init(files).settings.commands[0] == "tox -e py312-a"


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
    assert "tox -e lint  [ci.yml:build]: a plugin of tox adds it in CI" in written.said


@pytest.mark.parametrize(("needs", "is_taken"), [("", True), (".venv", False)])
def test_another_parts_tests_are_left_to_ci_if_they_install_as_they_run(init, needs, is_taken):
    files = {
        CI: job("- run: cargo test", "test"),
        ".github/workflows/py.yml": job("- run: make python-test", "test-bindings"),
        "Makefile": "python-test:\n\tmake -C py\n",
        "py/Makefile": f".venv:\n\tpip install pytest\nall: {needs}\n\tpytest\n",
    }
    written = init(files, status=0)
    assert ("make python-test" in written.settings.commands) is is_taken
    assert ("installs or downloads as it runs" in written.said) is not is_taken


def test_the_variable_of_poetrys_action_needs_no_typing(init):
    written = init({CI: job("- uses: snok/install-poetry@v1\n- run: source $VENV && pytest")})
    assert (written.settings.env["VENV"], "ITS VALUE" in written.said) == (".venv/bin/activate", False)


def test_what_the_tests_own_step_runs_before_them_is_part_of_their_line(init):
    steps = "- run: calc login\n- run: |\n    calc startproject demo\n    calc install extra\n    pytest"
    assert init({CI: job(steps)}).settings.commands == ("calc startproject demo && pytest",)


def test_an_empty_argument_is_kept(init):
    assert init({CI: job("- run: pytest ''")}).settings.commands == ("pytest ''",)


def test_a_step_that_runs_whenever_the_tests_do_is_taken(init):
    steps = """
        - {run: pip install ., if: needs.changes.outputs.code}
        - {run: pip install sphinx, if: needs.changes.outputs.docs}
        - {run: pytest, if: needs.changes.outputs.code}
    """
    assert init({CI: job(steps)}).steps == ["pip install ."]


def test_variables_may_come_from_one_expression(init):
    matrix = "{matrix: {env: [{TOXENV: unit}, {TOXENV: typing}]}}"
    written = init({CI: job("- {run: tox, env: '${{ matrix.env }}'}", strategy=matrix)})
    assert written.settings.commands == ("tox -e unit", "export TOXENV=typing && tox -e typing")


def test_a_tool_is_installed_although_its_arguments_hold_a_substitution(init):
    written = init({CI: job("- run: uvx tox -f py$(echo 3.13 | tr -d .)")})
    assert written.steps == ["uv tool install tox\ntox -f py$(echo 3.13 | tr -d .) --notest"]
    assert written.settings.commands == ("tox -f py$(echo 3.13 | tr -d .)",)


@pytest.mark.parametrize(
    ("job_name", "step_name", "status"),
    [("build", "Run tests", 0), ("ci", "Test with unittest", 0), ("autobahn", "Run tests", 1)],
)
def test_an_unknown_command_is_the_tests_if_its_step_and_its_job_say_so(init, job_name, step_name, status):
    steps = f"- run: pip install .\n- {{name: {step_name}, run: own-runner -v}}\n- run: own-report"
    assert init({CI: job(steps, job_name)}, status=status).settings.commands == ("own-runner -v",)


def test_it_is_not_sure_which_of_two_unknown_commands_is_the_tests(init):
    assert (
        "no rule knows it"
        in init({CI: job("- {name: Run tests, run: own-runner; own-report}")}, status=1).said
    )


def test_a_step_that_tests_something_else_is_not_the_tests(init):
    written = init(CALC | {CI: job("- {name: Test the install, run: calc --help}")})
    assert written.settings.commands == ("python -m pytest",)


def test_a_job_that_checks_out_another_repository_at_the_top_is_not_taken(init):
    steps = """
        - {uses: actions/checkout@v5, with: {repository: other/downstream}}
        - {uses: actions/checkout@v5, with: {path: vendor/calc}}
        - run: make test
    """
    assert "tests another checkout" in init(CALC | {CI: job(steps, "test")}, status=1).said


def test_it_is_not_sure_when_only_a_special_job_tests_the_top_folder(init):
    nightly = job("- uses: dtolnay/rust-toolchain@nightly\n- run: cargo test --workspace", "main")
    files = {"Cargo.toml": "", "book/Cargo.toml": "", ".github/workflows/a.yml": nightly}
    init(files | {CI: job("- run: cd book && cargo test")}, status=1)
    init(files | {CI: job("- run: cargo test")})


def test_one_more_command_on_another_version_is_no_share_of_the_suite(init):
    steps = "- run: pytest\n- {run: pytest --mypy tests, if: matrix.python == '3.11'}"
    files = {CI: job(steps, strategy="{matrix: {python: ['3.11', '3.12']}}"), "tests/test_a.py": ""}
    assert "pytest --mypy tests  [ci.yml:build]: needs other versions" in init(files).said


@pytest.mark.parametrize(
    ("tests", "linter", "files"),
    [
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


@pytest.mark.parametrize(
    ("steps", "commands"),
    [
        ("- run: pytest\n- run: sudo pytest", ("pytest",)),
        ("- run: tox -av\n- run: tox -e py", ("tox -e py",)),
        ("- run: npm install-ci-test", ("npm test",)),
    ],
)
def test_a_line_holds_only_what_tests_in_a_sandbox(init, steps, commands):
    assert init({CI: job(steps)}).settings.commands == commands


def test_an_environment_is_not_moved_out_of_the_sandboxs_sight(init):
    written = init(
        {CI: job("- run: pipenv install\n- run: pipenv run pytest", env="{WORKON_HOME: ~/.venvs}")}
    )
    assert "WORKON_HOME" not in written.text + written.toml


def test_a_plugin_of_tox_may_select_environments_by_their_whole_names(init):
    steps = "- {uses: actions/setup-python@v5, with: {python-version: '3.12'}}\n- run: tox"
    written = init({CI: job(steps), "tox.ini": "[gh-actions]\npython =\n  3.12: py312-{a,b,c,d,e}\n"})
    assert written.settings.commands == ("tox -e py312-a,py312-b,py312-c,py312-d",)
    assert "tox -e py312-e  [ci.yml:build]" in written.said


def test_the_folder_of_a_script_makes_it_no_special_case(init):
    files = {CI: job("- run: dev/test.sh", "tests"), ".github/workflows/a.yml": job("- run: pytest a", "a")}
    assert init(files).settings.commands[0] == "dev/test.sh"


def test_a_plugin_of_tox_selects_by_the_legs_variables_too(init):
    steps = "- {uses: actions/setup-python@v5, with: {python-version: '3.12'}}\n"
    steps += "- {run: tox, env: {DJANGO: '5.0'}}"
    tox_ini = "[tox]\nenvlist = py312-dj{42,50,main}\n[gh-actions]\npython = 3.12: py312\n"
    tox_ini += "[gh-actions:env]\nDJANGO =\n  4.2: dj42\n  5.0: dj50\n"
    assert init({CI: job(steps), "tox.ini": tox_ini}).settings.commands == ("tox -e py312-dj50",)


def test_a_line_repeats_no_command_that_needs_root(init):
    written = init({CI: job("- run: sudo /etc/init.d/mysql start\n- run: sudo mysql -e a\n- run: pytest")})
    assert written.settings.commands == ("pytest",)
    assert "Your CI starts `sudo /etc/init.d/mysql start`" in written.said


def test_a_linters_job_keeps_the_tests_environment_and_fetches_its_stubs_first(init):
    lint = job("- run: uv venv -p 3.12\n- run: mypy --install-types", "lint")
    written = init({CI: job("- run: uv sync\n- run: pytest"), ".github/workflows/a.yml": lint})
    assert written.steps == ["uv sync", "uv venv --allow-existing -p 3.12", "mypy --install-types || true"]


@pytest.mark.parametrize(
    "section",
    ["commands =\n  pip install -e .\n  pytest", "commands_pre = poetry install\ncommands = pytest"],
)
def test_an_environment_of_tox_that_installs_for_itself_runs_once_on_the_runner(init, section):
    written = init({CI: job("- run: tox -e py"), "tox.ini": f"[testenv]\n{section}"})
    assert (written.steps, written.settings.commands) == (["tox -e py || true"], ("tox -e py",))


@pytest.mark.parametrize("action", ["pypa/hatch@install", "abatilo/actions-poetry@v4"])
def test_an_action_that_is_named_for_its_tool_is_taken(init, action):
    assert init({CI: job(f"- uses: {action}\n- run: pytest")}).steps == [action]


@pytest.mark.parametrize(
    ("action", "status", "first"),
    [("a/matcher-wrap", 0, "tox -e py"), ("a/unheard-of", 1, "./check_test_order.sh")],
)
def test_a_side_job_is_not_taken_for_the_suite_without_a_doubt(init, action, status, first):
    side = job("- run: ./check_test_order.sh", "test_order")
    suite = job(f"- {{uses: {action}@v4, with: {{run: tox -e py}}}}", "test_ubuntu")
    assert init({CI: suite, ".github/workflows/a.yml": side}, status=status).settings.commands[0] == first


def test_a_linter_that_an_action_only_wraps_is_a_line(init):
    steps = "- run: pytest\n- {uses: a/matcher-wrap@v4, with: {run: flake8}}\n- uses: psf/black@stable"
    assert init({CI: job(steps)}).settings.commands == ("pytest", "flake8")


def test_tests_that_ci_lets_fail_are_named_if_it_has_no_others(init):
    workflow = job("- uses: actions/download-artifact@v5\n- run: make test", **{"continue-on-error": "true"})
    assert "make test  [ci.yml:build]: needs the output" in init(CALC | {CI: workflow}, status=1).said


def test_a_list_of_sessions_is_no_test(init):
    steps = "- run: echo $(nox --list-sessions --json)\n- run: pytest"
    assert init({CI: job(steps)}).settings.commands == ("pytest",)
