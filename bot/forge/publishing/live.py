"""During a run: shows progress in one comment, and polls the thread for `stop`."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, repeat

from bot.context.run_context import RunContext
from bot.context.switch import KillSwitch, background
from bot.forge.client.api import PAGE_SIZE, GitHub, GitHubError, Json
from bot.forge.client.comments import Comments
from bot.forge.client.markers import Marker
from bot.forge.intake.stops import Stops
from bot.forge.intake.triggers import Request

STOP_POLL_SECONDS = 10.0
# Quick at first, while someone is watching. With the final edit, an hour holds at most 60.
FIRST_EDIT_SECONDS = (10.0, 20.0, 30.0)
EDIT_SECONDS = 65.0

_PLAN_ITEMS = 30
_PLAN_LINES = {"done": "- [x] {}", "in_progress": "- [ ] {} ← now"}


@contextmanager
def attending(
    github: GitHub,
    comments: Comments,
    run_context: RunContext,
    request: Request,
    thread: Sequence[Json] | None,
) -> Iterator[int | None]:
    """Yield the progress comment's id, if this job posts one. The run continues even if that fails."""
    if not (number := request.number):
        yield None
        return
    comment = ProgressComment(github, run_context)
    watcher = StopWatcher(github, run_context.switch, request, thread or ())

    try:
        if not (github.context.only_works or request.is_triage):
            run_context.switch.wait(lambda: comment.post(comments, number, thread))
    except GitHubError as error:
        run_context.note(f"No progress could be shown on #{number}. {error.what}")
    with suppress(GitHubError):
        watcher.notice(thread or ())
    with repeating(comment.refresh, edit_delays()), repeating(watcher.poll, repeat(STOP_POLL_SECONDS)):
        yield comment.id


def edit_delays() -> Iterator[float]:
    return chain(FIRST_EDIT_SECONDS, repeat(EDIT_SECONDS))


@contextmanager
def repeating(work: Callable[[], None], delays: Iterable[float]) -> Iterator[None]:
    """Do `work` after each delay, on a thread that the run never waits for."""
    over = threading.Event()

    def loop() -> None:
        for delay in delays:
            if over.wait(delay):
                return
            with suppress(GitHubError):  # the next round is the retry
                work()

    background(loop)
    try:
        yield
    finally:
        over.set()


class ProgressComment:
    def __init__(self, github: GitHub, run_context: RunContext) -> None:
        self._context = github.context
        self._editor = Comments(github.once)
        self._run_context = run_context
        self._marker = Marker("status", github.context.run_id, attempt=github.context.attempt)
        self._shown = ""
        self.id: int | None = None

    def post(self, comments: Comments, number: int, thread: Sequence[Json] | None) -> None:
        self._shown = self._text()
        self.id = comments.put(number, self._marker, self._shown, thread)["id"]

    def refresh(self) -> None:
        if self.id and (text := self._text()) != self._shown:
            self._editor.edit(self.id, self._marker, text)
            self._shown = text

    def _text(self) -> str:
        progress, out = self._run_context.progress, self._run_context.outbound
        plan = (
            _PLAN_LINES.get(item.status, "- [ ] {}").format(out.inline(item.text[:200]))
            for item in progress.plan[:_PLAN_ITEMS]
        )
        cost = f"${progress.cost_usd:.2f} of ${self._run_context.settings.max_cost_usd:.2f}"
        note = progress.scratchpad.strip().rpartition("\n")[2]
        parts = ["**Glovebox is working on this.**", "\n".join(plan)]
        if known := progress.outcome:
            parts.insert(1, f"So far: **{known.heading}.** {out.inline(known.reason[:300])}")
        if note:
            parts.append(f"The model's latest note: {out.inline(note[:300])}")
        if progress.steps:
            parts.append(f"Step {len(progress.steps)}: {out.code(progress.activity)}")
        parts.append(f"{cost} · [Run]({self._context.run_url}) · `{self._context.prefix} stop` ends it")
        return "\n\n".join(filter(None, parts))


class StopWatcher:
    """Polls for `stop` inside the run, because a second job could wait minutes for a runner."""

    def __init__(self, github: GitHub, switch: KillSwitch, request: Request, thread: Sequence[Json]) -> None:
        self._github = github.once
        self._switch = switch
        self._path = f"issues/{request.number}/comments"
        self._since = {"since": thread[-1]["created_at"]} if thread else {}
        self._etag = ""
        self._stops = Stops(github.once, request, thread)

    def poll(self) -> None:
        comments, etag = self._github.changed(self._path, self._etag, per_page=PAGE_SIZE, **self._since)
        self.notice(comments or [])
        self._etag = etag  # set last, so that a failed permission check is retried
        if comments and len(comments) == PAGE_SIZE:
            self._since = {"since": comments[-1]["created_at"]}

    def notice(self, comments: Iterable[Json]) -> None:
        if reason := self._stops.reason_in(comments):
            self._switch.trip(reason)
