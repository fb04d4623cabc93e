"""Turns a run request into a Job: the code to work on, and the documents for the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.audit.events import EarlierRun
from bot.forge.client.api import GitHub
from bot.forge.client.comments import Comments
from bot.forge.intake import reproduction, reviews, thread
from bot.forge.intake.checks import failing_checks
from bot.forge.intake.reading import Reader
from bot.forge.intake.reviews import ReviewThread
from bot.forge.intake.run_request import RunRequest
from bot.forge.intake.setup_from import install_advice, setup_commit
from bot.forge.intake.target import NOWHERE, Target, default_branch, find_target
from bot.forge.intake.triggers import login
from bot.guard.untrusted import visible
from bot.job import Document, Job
from sandbox.errors import BadInput
from sandbox.repo.compare import diff_between
from sandbox.source import Source

_MAX_DIFF_BYTES = 5 * 1024**2
_ON_PULL = (
    "The checkout is the head of a pull request, and your change becomes one more commit on it. Unless the "
    "maintainer says otherwise, address its review comments and fix its failing checks."
)
_ON_BRANCH = "The checkout is the branch that holds earlier work on this. Your change is added to that work."
_WHOLE_SUMMARY = (
    "Your summary replaces the one in the pull request's description, so describe the whole change, with "
    "the earlier commits."
)
_ON_TASK = "This is recurring maintenance. If there is nothing to do, change nothing and say so."


@dataclass(frozen=True)
class JobPlan:
    job: Job
    target: Target
    threads: tuple[ReviewThread, ...] = ()
    earlier_runs: tuple[EarlierRun, ...] = ()  # the reproduction that a fix starts from


def plan_job(
    github: GitHub, comments: Comments, run_request: RunRequest, note: Callable[[str], None]
) -> JobPlan:
    request, resumed = run_request.request, run_request.resumed
    # An app's login is known only after its first comment, so this cannot be checked earlier.
    if resumed and not comments.marker_of(resumed.comment):
        raise BadInput(
            "The earlier report is another app's.", f"Start again with `{run_request.context.prefix} fix`."
        )
    if hidden := visible(request.words)[1]:
        note(f"Hidden text in the command was kept from the model: {', '.join(hidden)}.")
    if request.mail_cut:
        note("The command ends in an e-mail's history or signature, which was not taken as instructions.")
    if request.command == "reproduce":
        return _plan_reproduction(github, comments, run_request, note)
    target = find_target(github, request, run_request.inputs.branch_prefix, run_request.inputs.base_branch)
    target = replace(target, setup=setup_commit(github, run_request, target, note))
    earlier = resumed.earlier if resumed else None
    job = Job(
        target.source(run_request.context, merge=_may_merge(github, run_request, target)),
        run_request.task,
        earlier=earlier,
        whole=not request.on_pull or bool(comments.pull_marker(target.pull)),
        install_advice=install_advice(run_request, target),
    )
    if not request.number:
        return JobPlan(replace(job, briefing=_ON_TASK), target)
    cutoff = thread.Cutoff(request.time, note)
    issue = thread.read_issue(github, request, cutoff)
    if request.command == "approve":
        accepts = bool(earlier and earlier.loses_tests)
        return JobPlan(replace(job, mode="test", accepts_changed_tests=accepts), target)
    pull = target.pull if target.start else None
    reading = Reader(github, comments, request, cutoff).read(issue, run_request.thread or (), pull)
    documents, threads = reading.documents, reading.threads
    briefing = _ON_BRANCH if target.start else ""
    if pull and target.start:
        documents += (_diff(run_request, target, job.source), *failing_checks(github, target.start, note))
        briefing = _ON_PULL
    if target.start and (not pull or comments.pull_marker(pull)):
        briefing += f" {_WHOLE_SUMMARY}"
    if threads:
        briefing += f" {reviews.BRIEFING}"
    job = replace(job, documents=documents, briefing=briefing)
    if request.command == "plan":
        job = replace(job, mode="plan")
    is_first_fix = request.command == "fix" and not target.start
    if is_first_fix and (found := reproduction.reproducing_run(github, comments, run_request, note)):
        return JobPlan(replace(job, earlier=found.earlier), target, earlier_runs=found.runs)
    return JobPlan(job, target, threads)


def _plan_reproduction(
    github: GitHub, comments: Comments, run_request: RunRequest, note: Callable[[str], None]
) -> JobPlan:
    reproduction.check_thread(run_request)
    request, resumed = run_request.request, run_request.resumed
    cutoff = thread.Cutoff(request.time, note)
    issue = thread.read_issue(github, request, cutoff)
    reading = Reader(github, comments, request, cutoff).read(issue, run_request.thread or (), None)
    earlier = resumed.earlier if resumed else None
    job = Job(Source(run_request.context.workspace), run_request.task, reading.documents, earlier=earlier)
    return JobPlan(reproduction.as_reproduction(github, job, issue), NOWHERE)


def _may_merge(github: GitHub, run_request: RunRequest, target: Target) -> bool:
    """Return whether the run resolves conflicts with the base, if there are any."""
    earlier = run_request.resumed.earlier if run_request.resumed else None
    if earlier and (earlier.diff or earlier.approved):
        return earlier.merged  # a carried patch fits only what it was made on
    if run_request.request.command not in ("fix", "continue"):
        return False
    if not target.pull or target.fork or run_request.settings.permission_mode == "read-only":
        return False
    return target.branch != default_branch(github)


def _diff(run_request: RunRequest, target: Target, source: Source) -> Document:
    diff = diff_between(source, target.base_ref, run_request.environ, _MAX_DIFF_BYTES)
    return Document(
        f"diff of pull request #{target.pull['number']}",
        login(target.pull["user"]),
        diff,
        markdown=False,
    )
