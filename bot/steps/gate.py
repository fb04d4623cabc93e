"""Who may start a run. This step needs only the standard library of Python 3.10."""

import tempfile
from dataclasses import replace
from pathlib import Path

from bot.forge.client.api import GitHub, GitHubError, connect
from bot.forge.client.artifacts import artifact_name
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.client.markers import Marker
from bot.forge.client.runner import Runner
from bot.forge.intake import commands
from bot.forge.intake.permission import write_permission
from bot.forge.intake.triggers import UNATTENDED, Request, read_request
from bot.forge.publishing.handover import Handover

RUNS = ("fix", "plan", "reproduce", "prove", "continue", "approve")


def main(context: Context) -> int:
    runner = Runner(context.environ)
    request = admit(context, installed=False)
    runner.output(run="true" if request else "false")
    if request:
        temp = context.environ.get("RUNNER_TEMP")
        folder = context.environ.get("GLOVEBOX_FOLDER") or tempfile.mkdtemp(prefix="glovebox-", dir=temp)
        handover = first_handover(context, request)
        handover.save(Path(folder))
        runner.output(folder=folder, artifact_name=handover.artifact_name)
        if request.number and not (request.is_triage or context.only_works or context.only_publishes):
            _acknowledge(connect(context, installed=False), request, request.number)
    return 0


def admit(context: Context, *, installed: bool) -> Request | None:
    """Return the request if it starts a run and its sender has write access. Answer other commands."""
    runner = Runner(context.environ)
    request = read_request(context)
    if not request:
        runner.say("This event holds no command.")
        return None
    github = connect(context, installed=installed)
    if context.event in (*UNATTENDED, "pull_request"):  # the last has no secret, and writes nothing
        return request
    permission = write_permission(github, request.actor)
    if not permission:
        runner.say(f"{request.actor} has no write access, so the command is ignored.", "notice")
        return None
    if request.command in RUNS:
        return replace(request, permission=permission)
    _answer(github, request)
    return None


def first_handover(context: Context, request: Request) -> Handover:
    name = artifact_name(context, request.subject)
    # A schedule's actor only edited the workflow. `@name[bot]` would mention the person called `name`.
    by_a_person = context.event != "schedule" and not request.actor.endswith("[bot]")
    number = None if request.is_triage else request.number
    return Handover(name, number, asker=request.actor if by_a_person else None)


def _acknowledge(github: GitHub, request: Request, number: int) -> None:
    """React, before the workflow's install steps. Post the comment too, if the work job cannot."""
    context, comments = github.context, Comments(github)
    comments.react(request, "eyes")
    if context.inputs.get("comment", "").lower() != "true":
        return
    text = (
        f"**Glovebox is working on this.**\n\n[Live log]({context.run_url}) · `{context.prefix} stop` ends it"
    )
    try:
        comments.put(number, Marker("status", context.run_id, attempt=context.attempt), text)
    except GitHubError as error:
        Runner(context.environ).say(f"No comment could be posted on #{number}. {error}", "warning")


def _answer(github: GitHub, request: Request) -> None:
    context, comments = github.context, Comments(github)
    if request.command == "stop":
        # The run itself watches its thread, so a stop needs no place in the queue.
        comments.react(request, "+1")
    elif request.number:
        opening = "Glovebox has no such command. It knows:"
        if request.command == "help":
            opening = "Glovebox's commands:"
        text = f"{opening}\n\n{commands.help_text(context.prefix)}"
        comments.put(request.number, Marker("reply", context.run_id), text)
