"""The functions behind `import glovebox`."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from bot.audit.bundle import Bundle, open_bundle
from bot.audit.events import Event
from bot.audit.events import VerdictReached as Verdict
from bot.context.run_context import open_context
from bot.job import Document, Job, Trigger, local_user
from bot.outcome import Outcome
from bot.report.finish import finish
from bot.result import Result
from bot.run import run
from bot.run.given import job_for_diff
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
    variables = dict(os.environ if environ is None else environ)
    trigger = Trigger("api", local_user(), job.mode)
    job = replace(job, source=replace(job.source, repo=Path(job.source.repo).expanduser().absolute()))
    listener = _Listener(on_event)
    folder = Path(out).expanduser().absolute()
    with open_context(settings, trigger, job.task, folder, variables, listeners=[listener]) as context:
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
) -> Result:
    """Judge `diff`, a patch to `source.commit`, by its tests. Calls no model, and is otherwise like `fix`.

    `setup` and `prepare` run on `source.trusted`. An empty patch raises `BadInput`.
    """
    patch = diff.encode() if isinstance(diff, str) else diff
    return fix(job_for_diff(source, patch), settings, out, environ=environ)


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
