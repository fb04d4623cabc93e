"""The few facts about a run that every reader of its log wants, folded from the records in flat memory."""

from datetime import datetime

from bot.audit import events
from bot.audit.record import Record
from bot.job import Trigger


class Overview:
    """Keeps the last event of each kind."""

    def __init__(self) -> None:
        self.began: datetime | None = None
        self.seconds = 0.0
        self.started: events.RunStarted | None = None
        self.earlier_runs: list[events.EarlierRun] = []
        self.opened: events.WorkspaceOpened | None = None
        self.patch: events.PatchTaken | None = None
        self.verdict: events.VerdictReached | None = None
        self.image = ""
        self.model = ""
        self.cost_usd = 0.0
        self.calls = 0
        self.refusals = 0  # of calls, and of files by the patch gate
        self.work_ends = 0  # the last record that is not about publishing

    def add(self, record: Record) -> None:
        self.began = self.began or record.time
        self.seconds = (record.time - self.began).total_seconds()
        if not isinstance(record.event, events.PUBLISHING):
            self.work_ends = record.seq
        match event := record.event:
            case events.RunStarted():
                self.started = event
            case events.EarlierRun():
                self.earlier_runs.append(event)
            case events.WorkspaceOpened():
                self.opened = event
            case events.SandboxProbed():
                self.image = str(event.facts.get("image") or "")
            case events.ModelReplied():
                self.model = event.model
                self.cost_usd += event.cost_usd
            case events.ModelRetried():
                self.cost_usd += event.cost_usd
            case events.CallDecided():
                self.calls += 1
                self.refusals += not event.allowed
            case events.PatchTaken():
                self.patch = event
                self.refusals += sum(finding.blocks for finding in event.findings)
            case events.VerdictReached():
                self.verdict = event
            case events.PatchChecked():
                self.refusals += sum(finding.blocks for finding in event.findings)

    @property
    def request(self) -> str:
        """Who asked for what, and where."""
        return describe_trigger(self.started.trigger) if self.started else "an unknown request"


def describe_trigger(trigger: Trigger) -> str:
    standing = trigger.permission or trigger.identity
    right = f" ({standing})" if standing else ""
    place = (trigger.repository or "") + (f"#{trigger.number}" if trigger.number else "")
    return f"{trigger.command} by {trigger.actor}{right}{place and ' on '}{place}, from {trigger.event}"
