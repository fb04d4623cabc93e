"""`init` takes all of CI's tests, or says which it does not."""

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
    written = init(sharded(matrix, step) | {"tests/docs/a.txt": ""})
    assert sorted(written.settings.commands) == commands


@pytest.mark.parametrize(
    "files",
    [
        sharded(f"n: {list(range(30))}", "run: ./test.sh ${{ matrix.n }}"),
        sharded("n: [a, b]", "run: pip install .[${{ matrix.n }}] && pytest tests/${{ matrix.n }}"),
        sharded("n: '${{ fromJSON(needs.plan.outputs.shards) }}'", "run: ./test.sh ${{ matrix.n }}"),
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


def test_a_harmless_expression_does_not_lose_the_job(init):
    steps = """
        - run: echo "${{ github.actor }}" > who
        - run: bash scripts/test.sh "Coverage for ${{ github.sha }}"
    """
    assert init({CI: job(steps)}).settings.commands == ('bash scripts/test.sh "Coverage for HEAD"',)


def test_a_script_that_asks_whether_it_is_in_ci_gets_the_same_answer(init):
    assert init({CI: job("- run: scripts/test")}).settings.env == {"GITHUB_ACTIONS": "true"}


def test_tabs_that_yaml_allows_are_read(init):
    written = init({CI: job("- run: make test\t# all\n- run: flake8\t")})
    assert written.settings.commands == (
        "make test",
        "flake8",
    )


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


def test_a_feature_of_a_crate_is_not_a_part(init):
    steps = '- run: cargo test\n- run: cargo test --features "url/serde"'
    written = init({CI: job(steps), "Cargo.toml": "", "url/Cargo.toml": ""})
    assert len(written.settings.commands) == 2
    assert "[[suite]]" not in written.toml


@pytest.mark.parametrize(
    ("shell", "status"), [('script -q -e -c "bash -e {0}"', 0), ("xvfb-run bash {0}", 0), ("fish {0}", 1)]
)
def test_a_step_is_read_if_a_wrapper_starts_its_shell(init, shell, status):
    written = init({CI: job(f"- {{run: pytest -x, shell: '{shell}'}}")}, status=status)
    assert ("pytest -x" in written.toml) == (status == 0)


def test_a_plugin_that_is_installed_after_the_tests_does_not_reach_them(init):
    steps = "- run: pip install .\n- run: pytest\n- run: calc install a-plugin\n- run: ./test-plugin.sh"
    assert init({CI: job(steps)}).settings.commands == ("pytest", "./test-plugin.sh")
    written = init({"pyproject.toml": "[project.scripts]\ncalc = 'calc:main'\n"})
    assert (written.settings.commands, written.steps) == (("pytest",), ["pip install ."])
    assert "./test-plugin.sh  [ci.yml:build]: CI installs or cleans again before it" in written.said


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


def test_one_more_command_on_another_version_is_no_share_of_the_suite(init):
    steps = "- run: pytest\n- {run: pytest --mypy tests, if: matrix.python == '3.11'}"
    files = {CI: job(steps, strategy="{matrix: {python: ['3.11', '3.12']}}"), "tests/test_a.py": ""}
    assert "pytest --mypy tests  [ci.yml:build]: needs other versions" in init(files).said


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


def test_a_line_repeats_no_command_that_needs_root(init):
    written = init({CI: job("- run: sudo /etc/init.d/mysql start\n- run: sudo mysql -e a\n- run: pytest")})
    assert written.settings.commands == ("pytest",)
    assert "Your CI starts `sudo /etc/init.d/mysql start`" in written.said


@pytest.mark.parametrize("action", ["pypa/hatch@install", "abatilo/actions-poetry@v4"])
def test_an_action_that_is_named_for_its_tool_is_taken(init, action):
    assert init({CI: job(f"- uses: {action}\n- run: pytest")}).steps == [action]


def test_commands_that_differ_only_in_numbers_share_a_row(init):
    matrix = "{matrix: {env: [py310, py311, py312, py313, pypy3]}}"
    said = init({CI: job("- run: tox -e ${{ matrix.env }}", strategy=matrix)}).said
    assert "tox -e py311 (and 2 like it)  [ci.yml:build]" in said
    assert "tox -e pypy3  [ci.yml:build]" in said


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("serve > log 2>&1 &\\nsleep 1\\npytest", "(serve > log 2>&1 &) && sleep 1 && pytest"),
        (
            "serve &\\nuntil nc localhost\\ndo sleep 1\\ndone\\npytest",
            "(serve &) && until nc localhost; do sleep 1; done && pytest",
        ),
        ("sudo serve &\\nsleep 1\\npytest", "pytest"),
        ("twine upload a &\\npytest", "pytest"),
        ("docker run a &\\npytest", "pytest"),
        ("while ! mysqladmin ping; do sleep 5; done\\npytest", "pytest"),
    ],
)
def test_a_line_starts_the_server_of_its_own_step_and_waits_for_no_other(init, script, line):
    written = init({CI: job(f'- run: "{script}"')})
    assert (written.settings.commands, written.steps) == ((line,), [])


def test_a_loop_that_retries_an_install_is_a_step(init):
    loop = "until npm ci; do sleep 5; done"
    assert init({CI: job(f"- run: {loop}\n- run: npm test")}).steps == [loop]


def test_work_that_a_step_waits_for_is_no_server(init):
    written = init({CI: job('- run: "make -C a &\\nwait\\npytest"')})
    assert "make" not in written.settings.commands[0]
    assert "make -C a &  [ci.yml:build, step 1]" in written.said


def test_behave_is_a_line_beside_the_unit_tests(init):
    assert init({CI: job("- run: pytest\n- run: behave")}).settings.commands == ("pytest", "behave")


def test_a_loop_that_is_taken_for_a_wait_is_named(init):
    loop = "for n in a b; do ./fill $n localhost; sleep 1; done"
    assert (
        f"{loop}  [ci.yml:build, step 1]: only waits" in init({CI: job(f"- run: {loop}\n- run: pytest")}).said
    )


def calling(matrix, steps):
    caller = f"on: push\njobs:\n  call:\n    strategy: {{matrix: {{part: {matrix}}}}}\n"
    caller += "    uses: ./.github/workflows/part.yml\n    with: {part: '${{ matrix.part }}'}\n"
    called = job(steps, "test").replace("on: push", "on: {workflow_call: {inputs: {part: {type: string}}}}")
    return {CI: caller, ".github/workflows/part.yml": called}


def test_each_leg_that_calls_a_workflow_is_read(init):
    files = calling("[a, b]", "- {run: pytest, working-directory: '${{ inputs.part }}'}")
    written = init(files | {"a/setup.py": "", "b/setup.py": ""})
    assert written.settings.commands == ("cd a && pytest", "cd b && pytest")


@pytest.mark.parametrize(
    ("matrix", "taken", "reason"),
    [
        ("[postgres, plain]", "plain", "is a special case"),
        ("['3.11', '3.12']", "3.12", "needs other versions"),
    ],
)
def test_a_leg_that_calls_a_workflow_is_judged_by_its_own_values(init, matrix, taken, reason):
    written = init(calling(matrix, "- run: pytest --on=${{ inputs.part }}"))
    assert written.settings.commands == (f"pytest --on={taken}",)
    assert f"[part.yml:test]: {reason}" in written.said


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (job("- {name: Run tests, uses: a/tester@v1}", "test"), 1),
        (job("- {name: Decide, uses: a/all-green@v1}", "test"), 0),
        (job("- {name: Run tests, uses: a/tester@v1}", "test-android"), 0),
    ],
    ids=["the other part", "a summary", "a special case"],
)
def test_it_is_not_sure_when_another_test_job_cannot_be_read(init, other, status):
    written = init({CI: job("- run: npm test", "tests"), ".github/workflows/a.yml": other}, status=status)
    assert ("The step `Run tests` is not run" in written.said) == bool(status)


def test_a_guess_runs_every_share_of_a_matrix_that_another_job_computes(init):
    written = init(
        CALC | sharded("n: '${{ fromJSON(needs.plan.outputs.shards) }}'", "run: py.test ${{ matrix.n }}")
    )
    assert written.settings.commands == ("python -m pytest",)
    assert "which is known only in CI" in written.toml


def test_legs_that_differ_in_a_version_with_a_wildcard_are_one_run(init):
    written = init(sharded("n: ['12.*', '13.*']", "{run: pytest, env: {RICH: '${{ matrix.n }}'}}"))
    assert written.settings.commands == ("pytest",)


def test_a_workflow_that_calls_itself_is_read_once(init):
    again = f"  again:\n    strategy: {{matrix: {{n: {list(range(30))}}}}}\n    uses: ./{CI}\n"
    written = init({CI: job("- run: pytest") + again})
    assert written.settings.commands == ("pytest",)
    assert "calls itself" in written.said


def test_a_part_whose_tests_download_as_they_run_is_only_named(init):
    files = calling("[a, b]", "- {run: make test, working-directory: '${{ inputs.part }}'}")
    files |= {"a/setup.py": "", "a/Makefile": "test:\n\tpytest\n"}
    files |= {"b/setup.py": "", "b/Makefile": "test:\n\tdocker compose pull\n\tpytest\n"}
    written = init(files)
    assert written.settings.commands == ("cd a && make test",)
    assert "cd b && make test  [part.yml:test]: installs or downloads as it runs" in written.said


@pytest.mark.parametrize(
    ("steps", "python_files", "status"),
    [
        ("- run: npm test", 5, 1),
        ("- run: npm test", 4, 0),
        ("- run: npm test\n- run: pytest", 5, 0),
        ("- run: npm test\n- run: python -m twisted.trial a", 5, 0),
        ("- run: npm test\n- run: ./tests.sh", 5, 0),
        ("- run: make test", 5, 0),
    ],
)
def test_it_is_not_sure_if_no_command_runs_the_language_of_most_tests(init, steps, python_files, status):
    files = {f"tests/test_{number}.py": "" for number in range(python_files)}
    files |= {"web/a.test.ts": "", "Makefile": "test:\n\tnpm test\n\tpython all.py\n", CI: job(steps)}
    assert ("Most of the tests are in Python" in init(files, status=status).said) == bool(status)


def test_a_compilers_cache_is_left_out_with_its_variables(init):
    steps = "- uses: mozilla-actions/sccache-action@v0\n- run: cargo t"
    written = init({CI: job(steps, env="{RUSTC_WRAPPER: sccache, SCCACHE_GHA_ENABLED: true, A: b}")})
    assert written.settings.env == {"GITHUB_ACTIONS": "true", "A": "b"}
    assert (written.steps, written.settings.commands) == (["cargo t --no-run"], ("cargo t",))
    assert "sccache" not in written.text


def test_a_step_that_names_a_compilers_cache_is_left_out(init):
    assert (
        "sccache"
        not in init({CI: job("- run: echo RUSTC_WRAPPER=sccache >> $GITHUB_ENV\n- run: cargo t")}).text
    )


@pytest.mark.parametrize(
    ("command", "is_kept"),
    [
        ("rm -rf ./calc ./build", False),
        ("rm calc/*.py || true", False),
        ("cd calc; rm a.py", False),
        ("mv calc elsewhere", False),
        ("git clean -xfd", False),
        ("rm -rf build *.egg-info", True),
        ("mv made.txt calc", True),
    ],
)
def test_no_step_removes_the_users_files(init, command, is_kept):
    written = init({"calc/a.py": "", CI: job(f"- run: pip install .; {command}\n- run: pytest")})
    assert "pip install ." in written.text
    assert (command.rpartition("; ")[2] in written.text + written.toml) == is_kept
    assert ("would delete or move" in written.said) != is_kept


def test_files_of_rust_are_not_taken_for_its_tests(init):
    files = {f"src/a{number}.rs": "" for number in range(9)}
    assert "Most of the tests" not in init(files | {CI: job("- run: pytest")}).said
