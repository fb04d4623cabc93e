"""An issue and its comments as documents, as they were when the maintainer asked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.forge.client import markers
from bot.forge.client.api import GitHub, Json
from bot.forge.intake.triggers import Request, login
from bot.job import Document
from bot.textfile import MAX_TEXT_BYTES
from sandbox.errors import BadInput

MINIMIZED = "Comments that are hidden on GitHub are left out."

_LAST_EDIT = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""


@dataclass(frozen=True)
class Cutoff:
    """Leaves out text that was written or edited after the request, which the maintainer has not seen."""

    time: str | None  # in GitHub's format, so that times compare as strings
    note: Callable[[str], None]

    def admits(self, source: str, created: str | None, edited: str | None = None) -> bool:
        if self.time and created and created > self.time:
            return False
        if self.time and edited and edited > self.time:
            self.note(f"The {source} was edited after the run was asked for, and is left out.")
            return False
        return True


def read_issue(github: GitHub, request: Request, cutoff: Cutoff) -> Json:
    """Return the issue as the event has it, or from the API if the event has none."""
    now = github.get(f"issues/{request.number}")
    if issue := request.issue:
        if (now["title"], now.get("body") or "") != (issue["title"], issue.get("body") or ""):
            cutoff.note(
                f"#{request.number} was edited after the run was asked for. The earlier text is used."
            )
        return issue
    if now.get("pull_request"):
        raise BadInput(f"`issue` is #{request.number}, which is a pull request.", "Give an issue's number.")
    if now["state"] != "open":  # a sweep's job may have waited an hour for its turn
        raise BadInput(f"#{request.number} is closed, so no run was started.", "Reopen it if it needs a fix.")
    if cutoff.time and last_edit(github, now["number"]) > cutoff.time:
        raise BadInput(
            f"#{request.number} was edited after {cutoff.time}, when a maintainer confirmed it.",
            "Read it again, then remove its label and add it again.",
        )
    return now


def documents(request: Request, issue: Json, comments: Iterable[Json], cutoff: Cutoff) -> Iterator[Document]:
    """Yield the thread on which the command was given."""
    yield opening_of("pull request" if request.on_pull else "issue", issue)
    yield from comments_before(request, comments, cutoff)
    # The task leaves out what the command quotes, and what it shows. They are data like the rest.
    command = request.comment
    if command and (request.mail_cut or any(sign in command["body"] for sign in (">", "://"))):
        yield Document(f"comment {command['id']}", request.actor, markers.removed(command["body"]))


def opening_of(kind: str, issue: Json) -> Document:
    text = f"# {issue['title']}\n\n{issue.get('body') or ''}"
    return Document(f"{kind} #{issue['number']}", login(issue.get("user")), text)


def comments_before(request: Request, comments: Iterable[Json], cutoff: Cutoff) -> Iterator[Document]:
    for comment in comments:
        if request.comment and comment["id"] >= request.comment["id"]:
            break
        source = f"comment {comment['id']}"
        if comment.get("minimized"):
            cutoff.note(MINIMIZED)
        elif cutoff.admits(source, comment["created_at"], comment["updated_at"]):
            yield Document(source, login(comment.get("user")), markers.removed(comment.get("body") or ""))


def check_size(thread: Sequence[Document]) -> None:
    size = sum(len(document.text.encode(errors="replace")) for document in thread)
    if size > MAX_TEXT_BYTES:
        raise BadInput(
            f"The thread holds {size / 1024**2:.1f} MB of text, and Glovebox reads at most 10 MB.",
            "Open a new issue with only what matters, and ask there.",
        )


def last_edit(github: GitHub, number: int) -> str:
    """Return when the body or title last changed. Only GraphQL has the first, and only events the second."""
    body = github.about_repository(_LAST_EDIT, number=number)["issue"]
    titles = (
        each["created_at"] for each in github.pages(f"issues/{number}/events") if each["event"] == "renamed"
    )
    return str(max([body["lastEditedAt"] or "", *titles]))
