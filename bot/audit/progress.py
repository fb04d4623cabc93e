"""The state of a run, built from its audit events, for the terminal, the comment and the report."""

from dataclasses import dataclass, replace

from pydantic import JsonValue

from bot.audit import events
from bot.words import stage_name

_SUBJECT_LENGTH = 120


@dataclass(frozen=True)
class Step:
    tool: str
    subject: str  # the model's words: filter them on the way out
    refused_by: str | None = None  # a rule id
    failed: bool = False


def subject_of(arguments: JsonValue) -> str:
    """Return a call's main argument, such as its command or path, on one short line."""
    named = arguments if isinstance(arguments, dict) else {}
    found = (named.get(key) for key in ("command", "pattern", "path", "url", "question"))
    text = " ".join(next((value for value in found if isinstance(value, str)), "").split())
    return text if len(text) <= _SUBJECT_LENGTH else text[: _SUBJECT_LENGTH - 1] + "…"


class Progress:
    """Follows a run as a listener on the audit log, so its text is already redacted."""

    def __init__(self) -> None:
        self.activity = "Starting"  # may quote the model
        self.plan: tuple[events.PlanItem, ...] = ()
        self.scratchpad = ""
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self.left_out: tuple[str, ...] = ()
        self.mode = ""  # of the first job: a patch that is tested again is a second
        self.model = ""
        self.turns = 0
        self.cost_usd = 0.0
        self.base_seconds = 0.0  # of the test commands that have ended on the unchanged code
        self.outcome: events.OutcomeKnown | None = None  # shown while the advice is worked out
        self.published: events.Published | None = None
        self._repository_url = ""
        self._commit: str | None = None  # the one that holds the patch

    @property
    def code_url(self) -> str:
        """Where GitHub shows the patched files, if it does."""
        return f"{self._repository_url}/blob/{self._commit}" if self._repository_url and self._commit else ""

    def __call__(self, event: events.Event) -> None:
        self._follow_model(event)
        self._follow_search(event)
        match event:
            case events.WorkspaceOpened():
                self.mode = self.mode or event.mode
            case events.Noted() if event.text not in self.notes:
                self.notes.append(event.text)
            case events.AttemptDropped():
                self.notes.append(event.reason)
            case events.OutcomeKnown():
                self.outcome = event
            case events.PatchTaken():
                self.left_out = tuple(event.left_out)
                self.activity = "Checking the patch"
            case events.TestsRan(stage="before"):  # it runs beside the model, whose activity stays shown
                self.base_seconds += event.seconds
            case events.TestsRan() if event.stage != "earlier":
                self.activity = f"Tested {stage_name(event.stage)}"
            case events.VerdictReached():
                self.activity = "Finishing"
            case events.Published():
                self.published, self._commit = event, event.commit
            case events.PatchCarried():
                self._commit = event.commit
            case events.RunStarted():
                self._repository_url = (event.trigger.run_url or "").rpartition("/actions/runs/")[0]

    def _follow_search(self, event: events.Event) -> None:
        if isinstance(event, events.CommitTried):
            self.activity = str(event)

    def _follow_model(self, event: events.Event) -> None:
        match event:
            case events.ModelReplied():
                self.model = event.model
                self.turns += 1
                self.cost_usd += event.cost_usd
            case events.ModelWriting():
                self.activity = str(event)
            case events.ModelRetried():
                self.cost_usd += event.cost_usd
            case events.CallDecided():
                step = Step(event.tool, subject_of(event.arguments), None if event.allowed else event.rule)
                self.steps.append(step)
                self.activity = f"{step.tool} {step.subject}".strip()
            case events.CallFinished() if self.steps:
                self.steps[-1] = replace(self.steps[-1], failed=event.is_error or bool(event.status))
            case events.NotebookChanged():
                self.plan = tuple(event.plan)
                self.scratchpad = event.notes
