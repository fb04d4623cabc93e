"""Splits a test command that downloads as it goes into steps for the runner and a command for the sandbox."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from bot.init.ci.programs import PROJECT_RUNNERS, TOOL_RUNNERS, Kind, kind_of_program, program_name
from bot.init.ci.purpose import Purpose
from bot.init.ci.shell import Statement

_FETCHES = {
    "cargo": "cargo fetch",
    "go": "go mod download",
    "gotestsum": "go mod download",
    "dotnet": "dotnet restore",
}
_INSTALL_AS_THEY_RUN = ("tox", "nox", "hatch", "mvn", "mvnw", "gradle", "gradlew", "sbt", "bazel", "uv")
_WITH = re.compile(r" --with(-editable|-requirements)?[ =]('[^']*'|\"[^\"]*\"|\S+)")
_PIP_FLAGS = {"": "", "-editable": "-e ", "-requirements": "-r "}


@dataclass(frozen=True)
class Offline:
    before: tuple[str, ...]  # run on the runner, in the test's folder and with its variables
    command: str
    advice: str | None = None


def make_offline(statement: Statement, purpose: Purpose, env: Mapping[str, str]) -> Offline:
    text, words = statement.text, purpose.commands[0]
    if not statement.simple or kind_of_program(words) is not Kind.TEST:
        return _behind_a_script(text, purpose)
    program = program_name(words[0])
    before, text = _install_runner(text, program)
    match program:
        case "tox":
            if not _names_environments(words, env):
                text = _with_option(text, "-e py")  # CI's plugins choose by variables that the sandbox lacks
            return Offline((*before, _with_option(text, "--notest")), text)
        case "nox":
            return Offline((*before, _with_option(text, "--install-only")), _with_option(text, "-R"))
        case "cargo" if {"test", "nextest"} & set(words[1:3]) and not {"--doc", "hack", "miri"} & set(words):
            return Offline((_with_option(text, "--no-run"),), text)
        case "mvn" | "mvnw":  # Maven fetches its test runner only when tests run
            return Offline((f"{text} -Dmaven.test.failure.ignore",), f"{text} --offline")
        case "gradle" | "gradlew":
            return Offline((f"{text} --no-daemon || true",), f"{text} --offline")
    return Offline((*before, *_behind_a_script(text, purpose).before), text)


def _behind_a_script(text: str, purpose: Purpose) -> Offline:
    """With no way to pass a flag through, fetch by the manifest, or run the whole command once."""
    before = [fetch for program, fetch in _FETCHES.items() if purpose.runs(program)]
    if purpose.runs(*_INSTALL_AS_THEY_RUN) or "uv run" in purpose.text:
        before = [f"{text} || true"]
    elif text.startswith(PROJECT_RUNNERS[0]) and kind_of_program(purpose.commands[0]) is not Kind.TEST:
        before, text = _install_runner(text, program_name(purpose.commands[0][0]))
    advice = None
    if purpose.runs("pip", "apt-get", "apt", "curl", "wget", "docker"):
        advice = f"`{text}` also installs or downloads, which fails in the sandbox. Move that part to a step."
    return Offline(tuple(dict.fromkeys(before)), text, advice)


def _install_runner(text: str, program: str) -> tuple[list[str], str]:
    """Return commands that install what `uvx`, `pipx run` or `uv run` would, and the new test command."""
    for runner in (*TOOL_RUNNERS, "uv run"):
        found = re.fullmatch(
            rf"(.*?){runner}((?: \S+)*?)(?<!--with)(?<!group)(?<!--extra) ({_starts(program)}.*)", text
        )
        if not found:
            continue
        variables, options, command = found.groups()
        if runner == "pipx run":
            return [f"pipx install {program}"], variables + command
        if runner in TOOL_RUNNERS:
            return [f"uv tool install{options} {program}"], variables + command
        extra = [_PIP_FLAGS[kind] + package for kind, package in _WITH.findall(options)]
        options = _WITH.sub("", options).replace(" --isolated", "").removesuffix(" --")
        before = [f"{variables}uv run{options} python --version"]  # creates and fills `.venv`
        if extra:
            before += ["uv venv --allow-existing", f"uv pip install {' '.join(extra)}"]
        return before, f"{variables}uv run --no-sync {command}"
    return [], text


def _starts(program: str) -> str:
    return rf"(?:python[\d.]*|coverage|\S*{re.escape(program)})(?= |$)"


def _names_environments(words: tuple[str, ...], env: Mapping[str, str]) -> bool:
    return bool({"TOXENV", "TOX_ENV"} & env.keys()) or any(word[:2] in ("-e", "-f", "-m") for word in words)


def _with_option(text: str, option: str) -> str:
    """Add an option ahead of the `--` that starts the tests' own arguments."""
    command, *arguments = re.split(r"( --(?: |$))", text, maxsplit=1)
    return f"{command} {option}{''.join(arguments)}"
