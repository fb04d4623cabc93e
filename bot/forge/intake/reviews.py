"""A pull request's reviews and unresolved threads, and which of those a patch addresses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.audit.events import NumberedThread
from bot.forge.client.api import GitHub, Json
from bot.forge.intake.thread import MINIMIZED, Cutoff
from bot.forge.intake.triggers import login
from bot.guard.outbound import Outbound
from bot.job import Document
from bot.result import Result

BRIEFING = (
    "Its unresolved review threads are numbered T1, T2 and so on. End your summary with one line that names "
    "those which your change addresses, such as `Addressed: T1, T3`, or `Addressed: none`."
)

_LISTED = 30
# Only GraphQL says whether a thread is resolved and when a review was edited.
# A review can be drafted long before anyone else sees it, so use `publishedAt`, not `createdAt`.
_WRITTEN = "author { login } body publishedAt lastEditedAt isMinimized"
_PAGE = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    page: %s(first: 50, after: $after) { pageInfo { hasNextPage endCursor } nodes { %s } }
  } }
}"""
_REVIEWS = _PAGE % ("reviews", f"state {_WRITTEN}")
_THREADS = _PAGE % (
    "reviewThreads",
    f"isResolved isOutdated path line comments(first: 100) {{ nodes {{ url diffHunk {_WRITTEN} }} }}",
)


@dataclass(frozen=True)
class ReviewThread:
    name: str
    path: str
    url: str
    documents: tuple[Document, ...]


def read_reviews(github: GitHub, number: int, cutoff: Cutoff) -> Iterator[Document]:
    for review in _readable(github.nodes(_REVIEWS, "pullRequest", "page", number=number), cutoff):
        source = f"review ({review['state'].lower().replace('_', ' ')})"
        is_current = review["body"] and review["state"] not in ("PENDING", "DISMISSED")
        if is_current and _admitted(review, source, cutoff):
            yield Document(source, login(review["author"]), review["body"])


def read_threads(github: GitHub, number: int, cutoff: Cutoff) -> Iterator[ReviewThread]:
    count = 0
    for thread in _readable(github.nodes(_THREADS, "pullRequest", "page", number=number), cutoff):
        if thread["isResolved"]:
            continue
        kind = f"review comment on {thread['path']}"
        written = _readable(thread["comments"]["nodes"], cutoff)
        comments = [each for each in written if _admitted(each, kind, cutoff)]
        if comments:
            count += 1
            line = f", line {thread['line']}" if thread["line"] else ""
            outdated = " (outdated)" if thread["isOutdated"] else ""
            place = f"{thread['path']}{line}{outdated}"
            source = f"review thread T{count}"
            code = Document(f"code of {source}", None, f"{place}\n{comments[0]['diffHunk']}", markdown=False)
            said = (Document(source, login(each["author"]), each["body"] or "") for each in comments)
            yield ReviewThread(f"T{count}", thread["path"], comments[0]["url"], (code, *said))


def account(threads: Sequence[NumberedThread], result: Result, outbound: Outbound) -> str:
    """Return a table of each thread, the model's claim and whether the patch changes the thread's file."""
    if not (threads and result.patch):
        return ""
    claims = re.findall(r"^\W*Addressed\W(.*)", result.summary, re.IGNORECASE | re.MULTILINE)
    claimed = set(re.findall(r"T\d+", claims[-1].upper())) if claims else set()
    otherwise = "not addressed" if claims else "nothing"
    listed = sorted(threads, key=lambda thread: thread.name not in claimed)[:_LISTED]
    rows = []
    for thread in listed:
        claim = "addressed" if thread.name in claimed else otherwise
        changed = "yes" if thread.path in result.patch.paths else "no"
        path = outbound.inline(thread.path[-100:])
        rows.append(f"| [{thread.name}]({thread.url}) {path} | {claim} | {changed} |")
    if len(threads) > len(listed):
        rows.append(f"| and {len(threads) - len(listed)} more | | |")
    heading = ["| Review thread | The model says | The patch changes its file |", "|---|---|---|"]
    return "\n".join([*heading, *rows])


def _readable(nodes: Iterable[Json], cutoff: Cutoff) -> Iterator[Json]:
    for node in nodes:
        if node:
            yield node
        else:
            cutoff.note("GitHub could not return a part of the reviews, which is left out.")


def _admitted(written: Json, source: str, cutoff: Cutoff) -> bool:
    """Return whether it was published before the cutoff. A person's token also sees their drafts."""
    if written["isMinimized"]:
        cutoff.note(MINIMIZED)
        return False
    published = written["publishedAt"]
    return bool(published) and cutoff.admits(source, published, written["lastEditedAt"])
