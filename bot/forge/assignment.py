"""From an order to a Job: the code to work on, and all that the model is to read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from bot.forge import reviews, thread
from bot.forge.api import GitHub, Json
from bot.forge.checks import failing_checks
from bot.forge.comments import Comments
from bot.forge.order import Order
from bot.forge.reviews import ReviewThread
from bot.forge.screenshots import with_screenshots
from bot.forge.target import Target, find_target
from bot.forge.triggers import login
from bot.guard.untrusted import visible
from bot.job import Document, Job
from sandbox.compare import diff_between
from sandbox.errors import BadInput

_MAX_DIFF_BYTES = 5 * 1024**2
_ON_PULL = (
    "The checkout is the head of a pull request, and your change becomes one more commit on it. Unless the "
    "maintainer says otherwise, address its review comments and mend its failing checks."
)
_ON_BRANCH = "The checkout is the branch that holds earlier work on this. Your change is added to that work."
_ON_TASK = "This is recurring maintenance. If there is nothing to do, change nothing and say so."


@dataclass(frozen=True)
class Assignment:
    job: Job
    target: Target
    title: str  # the issue's, unfiltered
    threads: tuple[ReviewThread, ...] = ()


def assign(github: GitHub, comments: Comments, order: Order, note: Callable[[str], None]) -> Assignment:
    request, resumed = order.request, order.resumed
    # An app has only just learnt its login, from its first comment.
    if resumed and not comments.is_own(resumed.comment):
        raise BadInput(
            "The earlier report is another app's.", f"Start again with `{order.context.prefix} fix`."
        )
    if hidden := visible(request.words)[1]:
        note(f"Hidden text in the command was kept from the model: {', '.join(hidden)}.")
    target = find_target(github, request)
    job = Job(target.source(order.context), order.task, earlier=resumed.earlier if resumed else None)
    if not request.number:
        return Assignment(replace(job, briefing=_ON_TASK), target, "")
    cutoff = thread.Cutoff(request.time, note)
    issue = thread.read_issue(github, request, cutoff)
    if request.command == "approve":
        return Assignment(replace(job, mode="test"), target, issue["title"])
    written = list(thread.documents(request, issue, _worth_reading(comments, order), cutoff))
    threads: tuple[ReviewThread, ...] = ()
    made, briefing = [], _ON_BRANCH if target.start else ""
    if request.on_pull and target.start:
        threads = tuple(reviews.read_threads(github, request.number, cutoff))
        written += reviews.read_reviews(github, request.number, cutoff)
        written += (document for each in threads for document in each.documents)
        made = [_diff(github, order, target), *failing_checks(github, target.start, note)]
        briefing = f"{_ON_PULL} {reviews.BRIEFING}" if threads else _ON_PULL
    thread.check_size(written)
    documents = (*with_screenshots(written, order.context, note), *made)
    job = replace(
        job, documents=documents, briefing=briefing, mode="plan" if request.command == "plan" else "fix"
    )
    return Assignment(job, target, issue["title"], threads)


def _worth_reading(comments: Comments, order: Order) -> Iterator[Json]:
    """Of Glovebox's own comments only the last report, which may be the plan that the maintainer means."""
    marked = [(comment, comments.marker_of(comment)) for comment in order.thread or ()]
    reports = [
        comment
        for comment, marker in marked
        if marker and marker.resumable and marker.run != order.context.run_id
    ]
    for comment, marker in marked:
        if not marker:
            yield comment
        elif reports and comment is reports[-1]:
            yield {**comment, "body": comment["body"].partition("\n")[2], "updated_at": None}


def _diff(github: GitHub, order: Order, target: Target) -> Document:
    # A shallow fetch may not reach the commit at which the branches parted, so GitHub names it.
    base = github.get(f"compare/{target.base}...{target.start}", per_page=1)["merge_base_commit"]["sha"]
    diff = diff_between(target.source(order.context, base), base, order.environ, _MAX_DIFF_BYTES)
    return Document(
        f"diff of pull request #{order.request.number}", login(target.pull["user"]), diff, markdown=False
    )
