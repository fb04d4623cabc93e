"""`init` takes all of CI's tests and linters, or says which it does not."""

import subprocess

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init
from tests.support.repos import CALC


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
