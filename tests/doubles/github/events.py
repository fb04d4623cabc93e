"""Event payloads about the double's repository."""

import json
from typing import NamedTuple

from tests.doubles.github import shapes


class Event(NamedTuple):
    name: str
    payload: dict

    @property
    def actor(self):
        return (self.payload.get("sender") or {}).get("login", "maintainer")


def _event(github, name, sender, **fields):
    return Event(
        name, fields | {"repository": shapes.full_repository(github), "sender": shapes.user(github, sender)}
    )


def comment(github, issue, comment, action="created", sender=None):
    fields = {"issue": shapes.issue(github, issue), "comment": shapes.comment(github, comment)}
    if action == "edited":
        fields["changes"] = {"body": {"from": (comment.history or [""])[-1]}}
    return _event(github, "issue_comment", sender or comment.author, action=action, **fields)


def command(github, issue, body="/agent fix", author="maintainer"):
    """Post a comment, and give its event."""
    return comment(github, issue, github.add_comment(issue, body, author))


def issue(github, issue, action="opened", label=None, sender=None):
    fields = {"issue": shapes.issue(github, issue)} | (
        {"label": shapes.label(github, label)} if label else {}
    )
    return _event(
        github, "issues", sender or ("maintainer" if label else issue.author), action=action, **fields
    )


def pull_request(github, pull, action="closed", sender="maintainer"):
    shape = shapes.full_pull(github, pull)
    return _event(github, "pull_request", sender, action=action, number=pull.number, pull_request=shape)


def schedule(github, cron="17 3 * * 1"):
    """The least that GitHub may send: no sender and no repository."""
    return Event("schedule", {"schedule": cron})


def dispatch(github, inputs=None, sender="maintainer"):
    ref = f"refs/heads/{github.default_branch}"
    return _event(
        github, "workflow_dispatch", sender, inputs=inputs, ref=ref, workflow=".github/workflows/agent.yml"
    )


def adopt(github, path, body=None):
    """A real payload, pointed at the double, which gains its issue and comment and trusts its sender.

    `body` replaces the text of the comment or, if there is none, of the issue.
    """
    text = path.read_text()
    original = json.loads(text)["repository"]["full_name"]
    text = text.replace("https://api.github.com", github.api_url).replace("https://github.com", github.url)
    payload = json.loads(text.replace(original, github.full_name))
    payload["repository"] |= {
        key: value for key, value in shapes.full_repository(github).items() if key != "owner"
    }
    github.roles[payload["sender"]["login"]] = "admin"
    if body is not None:
        (payload.get("comment") or payload["issue"])["body"] = body
    if found := payload.get("issue"):
        record = github.add_issue(
            found["title"], found["body"], found["user"]["login"], number=found["number"]
        )
        for label in found.get("labels", ()):
            github.add_label(record, label["name"], by=payload["sender"]["login"])
        _align(record, found)
        if found := payload.get("comment"):
            _align(github.add_comment(record, found["body"], found["user"]["login"]), found)
    return Event(path.name.split(".")[0], payload)


def _align(record, shape):
    record.id, record.created_at, record.updated_at = shape["id"], shape["created_at"], shape["updated_at"]
    shape["node_id"] = shapes.node_id(record)
