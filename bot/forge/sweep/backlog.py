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
TRIAGED = "glovebox:triaged"
_ANSWERS = ("reproduced", "already_fixed", "not_reproduced")

# One request a page, where REST would take three an issue and still not show edits.
_ISSUES = """
query($owner: String!, $name: String!, $label: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(labels: [$label], states: [OPEN], first: 25, after: $after,
           orderBy: {field: CREATED_AT, direction: ASC}) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number locked lastEditedAt author { __typename login }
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
    TRIAGED = "It has been triaged, and has not changed since. To repeat that, add the label again."
    FAILING = f"{MAX_ERRORS} runs ended in an error. Fix the cause, then add the label again."


@dataclass(frozen=True)
class Entry:
    number: int
    left_out: LeftOut | None = None
    as_of: str = ""  # the model sees nothing that was written later
    rank: int = 0  # the lowest go first


def read_backlog(github: GitHub, label: str, *, triage: bool = False) -> list[Entry]:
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
    return [_judge(issue, label, fixed, may_write, triage) for issue in issues if issue]


def _issue_for(pull: Json) -> int | None:
    """Return the number of the issue that the pull request's branch is Glovebox's for."""
    branch = pull["head"]["ref"]
    number = issue_of(branch)
    is_ours = markers.split(pull["body"])[1] or branch == branch_for(f"issue-{number}")
    return number if is_ours else None


def _judge(
    issue: Json, label: str, fixed: set[int | None], may_write: Callable[[str], bool], triage: bool
) -> Entry:
    number, events = issue["number"], issue["timelineItems"]["nodes"]
    # A pull request in a repository that the token cannot see comes as None, with an error.
    closers = (issue["closedByPullRequestsReferences"] or {"nodes": []})["nodes"]
    if number in fixed or any(pull and pull["state"] == "OPEN" for pull in closers):
        return Entry(number, LeftOut.HAS_FIX)
    if not (all(events) and all(issue["comments"]["nodes"])):
        return Entry(number, LeftOut.UNREADABLE)
    labellings = _labellings(issue, label)
    # The triage role can label, and an issue template labels in the name of whoever fills it in.
    if not (labellings and (actor := labellings[-1]["actor"]) and may_write(_login(actor))):
        return Entry(number, LeftOut.UNVOUCHED)
    since = labellings[-1]["createdAt"]
    renamings = (each["createdAt"] for each in events if each["__typename"] == "RenamedTitleEvent")
    edited = max([issue["lastEditedAt"] or "", *renamings])
    if edited > since and not triage:
        return Entry(number, LeftOut.EDITED)
    if issue["locked"]:
        return Entry(number, LeftOut.LOCKED)
    reports = list(_reports(issue["comments"]["nodes"], may_write))
    if triage:
        return _for_triage(issue, max(since, edited), reports)
    outcomes = [outcome for time, outcome in reports if time >= since and outcome not in _ANSWERS]
    if any(outcome != "error" for outcome in outcomes):
        return Entry(number, LeftOut.TRIED)
    # An issue whose run failed goes to the back, so that it cannot hold up the rest.
    return Entry(number, LeftOut.FAILING if len(outcomes) >= MAX_ERRORS else None, since, len(outcomes))


def _for_triage(issue: Json, changed: str, reports: list[tuple[str, str | None]]) -> Entry:
    """An edit, a labelling or the reporter's comment asks for another triage, after the new issues."""
    comments = issue["comments"]["nodes"]
    replies = (
        each["createdAt"]
        for each in comments
        if each["author"] == issue["author"] and not markers.is_marked(each["body"])
    )
    changed = max([changed, *replies])
    triaged = [each["createdAt"] for each in _labellings(issue, TRIAGED)]
    triaged += [time for time, outcome in reports if outcome in _ANSWERS]
    if triaged and max(triaged) >= changed:
        return Entry(issue["number"], LeftOut.TRIAGED)
    as_of = max([changed, *(each["createdAt"] for each in comments)])
    return Entry(issue["number"], None, as_of, len(triaged))


def _labellings(issue: Json, label: str) -> list[Json]:
    events = issue["timelineItems"]["nodes"]
    return [each for each in events if each.get("label", {}).get("name", "").lower() == label.lower()]


def _reports(comments: list[Json], may_write: Callable[[str], bool]) -> Iterator[tuple[str, str | None]]:
    """Yield the time and the outcome of each run, with any token. One that is still running has none."""
    for comment in comments:
        marker, author = markers.read(comment["body"]), comment["author"]
        if not (marker and marker.kind == "status" and author):
            continue
        if author["__typename"] == "Bot" or may_write(author["login"]):
            yield comment["createdAt"], marker.outcome


def _login(actor: Json) -> str:
    """Return the REST login. GraphQL drops an app's suffix, and the rest may be a person's login."""
    suffix = "[bot]" if actor["__typename"] == "Bot" else ""
    return f"{actor['login']}{suffix}"
