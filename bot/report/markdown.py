"""The report that a maintainer reads: report.md, the pull request's text, and the terminal's last words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.audit.progress import Progress, Step
from bot.guard.outbound import Outbound
from bot.outcome import Outcome
from bot.proof.runs import Trial
from bot.proof.verdict import Proof
from bot.result import Result
from bot.words import count

HEADINGS = {
    Outcome.PROVEN: "Proven",
    Outcome.TESTS_PASSED: "Tests passed",
    Outcome.INCONCLUSIVE: "Inconclusive",
    Outcome.UNTESTED: "Untested",
    Outcome.NO_CHANGE: "No change",
    Outcome.NEEDS_INPUT: "Needs your answer",
    Outcome.TESTS_FAILED: "Tests failed",
    Outcome.BLOCKED: "Blocked",
    Outcome.LIMIT: "Stopped at a limit",
    Outcome.STOPPED: "Stopped",
    Outcome.ERROR: "Error",
}
_CODE_SPAN = re.compile(r"`([^`]+)`")
_CONTEXT = 20  # items of a list that asks nothing of the reader
_EXCERPT_LINES = 15
_STATUS = {"added": " (new)", "modified": "", "deleted": " (deleted)"}


@dataclass(frozen=True)
class _Room:
    """How much of each kind of thing fits."""

    items: int
    steps: int
    prose: int
    line: int = 1_000


# The steps give way first and the names of tests last.
_ROOMS = (
    _Room(items=1_000, steps=400, prose=40_000),
    _Room(items=1_000, steps=40, prose=30_000),
    _Room(items=400, steps=20, prose=8_000),
    _Room(items=100, steps=20, prose=8_000, line=400),
    _Room(items=20, steps=0, prose=3_000, line=200),
    _Room(items=3, steps=0, prose=500, line=100),
)


def render_report(
    result: Result, progress: Progress, outbound: Outbound, *, limit: int = 60_000, steps: bool = True
) -> str:
    """Markdown of at most `limit` bytes. Text is cut before it is marked up, so no construct is left open."""
    for room in _ROOMS:
        blocks = [block for block in _Report(result, progress, outbound, room).blocks(steps) if block]
        if len(_join(blocks).encode()) <= limit:
            break
    while len(_join(blocks).encode()) > limit:
        blocks.pop()
    return _join(blocks)


def _join(blocks: Sequence[str]) -> str:
    return "\n".join(f"{block}\n" for block in blocks)


@dataclass(frozen=True)
class _Report:
    result: Result
    progress: Progress
    outbound: Outbound
    room: _Room

    def blocks(self, steps: bool) -> Iterator[str]:
        result = self.result
        yield from self._verdict()
        if result.question:
            yield from ("### The model asks", self._quote(result.question))
        if result.proof:
            yield self._table(result.proof)
            yield "\n".join(filter(None, self._tests(result.proof)))
            yield from self._section("The first failure", self._excerpt(result.proof.excerpt))
        yield from self._section("To review", self._findings())
        yield from self._section("Changes", self._changes())
        yield from self._model()
        yield from self._section("Refused", self._refusals())
        yield from self._section("Notes", self._bullets(map(self._sentence, self.progress.notes)))
        yield " ".join(filter(None, (self._method(), self._cost())))
        if steps:
            yield self._steps()

    @property
    def _is_plan(self) -> bool:
        return self.progress.mode == "plan" and self.result.outcome is Outcome.NO_CHANGE

    def _verdict(self) -> Iterator[str]:
        result = self.result
        if self._is_plan:
            yield from ("## Plan", "Nothing was changed or tested.")
            return
        yield f"## {HEADINGS[result.outcome]}"
        opening, _, output = result.reason.partition("\n")
        caveats = result.proof.caveats[: self.room.items] if result.proof else ()
        yield " ".join(map(self._sentence, (opening, *caveats)))
        yield self._excerpt(output)
        if result.problem:
            advice, _, example = result.problem.fix.partition("\n")
            yield f"**Fix:** {self._sentence(advice)}"
            yield self._excerpt(example)
        if result.patch and not result.outcome.publishable:
            yield "The patch is kept in the bundle, as `changes.patch`."

    def _table(self, proof: Proof) -> str:
        def cells(trial: Trial) -> list[str]:
            not_run = "not run" if proof.changes_tests else "same as before"
            with_fix = trial.with_fix.tally()
            if trial.again and trial.again.tally() != with_fix:
                with_fix += f"; then {trial.again.tally()}"
            return [
                trial.before.tally(),
                trial.without_fix.tally() if trial.without_fix else not_run,
                with_fix,
            ]

        head, rows = ["Before", "Without the fix", "With the fix"], [cells(trial) for trial in proof.trials]
        if len(rows) > 1:
            head.insert(0, "Command")
            for row, trial in zip(rows, proof.trials, strict=True):
                row.insert(0, self.outbound.code(self._cut(trial.command, 60)))
        lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
        return "\n".join(lines) if rows else ""

    def _tests(self, proof: Proof) -> Iterator[str]:
        yield self._names("Newly failing", proof.broken)
        yield self._names("Removed or renamed", proof.removed)
        yield self._names("Newly skipped", proof.skipped)
        yield self._names("Fails without the fix, passes with it", proof.shown, _CONTEXT)
        weak = "Could not be imported, built or run without the fix (weaker evidence)"
        yield self._names(weak, proof.weakly_shown, _CONTEXT)
        yield self._names("Existing tests edited", proof.edited)
        yield self._names("Test set-up changed", proof.setup)
        yield self._names("Flaky (passed in one of two runs)", proof.flaky)
        yield self._names("Already failing", proof.already_failing, 5 * _CONTEXT)
        yield self._names("Already failing, for want of a network", proof.offline, 5 * _CONTEXT)

    def _findings(self) -> str:
        lines = (
            ("**Blocked:** " if finding.blocks else "")
            + (f"{self._code(finding.path)}: " if finding.path else "")
            + f"{self._sentence(finding.reason)} ({self._code(finding.rule)})"
            for finding in self.result.findings
        )
        flagged = self._bullets(lines)
        held_as_draft = self.result.outcome.passed and not self.result.ready
        return f"A pull request stays a draft because of these:\n\n{flagged}" if held_as_draft else flagged

    def _changes(self) -> str:
        changes = self.result.patch.changes if self.result.patch else ()
        files = self._bullets((self._code(each.path) + _STATUS[each.status] for each in changes), _CONTEXT)
        left_out = self._names("Left out, as test runs made them", self.progress.left_out, _CONTEXT // 2)
        return "\n".join(filter(None, (files, left_out)))

    def _model(self) -> Iterator[str]:
        if self.result.summary.strip():
            yield f"### The model's {'plan' if self._is_plan else 'summary'}"
            yield self._quote(self.result.summary)
        plan = self.progress.plan
        if self.result.outcome in (Outcome.LIMIT, Outcome.STOPPED, Outcome.ERROR):
            left = (self.outbound.inline(self._cut(item.text)) for item in plan if item.status != "done")
            yield from self._section("Still on the model's list", self._bullets(left, _CONTEXT))

    def _refusals(self) -> str:
        refused = (step for step in self.progress.steps if step.refused_by)
        return self._bullets(
            dict.fromkeys(f"{self._call(s)} ({self._code(str(s.refused_by))})" for s in refused), _CONTEXT
        )

    def _method(self) -> str:
        trials = self.result.proof.trials if self.result.proof else ()
        commands = self._code(trials[0].command) if len(trials) == 1 else "the test commands"
        return f"Glovebox ran {commands} itself, each time on a fresh copy." if trials else ""

    def _cost(self) -> str:
        progress = self.progress
        if not progress.turns and not progress.cost_usd:
            return ""
        cost = f"${progress.cost_usd:,.2f}" if progress.cost_usd >= 0.005 else "under $0.01"
        work = f"{count(progress.turns, 'turn')}, {count(len(progress.steps), 'step')}"
        model = f", {self._code(progress.model)}" if progress.model else ""
        return f"Cost: {cost} ({work}{model})."

    def _steps(self) -> str:
        def line(number: int, step: Step) -> str:
            ending = " (refused)" if step.refused_by else " (failed)" if step.failed else ""
            return f"{number}. {self._call(step)}{ending}"

        steps = self.progress.steps
        lines = [line(number, step) for number, step in enumerate(steps[: self.room.steps], 1)]
        if not lines:
            return ""
        more = f"\n\nThe audit log has the other {len(steps) - len(lines):,}." * (len(steps) > len(lines))
        return "<details>\n<summary>Steps</summary>\n\n" + "\n".join(lines) + more + "\n\n</details>"

    def _call(self, step: Step) -> str:
        tool = self.outbound.inline(self._cut(step.tool, 40))
        return f"{tool} {self._code(step.subject)}" if step.subject else tool

    def _section(self, title: str, body: str) -> Iterator[str]:
        if body:
            yield f"### {title}\n\n{body}"

    def _names(self, title: str, names: Sequence[str], most: int | None = None) -> str:
        if len(names) <= 1:
            return f"- **{title}:** {self._code(names[0])}" if names else ""
        shown = [self._code(name) for name in names[: self.room.items]]
        return f"- **{title}:**\n{self._bullets(shown, most, indent='  ', total=len(names))}"

    def _bullets(
        self, items: Iterable[str], most: int | None = None, indent: str = "", total: int = 0
    ) -> str:
        every = list(items)
        lines = every[: min(self.room.items, most or self.room.items)]
        if more := (total or len(every)) - len(lines):
            lines.append(f"and {more:,} more")
        return "\n".join(f"{indent}- {line}" for line in lines)

    def _sentence(self, text: str) -> str:
        """The harness's own words, in which backticks mark the names, and nothing else is markup."""
        parts = _CODE_SPAN.split(" ".join(self._cut(text).split()))
        return "".join(
            self.outbound.code(part)
            if index % 2
            else " " * part.startswith(" ") + self.outbound.inline(part) + " " * part[1:].endswith(" ")
            for index, part in enumerate(parts)
        )

    def _code(self, name: str) -> str:
        return self.outbound.code(self._cut(name))

    def _quote(self, text: str) -> str:
        quoted = self.outbound.quote(self._cut(text.strip(), self.room.prose))
        return quoted + "\n\nThe audit log has the rest." * (len(text.strip()) > self.room.prose)

    def _excerpt(self, text: str) -> str:
        lines = self.outbound.plain(text).strip("\n").splitlines()[-_EXCERPT_LINES:]
        return self.outbound.block("\n".join(self._cut(line, 200) for line in lines)) if text.strip() else ""

    def _cut(self, text: str, length: int = 0) -> str:
        length = length or self.room.line
        if len(text) <= length:
            return text
        # Filtered first, since half of a secret is no longer known for one.
        return self.outbound.plain(text[: length + 10_000])[: length - 1] + "…"
