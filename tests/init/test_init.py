import json
import subprocess

import pytest

from bot.cli import main
from bot.init.command import WORKFLOW
from tests.init.written import NEW_KEYS, Written
from tests.support.needs import program
from tests.support.repos import CALC, make_repo, write
from tests.support.runs import base_environ

PINNED = f"octo/glovebox@{'a' * 40}"
PIP, PYTEST, IN_VENV = "python -m pip install", "python -m pytest", ". .venv/bin/activate && python -m pytest"
PYPROJECT = '[project]\nname = "calc"\nrequires-python = ">=3.11"\n'
EXTRA = '[project.optional-dependencies]\ntest = ["pytest"]\ndocs = ["sphinx"]\n'
GO = "go test ./..."
CARGO = "cargo test --workspace --offline --no-fail-fast"


def package(test=None, **more):
    return {"package.json": json.dumps({"scripts": {"test": test} if test else {}, **more})}


def within(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


# The files, something that the install steps must run, and the test commands.
PROJECTS = {
    "scripts": (CALC, f"{PIP} pytest", [PYTEST]),
    "pip": (CALC | {"pyproject.toml": PYPROJECT + EXTRA}, f"{PIP} -e '.[test]' pytest", [PYTEST]),
    "groups": ({"pyproject.toml": PYPROJECT + "[dependency-groups]\ndev = []"}, "-e . --group dev", [PYTEST]),
    "runtests.py": (
        {"setup.py": "setup()", "manage.py": "", "runtests.py": ""},
        "-e .",
        ["python runtests.py"],
    ),
    "setup.py": ({"setup.py": "setup(extras_require={'tests': []})"}, "-e '.[tests]'", [PYTEST]),
    "requirements": (
        dict.fromkeys(("requirements.txt", "requirements-dev.txt", "requirements-docs.txt"), ""),
        f"{PIP} -r requirements-dev.txt\n{PIP} -r requirements.txt\n{PIP} pytest",
        [PYTEST],
    ),
    "broken toml": ({"pyproject.toml": "[project"}, f"{PIP} pytest", [PYTEST]),
    "uv": ({"pyproject.toml": PYPROJECT + EXTRA, "uv.lock": ""}, "uv sync --frozen --extra test", [IN_VENV]),
    "poetry": ({"pyproject.toml": "[tool.poetry]\nname = 'c'"}, "--python .venv install pytest", [IN_VENV]),
    "pdm": ({"pyproject.toml": PYPROJECT + EXTRA, "pdm.lock": ""}, "pdm install --group test", [IN_VENV]),
    "pipenv": ({"Pipfile": "", ".python-version": "3.12"}, "pipenv install --dev", [IN_VENV]),
    "django": (
        {"requirements.txt": "django", "manage.py": ""},
        "-r requirements.txt",
        ["python manage.py test"],
    ),
    "npm": (package("mocha") | {"package-lock.json": "{}", ".nvmrc": "22"}, "npm ci", ["npm test"]),
    "pnpm": (
        package("tsc && vitest") | {"pnpm-lock.yaml": ""},
        "pnpm install",
        ["pnpm test"],
    ),
    "yarn": (
        package("jest", devDependencies={"jest-junit": "*"}) | {"yarn.lock": "# yarn lockfile v1"},
        "yarn install --frozen-lockfile",
        ["yarn test"],
    ),
    "bun": (package("bun test") | {"bun.lock": ""}, "bun install", ["bun run test"]),
    "no script": (package('echo "Error: no test specified" && exit 1'), "npm install", []),
    "go": ({"go.mod": "", "tools/go.mod": ""}, "go mod download", [GO]),
    "rust": ({"Cargo.toml": "", "Cargo.lock": "", "core/Cargo.toml": ""}, "--no-run --locked", [CARGO]),
    "tooling": ({"Cargo.toml": "", "requirements.txt": "", **package()}, "--no-run", [CARGO]),
    "mix": (
        {"go.mod": "", "examples/a/Cargo.toml": "", "${{ secrets.X }}/Cargo.toml": "", **package()}
        | within("services/api", CALC | {"setup.py": ""})
        | within("web app", package("mocha")),
        "npm install",
        [f"cd services/api && {PYTEST}", "cd 'web app' && npm test", GO],
    ),
    "unknown": ({"main.c": ""}, "", []),
    "stray test": ({"main.c": "", "main.h": "", "tools/test_format.py": ""}, "", []),
    "tox": (CALC | {"tox.ini": "[testenv]\ncommands = pytest"}, "tox -e py --notest", ["tox -e py"]),
    "tox with commands only for named versions": (
        CALC | {"tox.ini": "[testenv]\nextras = a\n[testenv:py312]\ncommands = pytest"},
        f"{PIP} pytest",
        [PYTEST],
    ),
    "tox.toml": (
        CALC | {"tox.toml": "[env_run_base]\ncommands = [['pytest']]"},
        "tox -e py --notest",
        ["tox -e py"],
    ),
    "tox.ini of flake8": (CALC | {"tox.ini": "[flake8]"}, f"{PIP} pytest", [PYTEST]),
    "extension": (
        CALC | {"setup.py": "setup(ext_modules=[fast])", "fast.c": "", "Makefile": "test:\n"},
        "--python .venv install setuptools",
        [f". .venv/bin/activate && python setup.py --quiet build_ext --inplace && {PYTEST}"],
    ),
    "unused setup.py": (
        CALC
        | {
            "setup.py": "setup(ext_modules=[a])",
            "pyproject.toml": '[build-system]\nbuild-backend = "flit_core"',
        },
        "-e . pytest",
        [PYTEST],
    ),
    "maturin": (
        CALC
        | {"pyproject.toml": '[build-system]\nbuild-backend = "maturin"', "Cargo.toml": "extension-module"},
        "--python .venv install maturin",
        [f". .venv/bin/activate && {PIP} --quiet --no-build-isolation --no-deps --editable . && {PYTEST}"],
    ),
    "cmake": (
        {"CMakeLists.txt": 'option(CALC_BUILD_TESTS "" OFF)\nenable_testing()', "a.c": "", "b.c": ""}
        | {"requirements.txt": "", "tools/test_format.py": ""},
        "cmake --build build",
        [
            "cmake -B build -DCALC_BUILD_TESTS=ON && cmake --build build --parallel 4"
            " && ctest --test-dir build --output-on-failure"
        ],
    ),
    "cmocka": (
        {"CMakeLists.txt": "include(CTest)", "test/CMakeLists.txt": "find_package(CMocka REQUIRED)"},
        "apt-get install -y libcmocka-dev\ncmake -B build",
        ["cmake -B build && cmake --build build --parallel 4 && ctest --test-dir build --output-on-failure"],
    ),
    "meson": (
        {"meson.build": "dependency('gtest')\ntest('a', a)", "CMakeLists.txt": ""},
        "meson libgmock-dev\nmeson setup build\nmeson compile -C build",
        ["meson setup build && meson test -C build --print-errorlogs"],
    ),
    "autotools": (
        {"configure.ac": "", "Makefile.am": "TESTS = a", "a.c": ""},
        "automake",
        ["autoreconf --install && ./configure && make -j4 check"],
    ),
    "make": ({"Makefile": "check: a\n", "a.c": ""}, "", ["make check"]),
    "maven": ({"pom.xml": "", "mvnw": "", "src/test/A.java": ""}, "failure.ignore", ["./mvnw -B test"]),
    "gradle": (
        {"settings.gradle": "", "app/build.gradle": "", "app/src/test/A.java": ""},
        "--no-daemon",
        ["gradle test --continue --offline"],
    ),
    "bundler": ({"Gemfile": "", "spec/a_spec.rb": ""}, "", ["bundle exec rspec"]),
    "composer": ({"composer.json": "{}", "phpunit.xml": ""}, "composer install", ["vendor/bin/phpunit"]),
}


def init(repo, *flags):
    return main(["init", f"--repo={repo}", *flags], base_environ())


def agent_steps(repo):
    return Written.read(repo).job["steps"]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    repos = {
        name: make_repo(tmp_path_factory.mktemp("init"), files) for name, (files, _, _) in PROJECTS.items()
    }
    unsure = [name for name, repo in repos.items() if init(repo, f"--action={PINNED}") == 1]
    assert unsure == [name for name, (_, _, commands) in PROJECTS.items() if not commands]
    return repos


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_gets_its_install_steps_and_test_commands(written, name):
    _, installs, commands = PROJECTS[name]

    checkout, *between, glovebox = agent_steps(written[name])

    assert checkout["uses"].startswith("actions/checkout@")
    assert installs in "\n".join(step.get("run", "") for step in between)
    assert glovebox["uses"] == PINNED
    assert Written.read(written[name]).settings.commands == tuple(commands)


def test_each_project_of_a_mix_is_installed_in_its_own_folder(written):
    steps = agent_steps(written["mix"])

    assert [step.get("working-directory") for step in steps if "run" in step] == [
        "services/api",
        "web app",
        None,
    ]


@pytest.mark.parametrize(
    "linter", [("actionlint", *NEW_KEYS), ("zizmor", "--offline", "--no-config", "--quiet")]
)
def test_every_workflow_passes_the_linter(written, linter):
    paths = [repo / WORKFLOW for repo in written.values()]
    found = program(linter[0]) if linter[0] == "actionlint" else linter[0]

    done = subprocess.run([found, *linter[1:], *paths], env=base_environ(), capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr


def test_an_edited_workflow_is_replaced_only_by_force(repo, capsys):
    assert init(repo) == init(repo) == 0
    fresh = (repo / WORKFLOW).read_text()
    write(repo, {WORKFLOW: "# mine\n"})

    assert init(repo) == 2
    capsys.readouterr()
    assert init(repo, "--print") == 0
    assert (capsys.readouterr().out, (repo / WORKFLOW).read_text()) == (fresh, "# mine\n")
    assert init(repo, "--force") == 0
    assert (repo / WORKFLOW).read_text() == fresh


def test_the_users_own_settings_file_is_kept_even_by_force(repo, capsys):
    write(repo, {"glovebox.toml": 'test-command = "make mine"\n'})

    assert init(repo, "--force") == 0

    assert Written.read(repo).settings.commands == ("make mine",)
    assert "Kept your glovebox.toml" in capsys.readouterr().out


def test_from_a_subfolder_it_writes_at_the_top_and_lists_what_is_left(repo, capsys):
    write(repo, {"src/notes.txt": "", "compose.yaml": ""})

    assert init(repo / "src") == 0

    assert (repo / WORKFLOW).exists()
    said = capsys.readouterr().out
    assert all(words in said for words in ("ANTHROPIC_API_KEY", "approve pull requests", "`services`", "Pin"))


def test_bad_input_is_explained(tmp_path, repo, capsys):
    write(repo, {".github": "a file"})

    assert [init(tmp_path / "nowhere"), init(repo, "--action=glovebox"), init(repo)] == [2, 2, 2]
    assert capsys.readouterr().err.count("Fix: ") == 3
