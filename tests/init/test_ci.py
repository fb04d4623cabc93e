"""`init` on repositories that have CI."""

import codecs
import copy
import json
import random
import subprocess
import textwrap

import pytest
import yaml

from bot.cli import main
from bot.init.command import WORKFLOW
from bot.init.planner import make_plan
from bot.init.project import Project
from bot.init.settings_file import render_settings
from bot.init.workflow import render_plan
from sandbox.backends.services import Service, parse_service
from tests.init.written import CI, NEW_KEYS, Written, job
from tests.init.written import init as init
from tests.support.needs import program
from tests.support.repos import CALC, make_repo, write
from tests.support.runs import base_environ

EVERYTHING = """
on: [push, pull_request]
env: {MODE: strict, FORCE_COLOR: 1, DEPLOY_KEY: "${{ secrets.DEPLOY_KEY }}"}
jobs:
  style:
    runs-on: ubuntu-latest
    steps: [{run: ruff check .}]
  coverage:
    runs-on: ubuntu-latest
    steps: [{run: pytest --cov}]
  shared:
    uses: octo/shared/.github/workflows/check.yml@v1
  everything:
    runs-on: ${{ matrix.os }}
    defaults: {run: {working-directory: api}}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-24.04]
        python: [3.9, 3.10, 3.11, pypy3.11]
    services:
      db:
        image: postgres:17
        env: {POSTGRES_PASSWORD: a test, LICENCE: "${{ secrets.LICENCE }}"}
        ports: ["5433:5432"]
        options: --health-cmd "pg_isready -q" --health-retries 5
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: recursive
          fetch-depth: 0
          ref: ${{ github.event.pull_request.head.sha }}
          token: ${{ secrets.PAT }}
      - uses: actions/checkout@v5
        with: {repository: octo/other}
      - uses: actions/setup-python@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa # v6.0.0
        with: {python-version: "${{ matrix.python }}", cache: pip, token: "${{ github.token }}"}
      - uses: actions/cache@v4
        id: cache
      - if: runner.os == 'Windows'
        run: choco install make
      - if: steps.cache.outputs.cache-hit != 'true'
        run: |
          # not ${{ secrets.IN_A_COMMENT }}
          pip install -e '.[test]'
          git fetch origin main
          python server.py &
          echo "${{ github.event.pull_request.title }}" > title
          fetch-data --key "$DEPLOY_KEY"
      - run: python generate.py ${{ matrix.python }}
      - run: python manage.py migrate
      - run: pytest -q
        env: {API_KEY: "${{ secrets.API_KEY }}", URL: "postgres://localhost:5433/db"}
      - uses: codecov/codecov-action@v5
      - uses: actions/upload-artifact@v4
      - run: twine upload dist/*
"""


def test_the_job_that_tests_is_carried_over(init):
    written = init({CI: EVERYTHING})
    checkout, python, install, generate, _ = written.job["steps"]

    assert (written.job["runs-on"], written.text.count("ubuntu-24.04")) == ("ubuntu-24.04", 1)
    assert checkout["with"] == {"persist-credentials": False, "submodules": "recursive", "fetch-depth": 0}
    assert python["with"] == {"python-version": "3.10"}
    assert f"{'a' * 40} # v6.0.0\n" in written.text
    assert install["run"].strip() == "pip install -e '.[test]'"
    assert generate == {
        "run": "python generate.py 3.10",
        "working-directory": "api",
        "env": {"MODE": "strict"},
    }
    assert written.settings.test_command == (
        "(cd api && python generate.py 3.10) && (cd api && python manage.py migrate) && cd api && pytest -q",
        "ruff check .",
    )
    assert written.settings.env == {
        "GITHUB_ACTIONS": "true",
        "MODE": "strict",
        "URL": "postgres://localhost:5432/db",
    }
    assert [*map(parse_service, written.settings.services)] == [
        Service("postgres:17", (5432,), "pg_isready -q", ("POSTGRES_PASSWORD=a test",))
    ]
    assert "test-command" not in written.text
    assert written.text.count("secrets.") == 1


def test_it_says_where_each_step_came_from_and_why_the_rest_stayed_out(init):
    lines = init({CI: EVERYTHING}).said.splitlines()
    expected = {
        f"{CI}, job `everything`": "python=3.10",
        "python generate.py 3.10": "step 7]",
        "octo/shared/.github/workflows/check.yml@v1": "reusable workflow in another repository",
        "actions/checkout@v5": "fetches another ref",
        "git fetch origin main": "fetches another ref",
        "python server.py &": "leaves a process running",
        "> title": "uses `github.event`",
        "fetch-data": "uses a secret",
        "`API_KEY`": "uses a secret",
        "`token`": "uses `github.token`",
        "codecov/codecov-action": "reports coverage",
        "actions/upload-artifact": "uploads",
        "twine upload": "publishes",
    }
    assert not [what for what, why in expected.items() if not any(what in x and why in x for x in lines)]


def test_the_projects_steps_are_in_a_job_that_cannot_write_unless_one_job_is_asked_for(init):
    three = init({CI: EVERYTHING}, "--action=acme/judge@v2")
    one = init({}, "--one-job")
    jobs = yaml.safe_load(three.text)["jobs"]

    assert set(three.job["permissions"].values()) == {"read"}
    assert [step["uses"] for step in jobs["publish"]["steps"]] == ["acme/judge/publish@v2"]
    assert list(yaml.safe_load(one.text)["jobs"]) == ["gate", "agent"]
    assert one.job["permissions"]["contents"] == "write"
    assert (one.steps, one.settings) == (three.steps, three.settings)


def test_prove_gets_the_same_steps_on_the_default_branch_and_no_secret(init, tmp_path):
    agent = init({CI: EVERYTHING})
    (tmp_path / WORKFLOW).unlink()
    prove = init({}, "--prove")
    checkout, *steps, glovebox = prove.job["steps"]

    assert (steps, prove.settings) == (agent.job["steps"][1:-1], agent.settings)
    assert checkout["with"] == agent.job["steps"][0]["with"] | {
        "ref": "${{ github.event.repository.default_branch }}"
    }
    assert glovebox["with"]["command"] == "prove"
    assert "secrets." not in prove.text
    assert not (tmp_path / WORKFLOW).exists()


@pytest.mark.parametrize("flags", [(), ("--one-job",), ("--prove",)])
def test_the_workflow_passes_actionlint(init, tmp_path, flags):
    write(tmp_path, {"out.yml": init({CI: EVERYTHING}, *flags).text})
    done = subprocess.run(
        [program("actionlint"), *NEW_KEYS, tmp_path / "out.yml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("command", "steps", "test"),
    [
        ("pip install . && pytest", ["pip install ."], "pytest"),
        ("cargo test -- --nocapture", ["cargo test --no-run -- --nocapture"], "cargo test -- --nocapture"),
        ("go test ./...", ["go mod download"], "go test ./..."),
        ("tox", ["tox -e py --notest"], "tox -e py"),
        ("pipx run nox -s unit", ["pipx install nox\nnox -s unit --install-only"], "nox -s unit -R"),
        (
            "uvx --with tox-uv tox -e py",
            ["uv tool install --with tox-uv tox\ntox -e py --notest"],
            "tox -e py",
        ),
        (
            "uv run --extra x --with pytest pytest -q",
            ["uv run --extra x python --version\nuv venv --allow-existing\nuv pip install pytest"],
            "uv run --no-sync pytest -q",
        ),
        ("uv run -p 3.12 bash test.sh", ["uv run -p 3.12 python --version"], "uv run --no-sync bash test.sh"),
        (
            "uv run --directory api --exact --extra x --env-file ci.env pytest",
            ["uv run --directory api --extra x --env-file ci.env python --version"],
            "uv run --no-sync --directory api --env-file ci.env pytest",
        ),
        (
            "uv --project api run pytest",
            ["uv run --project api python --version"],
            "uv run --no-sync --project api pytest",
        ),
        (
            "uv run --project api --with a pytest",
            ["uv run --project api python --version\nuv run --no-sync --project api uv pip install a"],
            "uv run --no-sync --project api pytest",
        ),
        ("cargo build; cargo test", ["cargo build", "cargo test --no-run"], "cargo test"),
        ("cargo build; pytest", ["cargo build"], "cargo build && pytest"),
        ("cargo build --target b; pytest", ["cargo build --target b"], "pytest"),
        ("poetry env use 3.12; poetry run pytest", ["poetry env use 3.12"], "poetry run pytest"),
        ("python setup.py build install; pytest", ["python setup.py build install"], "pytest"),
        (
            "cargo test --doc -- --help; cargo test --doc",
            ["cargo test --doc -- --help", "cargo fetch"],
            "cargo test --doc",
        ),
        ("pip install .; pytest; pip uninstall a; pytest -x", ["pip install ."], "pytest"),
        ("make tests; ./tests/run", [], "make tests && ./tests/run"),
        ("test/ci-setup.sh; test/unit/ci-unix.sh", ["test/ci-setup.sh"], "test/unit/ci-unix.sh"),
        ("make a; make clean; make b; make check", ["make a\nmake clean\nmake b"], "make b && make check"),
        ("cmake . || rm -r a; ctest", ["cmake . || rm -r a"], "{ cmake . || rm -r a; } && ctest"),
        ("./test.sh; git diff --exit-code", [], "git add --all && ./test.sh && git diff --exit-code"),
        ("./gradlew check", ["./gradlew check --no-daemon || true"], "./gradlew check --offline"),
        ("npm ci; npm run build; npm test", ["npm ci\nnpm run build"], "npm run build && npm test"),
    ],
)
def test_what_needs_the_network_moves_to_the_runner(init, command, steps, test):
    written = init({CI: job(f"- run: {command}")})
    assert (written.steps, written.settings.test_command) == (steps, (test,))


def test_a_c_test_line_builds_from_a_fresh_copy(init, tmp_path):
    steps = """
        - run: |
            mkdir build && cd build
            cc ../a.c -o a $FLAGS
          env: {FLAGS: -DSTATUS=7}
        - run: ./run_tests.sh
    """
    files = {CI: job(steps), "a.c": "int main(void) { return STATUS; }", "run_tests.sh": "build/a"}
    (line,) = init(files).settings.test_command
    (tmp_path / "run_tests.sh").chmod(0o755)
    assert [subprocess.run(["bash", "-c", line], cwd=tmp_path).returncode for _ in range(2)] == [7, 7]


def test_tox_runs_the_test_environments_that_its_github_plugin_would(init):
    steps = "- uses: actions/setup-python@v6\n  with: {python-version: 3.12}\n- run: tox"
    tox_ini = "[gh-actions]\npython =\n    3.11: py311\n    3.12: py312, docs\n"
    tox_ini += "[tox]\nenvlist = docs, py{311,312}-{crypto,plain}\n  py312{,-crypto}-mypy\n"
    assert init({CI: job(steps), "tox.ini": tox_ini}).settings.test_command == (
        "tox -e py312-crypto,py312-plain",
    )


def test_a_suite_from_another_branch_gives_way_to_the_local_one(init):
    makefile = "test-all: suite\nsuite:\nifdef A\n\tgit worktree add suite suite\nendif\n"
    written = init({CI: job("- run: make test-all\n- run: make test"), "Makefile.am": makefile})
    assert written.settings.test_command == ("make test",)


@pytest.mark.parametrize(
    ("test", "installer", "runner"),
    [("pytest", "python -m pip", ""), ("uv run --no-sync tox -e py", "uv pip", "uv run --no-sync ")],
)
def test_an_extension_is_rebuilt(init, test, installer, runner):
    written = init({CI: job(f"- run: pip install -e .\n- run: {test}"), "setup.py": "setup(ext_modules=[a])"})
    assert written.steps[-1] == f"{installer} install setuptools"
    assert written.settings.test_command == (
        f"{runner}python setup.py --quiet build_ext --inplace && {test}",
    )


def test_an_extension_is_not_built_twice_if_the_tests_import_its_build(init):
    test = "PYTHONPATH=$(echo build/lib.*) pytest"
    files = {CI: job(f"- run: python setup.py build\n- run: {test}"), "setup.py": "setup(ext_modules=[a])"}
    assert init(files).settings.test_command == (f"python setup.py build && {test}",)


def test_a_variable_that_a_step_exports_reaches_the_sandbox(init):
    written = init({CI: job('- run: echo "DATA=$PWD/data" >> $GITHUB_ENV\n- run: pytest')})
    assert written.settings.env["DATA"] == "${{ env.DATA }}"
    assert "${{" not in written.toml


def test_a_line_has_no_expression_left(init):
    steps = """
        - id: names
          run: echo "out=${{ github.workspace }}/build" >> "$GITHUB_OUTPUT"
        - run: ctest --test-dir ${{ steps.names.outputs.out }}
    """
    assert init({CI: job(steps)}).settings.test_command == (
        'export GITHUB_WORKSPACE="$PWD" && ctest --test-dir ${GITHUB_WORKSPACE}/build',
    )


def test_copilots_steps_are_the_set_up_only_where_no_job_tests(init):
    copilot = job("- run: pip install -r agent.txt", "copilot-setup-steps")
    written = init({".github/workflows/copilot-setup-steps.yml": copilot, **CALC})
    assert (written.steps, written.settings.commands) == (["pip install -r agent.txt"], ("python -m pytest",))
    written = init({CI: job("- run: pip install .\n- run: pytest -q")})
    assert (written.steps, written.settings.commands) == (["pip install ."], ("pytest -q",))


def test_local_actions_and_workflows_are_read_under_the_same_rules(init):
    action = """
        inputs: {extra: {default: none}, key: {}}
        runs:
          using: composite
          steps:
            - {run: "pip install .[${{ inputs.extra }}]", shell: bash}
            - {run: "login ${{ inputs.key }}", shell: bash}
    """
    steps = """
        - uses: ./.github/actions/prepare
          with: {extra: "${{ inputs.extra }}", key: "${{ github.token }}"}
        - run: pytest
    """
    written = init(
        {
            CI: "on: push\njobs:\n  call: {uses: ./.github/workflows/inner.yml, with: {extra: fast}}",
            ".github/workflows/inner.yml": job(steps).replace("on: push", "on: workflow_call"),
            ".github/actions/prepare/action.yml": textwrap.dedent(action),
        }
    )
    assert written.steps == ["pip install .[fast]"]
    assert "uses `github.token`" in written.said


@pytest.mark.parametrize(
    ("workflow", "named"),
    [
        (job("- uses: actions/download-artifact@v5\n- run: tox"), "needs the output of another job"),
        (job("- run: tox").replace("    steps", "    container: fedora\n    steps"), "runs in a container"),
        (job("- run: tox -e ${{ needs.a.outputs.b }}"), "needs `needs.a.outputs.b`"),
    ],
)
def test_a_job_that_cannot_be_carried_over_is_named_and_the_manifests_are_used(init, workflow, named):
    written = init({CI: workflow, **CALC}, status=1)
    assert written.settings.test_command == ("python -m pytest",)
    assert named in written.said


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("on: push\njobs:\n\ta: b\n", "does not parse, at line 3"),
        ("a: b\nc: \x07\n", "does not parse, at line 2"),
        ("a: !!python/object/apply:os.getcwd []", "does not parse, at line 1"),
        ("on: push\nJobs: {a: {}}", "has no `jobs`"),
        ("", "is not a YAML mapping"),
        ("a: &a [*a]", "is too large"),
    ],
)
def test_a_workflow_that_does_not_parse_is_named_and_the_rest_go_on(init, content, cause):
    written = init({".github/workflows/a.yml": content, CI: job("- run: make test")})
    assert f".github/workflows/a.yml: {cause}" in written.said
    assert written.settings.test_command == ("make test",)


def test_a_workflow_saved_on_windows_gives_the_same_result(init):
    clean, windows = init({CI: EVERYTHING}), EVERYTHING.replace("\n", "\r\n")
    for saved in (codecs.BOM_UTF8 + windows.encode(), windows.encode("utf-16")):
        assert init({CI: saved}) == clean


def test_a_value_of_the_wrong_type_anywhere_gives_a_workflow_all_the_same(tmp_path):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    chance, project = random.Random(0), Project(tmp_path, "", frozenset([CI]))
    wrong = [None, True, "", "${{", "'(<<", [], [None], ["a", {}], {}, {"a": ["b"]}, {1: None}]
    for _ in range(40):
        workflow = yaml.safe_load(EVERYTHING.replace("on: [push", "'on': [push"))
        for owner, key in chance.sample(list(places(workflow)), 6):
            owner[key] = copy.deepcopy(chance.choice(wrong))
        write(tmp_path, {CI: json.dumps(workflow)})
        plan = make_plan(project)
        text = render_plan(plan, "octo/glovebox@v1")
        assert Written(text, render_settings(plan)).settings
        assert text.count("secrets.") == 1


def test_the_user_can_name_the_job_or_ignore_the_ci(init):
    assert init({CI: EVERYTHING}, "--job=ci.yml:coverage").settings.test_command[0] == "pytest --cov"
    assert init(CALC, "--no-ci").settings.test_command == ("python -m pytest",)
    assert "ci.yml:everything" in init({}, "--job=nothing", status=2).said


def test_its_own_workflow_is_not_read_back(tmp_path):
    repo = make_repo(tmp_path, {CI: job("- run: mvn test", "a"), "pom.xml": ""})
    assert [main(["init", f"--repo={repo}"], base_environ()) for _ in range(2)] == [0, 0]
    assert "mvn test --offline" in Written.read(repo).settings.commands


def test_its_own_prove_workflow_is_not_read_back_under_a_forks_name(tmp_path):
    repo = make_repo(tmp_path, {"pom.xml": ""})
    words = ["init", f"--repo={repo}", "--prove", "--action=acme/judge@v1"]
    assert [main(words, base_environ()) for _ in range(2)] == [0, 0]


def test_variables_of_any_name_and_value_give_a_file_that_is_read(init):
    step = """- {run: pytest, env: {model: small, EMPTY: '', QUOTED: "it's \\"a\\" #1", my-name: a}}"""
    settings = init({CI: job(step)}).settings
    assert settings.commands == ("export model=small && pytest",)
    assert (settings.env["EMPTY"], settings.env["QUOTED"]) == ("", 'it\'s "a" #1')
