"""What a run prints at the terminal: live progress on stderr, the report on stdout."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from rich.console import Console

from bot.audit import events
from bot.audit.progress import subject_of
from bot.audit.text import one_line
from bot.proof.runs import SUBTEST
from bot.words import count, stage_name

_MARKS = {"pending": "[ ]", "in_progress": "[>]", "done": "[x]"}


class _Stderr(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit, and the run's work would be lost."""
        self.quiet = True


class LiveProgress:
    """A listener on the audit log."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._console = _Stderr(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._cost = 0.0
        self._tree = ""
        self._plan: list[events.PlanItem] = []

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.ModelReplied | events.ModelRetried):
            self._cost += event.cost_usd
        for text, style in (*self._work(event), *_stages(event)):
            with suppress(OSError):  # the terminal was closed, and the run has yet to save its patch
                cost = f"${self._cost:.2f}  " if self._cost else ""
                self._console.out(cost + self._clean(text), style=style)

    def _work(self, event: events.Event) -> Iterator[tuple[str, str]]:
        match event:
            case events.CallDecided(allowed=False):
                yield f"{event.tool} {subject_of(event.arguments)}: refused ({event.rule})", "yellow"
            case events.CallDecided() if event.tool != "todo":
                yield f"{event.tool} {subject_of(event.arguments)}".strip(), ""
            case events.NotebookChanged() if event.plan != self._plan:
                self._plan = event.plan
                yield from (
                    (f"{_MARKS[item.status]} {' '.join(item.text.split())}", "cyan") for item in event.plan
                )
            case events.PatchTaken() if event.files and event.tree != self._tree:
                self._tree = event.tree
                yield f"The patch changes {count(len(event.files), 'file')}", "dim"
            case events.ModelWriting():
                yield str(event), "dim"
            case events.ModelRetried():
                again = f" Trying again in {event.wait_seconds:.0f} s." if event.wait_seconds else ""
                yield f"A request failed: {event.cause.rstrip('.')}.{again}", "yellow"
            case events.Restarted():
                yield f"{event.cause} Starting a new {event.what}.", "yellow"


def _stages(event: events.Event) -> Iterator[tuple[str, str]]:
    match event:
        case events.WorkspaceOpened():
            yield f"Working on a copy of {event.base_commit[:12]} in a {event.backend} sandbox", "dim"
        case events.CommandRan():
            yield f"Ran {event.setting} in {event.seconds:.0f} s", "dim"
        case events.AttemptStarted() if event.number > 1:
            yield f"Attempt {event.number}", "dim"
        case events.OutcomeKnown():
            yield f"{event.heading}. {event.reason}", "bold"
            yield "Looking at what the tests reach and notice", "dim"
        case events.CommitTried():
            yield str(event), ""
        case events.TestsRan() if event.stage != "earlier":
            yield (
                f"Tested {stage_name(event.stage)}: {_ending(event)}  [{one_line(event.command, 100)}]",
                "dim",
            )


def _ending(run: events.TestsRan) -> str:
    if run.timed_out:
        return "timed out"
    states = Counter(state for name, state in (run.tests or {}).items() if SUBTEST not in name)
    failed = states["failed"] + states["error"]
    parts = [f"{failed:,} failed"] if failed else []
    parts += [f"{states['passed']:,} passed"] if run.tests else []
    return ", ".join([*parts, f"exit status {run.status}"])


def print_report(markdown: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    markdown = markdown.encode(encoding, "backslashreplace").decode(encoding)
    if not sys.stdout.isatty():
        print(markdown)
        return
    from rich.markdown import Markdown  # slow to import, and a pipe has no use for it

    console = Console()
    console.print("", Markdown(markdown, hyperlinks=False), "", width=min(console.width, 100))
