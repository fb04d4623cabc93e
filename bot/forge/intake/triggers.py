"""Reads the request from an event, if it has one. This calls no API and checks no permission."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from bot.forge.client import markers
from bot.forge.client.context import Context
from bot.forge.intake import commands
from sandbox.errors import BadInput

UNATTENDED = ("schedule", "workflow_dispatch")
# It has no slash: a branch `glovebox` would block every `glovebox/...`.
BRANCH_PREFIX = "glovebox-"

_ISSUE_BRANCH = re.compile(r"(?:^|[-_./])issue-([0-9]+)(?:-on-[0-9a-f]{6})?$")
_TIME = "%Y-%m-%dT%H:%M:%S%z"  # Python 3.10's `fromisoformat` refuses the Z
_OPENING = timedelta(minutes=1)


@dataclass(frozen=True)
class Request:
    command: str
    words: str
    actor: str
    subject: str  # issue-7, pull-8 or task-NAME: it names the branch and the artifact
    number: int | None = None  # None for a task, which has no thread
    issue: Mapping[str, Any] | None = field(default=None, repr=False)  # as the event has it
    comment: Mapping[str, Any] | None = field(default=None, repr=False)
    time: str | None = None  # the maintainer has not seen what is written or edited after this
    permission: str | None = None
    mail_cut: bool = False  # an e-mail's history or signature was cut from `words`

    @property
    def on_pull(self) -> bool:
        return self.subject.startswith("pull-")

    @property
    def is_triage(self) -> bool:
        """Nobody asked on the issue, so only a run that has evidence comments there."""
        return self.command == "reproduce" and not self.issue


def branch_for(subject: str, prefix: str = BRANCH_PREFIX) -> str:
    return f"{prefix}{subject}"


def issue_of(branch: str) -> int | None:
    """Return the number of the issue that one of Glovebox's branches is named for, whatever its prefix."""
    found = _ISSUE_BRANCH.search(branch)
    return int(found[1]) if found else None


def login(user: Mapping[str, Any] | None) -> str | None:
    """Return the login, or None for a deleted account, which GitHub gives as null or `ghost`."""
    name = (user or {}).get("login")
    return None if name == "ghost" else name


def read_request(context: Context) -> Request | None:
    if context.inputs.get("command"):
        return _from_command_input(context)
    if context.event in UNATTENDED:
        return _from_workflow(context)
    payload = context.payload
    issue, comment = payload.get("issue") or {}, None
    match context.event, payload.get("action"):
        case "issue_comment", "created":
            comment = payload["comment"]
            command, user = command_in(comment.get("body"), context.prefix), comment.get("user")
        case "issues", "opened" if not payload.get("changes"):  # a transferred issue has `changes`
            command, user = command_in(issue.get("body"), context.prefix), issue.get("user")
        case "issues", "labeled" if _label_asks(context, issue):
            command, user = commands.Command("fix", ""), payload.get("sender")
        case _:
            return None
    if not (command and issue and (actor := login(user))):
        return None
    kind = "pull" if issue.get("pull_request") else "issue"
    subject = f"{kind}-{issue['number']}"
    time = comment["created_at"] if comment else issue["updated_at"]
    request = Request(command.name, command.words, actor, subject, issue["number"], issue, comment, time)
    return replace(request, mail_cut=command.mail_cut)


def command_in(body: str | None, prefix: str) -> commands.Command | None:
    """Parse a command, except in Glovebox's own comments, which start workflows with some tokens."""
    return None if markers.is_marked(body) else commands.parse(body, prefix)


def _label_asks(context: Context, issue: Mapping[str, Any]) -> bool:
    """Return whether the label starts a run. It does not if the issue was just opened with a command."""
    payload = context.payload
    if (payload.get("label") or {}).get("name", "").lower() != context.label.lower():
        return False
    opened, now = (datetime.strptime(issue[key], _TIME) for key in ("created_at", "updated_at"))
    came_with_it = login(payload.get("sender")) == login(issue.get("user")) and now - opened < _OPENING
    command = command_in(issue.get("body"), context.prefix)
    return not (came_with_it and command and command.name in ("fix", "plan", "reproduce"))


def _from_command_input(context: Context) -> Request:
    """Read `command`. The request of `prove` has no thread, since its token cannot write to one."""
    command = context.inputs["command"].lower()
    if command == "reproduce" and context.event in UNATTENDED and context.inputs.get("issue"):
        return replace(_from_workflow(context), command=command)
    if command != "prove" or context.event != "pull_request":
        raise BadInput(
            "`command` takes `prove` on `pull_request`, or `reproduce` with `issue` on a schedule.",
            "Start from workflows/prove.yml or workflows/triage.yml, or leave `command` out.",
        )
    actor = login(context.payload.get("sender")) or context.environ.get("GITHUB_ACTOR", "")
    return Request("prove", "", actor, f"pull-{context.payload['pull_request']['number']}")


def _from_workflow(context: Context) -> Request:
    """Read the request from the inputs. Only a writer can change a schedule or dispatch a workflow."""
    inputs = context.inputs
    task, actor = inputs.get("task", ""), context.environ.get("GITHUB_ACTOR", "")
    if typed := inputs.get("issue"):
        if not re.fullmatch(r"#?[1-9][0-9]*", typed):
            raise BadInput("`issue` is not an issue's number.", "Give a number, such as `issue: 12`.")
        number = int(typed.removeprefix("#"))
        return Request("fix", task, actor, f"issue-{number}", number)
    if not task:
        raise BadInput(
            f"A `{context.event}` run has nothing to do.",
            "Under `with:`, give a `task`, such as `task: Update the dependencies and fix what breaks.`",
        )
    return Request("fix", task, actor, f"task-{_task_name(inputs.get('task-name', ''), task)}")


def _task_name(name: str, task: str) -> str:
    text = " ".join((name or task).lower().split())
    slug = "-".join(re.findall("[a-z0-9]+", text))[:40].strip("-")
    if slug == text:
        return slug
    return f"{slug}-{hashlib.sha256(text.encode()).hexdigest()[:6]}".lstrip("-")
