"""What the audit log's first record needs: the settings and the maintainer's words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC

from bot.audit.events import EarlierRun
from bot.faults import as_problem
from bot.forge.client.api import GitHub, Json
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.intake.inputs import PUBLISHERS_OWN, GitHubInputs, check_names
from bot.forge.intake.queue import thread_once_published
from bot.forge.intake.resume import Resumed, resume
from bot.forge.intake.triggers import Request
from bot.guard.untrusted import visible
from bot.job import Trigger
from bot.settings import Settings
from bot.settings_files import in_workflow
from sandbox.errors import BadInput, Problem


@dataclass(frozen=True)
class RunRequest:
    context: Context
    request: Request
    settings: Settings = field(default_factory=Settings)
    inputs: GitHubInputs = field(default_factory=GitHubInputs)
    thread: Sequence[Json] | None = field(default=None, repr=False)
    resumed: Resumed | None = None
    problem: Problem | None = None  # raised once there is a log to hold it, and a comment to show it

    @property
    def task(self) -> str:
        before = self.resumed.task if self.resumed else ""
        words = "" if self.request.command == "approve" else visible(self.request.words)[0]
        return f"{before}\n\n{words}".strip()

    @property
    def trigger(self) -> Trigger:
        request = self.request
        pull = self.context.payload.get("pull_request") or {}
        return Trigger(
            event=self.context.event,
            actor=request.actor,
            command=request.command,
            permission=request.permission,
            repository=self.context.repository,
            number=request.number or pull.get("number"),
            url=(request.comment or request.issue or pull).get("html_url"),
            run_url=self.context.run_url,
        )

    @property
    def earlier_runs(self) -> tuple[EarlierRun, ...]:
        return self.resumed.runs if self.resumed else ()

    @property
    def environ(self) -> dict[str, str]:
        environ = dict(self.context.environ)
        if key := self.context.inputs.get("anthropic-api-key"):
            environ["ANTHROPIC_API_KEY"] = key
        return environ

    @property
    def needs_approval(self) -> bool:
        """Whether to hold the patch. A push with any token but the job's starts CI on unreviewed code."""
        asked = self.inputs.require_approval
        required = not self.context.has_job_token if asked is None else asked
        return required and self.request.command != "approve"


def read_run_request(github: GitHub, request: Request) -> RunRequest:
    context, comments = github.context, Comments(github)
    run_request = RunRequest(context, request)
    try:
        inputs = GitHubInputs.parse(context.inputs)
        if inputs.as_of and not request.issue:
            request = replace(request, time=inputs.as_of.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
        run_request = replace(run_request, request=request, inputs=inputs)
        run_request = replace(run_request, settings=Settings.parse(context.inputs))
        check_names(context.inputs)
        _check_earlier_steps(inputs)
        _check_work_job(context)
        settings = in_workflow(run_request.settings, context.workspace, context.environ)
        run_request = replace(run_request, settings=settings)
        if not request.number:
            check_task(run_request)
            return run_request
        thread = thread_once_published(github, comments, request.number)
        run_request = replace(run_request, thread=thread)
        if request.command in ("continue", "approve"):
            resumed = resume(github, comments, request, thread, inputs.trusted_workflows)
            if resumed.unfinished:  # an answer to its question is not permission to change the code
                request = replace(request, command=resumed.unfinished)
            run_request = replace(run_request, request=request, resumed=resumed)
    except Exception as error:
        return replace(run_request, problem=as_problem(error))
    return run_request


def read_publish_request(context: Context, request: Request) -> RunRequest:
    """Read the publishing job's own inputs. The publisher adds the settings of glovebox.toml."""
    try:
        check_names(context.inputs)
        return RunRequest(
            context, request, Settings.parse(context.inputs), GitHubInputs.parse(context.inputs)
        )
    except Problem as problem:
        return RunRequest(context, request, problem=problem)


def _check_earlier_steps(inputs: GitHubInputs) -> None:
    if inputs.job_status == "failure":
        raise BadInput(
            "A step before Glovebox's failed, so the project may not be checked out or installed.",
            "Read that step in the run's log, and correct it. If it may fail, give it `continue-on-error`.",
        )


def _check_work_job(context: Context) -> None:
    """Refuse an input that this job would ignore."""
    if context.only_works and (name := next(filter(context.inputs.get, PUBLISHERS_OWN), None)):
        raise BadInput(
            f"`{name}` has no effect in a job that does not publish.", "Move it to the publishing job's step."
        )


def check_task(run_request: RunRequest) -> None:
    publishes = not run_request.context.only_works and run_request.request.command != "prove"
    if publishes and run_request.needs_approval:
        raise BadInput(
            "Each patch must be approved, and a task has no thread on which to approve it.",
            "Use the job's own token, or set `require-approval: false` to let CI run its patch unread.",
        )
