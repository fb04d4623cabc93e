"""The labelled issues, and for each whether a sweep may take it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache

from bot.forge.client import markers
from bot.forge.client.api import GitHub, Json
from bot.forge.intake.permission import write_permission
from bot.forge.intake.triggers import branch_for, issue_of

MAX_ERRORS = 3

# One request a page, where REST would take three an issue and still not show edits.
_ISSUES = """
query($owner: String!, $name: String!, $label: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(labels: [$label], states: [OPEN], first: 25, after: $after,
           orderBy: {field: CREATED_AT, direction: ASC}) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number locked lastEditedAt
        closedByPullRequestsReferences(first: 10) { nodes { state } }
        timelineItems(itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT], last: 100) {
          nodes {
            __typename
            ... on LabeledEvent { createdAt label { name } actor { __typename login } }
            ... on RenamedTitleEvent { createdAt }
          }
        }
        comments(last: 100) { nodes { createdAt body author { __typename login } } }
      }
    }
  }
}"""


class LeftOut(Enum):
    HAS_FIX = "An open pull request fixes it."
    UNVOUCHED = "Its label was not added by someone with write access. Remove it and add it yourself."
    EDITED = "It was edited after it was labelled. Read it again, then remove the label and add it again."
    LOCKED = "It is locked, so a run could not report there."
    UNREADABLE = "GitHub could not return all of its history. The next sweep tries again."
    TRIED = "Glovebox has worked on it since it was labelled. To retry, add the label again."
    FAILING = f"{MAX_ERRORS} runs ended in an error. Fix the cause, then add the label again."


@dataclass(frozen=True)
class Entry:
    number: int
    left_out: LeftOut | None = None
    labelled_at: str = ""
    errors: int = 0  # runs since then that ended in one


def read_backlog(github: GitHub, label: str) -> list[Entry]:
    """Return the open issues that have the label, oldest first."""

    @cache
    def may_write(login: str) -> bool:
        return bool(write_permission(github, login))

    # Someone may have taken the closing keyword out of Glovebox's own pull request.
    fixed = {
        _issue_for(pull)
        for pull in github.pages("pulls", state="open")
        if (pull["head"]["repo"] or {}).get("id") == pull["base"]["repo"]["id"]
    }
    issues = github.nodes(_ISSUES, "issues", label=label)
    return [_judge(issue, label, fixed, may_write) for issue in issues if issue]


def _issue_for(pull: Json) -> int | None:
    """Return the number of the issue that the pull request's branch is Glovebox's for."""
    branch = pull["head"]["ref"]
    number = issue_of(branch)
    is_ours = markers.split(pull["body"])[1] or branch == branch_for(f"issue-{number}")
    return number if is_ours else None


def _judge(issue: Json, label: str, fixed: set[int | None], may_write: Callable[[str], bool]) -> Entry:
    number, events = issue["number"], issue["timelineItems"]["nodes"]
    # A pull request in a repository that the token cannot see comes as None, with an error.
    closers = (issue["closedByPullRequestsReferences"] or {"nodes": []})["nodes"]
    if number in fixed or any(pull and pull["state"] == "OPEN" for pull in closers):
        return Entry(number, LeftOut.HAS_FIX)
    if not (all(events) and all(issue["comments"]["nodes"])):
        return Entry(number, LeftOut.UNREADABLE)
    labellings = [each for each in events if each.get("label", {}).get("name", "").lower() == label.lower()]
    # The triage role can label, and an issue template labels in the name of whoever fills it in.
    if not (labellings and (actor := labellings[-1]["actor"]) and may_write(_login(actor))):
        return Entry(number, LeftOut.UNVOUCHED)
    since = labellings[-1]["createdAt"]
    renamings = (each["createdAt"] for each in events if each["__typename"] == "RenamedTitleEvent")
    if max([issue["lastEditedAt"] or "", *renamings]) > since:
        return Entry(number, LeftOut.EDITED)
    if issue["locked"]:
        return Entry(number, LeftOut.LOCKED)
    outcomes = list(_outcomes(issue["comments"]["nodes"], since, may_write))
    if any(outcome != "error" for outcome in outcomes):
        return Entry(number, LeftOut.TRIED)
    left_out = LeftOut.FAILING if len(outcomes) >= MAX_ERRORS else None
    return Entry(number, left_out, since, len(outcomes))


def _outcomes(comments: list[Json], since: str, may_write: Callable[[str], bool]) -> Iterator[str | None]:
    """Yield the outcome of each run that began after `since`, with any token; None if still running."""
    for comment in comments:
        marker, author = markers.read(comment["body"]), comment["author"]
        if not (marker and marker.kind == "status" and author and comment["createdAt"] >= since):
            continue
        if author["__typename"] == "Bot" or may_write(author["login"]):
            yield marker.outcome


def _login(actor: Json) -> str:
    """Return the REST login. GraphQL drops an app's suffix, and the rest may be a person's login."""
    suffix = "[bot]" if actor["__typename"] == "Bot" else ""
    return f"{actor['login']}{suffix}"
