"""A commit's failing checks as documents, each log cut to its failure."""

import re
from collections.abc import Callable, Iterator

from bot.forge.client.api import GitHub, GitHubError, Json
from bot.job import Document

STATUS_CONTEXT = "glovebox"

_MAX_LOGS = 5  # a matrix fails the same way many times
_MAX_LOG_BYTES = 8 * 1024**2
_MAX_STEPS = 4
_LINES_BEFORE = 200
_LINES_AFTER = 3
_MAX_EARLY_FAILURES = 40
_LINE_LENGTH = 500
_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;?]*[A-Za-z]", re.MULTILINE)
_STEP_FAILED = re.compile("Process completed with exit code|The operation was canceled|has timed out after")
_FAILURE = re.compile(r"\b(FAIL(ED|URE)?|ERROR|error(\[\w+\])?:|Traceback|panicked|not ok)|^E {3}|\w+Error\b")


def failing_checks(github: GitHub, commit: str, note: Callable[[str], None]) -> Iterator[Document]:
    for documents in (_check_runs(github, commit, note), _statuses(github, commit)):
        try:
            yield from documents
        except GitHubError as error:
            note(f"Some failing checks could not be read. {error.what} {error.fix}")


def _check_runs(github: GitHub, commit: str, note: Callable[[str], None]) -> Iterator[Document]:
    runs = github.pages(f"commits/{commit}/check-runs", "check_runs")
    failed = [run for run in runs if run["conclusion"] in ("failure", "timed_out", "cancelled")]
    # GitHub calls a job that hit `timeout-minutes` cancelled. So is each job that `fail-fast` ends.
    failed.sort(key=lambda run: run["conclusion"] == "cancelled")
    for count, run in enumerate(failed, 1):
        parts = [
            f"Conclusion: {run['conclusion']}",
            *(run["output"].get(key) for key in ("title", "summary", "text")),
        ]
        if (run.get("app") or {}).get("slug") == "github-actions":
            if count <= _MAX_LOGS:
                parts.append(_log(github, run, note))
            else:
                note(f"Only the logs of the first {_MAX_LOGS} failing checks were read.")
        yield Document(f"failing check {run['name']}", None, "\n".join(filter(None, parts)), markdown=False)


def _statuses(github: GitHub, commit: str) -> Iterator[Document]:
    for status in github.pages(f"commits/{commit}/status", "statuses"):
        if status["state"] in ("failure", "error") and status["context"] != STATUS_CONTEXT:
            text = status.get("description") or "It gives no description."
            yield Document(f"failing status {status['context']}", None, text, markdown=False)


def cut_to_failure(log: str) -> str:
    """Return the steps that failed, each cut to its end.

    The log does not say which one failed the job: an earlier one may have `continue-on-error`, and a later
    one `if: always()`.
    """
    lines = [line[:_LINE_LENGTH] for line in _NOISE.sub("", log).splitlines()]
    errors = [number for number, line in enumerate(lines) if line.startswith("##[error]")]
    # A step may annotate errors and go on. The runner's own line marks a step that failed.
    ends = [number + 1 for number in errors if _STEP_FAILED.search(lines[number])]
    if not ends:
        ends = [errors[-1] + 1 + _LINES_AFTER if errors else len(lines)]
    return "\n".join(_step_until(lines, end) for end in ends[-_MAX_STEPS:])


def _step_until(lines: list[str], end: int) -> str:
    """Return the end of a step, preceded by its earlier lines that look like failures."""
    starts = (number for number, line in enumerate(lines[:end]) if line.startswith("##[group]Run "))
    step = lines[max(starts, default=0) : end]
    if len(step) <= _LINES_BEFORE + 1:
        return "\n".join(step)
    early = step[1:-_LINES_BEFORE]
    failures = [line for line in early if _FAILURE.search(line)][:_MAX_EARLY_FAILURES]
    marker = f"[{len(early) - len(failures):,} of the step's earlier lines are left out]"
    return "\n".join([step[0], *failures, marker, *step[-_LINES_BEFORE:]])


def _log(github: GitHub, run: Json, note: Callable[[str], None]) -> str:
    job = re.search(r"/job/(\d+)", run.get("details_url") or "")
    job_id = job[1] if job else run["id"]
    try:
        log = github.download(f"actions/jobs/{job_id}/logs", _MAX_LOG_BYTES, tail=True)
    except GitHubError as error:
        note(f"The log of the check {run['name']} could not be read. {error.what} {error.fix}")
        return ""
    return cut_to_failure(log.decode(errors="replace"))
