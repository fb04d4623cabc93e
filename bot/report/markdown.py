"""The report that a maintainer reads: report.md, the pull request's text, and the terminal's output."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from bot import manual
from bot.audit import events
from bot.audit.progress import Progress, Step
from bot.audit.verdict import commit_heading, place_of
from bot.guard.outbound import Outbound
from bot.guard.rules import Finding
from bot.outcome import Outcome
from bot.proof.blocks import syntax
from bot.result import Result
from bot.words import EXPECTATIONS, FINDINGS, count, list_heading, short

_CODE_SPAN = re.compile(r"`([^`]+)`")
_CONTEXT = 20  # items of a list that asks nothing of the reader
_EXCERPT_LINES = 15
_FINDINGS_AT_FIRST = 5
_MOST_CODE = 2_000
_MOST_NAMES = {
    "shown": _CONTEXT,
    "weakly_shown": _CONTEXT,
    "moved": 5 * _CONTEXT,
    "already_failing": 5 * _CONTEXT,
    "offline": 5 * _CONTEXT,
}
_STATUS = {"added": " (new)", "modified": "", "deleted": " (deleted)"}


@dataclass(frozen=True)
class _Room:
    """How much of each kind of thing fits."""

    items: int
    steps: int
    prose: int
    line: int = 1_000


# The steps are cut first and the names of tests last.
_ROOMS = (
    _Room(items=1_000, steps=400, prose=40_000),
    _Room(items=1_000, steps=40, prose=30_000),
    _Room(items=400, steps=20, prose=8_000),
    _Room(items=100, steps=20, prose=8_000, line=400),
    _Room(items=20, steps=0, prose=3_000, line=200),
    _Room(items=3, steps=0, prose=500, line=100),
)


def render_report(
    result: Result,
    progress: Progress,
    outbound: Outbound,
    *,
    limit: int = 60_000,
    terminal: bool = False,
    page: str = "",
) -> str:
    """Markdown of at most `limit` bytes. Text is cut before it is marked up, so no construct is left open.

    Findings link to their lines on GitHub, or else to `page`, which is report.html beside the text.
    A `terminal` has shown the steps already, and would print each link's address.
    """
    verdict = result.verdict
    return _fitted(
        lambda room: _Report(result, verdict, progress, outbound, room, page, terminal).blocks(), limit
    )


def render_opening(result: Result, outbound: Outbound) -> str:
    """The verdict alone, as the report opens with it."""
    verdict = result.verdict
    return _fitted(lambda room: _Report(result, verdict, Progress(), outbound, room).opening(), 4_000).strip()


def _fitted(render: Callable[[_Room], Iterable[str]], limit: int) -> str:
    for room in _ROOMS:
        blocks = [block for block in render(room) if block]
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
    verdict: events.VerdictReached
    progress: Progress
    outbound: Outbound
    room: _Room
    page: str = ""
    terminal: bool = False

    def blocks(self) -> Iterator[str]:
        result, verdict = self.result, self.verdict
        yield from self.opening()
        if result.patch and not verdict.outcome.judged:
            yield "The patch is kept in the bundle, as `changes.patch`."
        if verdict.question:
            yield from ("### The model asks", self._quote(verdict.question))
        if evidence := verdict.evidence:
            if evidence.advice != verdict.headline:
                yield self._sentence(evidence.advice)
            yield from self._section(FINDINGS, self._findings(evidence.findings))
            if evidence.findings or evidence.without_fix or evidence.expectations:
                yield "### Test runs"
            yield self._table(evidence.tallies)
            yield "\n".join(
                self._names(list_heading(each.kind), each.names, _MOST_NAMES.get(each.kind))
                for each in evidence.tests
            )
            yield from self._section("The first failure", self._excerpt(evidence.first_failure))
        yield from self._section("To review", self._flags())
        yield from self._section("The test's files" if verdict.reproduction else "Changes", self._changes())
        yield from self._model()
        yield from self._section("Refused", self._refusals())
        yield from self._section("Notes", self._bullets(map(self._sentence, self.progress.notes)))
        yield " ".join(filter(None, (self._method(), self._cost(), self._decided_by())))
        if not self.terminal:
            yield self._steps()

    @property
    def _is_plan(self) -> bool:
        return self.progress.mode == "plan" and self.result.outcome is Outcome.NO_CHANGE

    def opening(self) -> Iterator[str]:
        verdict = self.verdict
        if self._is_plan:
            yield from ("## Plan", "Nothing was changed or tested.")
            return
        yield f"## {verdict.heading}"
        reason, _, output = verdict.reason.partition("\n")
        if verdict.headline != verdict.reason:
            yield self._sentence(verdict.headline)
        yield " ".join(map(self._sentence, (reason, *verdict.doubts[: self.room.items])))
        yield self._excerpt(output)
        if problem := self.result.problem:
            advice, _, example = problem.fix.partition("\n")
            yield f"**Fix:** {self._sentence(advice)}"
            yield self._excerpt(example)
        if verdict.draft_reasons and not (self.progress.mode == "prove" and self.result.green):
            yield f"**Not ready to merge:** {' '.join(map(self._sentence, verdict.draft_reasons))}"
        if verdict.evidence:
            yield from self._failures(verdict.evidence)
        if verdict.reproduction:
            yield from self._reproduction(verdict.reproduction)

    def _reproduction(self, shown: events.Reproduction) -> Iterator[str]:
        if commit := shown.commit:
            line = f"**{commit_heading(self.verdict.outcome)}:** {self._prose(short(commit.id))}"
            line += f" (#{commit.pull_request})" if commit.pull_request else ""
            line += f", {self._code(commit.title)}." if commit.title else "."
            yield f"{line} The first tag that has it is {self._code(commit.tag)}." if commit.tag else line
        if shown.source:
            yield f"The test, in {self._code(shown.path)}:" if shown.path else "The test:"
            code = self._cut(shown.source.strip("\n"), min(self.room.prose, _MOST_CODE))
            yield self.outbound.block(code, syntax.language_of(shown.path))
        if shown.failure:
            yield from (
                f"At {self._prose(short(shown.failed_at))} it ends with:",
                self._excerpt(shown.failure),
            )

    def _failures(self, evidence: events.Evidence) -> Iterator[str]:
        for failure in evidence.without_fix:
            yield from (f"Without the fix, {self._code(failure.test)} fails:", self._excerpt(failure.text))
        if not evidence.expectations:
            return
        yield f"### {EXPECTATIONS}"
        detailed = [each for each in evidence.expectations if each.text][: self.room.items]
        for failure in detailed:
            yield from (self._code(failure.test), self._excerpt(failure.text))
        yield self._names("Also", [each.test for each in evidence.expectations if each not in detailed])

    def _findings(self, findings: Sequence[events.Finding]) -> str:
        """The most telling come with their code, and the rest are folded."""
        lines = [
            f"{self._place(number, each)} {self._sentence(each.text)} {self._entry(each.id)}".strip()
            for number, each in enumerate(findings, 1)
        ]
        first = zip(lines[:_FINDINGS_AT_FIRST], findings, strict=False)
        blocks = [block for line, each in first for block in (line, self._excerpt(each.code)) if block]
        if rest := lines[_FINDINGS_AT_FIRST:]:
            folded = self._bullets(rest, 5 * _CONTEXT)
            blocks.append(f"<details>\n<summary>{len(rest):,} more</summary>\n\n{folded}\n\n</details>")
        return "\n\n".join(blocks)

    def _place(self, number: int, finding: events.Finding) -> str:
        if not finding.path:
            return ""
        place = self._code(place_of(finding))
        path = self.outbound.exact(finding.path)
        if self.progress.code_url and finding.line and path == finding.path:
            lines = f"L{finding.line}-L{max(finding.line, finding.last_line)}"
            return f"[{place}]({self.progress.code_url}/{quote(os.fsencode(path))}#{lines})"
        return f"[{place}]({self.page}#finding-{number})" if self.page else place

    def _table(self, tallies: Sequence[events.Tally]) -> str:
        head = ["Before", "Without the fix", "With the fix"]
        rows = [[tally.before, tally.without_fix, tally.with_fix] for tally in tallies]
        if any(tally.old_tests for tally in tallies):
            head.append("Old tests, new code")
            for row, tally in zip(rows, tallies, strict=True):
                row.append(tally.old_tests or "not needed")
        if len(rows) > 1:
            head.insert(0, "Command")
            for row, tally in zip(rows, tallies, strict=True):
                row.insert(0, self.outbound.code(self._cut(tally.command, 60)))
        lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
        return "\n".join(lines) if rows else ""

    def _flags(self) -> str:
        return self._bullets(map(self._flag, self.result.findings))

    def _flag(self, finding: Finding) -> str:
        line = f"{self._sentence(finding.reason)} {self._entry(finding.rule)}"
        if finding.path:
            line = f"{self._code(finding.path)}: {line}"
        return f"**Blocked:** {line}" if finding.blocks else line

    def _changes(self) -> str:
        changes = self.result.patch.changes if self.result.patch else ()
        files = self._bullets((self._code(each.path) + _STATUS[each.status] for each in changes), _CONTEXT)
        left_out = self._names("Left out, as test runs made them", self.progress.left_out, _CONTEXT // 2)
        return "\n".join(filter(None, (files, left_out)))

    def _model(self) -> Iterator[str]:
        if self.verdict.summary.strip():
            yield f"### The model's {'plan' if self._is_plan else 'summary'}"
            yield self._quote(self.verdict.summary)
        plan = self.progress.plan
        if self.result.outcome in (Outcome.LIMIT, Outcome.STOPPED, Outcome.ERROR):
            left = (self.outbound.inline(self._cut(item.text)) for item in plan if item.status != "done")
            yield from self._section("Still on the model's list", self._bullets(left, _CONTEXT))

    def _refusals(self) -> str:
        refused = (step for step in self.progress.steps if step.refused_by)
        return self._bullets(
            dict.fromkeys(f"{self._call(s)} {self._entry(str(s.refused_by))}" for s in refused), _CONTEXT
        )

    def _method(self) -> str:
        tallies = self.verdict.evidence.tallies if self.verdict.evidence else []
        if shown := self.verdict.reproduction:
            return (
                f"Glovebox ran the test itself with {self._code(shown.command)}, each time on a fresh copy."
            )
        if not tallies:
            return ""
        commands = self._code(tallies[0].command) if len(tallies) == 1 else "the test commands"
        return f"Glovebox ran {commands} itself, each time on a fresh copy."

    def _decided_by(self) -> str:
        return f"What this means: {self._link(self.verdict.rule or self.verdict.outcome)}."

    def _entry(self, id: str) -> str:
        return f"({self._code(id) if self.terminal else self._link(id)})"

    def _link(self, id: str) -> str:
        return f"[{self._code(id)}]({manual.address(self.outbound.exact(id)[:60])})"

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
            ending = " (failed)" if step.failed else ""
            if step.refused_by:
                ending = " (refused)"
            return f"{number}. {self._call(step)}{ending}"

        steps = self.progress.steps
        lines = [line(number, step) for number, step in enumerate(steps[: self.room.steps], 1)]
        if not lines:
            return ""
        if len(steps) > len(lines):
            lines.append(f"\nThe audit log has the other {len(steps) - len(lines):,}.")
        return "<details>\n<summary>Steps</summary>\n\n" + "\n".join(lines) + "\n\n</details>"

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
        parts[::2] = map(self._prose, parts[::2])
        parts[1::2] = map(self.outbound.code, parts[1::2])
        return "".join(parts)

    def _prose(self, text: str) -> str:
        """Filtered text that keeps a space at either end."""
        start = " " if text.startswith(" ") else ""
        end = " " if text[1:].endswith(" ") else ""
        return start + self.outbound.inline(text) + end

    def _code(self, name: str) -> str:
        return self.outbound.code(self._cut(name))

    def _quote(self, text: str) -> str:
        quoted = self.outbound.quote(self._cut(text.strip(), self.room.prose))
        if len(text.strip()) > self.room.prose:
            return f"{quoted}\n\nThe audit log has the rest."
        return quoted

    def _excerpt(self, text: str) -> str:
        lines = self.outbound.exact(text).strip("\n").splitlines()[-_EXCERPT_LINES:]
        return self.outbound.block("\n".join(self._cut(line, 200) for line in lines)) if text.strip() else ""

    def _cut(self, text: str, length: int = 0) -> str:
        length = length or self.room.line
        if len(text) <= length:
            return text
        # Filtered first, since the filter would not recognise half of a secret.
        return self.outbound.exact(text[: length + 10_000])[: length - 1] + "…"
