"""Split a log into segments to replay. A run has one segment, plus one for each time its branch moved."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.agent.tools.toolbox import TOOLS_VERSION
from bot.audit import events
from bot.audit.record import Record
from bot.proof.rules import RULES


@dataclass
class Call:
    seq: int
    decided: events.CallDecided
    exact: bool  # the log has the arguments exactly as the model gave them
    finished: events.CallFinished | None = None


@dataclass
class Segment:
    opened: events.WorkspaceOpened
    image: object = None  # its id is known only once a sandbox has started
    told: str = ""  # the task and its documents, as the model received them
    carried: events.PatchCarried | None = None
    carried_exactly: bool = True
    attempts: list[list[Call]] = field(default_factory=list)  # the allowed calls of each
    patches: list[tuple[int, events.PatchTaken]] = field(default_factory=list)
    tests: list[tuple[int, events.TestsRan]] = field(default_factory=list)
    cut_short: events.CutShort | None = None
    verdict: events.VerdictReached | None = None
    tools_version: int = TOOLS_VERSION
    compared: events.PullRequestCompared | None = None
    inquiry: events.InquiryOpened | None = None
    _before_attempt: tuple[int, int] = (0, 0)  # how many patches and test runs there were

    @property
    def rules(self) -> int:
        """Which rules judged the patch."""
        return self.verdict.rules if self.verdict else RULES

    @property
    def calls(self) -> list[Call]:
        return [call for attempt in self.attempts for call in attempt]

    @property
    def commits(self) -> tuple[str, ...]:
        """The commit that was checked out, then the base's commit if the verdict depended on it."""
        compared = self.compared
        if compared and (
            compared.merged or compared.whole or compared.uninstalled or compared.has_peoples_commits
        ):
            return compared.head, compared.merged or compared.merge_base
        return (self.opened.base_commit,)

    def add(self, record: Record) -> None:
        changed = {*record.redacted, *record.escaped}
        match event := record.event:
            case events.SandboxProbed():
                self.image = event.facts.get("image")
            case events.PatchCarried():
                self.carried = event
                self.carried_exactly = bool(event.diff_base64) and "diff_base64" not in changed
            case events.InquiryOpened():
                self.inquiry = event
            case events.ModelInput(kind="task"):
                self.told = event.text
            case events.PatchTaken():
                self.patches.append((record.seq, event))
            case events.TestsRan():
                self.tests.append((record.seq, event))
            case events.CutShort() if not event.outcome.judged:  # other outcomes are recomputed
                self.cut_short = event
            case events.VerdictReached():
                self._end(event)
            case _:
                self._follow_attempts(record, "arguments" not in changed)

    def _follow_attempts(self, record: Record, exact: bool) -> None:
        match event := record.event:
            case events.AttemptStarted():
                self.attempts.append([])
                self._before_attempt = len(self.patches), len(self.tests)
                self.tools_version = event.tools_version
            case events.AttemptDropped() if self.attempts:  # the patch that stands is recorded again
                patches, tests = self._before_attempt
                del self.attempts[-1], self.patches[max(patches - 1, 0) :], self.tests[tests:]
            case events.CallDecided(allowed=True) if self.attempts:
                self.attempts[-1].append(Call(record.seq, event, exact))
            case events.CallFinished() if self.attempts and self.attempts[-1]:
                if (call := self.attempts[-1][-1]).decided.id == event.id:
                    call.finished = call.finished or event

    def _end(self, verdict: events.VerdictReached) -> None:
        self.verdict = verdict
        if verdict.rules == 1:  # a run with no attempt records no version of the tools
            self.tools_version = 1
        if verdict.outcome.judged:  # if a second try was cut short, the first verdict stood
            self.cut_short = None


def segments_of(records: Iterable[Record]) -> list[Segment]:
    segments: list[Segment] = []
    task = ""
    for record in records:
        if isinstance(record.event, events.RunStarted):
            task = record.event.task
        elif isinstance(record.event, events.WorkspaceOpened):
            segments.append(Segment(record.event, told=task))
        elif segments and isinstance(record.event, events.PullRequestCompared):
            segments[-1].compared = record.event
        elif segments and not segments[-1].verdict:
            segments[-1].add(record)
    return segments
