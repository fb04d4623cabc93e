"""Turns a job's pieces into steps for the runner and lines for the sandbox."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.init.ci.offline import make_offline
from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.plan import Line, Omission, Plan, Step

_MAX_TESTS = 4  # a proof runs every line several times
_ON_THE_RUNNER = (Kind.UNNEEDED, Kind.DOWNLOAD, Kind.INSTALL, Kind.BUILD, Kind.OTHER, Kind.FILES)
# The sandbox gets a fresh copy of the tracked files, so each test line makes these again.
_IN_THE_SANDBOX = (Kind.BUILD, Kind.FILES, Kind.DATABASE)
_RUNNER_VARIABLES = {
    "GITHUB_WORKSPACE": "${{ github.workspace }}",
    "GITHUB_ACTIONS": "true",
    "RUNNER_OS": "Linux",
    "RUNNER_TEMP": "/tmp",
}


@dataclass(frozen=True)
class _Part:
    """Commands that run one after another, in one folder and with one set of variables."""

    script: Script
    commands: tuple[str, ...]

    def text(self, shared: Mapping[str, str]) -> str:
        own = [
            f"{name}={shlex.quote(' '.join(value.splitlines()))}"
            for name, value in self.script.env.items()
            if shared.get(name) != value
        ]
        folder = [f"cd {shlex.quote(self.script.folder)}"] if self.script.folder else []
        exports = [f"export {' '.join(own)}"] if own else []
        return " && ".join([*folder, *exports, *self.commands])


@dataclass
class Assembler:
    plan: Plan
    has_services: bool
    tox_environments: str | None
    tests: list[Piece] = field(default_factory=list)
    warm_ups: list[Step] = field(default_factory=list)  # the steps that `make_offline` added
    _rebuilds: list[_Part] = field(default_factory=list)
    _lines: list[list[_Part]] = field(default_factory=list)

    def add_job(self, items: Sequence[Step | Script], *, whole: bool) -> None:
        """Take the job as far as its last test, or with `whole` to its end."""
        last = None if whole else _last_test(items)
        over = False
        for item in items:
            if isinstance(item, Script):
                over = self._add_script(item, last, over)
            elif over:
                self.plan.left_out.append(Omission(item.summary, item.origin, "comes after the tests"))
            else:
                self.plan.steps.append(item)
        self._write_lines()

    def _add_script(self, script: Script, last: Piece | None, over: bool) -> bool:
        run: list[Piece] = []
        warm: list[str] = []
        state: list[str] = []
        again: list[str] = []  # this step's share of a test line
        builds_a_download = any(piece.kind is Kind.DOWNLOAD for piece in script.pieces)
        for piece in script.pieces:
            text = piece.statement.chainable
            if piece.kind is Kind.STATE and not _needs_the_runner(text):
                state.append(text)
                again.append(text)
            if piece.kind is Kind.LINT or (piece.kind is Kind.TEST and over):
                self.plan.optional.append(Line(_Part(script, (*state, text)).text(script.env), script.origin))
            elif piece.kind is Kind.TEST:
                before = self._add_test(script, piece, again)
                warm += [*state, *before] if before else []
                over = piece is last
            elif _cleans(piece) and not over:
                self._rebuilds, again = [], list(state)
                run.append(piece)
            elif over or piece.kind is Kind.UNNEEDED:
                self._leave_out(piece, script, over)
            else:
                if piece.kind in _IN_THE_SANDBOX and not builds_a_download and "\n" not in text:
                    again.append(re.sub(r"^mkdir (?!-p)", "mkdir -p ", text))
                if piece.kind is not Kind.DATABASE or not self.has_services:
                    run.append(piece)
        self._add_comparison(script)
        if len(again) > len(state):
            self._rebuilds.append(_Part(script, tuple(again)))
        self._add_steps(script, run, warm)
        return over

    def _leave_out(self, piece: Piece, script: Script, over: bool) -> None:
        if piece.kind not in (Kind.STATE, Kind.PRINT) and piece is not self._comparison(script):
            reason = "comes after the tests" if over else piece.kind.value
            self.plan.left_out.append(Omission(piece.statement.text, script.origin, reason))

    def _add_test(self, script: Script, piece: Piece, again: Sequence[str]) -> tuple[str, ...]:
        offline = make_offline(piece.statement, piece.purpose, script.env, self.tox_environments)
        if self.tests and self.tests[-1].purpose.runs("make") and _is_a_built_program(piece):
            self._rebuilds = self._lines.pop()  # that `make tests` only built them
        self.tests.append(piece)
        self._lines.append([*self._rebuilds, _Part(script, (*again, offline.command))])
        self.plan.advice += [offline.advice] if offline.advice else []
        return offline.before

    def _comparison(self, script: Script) -> Piece | None:
        """Return the `git diff` that ends a step whose tests rewrite their expected output."""
        has_tests = any(parts[-1].script is script for parts in self._lines)
        if has_tests and re.match(r"git diff .*--(exit-code|quiet)", script.pieces[-1].statement.text):
            return script.pieces[-1]
        return None

    def _add_comparison(self, script: Script) -> None:
        """Stage the patch first, so that only what the tests change counts as a difference."""
        if comparison := self._comparison(script):
            for parts in self._lines:
                if parts[-1].script is script:
                    parts[-1] = _Part(
                        script, ("git add --all", *parts[-1].commands, comparison.statement.text)
                    )

    def _add_steps(self, script: Script, run: Sequence[Piece], warm: Sequence[str]) -> None:
        if any(piece.kind in _ON_THE_RUNNER for piece in run):
            text = "\n".join(piece.statement.text for piece in run)
            if script.text and len(run) == len(script.pieces):
                text = script.text
            self.plan.steps.append(_step(script, script.fields, text, script.origin))
        elif "id" in script.fields and run:  # a later step may name its outputs
            self.plan.steps.append(_step(script, script.fields, "true", script.origin))
        if warm:
            shell = {key: value for key, value in script.fields.items() if key == "shell"}
            step = _step(script, shell, "\n".join(warm), f"{script.origin}, to fetch what its tests need")
            if all(step.fields != each.fields for each in self.warm_ups):
                self.warm_ups.append(step)
                self.plan.steps.append(step)

    def _write_lines(self) -> None:
        """Variables that all the test steps share go in `env`, and the rest on their own lines."""
        if not self._lines:
            return
        first, *others = (parts[-1].script.env for parts in self._lines)
        shared = {
            name: value for name, value in first.items() if all(env.get(name) == value for env in others)
        }
        for *rebuilds, test in self._lines:
            text = " && ".join([*(_contained(part.text(shared)) for part in rebuilds), test.text(shared)])
            if all(text != line.text for line in self.plan.tests):
                self.plan.tests.append(Line(text, test.script.origin))
        read = " ".join(
            [*(line.text for line in self.plan.tests), *(each.purpose.text for each in self.tests)]
        )
        self.plan.env |= shared | {name: value for name, value in _RUNNER_VARIABLES.items() if name in read}


def _last_test(items: Sequence[Step | Script]) -> Piece | None:
    """Return the last test to take. The runner holds one configuration, so stop where CI makes another."""
    tests: list[Piece] = []
    installers = set()
    for script in (item for item in items if isinstance(item, Script)):
        for piece in script.pieces:
            installer = (script.folder, piece.purpose.commands[0][0]) if piece.kind is Kind.INSTALL else None
            if len(tests) == _MAX_TESTS or (tests and (_cleans(piece) or installer in installers)):
                return tests[-1]
            if piece.kind is Kind.TEST:
                tests.append(piece)
            elif installer:
                installers.add(installer)
    return tests[-1] if tests else None


def _cleans(piece: Piece) -> bool:
    return piece.kind is Kind.UNNEEDED and bool(re.search(r"clean$|^git clean", piece.statement.text))


def _is_a_built_program(piece: Piece) -> bool:
    return "/" in piece.purpose.commands[0][0] and not piece.purpose.text


def _step(script: Script, fields: Mapping[str, object], text: str, origin: str) -> Step:
    env = {name: value for name, value in script.env.items() if value != f"${{{{ env.{name} }}}}"}
    more = {"run": text.strip(), "working-directory": script.folder, "env": env}
    return Step({**fields, **{key: value for key, value in more.items() if value}}, origin)


def _contained(commands: str) -> str:
    """Keep a change of folder or variables from reaching the commands that follow."""
    changes_state = re.search(r"(^|&& )(cd|pushd|export|source|\.) ", commands)
    return f"({commands})" if changes_state else commands


def _needs_the_runner(text: str) -> bool:
    return text.startswith(("set ", "shopt ")) or "GITHUB_ENV" in text
