"""Which job, leg and step `init` takes for the suite, and when it is not sure."""

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init
from tests.support.repos import CALC


def test_a_script_that_ends_a_job_is_offered_and_taken_when_the_job_is_named(init):
    files = {CI: job("- run: pip install .\n- run: python run_suite.py"), "run_suite.py": ""}
    assert init(files, status=1).settings.commands == ("python run_suite.py",)
    assert init(files, "--job=build").settings.commands == ("python run_suite.py",)


@pytest.mark.parametrize("name", [".circleci/config.yml", ".builds/alpine.yml", ".gitlab-ci.yml"])
@pytest.mark.parametrize(("script", "status"), [("python3 -m pytest tests", 0), ("./run-all", 1)])
def test_ci_on_another_service_is_named_and_must_bear_out_the_guess(init, name, script, status):
    written = init(CALC | {name: f"script: {script}"}, status=status)
    assert all(f"[{name}]: only GitHub's workflows are read" in text for text in (written.said, written.toml))


@pytest.mark.parametrize(("recipe", "status"), [("pytest -vv", 0), ("./run-all", 1)])
def test_a_makefile_that_other_ci_calls_may_bear_out_the_guess(init, recipe, status):
    written = init(
        CALC | {".drone.yml": "- make test", "Makefile": f"test:\n\t{recipe}\nother:\n\tpytest\n"},
        status=status,
    )
    assert ("does not name its test runner" in written.said) == bool(status)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("pytest -q", 0),
        ("./run-all", 1),
        ("pytest -q; docker run bare ./more", 1),
        ("-w /app/sub pytest -q", 1),
    ],
)
def test_a_job_that_runs_the_same_command_in_docker_raises_no_doubt(init, command, status):
    other = job(f"- name: Run tests\n  run: docker run --rm bare {command}", "test")
    written = init({CI: job("- run: pytest -q", "test"), ".github/workflows/bare.yml": other}, status=status)
    assert ("may hold the main tests" in written.said) == bool(status)


def test_ci_on_another_service_is_named_beside_a_workflow(init):
    assert "[.travis.yml]" in init({CI: job("- run: pytest"), ".travis.yml": "script: ./run-all"}).said


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("run: nox -s tests -- dist/*.whl", 0),
        ("run: make citest", 0),
        ("run: python -m unittest", 1),
        ("{run: pytest, working-directory: other}", 1),
    ],
)
def test_a_job_that_tests_another_jobs_package_must_bear_out_the_guess(init, step, status):
    files = {
        CI: job(f"- uses: actions/download-artifact@v4\n- {step}"),
        "noxfile.py": "session.run('pytest')",
        "Makefile": "citest:\n\tpy.test -v\n",
    }
    written = init(CALC | files, status=status)
    assert written.settings.commands == ("python -m pytest",)
    assert "needs the output of another job" in written.toml


@pytest.mark.parametrize(("step", "status"), [("coverage run", 0), ("cargo miri test", 1)])
def test_a_check_in_another_job_is_not_taken_for_the_tests_without_a_word(init, step, status):
    files = {CI: job(f"- run: {step}", "tests"), ".github/workflows/a.yml": job("- run: ./check.py", "pins")}
    written = init(files, status=status)
    assert ("a.yml:pins looks like a special case" in written.said) == bool(status)
    assert (step in written.settings.commands) == (not status)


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
        ("test-notebooks", "- run: pytest --nbval"),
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


def test_the_leg_that_shows_a_test_runner_is_preferred(init):
    files = {
        CI: job("- run: tox -e ${{ matrix.env }}", strategy="{matrix: {env: [check, py312-a]}}"),
        "tox.ini": "[testenv]\ncommands =\n  py3{10-13}: {posargs:pytest}\n[testenv:check]\ncommands = ./a",
    }
    assert init(files).settings.commands[0] == "tox -e py312-a"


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


def test_the_folder_of_a_script_makes_it_no_special_case(init):
    files = {CI: job("- run: dev/test.sh", "tests"), ".github/workflows/a.yml": job("- run: pytest a", "a")}
    assert init(files).settings.commands[0] == "dev/test.sh"


@pytest.mark.parametrize(
    ("action", "status", "first"),
    [("a/matcher-wrap", 0, "tox -e py"), ("a/unheard-of", 1, "./check_test_order.sh")],
)
def test_a_side_job_is_not_taken_for_the_suite_without_a_doubt(init, action, status, first):
    side = job("- run: ./check_test_order.sh", "test_order")
    suite = job(f"- {{uses: {action}@v4, with: {{run: tox -e py}}}}", "test_ubuntu")
    assert init({CI: suite, ".github/workflows/a.yml": side}, status=status).settings.commands[0] == first


def test_tests_that_ci_lets_fail_are_named_if_it_has_no_others(init):
    workflow = job("- uses: actions/download-artifact@v5\n- run: make test", **{"continue-on-error": "true"})
    assert "make test  [ci.yml:build]: needs the output" in init(CALC | {CI: workflow}, status=1).said


@pytest.mark.parametrize(
    ("taken", "missed", "status"),
    [
        ("run: cargo test", "{name: Run test suite, uses: a/own-runner@v1}", 1),
        ("{name: Run online tests, run: pytest -m a}", "{name: Run offline tests, run: own-runner}", 1),
        ("{name: Run tests, run: pytest}", "{name: Run tests, run: own-runner}", 0),
        ("{name: Run Python tests, run: pytest -v}", "{name: Run CLI tests, run: own-runner}", 0),
        ("run: pytest", "{name: Run smoke tests, run: own-runner}", 0),
        ("{name: Run fast tests, run: pytest -m a}", "{name: Run e2e tests, run: own-runner}", 0),
    ],
)
def test_a_step_that_says_it_tests_is_named_and_may_be_the_suite(init, taken, missed, status):
    written = init({CI: job(f"- {taken}\n- {missed}")}, status=status)
    assert len(written.settings.commands) == 1
    assert all("no rule knows how it tests" in text for text in (written.said, written.toml))


@pytest.mark.parametrize(
    "step",
    [
        "{name: Upload test results, run: own-uploader}",
        "{name: Run tests, run: own-runner, if: runner.os == 'Windows'}",
        "{name: Run migrations for tests, run: alembic upgrade head}",
        "{name: Run typing tests, run: mypy}",
        "{name: Run tests, uses: ./.github/actions/more}",
    ],
)
def test_a_step_that_is_taken_or_does_not_test_raises_no_doubt(init, step):
    action = "runs: {using: composite, steps: [{run: pytest more, shell: bash}]}"
    written = init({CI: job(f"- run: pytest\n- {step}"), ".github/actions/more/action.yml": action})
    assert "no rule knows how it tests" not in written.said


def test_the_suite_is_the_environment_of_tox_that_names_a_python(init):
    legs = "[{env: tutorial, python: '3.10'}, {env: py311, python: '3.11'}, {env: py312, python: '3.12'}]"
    written = init({CI: job("- run: tox -e ${{ matrix.env }}", strategy=f"{{matrix: {{include: {legs}}}}}")})
    assert written.settings.commands == ("tox -e py311",)
    assert "tox -e tutorial  [ci.yml:build]" in written.said


@pytest.mark.parametrize(
    ("artifact", "later", "is_taken"),
    [
        ("{name: inventory, path: site}", "echo", True),
        ("{name: inventory, path: site}", "cp site/a .", False),
        ("{name: built, path: dist}", "echo", False),
        ("{name: built, path: out}", "pip install */*.whl", False),
        ("{name: built}", "echo", False),
        ("{name: a, path: out}", "echo\n          working-directory: out", False),
    ],
)
def test_a_job_can_do_without_another_jobs_files_unless_it_uses_them(init, artifact, later, is_taken):
    steps = f"""
        - uses: actions/checkout@v5
        - {{uses: actions/download-artifact@v5, with: {artifact}, if: needs.a.outputs.b}}
        - run: {later}
        - run: pytest -x
    """
    written = init(CALC | {CI: job(steps)})
    assert written.settings.commands == ("pytest -x" if is_taken else "python -m pytest",)
    assert "actions/download-artifact" not in "".join(written.steps)


@pytest.mark.parametrize(("name", "status"), [("tox", 0), ("all", 1)])
def test_another_repositorys_workflow_bears_out_the_guess_by_its_name(init, name, status):
    workflow = f"on: push\njobs:\n  main:\n    uses: a/b/.github/workflows/{name}.yml@v1\n"
    written = init(CALC | {CI: workflow, "tox.ini": "[testenv]\ncommands = pytest"}, status=status)
    assert written.settings.commands == ("tox -e py",)
    assert "is a reusable workflow in another repository" in written.toml


def test_a_script_is_read_through_the_workspaces_variable(init):
    other = job("- {run: 'bash ${GITHUB_WORKSPACE}/tests/run.sh', working-directory: tests}", "integrate")
    files = {CI: job("- run: pytest"), ".github/workflows/a.yml": other}
    assert len(init(files | {"tests/run.sh": "pytest slow"}).settings.commands) == 2
    assert init(files | {"tests/run.sh": "docker compose run a"}).settings.commands == ("pytest",)


@pytest.mark.parametrize("parts", ["[a, b]", "[b, a]"])
def test_a_step_that_any_leg_of_the_test_job_misses_raises_the_doubt(init, parts):
    steps = "- {name: Run tests, run: own-runner, if: matrix.part == 'b'}\n- run: pytest docs"
    written = init({CI: job(steps, strategy=f"{{matrix: {{part: {parts}}}}}")}, status=1)
    assert "The step `Run tests` is not run" in written.said


@pytest.mark.parametrize(
    "files",
    [
        {CI: "on: push\njobs: {main: {uses: pytest-dev/ci/.github/workflows/all.yml@v1}}"},
        {".github/workflows/pytest.yml": "on: [push"},
        {
            CI: "on: push\njobs: {lint: {uses: a/b/.github/workflows/pytest.yml@v1}}",
            ".github/workflows/a.yml": job("- run: npm test", container="node"),
        },
        {
            CI: "on: push\njobs: {main: {uses: a/b/.github/workflows/all.yml@v1}}",
            ".github/workflows/a.yml": job("- run: pytest docs", container="python"),
        },
    ],
    ids=[
        "the owner's name",
        "a file that does not parse",
        "a job that uses another runner",
        "a job beside an unread one",
    ],
)
def test_a_name_alone_does_not_bear_out_the_guess(init, files):
    assert "the command is a guess" in init(CALC | files, status=1).said


@pytest.mark.parametrize(("other", "command"), [("api-changes", "pytest"), ("build", "pytest api")])
def test_a_test_job_that_may_fail_is_the_suite_unless_an_ordinary_job_tests(init, other, command):
    tests = job("- run: pip install .\n- run: pytest", "tests", **{"continue-on-error": "true"})
    side = job("- run: pip install .[api]\n- run: pytest api", other)
    assert init({CI: tests, ".github/workflows/a.yml": side}).settings.commands == (command,)


def test_a_leg_that_names_no_version_is_taken_with_one_that_does(init):
    files = {CI: job("- run: tox -e ${{ matrix.env }}", strategy="{matrix: {env: [unit, py312-smoke]}}")}
    assert sorted(init(files).settings.commands) == ["tox -e py312-smoke", "tox -e unit"]


def test_tests_that_ci_lets_fail_are_named_beside_the_others(init):
    other = job("- run: pytest new", "next", **{"continue-on-error": "true"})
    written = init({CI: job("- run: pytest"), ".github/workflows/a.yml": other})
    assert written.settings.commands == ("pytest",)
    assert "pytest new  [a.yml:next]: CI lets it fail" in written.said


def test_cargo_hack_bears_out_cargo(init):
    workflow = job("- uses: actions/download-artifact@v5\n- run: cargo hack test --each-feature")
    written = init({CI: workflow, "Cargo.toml": "[package]", "src/lib.rs": "#[test]"})
    assert written.settings.commands[0].startswith("cargo test")
    assert "cargo hack test --each-feature  [ci.yml:build]" in written.said


def test_the_job_of_unit_tests_comes_before_another_with_tests_in_its_name(init):
    files = {
        ".github/workflows/a-tests.yml": job("- run: pip install .[a] && pytest regtest", "regtest"),
        ".github/workflows/b-tests.yml": job("- run: pip install . && pytest", "unittests"),
    }
    assert init(files).settings.commands == ("pytest",)


@pytest.mark.parametrize(("name", "status"), [("test.yml", 1), ("latest.yml", 0)])
def test_a_scheduled_job_is_doubted_beside_unknown_tests_of_every_push(init, name, status):
    weekly = job("- run: pytest").replace("on: push", "on: workflow_dispatch")
    files = {CI: weekly, f".github/workflows/{name}": job("- run: own-runner", "base")}
    assert init(files, status=status).settings.commands == ("pytest",)


def test_a_script_that_ends_another_job_is_no_share_of_the_suite(init):
    other = job("- uses: actions/download-artifact@v5\n- run: python tools/notify.py", "notify")
    files = {CI: job("- run: pytest"), ".github/workflows/ci-more.yml": other, "tools/notify.py": ""}
    files["tools/pyproject.toml"] = ""  # so that it would be another part
    assert "tools/notify.py  [ci-more.yml:notify]" in init(files).said


def test_a_job_needs_another_jobs_files_if_it_has_no_checkout_or_an_action_fetches_them(init):
    download = "{uses: actions/download-artifact@v5, with: {path: out}}"
    action = {".github/actions/a/action.yml": f"runs: {{using: composite, steps: [{download}]}}"}
    for steps in (f"- {download}", "- uses: actions/checkout@v5\n- uses: ./.github/actions/a"):
        written = init(CALC | action | {CI: job(f"{steps}\n- run: pytest -x")})
        assert written.settings.commands == ("python -m pytest",)


@pytest.mark.parametrize(("command", "is_taken"), [("./pack", False), ("./more_tests", True)])
def test_another_jobs_environment_of_tox_is_taken_if_it_shows_a_sign_of_tests(init, command, is_taken):
    files = {
        CI: job("- run: pytest"),
        ".github/workflows/a.yml": job("- run: tox -e other", "other"),
        "tox.ini": f"[testenv:other]\ncommands = {command}",
    }
    assert ("tox -e other" in init(files).settings.commands) is is_taken


@pytest.mark.parametrize(
    "steps",
    [
        "- run: git clone -q https://example.org/plugin.git\n- {run: pytest, working-directory: plugin}",
        "- run: git clone https://example.org/a/b plugin && cd plugin/sub && pytest",
    ],
)
def test_the_tests_of_a_cloned_project_are_not_the_suite(init, steps):
    written = init({CI: job(steps, "test"), ".github/workflows/b.yml": job("- run: pytest -q", "more")})
    assert written.settings.commands == ("pytest -q",)
    assert "tests another checkout" in written.said


@pytest.mark.parametrize("clone", ["https://example.org/a/data", "https://example.org/a --branch database"])
def test_a_clone_beside_the_tests_is_only_a_download(init, clone):
    steps = f"- run: git clone {clone}\n- {{run: pytest, working-directory: database}}"
    assert init({CI: job(steps), "database/a.py": ""}).settings.commands == ("cd database && pytest",)


@pytest.mark.parametrize(
    ("folder", "steps", "is_taken"),
    [
        ("dist/calc*/", "- run: python -m build --sdist && cd dist && tar xf *.tar.gz", False),
        ("made", "- run: cookiecutter . --no-input", False),
        ("made", "- run: cookiecutter . --no-input\n- run: cp ci.py made/settings.py", False),
        ("copied", "- run: cp -r tests copied", True),
        ("empty", "- run: mkdir empty", True),
        ("build", "- run: cmake -B build", True),
        ("te*s", "", True),
        ("/tmp", "", True),
    ],
)
def test_a_folder_that_only_a_step_fills_does_not_follow_the_patch(init, folder, steps, is_taken):
    own = job(f"{steps}\n- run: cd {folder} && pytest", "test")
    written = init({CI: own, ".github/workflows/b.yml": job("- run: pytest -q", "more"), "tests/a.py": ""})
    assert any(f"cd {folder} && pytest" in line for line in written.settings.commands) is is_taken
    assert ("tests another checkout" in written.said) is not is_taken


@pytest.mark.parametrize(("source", "status"), [("#[test]\nfn adds() {}", 1), ("fn add() {}", 0)])
def test_a_crate_is_not_tested_by_its_python_binding_alone(init, source, status):
    files = {
        CI: job("- run: pytest"),
        "test_binding.py": "",
        **{f"src/{name}.rs": source for name in "abcde"},
    }
    assert ("Most of the tests are in Rust" in init(files, status=status).said) is bool(status)


def test_a_job_may_test_this_project_and_then_a_clone(init):
    written = init({CI: job("- run: git clone https://example.org/b\n- run: pytest\n- run: cd b && pytest")})
    assert written.settings.commands == ("pytest",)
    assert "cd b && pytest  [ci.yml:build]: tests another checkout" in written.said


@pytest.mark.parametrize(
    ("paths", "taken"), [("[.github/workflows/ci.yml]", ()), ("[.github/scripts/**]", ("pytest -m slow",))]
)
def test_a_workflow_that_runs_only_when_it_changes_is_not_an_everyday_one(init, paths, taken):
    rare = job("- run: pytest -m slow", "test").replace(
        "on: push", f"on:\n  pull_request:\n    paths: {paths}"
    )
    written = init({CI: rare, ".github/workflows/b.yml": job("- run: pytest", "more")})
    assert set(written.settings.commands) == {"pytest", *taken}
    assert ("[ci.yml:test]: runs only when a workflow changes" in written.said) == (not taken)


@pytest.mark.parametrize("variant", ["test-msrv", "coverage", "nightly-coverage"])
@pytest.mark.parametrize("other", ["integration-tests", "test-wasm"])
def test_the_suite_under_other_conditions_is_preferred_to_other_tests(init, variant, other):
    files = {
        CI: job("- run: cargo test -p side", other),
        ".github/workflows/b.yml": job("- run: cargo test", variant),
    }
    written = init(files)
    assert written.settings.commands == ("cargo test",)
    assert f"cargo test -p side  [ci.yml:{other}]: is a special case" in written.said


def test_a_workflow_named_for_continuous_integration_is_no_special_case(init):
    files = {
        ".github/workflows/continuous-integration.yml": job("- run: pytest", "test"),
        CI: job("- run: pytest --cov", "coverage"),
    }
    assert init(files).settings.commands == ("pytest",)


@pytest.mark.parametrize(
    ("name", "steps", "other"),
    [
        ("tests", "- run: hatch run cov:test", "test-fast"),
        ("test", "- run: pytest tests/unit\n- run: pytest tests/integration", "functional"),
        ("sqlite", "- run: ./test-sqlite.sh", "other"),
        ("unit-and-integration", "- run: pytest", "docs"),
        ("test-and-lint", "- run: pytest", "coverage"),
        ("lint-test", "- run: pytest", "test-minimal"),
        ("coverage", "- run: pytest", "build-and-e2e"),
        ("test-postgres", "- run: pytest", "lint-docs"),
        ("some", "- run: pytest", "cockroach"),
        ("some", "- run: pytest", "prereleases"),
        ("some", "- run: pytest", "functional"),
    ],
)
def test_the_everyday_job_comes_before_another(init, name, steps, other):
    files = {".github/workflows/a.yml": job("- run: pytest -q", other), CI: job(steps, name)}
    assert init(files).said.startswith(f"Read {CI}, job `{name}`")


@pytest.mark.parametrize(("name", "status"), [("redis", 0), ("test", 1)])
def test_only_the_main_jobs_servers_cast_doubt_on_a_guess(init, name, status):
    steps = "- uses: actions/download-artifact@v4\n- run: pytest"
    with_server = job(steps, name, services="{redis: {image: redis}}")
    init(CALC | {CI: with_server, ".github/workflows/main.yml": job(steps, "unit")}, status=status)


@pytest.mark.parametrize("marker", ["not benchmark", "not (integration or benchmark)"])
def test_a_leg_that_leaves_special_tests_out_is_no_special_case(init, marker):
    def leg(marker):
        return job('- run: pytest -m "${{ matrix.m }}"', "test", strategy=f"{{matrix: {{m: [{marker}]}}}}")

    written = init({".github/workflows/a.yml": leg("mongodb"), ".github/workflows/b.yml": leg(marker)})
    assert written.settings.commands == (f'pytest -m "{marker}"',)


@pytest.mark.parametrize(("flags", "first"), [("--cov", "test"), ("--pre", "other")])
def test_a_leg_that_measures_coverage_is_no_special_case(init, flags, first):
    tests = job("- run: pytest ${{ matrix.flags }}", "test", strategy=f"{{matrix: {{flags: [{flags}]}}}}")
    written = init({CI: tests, ".github/workflows/main.yml": job("- run: pytest -q", "other")})
    assert f"job `{first}`" in written.said.splitlines()[0]


@pytest.mark.parametrize(
    ("files", "command"),
    [(CALC, "python -m pytest '--ignore=their suite'"), ({"pytest.ini": ""}, "python -m pytest")],
)
def test_a_guess_leaves_out_a_submodules_tests_if_the_project_has_its_own(init, files, command):
    written = init(files | {".gitmodules": '[submodule "a"]\n\tpath = their suite\n'})
    assert written.settings.commands == (command,)


@pytest.mark.parametrize(("event", "count"), [("push", 1), ("pull_request", 2)])
@pytest.mark.parametrize("command", ["pytest -m net", "mypy"])
def test_a_job_that_a_pull_request_does_not_start_is_only_named(init, event, count, command):
    other = job(f"- run: {command}", "online", **{"if": f"github.event_name == '{event}'"})
    files = {CI: job("- run: pytest", "test"), ".github/workflows/a.yml": other}
    written = init(
        {name: text.replace("on: push", "on: [push, pull_request]") for name, text in files.items()}
    )
    assert written.settings.commands == ("pytest", command)[:count]
    assert ("does not run for a pull request" in written.said) == (event == "push")


def test_a_guess_keeps_a_submodule_that_is_named_for_the_tests(init):
    files = CALC | {".gitmodules": '[submodule "a"]\n\tpath = tests\n'}
    assert init(files).settings.commands == ("python -m pytest",)


def test_a_workflow_that_only_a_push_starts_keeps_its_jobs(init):
    other = job("- run: mypy", "types", **{"if": "github.event_name == 'push'"})
    written = init({CI: job("- run: pytest", "test"), ".github/workflows/a.yml": other})
    assert written.settings.commands == ("pytest", "mypy")


def test_a_leg_that_repeats_the_tests_with_other_packages_is_named(init):
    strategy = """{matrix: {extra: ['"--with=a<b"', '"--with=a>b"']}}"""
    written = init({CI: job("- run: uv run ${{ matrix.extra }} pytest", strategy=strategy)})
    assert written.settings.commands == ("uv run --no-sync pytest",)
    assert written.steps[0].endswith('uv pip install "a<b"')
    assert "the same tests  [ci.yml:build]: needs other install steps" in written.said


@pytest.mark.parametrize("shell", ["python", "in-a-vm {0}"])
def test_a_line_for_another_shell_is_not_taken_for_the_tests(init, shell):
    other = job(f"- name: Run tests\n  shell: {shell}\n  run: go()", "system")
    written = init({CI: job("- run: pytest", "direct"), ".github/workflows/other.yml": other})
    assert written.settings.commands == ("pytest",)


def test_a_full_job_comes_before_a_light_one(init):
    files = {
        ".github/workflows/check.yml": job("- run: pip install a\n- run: pytest -m core", "check-lite"),
        CI.replace("ci", "main"): job("- run: pip install b\n- run: pytest", "check-full"),
    }
    assert init(files).settings.commands == ("pytest",)


def two_jobs(one, other):
    (name, command), (other_name, other_command) = one, other
    second = job(f"- run: pip install .[b]\n- run: {other_command}", other_name).partition("jobs:\n")[2]
    return {CI: job(f"- run: pip install .[a]\n- run: {command}", name) + second}


SUITE = {"tests/cdk/test_a.py": "", **{f"tests/unit/test_{number}.py": "" for number in range(12)}}


@pytest.mark.parametrize(
    ("few", "whole"),
    [
        (("cdktests", "pytest --verbose tests/cdk"), ("prcheck", "pytest")),
        (("hsm-tests", "pytest -m hsm"), ("pytest-coverage", "pytest tests")),
        (("doctest", "make -C docs doctest"), ("pytest-coverage", "pytest -m 'not slow'")),
        (("smoke-tests", "pytest -x"), ("pytest-coverage", "pytest tests/unit")),
    ],
)
def test_a_job_that_selects_a_few_tests_is_not_taken_for_the_suite(init, few, whole):
    assert init(SUITE | two_jobs(few, whole)).settings.commands == (whole[1],)


def test_a_few_unit_tests_come_before_many_that_need_more(init):
    files = SUITE | two_jobs(("e2e", "pytest"), ("quick", "pytest tests/cdk"))
    assert init(files).settings.commands == ("pytest tests/cdk",)


def test_a_job_called_unit_stands_in_for_one_that_tests_a_built_package(init):
    built = job("- uses: actions/download-artifact@v4\n- run: pytest tests/cdk", "test")
    files = {CI: built + job("- run: pytest tests/unit", "unit").partition("jobs:\n")[2]}
    assert init(SUITE | files).settings.commands == ("pytest tests/unit",)


def test_a_step_that_only_sources_a_script_is_judged_by_that_script(init):
    steps = "- run: source ci/a.sh\n- run: source ci/b.sh\n- run: . ci/c.sh\n- run: . ci/a.sh && pytest"
    scripts = {"ci/a.sh": "pip install .", "ci/b.sh": "docker run -d redis", "ci/c.sh": "export A=1"}
    written = init({CI: job(steps), **scripts})
    assert (written.steps[0], written.settings.commands) == ("source ci/a.sh", (". ci/a.sh && pytest",))
    assert "source ci/b.sh  [ci.yml:build, step 2]: leaves a process running" in written.said


def test_an_environment_of_tox_that_only_a_run_knows_becomes_py(init):
    steps = "- {id: env, run: ./name >> $GITHUB_OUTPUT}\n- run: TOXENV=${{ steps.env.outputs.name }} tox"
    written = init({CI: job(steps)})
    assert (written.settings.commands, "so `py` was taken" in written.said) == (("TOXENV=py tox",), True)


def test_a_script_that_patches_the_tests_is_no_test(init):
    written = init({CI: job("- run: python patch-doctest.py\n- run: pytest"), "patch-doctest.py": ""})
    assert (written.steps, written.settings.commands) == (["python patch-doctest.py"], ("pytest",))


def test_the_only_tests_of_a_language_are_taken_though_they_measure_coverage(init):
    files = two_jobs(("test-python", "pytest"), ("test", "cargo llvm-cov"))
    assert init(files).settings.commands == ("pytest", "cargo llvm-cov")


def test_packages_of_the_system_between_two_suites_make_no_second_set_up(init):
    steps = "- run: pytest a\n- run: sudo apt-get update && sudo apt-get install tool\n- run: pytest b"
    assert init({CI: job(steps)}).settings.commands == ("pytest a", "pytest b")


def test_tests_after_an_uninstall_need_a_second_set_up(init):
    written = init({CI: job("- run: pytest\n- run: pip uninstall -y redis\n- run: pytest -m 'not redis'")})
    assert (written.steps, written.settings.commands) == ([], ("pytest",))


def test_a_tools_version_and_a_scan_are_no_lines_and_no_set_up(init):
    written = init({CI: job("- run: semgrep scan\n- run: cargo fmt -- --version\n- run: pytest")})
    assert (written.steps, written.settings.commands) == ([], ("pytest",))


@pytest.mark.parametrize(
    "everyday",
    [
        ("quick", "pytest --ignore tests/cdk"),
        ("unit-and-smoke-tests", "pytest"),
        ("test", "pytest -m offline"),
    ],
)
def test_the_everyday_job_is_not_taken_for_a_narrow_one(init, everyday):
    written = init(SUITE | two_jobs(("test-minimum", "pytest tests"), everyday))
    assert written.settings.commands == (everyday[1],)


def test_a_sourced_script_is_no_test_for_its_name(init):
    files = {CI: job("- run: source test_env.sh\n- run: pytest"), "test_env.sh": "export A=1\n"}
    assert init(files).settings.commands == ("pytest",)


def test_a_sourced_script_that_runs_something_may_be_the_tests_by_its_name(init):
    files = {CI: job("- run: source run_tests.sh"), "run_tests.sh": "python all_of.py\n"}
    assert init(files).settings.commands == ("source run_tests.sh",)


def test_the_only_tests_of_a_language_stay_out_if_they_need_a_special_tool(init):
    files = two_jobs(("test-python", "pytest"), ("test", "cargo miri test"))
    assert init(files).settings.commands == ("pytest",)


def test_an_environment_of_tox_may_select_a_few_tests(init):
    files = two_jobs(("cdktests", "tox -e cdk"), ("prcheck", "pytest"))
    files["tox.ini"] = "[testenv:cdk]\ncommands = pytest tests/cdk\n"
    assert init(SUITE | files).settings.commands == ("pytest",)
