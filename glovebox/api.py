"""The functions behind `import glovebox`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.audit.bundle import Bundle, open_bundle
from bot.audit.events import Event
from bot.audit.events import VerdictReached as Verdict
from bot.context.local import local_trigger
from bot.context.run_context import RunContext, open_context
from bot.job import Document, Inquiry, Job
from bot.outcome import Outcome
from bot.report.finish import finish
from bot.reproduce.jobs import job_for_own_test
from bot.result import Result
from bot.run import run
from bot.run.check import as_check, require_tests
from bot.run.ending import cut_short, record_verdict
from bot.run.given import job_for_patch_file, on_own_machine, refuse_empty
from bot.settings import Settings
from bot.settings_files import in_workflow
from sandbox.errors import BadInput, Problem
from sandbox.patch import Patch
from sandbox.source import Source

__all__ = [
    "BadInput",
    "Bundle",
    "Document",
    "Event",
    "Job",
    "Outcome",
    "Patch",
    "Problem",
    "Result",
    "Settings",
    "Source",
    "Verdict",
    "fix",
    "open_bundle",
    "prove",
    "reproduce",
]


def fix(
    job: Job,
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    environ: Mapping[str, str] | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> Result:
    """Run the job, write its bundle to `out` and return the result. Prints nothing.

    A run that fails returns an `error` result. `Problem` is raised only if the bundle cannot be written.
    If `on_event` raises, it is not called again, and its exception is raised once the bundle is sealed.
    """
    job = replace(job, source=_absolute(job.source))
    return _carry_out(job.mode, job.task, job.source, settings, out, environ, on_event, partial(run, job))


def prove(
    source: Source,
    diff: bytes | str,
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    environ: Mapping[str, str] | None = None,
    accept_changed_tests: bool = False,
    installed: bool = False,
) -> Result:
    """Judge `diff`, a patch to `source.commit`, by its tests. Calls no model, and is otherwise like `fix`.

    `setup` and `prepare` run on `source.trusted`. A `diff` that is empty, or neither bytes nor text, raises
    `BadInput`. With `accept_changed_tests`, changing or removing existing tests does not fail the patch.
    `installed` says that you have installed the dependencies that it changes.
    """
    content = _as_bytes(diff)
    refuse_empty(content)
    source = _absolute(source)

    def check(context: RunContext) -> Result:
        require_tests(context.settings, 'Set one, such as `Settings(test_command=("pytest",))`.')
        job = context.switch.wait(lambda: job_for_patch_file(source, content, context.environ))
        job = on_own_machine(job, context.settings, installed, "pass `installed=True`")
        job = replace(job, accepts_changed_tests=accept_changed_tests)
        return as_check(run(job, context), job, context, "pass `accept_changed_tests=True`")

    return _carry_out("prove", "", source, settings, out, environ, None, check)


def reproduce(
    source: Source,
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    report: Document | str = "",
    test: str = "",
    diff: bytes | str | None = None,
    at: str | Sequence[str] = (),
    environ: Mapping[str, str] | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> Result:
    """Show a bug with a test, and find the commit that caused or fixed it. It is otherwise like `fix`.

    The model writes a test from `report`. With `test`, an id, or `diff`, which adds one, it is not asked.
    """
    source, versions = _absolute(source), (at,) if isinstance(at, str) else tuple(at)
    content = None if diff is None else _as_bytes(diff)
    if bool(report) == bool(test.strip() or content is not None):
        raise BadInput(
            "`reproduce` takes either a report or a test.", "Pass `report`, or else `test` or `diff`."
        )

    def inquire(context: RunContext) -> Result:
        if not report:
            job = context.switch.wait(
                lambda: job_for_own_test(source, content, test, versions, context.environ)
            )
            return run(job, context)
        document = report if isinstance(report, Document) else Document("the report", None, report)
        return run(Job(source, "", (document,), "reproduce", inquiry=Inquiry(versions)), context)

    return _carry_out("reproduce", "", source, settings, out, environ, on_event, inquire)


def _as_bytes(diff: object) -> bytes:
    if isinstance(diff, str):
        return diff.encode(errors="surrogateescape")
    if isinstance(diff, bytes | bytearray):
        return bytes(diff)
    raise BadInput(
        f"`diff` is a {type(diff).__name__}, and must be the patch itself, as bytes or text.",
        "For a file, pass `Path(name).read_bytes()`.",
    )


def _absolute(source: Source) -> Source:
    return replace(source, repo=Path(source.repo).expanduser().absolute())


def _carry_out(
    command: str,
    task: str,
    source: Source,
    settings: Settings,
    out: str | os.PathLike[str],
    environ: Mapping[str, str] | None,
    on_event: Callable[[Event], None] | None,
    work: Callable[[RunContext], Result],
) -> Result:
    """Do the work with the trusted commit's glovebox.toml under `settings`, and seal the bundle."""
    variables, listener = dict(os.environ if environ is None else environ), _Listener(on_event)
    trigger, unread = local_trigger("api", command, source.repo, variables), None
    try:
        settings = in_workflow(settings, source.repo, variables, source.trusted)
    except Problem as problem:
        unread = problem
    folder = Path(out).expanduser().absolute()
    with open_context(settings, trigger, task, folder, variables, listeners=[listener]) as context:
        try:
            if unread:
                raise unread
            result = work(context)
        except Exception as error:
            result = record_verdict(cut_short(error, context), context)
        finish(context, result)
    if listener.error:
        raise listener.error
    return result


class _Listener:
    """Calls the caller's function and keeps its exception, which must not cost the run its work."""

    def __init__(self, on_event: Callable[[Event], None] | None) -> None:
        self._on_event = on_event
        self.error: Exception | None = None

    def __call__(self, event: Event) -> None:
        if self._on_event and not self.error:
            try:
                self._on_event(event)
            except Exception as error:
                self.error = error
