"""`/agent prove` and `command: prove`: the verdict on a pull request. Nothing is pushed."""

from collections.abc import Callable
from dataclasses import replace

from bot.audit import events
from bot.context.run_context import RunContext
from bot.forge.client.api import GitHub
from bot.forge.intake.acceptance import ACCEPT_LABEL, accepts_changed_tests, pull_as_it_is_now
from bot.forge.intake.base_branch import is_on
from bot.forge.intake.run_request import RunRequest
from bot.forge.intake.setup_from import install_advice, setup_commit
from bot.forge.intake.target import Target, default_branch, find_target
from bot.job import Job
from bot.result import Result
from bot.run import run
from bot.run.check import as_check, require_tests
from bot.run.given import job_for_branch
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone
from sandbox.source import Remote

_ASK_FOR_SETUP = "To install them, comment `{} prove`, with `setup-from: pull-request` in that workflow."


def prove(github: GitHub, run_request: RunRequest, run_context: RunContext) -> tuple[Target, Result]:
    """Return the pull request's head and the verdict on it."""
    asked = bool(run_request.request.number)
    plan = _from_comment if asked else _from_event
    with run_context.recorder() as record:
        target, job = run_context.switch.wait(
            lambda: plan(github, run_request, lambda text: record(events.Noted(text=text)))
        )
    how_to_accept = f"a maintainer can add the label `{ACCEPT_LABEL}` to the pull request"
    if asked:
        how_to_accept += f", and comment `{run_request.context.prefix} prove` again"
    return target, as_check(run(job, run_context), job, run_context, how_to_accept)


def _from_comment(github: GitHub, run_request: RunRequest, note: Callable[[str], None]) -> tuple[Target, Job]:
    if not run_request.request.on_pull:
        prefix = run_request.context.prefix
        raise BadInput(
            f"`{prefix} prove` judges a pull request, and this is an issue.",
            f"Comment on the pull request. To have this issue fixed, comment `{prefix} fix`.",
        )
    target = find_target(github, run_request.request)
    job = replace(_job(run_request, target), install_advice=install_advice(run_request, target))
    if not (setup := setup_commit(github, run_request, target, note)):
        return target, job
    context, fetched = run_request.context, job.source.remote
    remote = Remote(
        f"{context.repository_url}.git", (*(fetched.refs if fetched else ()), setup), context.token
    )
    return target, replace(job, source=replace(job.source, remote=remote, setup=setup))


def _from_event(github: GitHub, run_request: RunRequest, note: Callable[[str], None]) -> tuple[Target, Job]:
    _check_checkout(github)
    head = run_request.context.payload["pull_request"]["head"]  # the commit that the job's check is shown on
    pull = pull_as_it_is_now(github, note)
    target = Target(head["ref"], pull["base"]["ref"], start=head["sha"], pull=pull)
    return target, replace(
        _job(run_request, target), install_advice=_ASK_FOR_SETUP.format(run_request.context.prefix)
    )


def _job(run_request: RunRequest, target: Target) -> Job:
    """The workflow's checkout stays the trusted commit. The pull request's base is only compared with."""
    require_tests(
        run_request.settings,
        'Put one in glovebox.toml on the default branch, such as `test-command = "pytest"`.',
    )
    source = target.source(run_request.context)
    job = job_for_branch(source, target.base_ref, run_request.environ, run_request.task)
    return replace(job, accepts_changed_tests=accepts_changed_tests(target.pull))


def _check_checkout(github: GitHub) -> None:
    """On `pull_request`, actions/checkout takes the pull request's own code unless it is told otherwise."""
    context, default = github.context, default_branch(github)
    clone = Clone.at(context.workspace, context.environ)
    head = clone.resolve("HEAD")
    if head and head == clone.resolve(f"refs/remotes/origin/{default}"):
        return
    if not (head and is_on(github, default, head)):
        raise BadInput(
            f"The workflow's checkout is not {default}, and `setup` and the install steps run on it.",
            "Give actions/checkout `ref: ${{ github.event.repository.default_branch }}`. "
            "Glovebox fetches the pull request itself.",
        )
