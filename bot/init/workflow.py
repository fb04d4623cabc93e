"""The shipped workflow, filled in. It is edited as text, so that its comments stay."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.init.project import Project, Recipe

DEFAULT_ACTION = "glovebox-dev/glovebox@v1"

_INSTALL_HERE = re.compile(r"^( *)# Install your project's dependencies here.*\n", re.MULTILINE)
_TEST_COMMAND = re.compile(r"^( *)test-command:.*\n", re.MULTILINE)
_OUR_ACTIONS = re.compile(r"(?<=uses: )glovebox-dev/glovebox(/\w+)?@\S+")
_PLAIN = re.compile(r"[a-z][\w./ =@-]*", re.ASCII)


def shipped() -> str:
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "workflows"
    return ((in_wheel if in_wheel.is_dir() else package.parent / "workflows") / "agent.yml").read_text(
        "utf-8"
    )


def render(found: Sequence[tuple[Project, Recipe]], action: str) -> str:
    repository, _, ref = action.partition("@")
    text = _OUR_ACTIONS.sub(lambda match: f"{repository}{match[1] or ''}@{ref}", shipped())
    if found:
        text = _INSTALL_HERE.sub(lambda match: _indented(match[1], _steps(found)), text)
    return _TEST_COMMAND.sub(lambda match: _indented(match[1], _test_inputs(found)), text)


def _steps(found: Sequence[tuple[Project, Recipe]]) -> Iterator[str]:
    used = set()
    for project, recipe in found:
        for action in recipe.actions:
            if action.uses not in used:
                used.add(action.uses)
                yield f"- uses: {action.uses}"
                yield "  with:"
                yield from (f"    {name}: {_scalar(value)}" for name, value in action.inputs.items())
        if recipe.install:
            first, *rest = _lines("run", recipe.install)
            yield from (f"- {first}", *(f"  {line}" for line in rest))
            if project.folder:
                yield f"  working-directory: {json.dumps(project.folder, ensure_ascii=False)}"


def _test_inputs(found: Sequence[tuple[Project, Recipe]]) -> Iterator[str]:
    commands = [project.inside(recipe.test) for project, recipe in found if recipe.test]
    reports = [project.path(recipe.report) for project, recipe in found if recipe.report]
    yield from _lines("test-command", commands) if commands else ["# test-command: make test"]
    if reports:
        yield from _lines("test-report", list(dict.fromkeys(reports)))


def _lines(key: str, lines: Sequence[str]) -> list[str]:
    if len(lines) == 1 and _PLAIN.fullmatch(lines[0]):
        return [f"{key}: {lines[0]}"]
    return [f"{key}: |", *(f"  {line}" for line in lines)]


def _scalar(value: str | bool) -> str:
    return (
        value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    )


def _indented(indent: str, lines: Iterator[str]) -> str:
    return "".join(f"{indent}{line}\n" for line in lines)
