"""CI's commands as lines of `test-command`, which hold no expression and work at a terminal too."""

import posixpath
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bot.init.ci.expressions import EXPRESSION
from bot.init.ci.purpose import Purpose
from bot.init.ci.variables import names_in
from bot.init.plan import Line, Plan
from bot.settings import Settings

_WORKSPACE = "GITHUB_WORKSPACE"
_KNOWN = {"github.workspace": _WORKSPACE, "runner.temp": "RUNNER_TEMP"}
_IF_READ = {"RUNNER_OS": "Linux", "RUNNER_TEMP": "/tmp", "GITHUB_STEP_SUMMARY": "/dev/null"}
_IN_EVERY_SHELL = ("PATH", "HOME", "PWD", "CI", "LANG", "TMPDIR", "SHELL", "RANDOM", "USER")
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'""")


@dataclass(frozen=True)
class Stage:
    """Commands that run one after another, in one folder and with one set of variables."""

    folder: str
    env: Mapping[str, str]
    commands: tuple[str, ...]

    def text(self, shared: Mapping[str, str]) -> str:
        own = [
            f"{name}={shlex.quote(' '.join(value.splitlines()))}"
            for name, value in self.env.items()
            if shared.get(name) != value and name.isidentifier()  # no shell exports `node-version`
        ]
        folder = [f"cd {shlex.quote(self.folder)}"] if self.folder else []
        exports = [f"export {' '.join(own)}"] if own else []
        return " && ".join([*folder, *exports, *self.commands])


@dataclass(frozen=True)
class Command:
    """A test command or a linter. The stages before its last one build what it needs."""

    stages: tuple[Stage, ...]
    origin: str
    purpose: Purpose
    part: str = ""
    paths: tuple[str, ...] = ()

    @property
    def bare(self) -> str:
        """The command with no variables and no build."""
        return self.stages[-1].text(self.stages[-1].env)

    @property
    def folder(self) -> str:
        """Where it starts, also after a `cd`. The top is `.`."""
        stage = self.stages[-1]
        moves = (each.removeprefix("cd ").strip("'\"") for each in stage.commands if each.startswith("cd "))
        return posixpath.normpath(posixpath.join(stage.folder, *moves))

    @property
    def makes_no_folder(self) -> bool:
        """Whether nothing before it in its line can make a folder."""
        *earlier, _ = (each for stage in self.stages for each in stage.commands)
        return all(re.match(r"(cd|touch|chmod) |cp [^-]", each) for each in earlier)

    def text(self, shared: Mapping[str, str]) -> str:
        *builds, last = (stage.text(shared) for stage in self.stages)
        return " && ".join([*map(_contained, builds), last])


def add_lines(
    plan: Plan, tests: Sequence[Command], linters: Sequence[Command], unset: Collection[str]
) -> None:
    """Put the variables that all tests share in `env`, and the rest on their own lines.

    `unset` are the variables that were left out.
    """
    first, *others = [command.stages[-1].env for command in tests] or [{}]
    shared = {
        name: value
        for name, value in first.items()
        if all(env.get(name) == value for env in others)
        and name.isidentifier()
        and name not in (*Settings.descriptions(), "suite")  # in `env`, these would be taken for a slip
        and ("${{" not in value or value == f"${{{{ env.{name} }}}}")
    }
    plan.env = {"GITHUB_ACTIONS": "true"}  # scripts and tests ask for it
    for name, value in shared.items():
        (plan.runner_env if "${{" in value else plan.env)[name] = value
    for lines, commands in ((plan.tests, tests), (plan.linters, linters)):
        for command in commands:
            text = _without_expressions(command.text(shared), plan)
            read = text + command.purpose.text
            plan.env |= {name: value for name, value in _IF_READ.items() if name in read}
            _pass_variables_of_actions(text, plan, unset)
            if _WORKSPACE in read:
                text = f'export {_WORKSPACE}="$PWD" && {text}'
            lines.append(Line(text, command.origin, command.part, command.paths))


def _without_expressions(text: str, plan: Plan) -> str:
    """Replace each expression with a variable, which the workflow sets if only a run knows its value."""

    def variable(match: re.Match[str]) -> str:
        expression = match[1].strip()
        name = _KNOWN.get(expression) or re.sub(r"\W", "_", expression.removeprefix("env."))
        if expression not in _KNOWN:
            plan.runner_env[name] = match[0]
        quoted = (each[0] for each in _QUOTED.finditer(text) if each.start() < match.start() < each.end())
        return f"'\"${name}\"'" if next(quoted, "").startswith("'") else f"${{{name}}}"

    return re.sub(r"""(?<==)''(?="\$)|(?<=\w")''(?!\S)""", "", EXPRESSION.sub(variable, text))


def _pass_variables_of_actions(text: str, plan: Plan, unset: Collection[str]) -> None:
    """A line may name a variable that a set-up action exports, such as `$VENV`."""
    if any("uses" in step.fields for step in plan.steps):
        for name in filter(str.isupper, names_in(text)):
            is_set = name in plan.env or name in _IN_EVERY_SHELL or f"{name}=" in text
            if (
                name == "VENV"
                and not is_set
                and any("install-poetry@" in each.summary for each in plan.steps)
            ):
                plan.env[name] = ".venv/bin/activate"  # as that action sets it
            elif not (is_set or name in unset or name.startswith(("GITHUB_", "GH_"))):
                plan.runner_env[name] = f"${{{{ env.{name} }}}}"


def _contained(commands: str) -> str:
    """Keep a change of folder or variables from reaching the commands that follow."""
    changes_state = re.search(r"(^|&& )(cd|pushd|export|source|\.) ", commands)
    return f"({commands})" if changes_state else commands
