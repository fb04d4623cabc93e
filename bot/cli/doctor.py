"""`glovebox doctor`: do and report each step that a run takes before it calls the model."""

import argparse
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from bot.agent.model import check_credentials
from bot.audit import events
from bot.cli.flags import add_settings, read_settings
from bot.context.run_context import RunContext, open_context
from bot.job import Job, Trigger
from bot.outcome import RunEnded
from bot.proof.caches import is_cache
from bot.proof.prover import Prover
from bot.proof.runs import Run
from bot.run.opening import new_workspace, open_workspace
from bot.settings import Settings
from bot.words import last_lines
from sandbox.errors import Problem
from sandbox.source import Source
from sandbox.workspace.notes import listed
from sandbox.workspace.workspace import Workspace

Mark = Literal["ok", "note", "FAIL"]
Remark = tuple[Mark, str]

_WHAT_IT_LACKS = (
    "If it passes outside the sandbox, give it what it lacks: ignored files with `mounts`, "
    "variables with `env`, packages with `setup`, a database with `services`."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--repo", type=Path, default=Path(), metavar="DIR", help="The git repository, which is only read."
    )
    add_settings(parser, Settings)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    settings = read_settings(args, Settings)
    job = Job(Source(args.repo.expanduser()), task="", mode="test")
    seen: list[events.Event] = []
    with (
        tempfile.TemporaryDirectory(prefix="glovebox-") as out,
        open_context(
            settings, Trigger("cli", "doctor"), "", Path(out), environ, listeners=[seen.append]
        ) as context,
        new_workspace(job, context, context.log.append) as workspace,
    ):
        status = 0
        try:
            for mark, text in _examine(workspace, job, context, seen):
                _say(context, mark, text)
                status = max(status, int(mark == "FAIL"))
        except (Problem, RunEnded) as error:
            _say(context, "FAIL", str(error))
            status = error.exit_code if isinstance(error, Problem) else 1
    print("\nNot ready." if status else "\nReady.")
    return status


def _say(context: RunContext, mark: Mark, text: str) -> None:
    print(f"{mark:6}" + context.outbound.exact(text).replace("\n", "\n      "), flush=True)


def _examine(
    workspace: Workspace, job: Job, context: RunContext, seen: list[events.Event]
) -> Iterator[Remark]:
    settings, wait = context.settings, context.switch.wait
    try:
        check_credentials(settings, context.environ)
        yield "ok", f"Model: credentials for {settings.provider} are set. They were not tried."
    except Problem as problem:
        yield "note", f"Model: {problem}"
    open_workspace(workspace, job, context)
    yield from (remark for event in list(seen) for remark in _opening(event))
    checkout = wait(workspace.copy)
    yield "ok", f"Ignored files that come along: {listed(checkout.carried, 12) or 'none'}."
    if ignored := [path for path in workspace.left_out.ignored if not is_cache(f"{path}/_")]:
        yield "ok", f"Ignored files that stay out, unless `mounts` names them: {listed(ignored, 12)}."
    with wait(lambda: workspace.start(checkout, "doctor")) as sandbox:
        yield "ok", _sandbox(sandbox.probe.facts, settings)
    if sandbox.probe.facts["overlays_copied"]:
        yield "note", "This machine refuses overlay mounts, so each sandbox copies the dependencies."
    if not settings.test_command:
        yield (
            "note",
            "There is no test command, so every patch would be `untested`.\nFix: Give --test-command.",
        )
        return
    prover = Prover(workspace, settings, context.log.append)
    for command, run in wait(prover.base_runs).items():
        yield from _tests(command, run)
    if caches := sorted(path for path in prover.by_products() if not is_cache(path)):
        yield (
            "note",
            f"The tests leave files that no ignore rule covers, which stay out of patches: {listed(caches)}.",
        )


def _opening(event: events.Event) -> Iterator[Remark]:
    match event:
        case events.WorkspaceOpened():
            yield "ok", f"Repository: {event.workspace} at {event.base_commit[:12]}."
            if event.tools:
                yield (
                    "ok",
                    f"Tools: {', '.join(f'{name} {version}' for name, version in event.tools.items())}.",
                )
        case events.CommandRan():
            yield "ok", f"`{event.setting}` ran in {event.seconds:.1f} s."
        case events.Noted():
            yield "note", event.text


def _sandbox(facts: Mapping[str, object], settings: Settings) -> str:
    network = "no network" if settings.network == "none" else f"only the internal network {settings.network}"
    place = f" on {settings.image}" if settings.image else ""
    return f"Sandbox: {settings.sandbox}{place}, as user {facts['uid']}, with no capabilities and {network}."


def _tests(command: str, run: Run) -> Iterator[Remark]:
    told = f"`{command}`: {run.tally()}."
    if run.failed_without_report:
        last = last_lines(run.output)
        fix = _WHAT_IT_LACKS
        if run.status is None:
            fix = "Raise `test-timeout`, or run fewer tests."
        yield "FAIL", f"{told} Its last lines:\n{last}\nFix: {fix}"
        return
    yield "ok", told
    offline = [name for name in run.failures if run.tests[name].wants_network]
    if offline:
        fix = "Leave them out of the command, or give them a server with `services`."
        yield "note", f"These fail because there is no network: {listed(offline)}.\nFix: {fix}"
    if others := [name for name in run.failures if name not in offline]:
        yield "note", f"These fail before any change, and will not count against a patch: {listed(others)}."
    if not run.reported:
        fix = "Have it write JUnit XML, and name the file in `test-report`."
        yield "note", f"It gives no results by test, so only its exit status is judged.\nFix: {fix}"
