"""Splits a test command that downloads as it goes into steps for the runner and a command for the sandbox."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from bot.init.ci.programs import Kind, kind_of_program
from bot.init.ci.purpose import Purpose
from bot.init.ci.statements import Statement, statements
from bot.init.ci.tox import names_environments
from bot.tasks.tox import named_by
from bot.tasks.wrappers import TOOL_RUNNERS, count_options, program_name, unwrap

FETCHES = {
    "cargo": "cargo fetch",
    "go": "go mod download",
    "gotestsum": "go mod download",
    "dotnet": "dotnet restore",
}
_INSTALL_AS_THEY_RUN = (
    "tox",
    "nox",
    "hatch",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "sbt",
    "bazel",
    "uv",
    "pip",
)
_NO_TESTS = {("pytest", "hatch"): "PYTEST_ADDOPTS=--collect-only", ("tox",): "TOX_NO_TEST=true"}
# The options by which pytest's plugins, Jest, Vitest, Playwright and nextest run one share of a suite.
_SHARD = re.compile(
    r""" --(shard(-id)?|num-shards|splits|group|test-group(-count)?|partition)"""
    r"""[ =]["']?([a-z]+:)?\d[\d/]*["']?(?!\S)"""
)
_NO_ENVIRONMENT = (
    "Your CI names no tox environment, so `py` was taken. Change it if your tests need a factor."
)
_UNKNOWN_ENVIRONMENT = (
    "Your CI works out tox's environment as it runs, so `py` was taken. Check that it suits."
)
_COMPUTED_ENVIRONMENT = re.compile(r"""(\bTOXENV=| -e ?)(["']?)\$\{\{ *steps\.[\w.-]+ *\}\}\2(?!\S)""")
_NOXFILE = re.compile(r"^uv run (?:\S+ )*?(?:\./)?noxfile\.py")
_WITH = re.compile(r" --with(-editable|-requirements)?[ =]('[^']*'|\"[^\"]*\"|\S+)")
_PLACE = re.compile(r" --(?:directory|project)[ =]\S+")
_ENV_FILE = re.compile(r" --env-file[ =]\S+")
_QUOTED_OPTION = re.compile(r"""(?<!\S)(["'])(--with=)""")  # the quote moves to the value
_RUNNER = re.compile(rf"((?:.*? )??)({'|'.join(TOOL_RUNNERS)}|uv run) (.*)")
_PIXI = re.compile(r"pixi run ((-e|--environment)[ =]\S+ )?(?!-)")
_WORD = re.compile(r"""(?:\$\([^()]*\)|`[^`]*`|'[^']*'|"[^"]*"|\S)+""")
# nextest refuses these beside `--no-run`.
_HOW_TESTS_RUN = re.compile(
    r" (--(no-)?fail-fast|--no-?capture|(-j ?|--(retries|test-threads|jobs|max-fail|no-tests"
    r"|(final-)?status-level|(failure|success)-output)[ =])(?!-)" + _WORD.pattern + r")(?!\S)"
)
_BUILT_PACKAGE = re.compile(r" --installpkg[ =]" + _WORD.pattern)  # the sandbox tests the source instead
_INSTALLS_FIRST = re.compile(r"uv run|uvx |\bhatch ")
_MOVES = re.compile(r"\b(cd|pushd) ")
_MOST_BUILDS = 3
_PIP_FLAGS = {"": "", "-editable": "-e ", "-requirements": "-r "}


@dataclass(frozen=True)
class Offline:
    before: tuple[str, ...]  # run on the runner, in the test's folder and with its variables
    command: str
    advice: str | None = None

    @property
    def runs_on_the_runner(self) -> bool:
        """Whether nothing short of the whole command fetches what it needs."""
        return any(each.endswith(f"{self.command} || true") for each in self.before)


def make_offline(
    statement: Statement, purpose: Purpose, env: Mapping[str, str], tox_environments: str | None
) -> Offline:
    text, words = _SHARD.sub("", statement.chainable), purpose.commands[0]
    text = _NOXFILE.sub("uvx nox", text)  # uv keeps a script's environment where no sandbox sees it
    before: list[str] = []
    if statement.is_one_command:
        before, text = _install_runner(text)
    is_direct = statement.is_one_command and kind_of_program(words) is Kind.TEST
    program = program_name(words[0]) if is_direct else None
    match program:
        case "tox":
            return _tox(before, text, purpose, named_by(env) or tox_environments)
        case "nox":
            return Offline((*before, _with_option(text, "--install-only")), _with_option(text, "-R"))
        case "cargo" if _builds_tests(words):
            return Offline((_only_building(text),), text)
        case "npm":  # `install-test` or `install-ci-test`
            return Offline(
                ("npm ci" if "ci" in words[1] else "npm install",), text.replace(f" {words[1]}", " test", 1)
            )
        case "mvn" | "mvnw":  # Maven fetches its test runner only when tests run
            return Offline((f"{text} -Dmaven.test.failure.ignore",), f"{text} --offline")
        case "gradle" | "gradlew":
            return Offline((f"{text} --no-daemon || true",), f"{text} --offline")
    advice = None
    if purpose.installs and statement.simple and program_name(words[0]).endswith("make"):
        before.append(_make_only(text, purpose.installs))
        text = without_installs(text, purpose)
    elif purpose.needs_the_network:
        advice = f"`{text}` also installs or downloads. If that fails in the sandbox, move it to a step."
    return Offline((*before, *_fetch(text, purpose)), text, advice)


def without_installs(make: str, purpose: Purpose) -> str:
    """Have make take the prerequisites that only install as done."""
    return make + "".join(f" -o {name}" for name in purpose.installs)


def _make_only(text: str, targets: Sequence[str]) -> str:
    command = re.sub(r"(?<=make) (?!.*\bmake\b).*", "", text)
    kept = re.findall(r""" -C ?\S+| \w+=[^\s'"]*(?!\S)""", text[len(command) :])
    return " ".join([command + "".join(kept), *targets])


def _tox(before: list[str], text: str, purpose: Purpose, environments: str | None) -> Offline:
    """Name the environments. Plain `tox` would also run linters, and interpreters that the runner lacks."""
    advice = None
    if _COMPUTED_ENVIRONMENT.search(text):
        text, advice = _COMPUTED_ENVIRONMENT.sub(r"\1py", text), _UNKNOWN_ENVIRONMENT
    if not ("TOXENV=" in text or names_environments(purpose.commands[0])):
        text = _with_option(text, f"-e {re.sub(r', +', ',', environments or 'py')}")
        advice = None if environments else _NO_ENVIRONMENT
    # `--notest` would not run the installs among an environment's commands.
    installs = purpose.downloads or _INSTALLS_FIRST.search(purpose.text)
    warm_up = f"{text} || true" if installs else _with_option(text, "--notest")
    return Offline((*before, warm_up), _BUILT_PACKAGE.sub("", text), advice)


def _fetch(text: str, purpose: Purpose) -> list[str]:
    """With no way to pass a flag through, fetch by the manifest, or run the whole command once.

    pytest and tox can be told by a variable to run no test.
    """
    if (
        purpose.runs(*_INSTALL_AS_THEY_RUN)
        or _INSTALLS_FIRST.search(purpose.text)
        or re.search(r"\bhatch |^cargo clippy|--install-types", text)
    ):
        switches = (f"export {each} && " for names, each in _NO_TESTS.items() if purpose.runs(*names))
        return [f"{''.join(switches)}{text} || true"]
    fetches = (fetch for program, fetch in FETCHES.items() if purpose.runs(program))
    return list(dict.fromkeys([*fetches, *_cargo_builds(purpose)]))


def _cargo_builds(purpose: Purpose) -> list[str]:
    """Build what a script's first few `cargo test`s need, or each copy compiles every dependency again."""
    if not purpose.runs("cargo"):
        return []
    at_the_start = takewhile(lambda each: not _MOVES.search(each.text), statements(purpose.text))
    written = (each for each in at_the_start if each.simple and not {*"$<>"} & {*each.text})
    tests = dict.fromkeys(
        each.text for each in written if any(_builds_tests(unwrap(words)) for words in each.commands)
    )
    return [f"{_only_building(text)} || true" for text in [*tests][:_MOST_BUILDS]]


def _only_building(cargo_test: str) -> str:
    text = _HOW_TESTS_RUN.sub("", cargo_test) if " nextest " in cargo_test else cargo_test
    return _with_option(text, "--no-run")


def _builds_tests(words: Sequence[str]) -> bool:
    """Whether it is a command of Cargo's that `--no-run` stops once it has built the tests."""
    is_test = bool(words) and program_name(words[0]) == "cargo" and kind_of_program(words) is Kind.TEST
    return (
        is_test
        and bool({"t", "test", "nextest"} & {*words[1:3]})
        and not {"--doc", "hack", "miri"} & {*words}
    )


def _install_runner(text: str) -> tuple[list[str], str]:
    """Return commands that install what `uvx`, `uv run` and the like would, and the new test command."""
    if pixi := _PIXI.match(text):
        return [f"{pixi[0]}true"], text.replace("pixi run ", "pixi run --as-is ", 1)
    found = _RUNNER.fullmatch(re.sub(rf"\buv((?:{_PLACE.pattern})+) run", r"uv run\1", text))
    if not found:
        return [], text
    start, runner, words = found[1], found[2], _WORD.findall(_QUOTED_OPTION.sub(r"\2\1", found[3]))
    count = count_options(words, runner.split()[0])
    if count >= len(words):
        return [], text
    options = "".join(f" {word}" for word in words[:count] if word not in ("--", "--isolated", "-m"))
    tool, arguments = words[count], words[count + 1 :]
    if runner == "uv run":
        module = ["-m"] if "-m" in words[:count] else []
        before, kept = _sync_first(f"{start}uv run", options)
        return before, " ".join([kept, *module, tool, *arguments])
    install = f"pipx install {tool}" if runner == "pipx run" else f"uv tool install{options} {tool}"
    return [install], " ".join([start + re.split(r"[@=<>\[]", tool.strip("'\""))[0], *arguments])


def _sync_first(uv_run: str, options: str) -> tuple[list[str], str]:
    """Return commands that create and fill `.venv`, and the start of one that only uses it."""
    syncing = _WITH.sub("", options).replace(" --exact", "")  # that would undo another line's installs
    before, place = [f"{uv_run}{syncing} python --version"], "".join(_PLACE.findall(options))
    if extra := [_PIP_FLAGS[kind] + package for kind, package in _WITH.findall(options)]:
        inside = f"{uv_run} --no-sync{place} " if place else "uv venv --allow-existing\n"
        before.append(f"{inside}uv pip install {' '.join(extra)}")
    return before, f"{uv_run} --no-sync{place}{''.join(_ENV_FILE.findall(options))}"


def _with_option(text: str, option: str) -> str:
    """Add an option ahead of the `--` that starts the tests' own arguments."""
    command, *arguments = re.split(r"( --(?: |$))", text, maxsplit=1)
    return f"{command} {option}{''.join(arguments)}"
