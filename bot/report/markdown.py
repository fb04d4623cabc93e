"""The report that a maintainer reads: report.md, the pull request's text, and the terminal's output."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from bot.audit import events
from bot.audit.progress import Progress, Step
from bot.audit.verdict import commit_heading, place_of
from bot.guard.outbound import Outbound
from bot.guard.rules import Finding
from bot.outcome import Outcome
from bot.proof.blocks import syntax
from bot.report.markup import Markup, fitted
from bot.result import Result
from bot.words import EXPECTATIONS, FINDINGS, count, list_heading, short

_CONTEXT = 20  # items of a list that asks nothing of the reader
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
    return fitted(
        lambda room: _Report(result, verdict, progress, Markup(outbound, room, terminal), page).blocks(),
        limit,
    )


def render_opening(result: Result, outbound: Outbound) -> str:
    """The verdict alone, as the report opens with it."""
    verdict = result.verdict
    return fitted(
        lambda room: _Report(result, verdict, Progress(), Markup(outbound, room)).opening(), 4_000
    ).strip()


@dataclass(frozen=True)
class _Report:
    result: Result
    verdict: events.VerdictReached
    progress: Progress
    markup: Markup
    page: str = ""

    def blocks(self) -> Iterator[str]:
        result, verdict = self.result, self.verdict
        yield from self.opening()
        if result.patch and not verdict.outcome.judged:
            yield "The patch is kept in the bundle, as `changes.patch`."
        if verdict.question:
            yield from ("### The model asks", self.markup.quote(verdict.question))
        if evidence := verdict.evidence:
            if evidence.advice != verdict.headline:
                yield self.markup.sentence(evidence.advice)
            yield from self.markup.section(FINDINGS, self._findings(evidence.findings))
            if evidence.findings or evidence.without_fix or evidence.expectations:
                yield "### Test runs"
            yield self._table(evidence.tallies)
            yield "\n".join(
                self.markup.names(list_heading(each.kind), each.names, _MOST_NAMES.get(each.kind))
                for each in evidence.tests
            )
            yield from self.markup.section("The first failure", self.markup.excerpt(evidence.first_failure))
        yield from self.markup.section("To review", self._flags())
        yield from self.markup.section(
            "The test's files" if verdict.reproduction else "Changes", self._changes()
        )
        yield from self._model()
        yield from self.markup.section("Refused", self._refusals())
        yield from self.markup.section(
            "Notes", self.markup.bullets(map(self.markup.sentence, self.progress.notes))
        )
        yield " ".join(filter(None, (self._method(), self._cost(), self._decided_by())))
        if not self.markup.terminal:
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
            yield self.markup.sentence(verdict.headline)
        yield " ".join(map(self.markup.sentence, (reason, *verdict.doubts[: self.markup.room.items])))
        yield self.markup.excerpt(output)
        if problem := self.result.problem:
            advice, _, example = problem.fix.partition("\n")
            yield f"**Fix:** {self.markup.sentence(advice)}"
            yield self.markup.excerpt(example)
        if verdict.draft_reasons and not (self.progress.mode == "prove" and self.result.green):
            yield f"**Not ready to merge:** {' '.join(map(self.markup.sentence, verdict.draft_reasons))}"
        if verdict.evidence:
            yield from self._failures(verdict.evidence)
        if verdict.reproduction:
            yield from self._reproduction(verdict.reproduction)

    def _reproduction(self, shown: events.Reproduction) -> Iterator[str]:
        if commit := shown.commit:
            line = f"**{commit_heading(self.verdict.outcome)}:** {self.markup.prose(short(commit.id))}"
            line += f" (#{commit.pull_request})" if commit.pull_request else ""
            line += f", {self.markup.code(commit.title)}." if commit.title else "."
            yield (
                f"{line} The first tag that has it is {self.markup.code(commit.tag)}." if commit.tag else line
            )
        if shown.source:
            yield f"The test, in {self.markup.code(shown.path)}:" if shown.path else "The test:"
            code = self.markup.cut(shown.source.strip("\n"), min(self.markup.room.prose, _MOST_CODE))
            yield self.markup.outbound.block(code, syntax.language_of(shown.path))
        if shown.failure:
            yield from (
                f"At {self.markup.prose(short(shown.failed_at))} it ends with:",
                self.markup.excerpt(shown.failure),
            )

    def _failures(self, evidence: events.Evidence) -> Iterator[str]:
        for failure in evidence.without_fix:
            yield from (
                f"Without the fix, {self.markup.code(failure.test)} fails:",
                self.markup.excerpt(failure.text),
            )
        if not evidence.expectations:
            return
        yield f"### {EXPECTATIONS}"
        detailed = [each for each in evidence.expectations if each.text][: self.markup.room.items]
        for failure in detailed:
            yield from (self.markup.code(failure.test), self.markup.excerpt(failure.text))
        yield self.markup.names("Also", [each.test for each in evidence.expectations if each not in detailed])

    def _findings(self, findings: Sequence[events.Finding]) -> str:
        """The most telling come with their code, and the rest are folded."""
        markup = self.markup
        lines = [
            f"{self._place(number, each)} {markup.sentence(each.text)} {markup.entry(each.id)}".strip()
            for number, each in enumerate(findings, 1)
        ]
        first = zip(lines[:_FINDINGS_AT_FIRST], findings, strict=False)
        blocks = [block for line, each in first for block in (line, self.markup.excerpt(each.code)) if block]
        if rest := lines[_FINDINGS_AT_FIRST:]:
            folded = self.markup.bullets(rest, 5 * _CONTEXT)
            blocks.append(f"<details>\n<summary>{len(rest):,} more</summary>\n\n{folded}\n\n</details>")
        return "\n\n".join(blocks)

    def _place(self, number: int, finding: events.Finding) -> str:
        if not finding.path:
            return ""
        place = self.markup.code(place_of(finding))
        path = self.markup.outbound.exact(finding.path)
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
                row.insert(0, self.markup.outbound.code(self.markup.cut(tally.command, 120)))
        lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
        return "\n".join(lines) if rows else ""

    def _flags(self) -> str:
        return self.markup.bullets(map(self._flag, self.result.findings))

    def _flag(self, finding: Finding) -> str:
        line = f"{self.markup.sentence(finding.reason)} {self.markup.entry(finding.rule)}"
        if finding.path:
            line = f"{self.markup.code(finding.path)}: {line}"
        return f"**Blocked:** {line}" if finding.blocks else line

    def _changes(self) -> str:
        changes = self.result.patch.changes if self.result.patch else ()
        files = self.markup.bullets(
            (self.markup.code(each.path) + _STATUS[each.status] for each in changes), _CONTEXT
        )
        left_out = self.markup.names(
            "Left out, as test runs made them", self.progress.left_out, _CONTEXT // 2
        )
        return "\n".join(filter(None, (files, left_out)))

    def _model(self) -> Iterator[str]:
        if self.verdict.summary.strip():
            yield f"### The model's {'plan' if self._is_plan else 'summary'}"
            yield self.markup.quote(self.verdict.summary)
        plan = self.progress.plan
        if self.result.outcome in (Outcome.LIMIT, Outcome.STOPPED, Outcome.ERROR):
            left = (
                self.markup.outbound.inline(self.markup.cut(item.text))
                for item in plan
                if item.status != "done"
            )
            yield from self.markup.section("Still on the model's list", self.markup.bullets(left, _CONTEXT))

    def _refusals(self) -> str:
        refused = (step for step in self.progress.steps if step.refused_by)
        return self.markup.bullets(
            dict.fromkeys(f"{self._call(s)} {self.markup.entry(str(s.refused_by))}" for s in refused),
            _CONTEXT,
        )

    def _method(self) -> str:
        tallies = self.verdict.evidence.tallies if self.verdict.evidence else []
        if shown := self.verdict.reproduction:
            command = self.markup.code(shown.command)
            return f"Glovebox ran the test itself with {command}, each time on a fresh copy."
        if not tallies:
            return ""
        commands = self.markup.code(tallies[0].command) if len(tallies) == 1 else "the test commands"
        return f"Glovebox ran {commands} itself, each time on a fresh copy."

    def _decided_by(self) -> str:
        return f"What this means: {self.markup.link(self.verdict.rule or self.verdict.outcome)}."

    def _cost(self) -> str:
        progress = self.progress
        if not progress.turns and not progress.cost_usd:
            return ""
        cost = f"${progress.cost_usd:,.2f}" if progress.cost_usd >= 0.005 else "under $0.01"
        work = f"{count(progress.turns, 'turn')}, {count(len(progress.steps), 'step')}"
        model = f", {self.markup.code(progress.model)}" if progress.model else ""
        return f"Cost: {cost} ({work}{model})."

    def _steps(self) -> str:
        def line(number: int, step: Step) -> str:
            ending = " (failed)" if step.failed else ""
            if step.refused_by:
                ending = " (refused)"
            return f"{number}. {self._call(step)}{ending}"

        steps = self.progress.steps
        lines = [line(number, step) for number, step in enumerate(steps[: self.markup.room.steps], 1)]
        if not lines:
            return ""
        if len(steps) > len(lines):
            lines.append(f"\nThe audit log has the other {len(steps) - len(lines):,}.")
        return "<details>\n<summary>Steps</summary>\n\n" + "\n".join(lines) + "\n\n</details>"

    def _call(self, step: Step) -> str:
        tool = self.markup.outbound.inline(self.markup.cut(step.tool, 40))
        return f"{tool} {self.markup.code(step.subject)}" if step.subject else tool
