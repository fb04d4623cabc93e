"""The functions behind `import glovebox`."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from bot.audit.bundle import Bundle, open_bundle
from bot.audit.events import Event
from bot.audit.events import VerdictReached as Verdict
from bot.context.run_context import RunContext, open_context
from bot.job import Document, Job, Trigger, local_user
from bot.outcome import Outcome
from bot.report.finish import finish
from bot.result import Result
from bot.run import run
from bot.run.check import as_check, require_tests
from bot.run.ending import cut_short, record_verdict
from bot.run.given import job_for_patch_file, refuse_empty
from bot.settings import Settings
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
    listener = _Listener(on_event)
    with _open(job.mode, job.task, settings, out, environ, listener) as context:
        result = run(job, context)
        finish(context, result)
    if listener.error:
        raise listener.error
    return result


def prove(
    source: Source,
    diff: bytes | str,
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    environ: Mapping[str, str] | None = None,
    accept_changed_tests: bool = False,
) -> Result:
    """Judge `diff`, a patch to `source.commit`, by its tests. Calls no model, and is otherwise like `fix`.

    `setup` and `prepare` run on `source.trusted`. A `diff` that is empty, or neither bytes nor text, raises
    `BadInput`. With `accept_changed_tests`, changing or removing existing tests does not fail the patch.
    """
    content = _as_bytes(diff)
    refuse_empty(content)
    with _open("prove", "", settings, out, environ) as context:
        result: Result
        try:
            require_tests(settings, 'Set one, such as `Settings(test_command=("pytest",))`.')
            job = context.switch.wait(lambda: job_for_patch_file(_absolute(source), content, context.environ))
        except Exception as error:
            result = record_verdict(cut_short(error, context), context)
        else:
            job = replace(job, accepts_changed_tests=accept_changed_tests)
            result = as_check(run(job, context), job, context, "pass `accept_changed_tests=True`")
        finish(context, result)
    return result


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


def _open(
    command: str,
    task: str,
    settings: Settings,
    out: str | os.PathLike[str],
    environ: Mapping[str, str] | None,
    *listeners: Callable[[Event], None],
) -> AbstractContextManager[RunContext]:
    variables = dict(os.environ if environ is None else environ)
    trigger, folder = Trigger("api", local_user(), command), Path(out).expanduser().absolute()
    return open_context(settings, trigger, task, folder, variables, listeners=listeners)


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
