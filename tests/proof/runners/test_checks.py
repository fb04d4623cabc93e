"""Which commands are linters, and which may run one."""

import json

import pytest

from bot.proof.runners import is_check, linter_in


@pytest.mark.parametrize(
    "command",
    [
        "ruff check src tests && .venv/bin/mypy 2>&1",
        "cd web && npm run test:types",
        "uv run --group dev python3.12 -m flake8",
        "cargo +nightly check --tests",
        "make -C api lint typecheck",
        "yarn dlx -p typescript tsc",
        "npm exec -p typescript tsc",
        "cargo --workspace clippy",
        "coverage run --branch -m mypy",
        "./gradlew spotlessCheck",
        "tox -e lint,type",
        'test -z "$(gofmt -l .)"',
        "uv run --python 3.12 mypy src",
        "uv --directory backend run --only-group dev mypy",
        "poetry -C api run basedpyright",
        "uvx ruff@0.15 check",
        "pixi run -e dev ruff check",
        "timeout 60 python -W error -m mypy",
        "npx --package typescript tsc",
        "pnpm dlx eslint",
        "yarn workspace web lint",
        "php vendor/bin/phpstan",
        "rustup run nightly cargo fmt --check",
        "cargo hack clippy",
        "go run honnef.co/go/tools/cmd/staticcheck@latest ./...",
        "just lint src",
        "tox -f lint",
        "tox --env lint -- -f json",
        "nox -f noxfile.py --session=lint",
        "pnpm -w exec tsc --noEmit",
        "mvn checkstyle:check -P ci -s settings.xml",
        "uvx -c constraints.txt ruff==0.5 check",
        "poetry poe lint",
        "cargo make lint",
        "python3.13t -m mypy .",
        "make _lint",
        "ruff check $(git ls-files | grep '.py$')",
        "git ls-files '*.sh' | xargs -n 9 shellcheck | tee log",
        "find . -name '*.sh' -exec shellcheck {} +",
        "TOXENV=typing tox",
        "export TOXENV=typing && tox",
    ],
)
def test_a_check_is_recognised(command):
    assert is_check(command)


@pytest.mark.parametrize(
    "command",
    [
        "ruff check && pytest",
        "make lint test",
        "make check",
        "pytest -k mypy",
        "./bin/format in.txt | grep -q ok",
        "invoke lint test",
        r"find . -exec ruff check {} \; -exec pytest {} \;",
        "ls tests/*.py | xargs pytest",
        "mypy && grep -q done log",
        "uv run --only-group lint pytest",
        "uv run nox -s lint tests",
        "uv run make lint test",
        "mvn spotless:check test",
        "cargo -p lint test",
        "export TOXENV=lint && export TOXENV=py && tox",
        "python test_format.py",
        "'",
        "",
    ],
)
def test_a_command_that_may_run_tests_is_not_a_check(command):
    assert not is_check(command)


@pytest.mark.parametrize("table", ["", "feature.a.tasks", "target.linux-64.tasks"])
def test_a_task_of_pixi_is_a_linter_only_if_every_definition_is(table):
    files = {"pixi.toml": "[tasks]\nqa = 'mypy'\n" + (table and f"[{table}]\nqa = 'pytest'")}
    assert is_check("pixi run -e a qa", lambda path: files.get(path, "")) is not bool(table)


def test_a_word_after_an_environment_of_tox_is_its_argument():
    files = {"tox.ini": "[testenv]\ncommands = pytest\n[testenv:qa]\ncommands = mypy {posargs}"}
    assert is_check("tox -e qa src", lambda path: files.get(path, ""))
    assert not is_check("tox -e qa,py", lambda path: files.get(path, ""))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("tox.ini", "[tox]\nlabels =\n  static = a, b\n  all = a, py\n"),
        ("tox.ini", "[testenv:{a,b}]\nlabels = static, all\n[testenv:py]\nlabels = all\n"),
        ("tox.toml", "labels = {static = ['a', 'b'], all = ['a', 'py']}"),
        ("tox.toml", "env.a.labels = ['static', 'all']\nenv.py.labels = ['all']"),
    ],
)
def test_a_label_of_tox_is_read_as_its_environments(name, labels):
    commands = {"testenv": "pytest", "testenv:a": "mypy", "testenv:b": "flake8"}
    files = {"tox.ini": "".join(f"[{section}]\ncommands = {line}\n" for section, line in commands.items())}
    files[name] = files.get(name, "") + labels
    assert is_check("tox run -m static", lambda path: files.get(path, ""))
    for other in ("all", "static all", "static unknown"):
        assert not is_check(f"tox -m {other}", lambda path: files.get(path, ""))


def test_a_label_that_every_environment_has_is_not_read():
    files = {"tox.ini": "[testenv]\nlabels = all\n[testenv:a]\nlabels = all\ncommands = mypy\n"}
    assert not is_check("tox -m all", lambda path: files.get(path, ""))


def test_a_script_of_hatch_is_read_in_the_environment_that_the_command_names():
    files = {"hatch.toml": "[envs.default.scripts]\ncheck = 'pytest'\n[envs.qa.scripts]\ncheck = 'mypy'"}
    assert is_check("hatch -e qa run check", lambda path: files.get(path, ""))
    assert not is_check("hatch run check", lambda path: files.get(path, ""))


@pytest.mark.parametrize(
    ("command", "may"),
    [
        ("mypy && ./test.sh", True),
        ("bash -c 'mypy src'", True),
        ("python -m pre_commit run -a", True),
        ("uv run --unknown value ruff check", True),
        ("make lint test", True),
        ("make all", True),
        ("make vetted", True),
        ("sh -c 'mypy && ./t.sh'", True),
        ("tsc --noEmit && node test.js", True),
        ("cargo fmt --check && ./test.sh", True),
        ("run-s test:lint test:unit", True),
        ("nox -s qa -R", True),
        ("npm test", True),
        ("npm run smoke", False),
        ("tox", True),
        ("tox -e py", False),
        ("sh types.sh", False),
        ("make test", False),
        ("./test_lint.sh", False),
        ("./lint/compare.sh blacklist", False),
    ],
)
def test_a_command_may_run_a_linter_if_any_word_names_one(command, may):
    files = {
        "Makefile": "all: test\n\tshellcheck *.sh\ntest:\n\t# after ruff\n\techo no typos\n\t./compare\n"
        "vetted: types\ntypes:\n\t./a\n",
        "package.json": '{"scripts": {"test": "./a", "pretest": "eslint .", "smoke": "npm run smoke"}}',
        "tox.ini": "[tox]\nenvlist = py,lint\n",
        "types.sh": "./compare",
    }
    assert bool(linter_in(command, lambda path: files.get(path, ""))) == may


def test_a_linter_is_found_at_any_depth():
    files = {f"{number}.sh": f"sh {number + 1}.sh" for number in range(9)} | {"9.sh": "ruff check"}
    assert linter_in("sh 0.sh", lambda path: files.get(path, "")) == "ruff"


def test_the_word_that_names_a_linter_is_in_the_command():
    assert linter_in("cargo check && ./test.sh") == "cargo check"


def _package(script):
    return json.dumps({"scripts": {"verify": script}})


@pytest.mark.parametrize("own", ["mypy", "pytest"])
@pytest.mark.parametrize(
    ("command", "file", "text"),
    [
        ("npm --prefix web run verify", "package.json", _package),
        ("pnpm --dir=web verify", "package.json", _package),
        ("yarn --cwd web verify", "package.json", _package),
        ("make -n --directory=web verify", "Makefile", "verify:\n\t{}".format),
        ("just --justfile web/justfile verify", "justfile", "verify:\n  {}".format),
        ("poe -C web verify", "pyproject.toml", "[tool.poe.tasks]\nverify = '{}'".format),
        ("task -d web verify", "Taskfile.yml", "tasks: {{verify: {}}}".format),
        ("task --taskfile web/Taskfile.yml verify", "Taskfile.yml", "tasks: {{verify: [{}]}}".format),
    ],
)
def test_a_task_is_read_from_the_file_that_the_command_points_to(command, file, text, own):
    files = {f"web/{file}": text(own), file: text("pytest" if own == "mypy" else "mypy")}
    assert is_check(command, lambda path: files.get(path, "")) is (own == "mypy")


@pytest.mark.parametrize(
    "start", ["npm -w web run", "pnpm --filter=web", "pnpm -F web", "yarn workspace web"]
)
def test_a_members_script_is_not_that_of_the_top(start):
    read = {"package.json": _package("eslint")}.get
    assert not is_check(f"{start} verify", lambda path: read(path, ""))
    assert is_check(f"{start} lint", lambda path: read(path, ""))


@pytest.mark.parametrize(
    ("task", "only_checks", "linter"),
    [
        ("{cmds: ['{{.RUN}} mypy {{.CLI_ARGS}}']}", True, "mypy"),
        ("{cmd: '{{ .RUFF }} check'}", True, "ruff"),
        ("{cmds: [{task: first}, {cmd: ./t.sh}]}", False, "flake8"),
        ("{deps: [first], cmds: [./t.sh]}", False, "flake8"),
        ("{cmds: [./t.sh, 7, {defer: [1]}], deps: [{task: [x]}]}", False, ""),
        ("{cmds: [", False, ""),
    ],
)
def test_a_taskfile_is_read(task, only_checks, linter):
    files = {"Taskfile.yaml": f"vars: {{RUN: uv run}}\ntasks:\n  first: flake8\n  verify: {task}"}
    assert is_check("task verify", lambda path: files.get(path, "")) is only_checks
    assert linter_in("task verify", lambda path: files.get(path, "")) == linter


@pytest.mark.parametrize("shell", ["bash -c", "sh -ec", "uv run bash -lc"])
def test_a_script_on_the_command_line_is_read(shell):
    assert is_check(f"{shell} 'cd src && mypy .'")
    assert not is_check(f"{shell} 'mypy . && pytest'")
