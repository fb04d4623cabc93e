"""Findings about the sandbox's limits, and about the time that a proof will take."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from bot.cli.doctor.findings import Edit, Finding, Mark, in_workflow, setting
from bot.cli.doctor.trial import Trial
from bot.outcome import Outcome, RunEnded
from bot.proof.runs import Run
from bot.settings import Settings
from sandbox.backends.process import temporary_folders
from sandbox.box.disk import NO_ROOM
from sandbox.spec import Limits

_NO_PROCESS = (
    "fork: retry",
    "fork: Resource temporarily",
    "can't start new thread",
    "failed to spawn thread",
)
# For a small fix with one new test, as docs/proof.md lists the experiments.
_FIRST_RUNS = 2  # the old tests, and the new one without the fix
_BOUNDED_RUNS = 5  # the new test alone, and less each hunk; `proof-minutes` bounds these
_NEAR_TIMEOUT = 0.7


def stated(limits: Limits, folder: Path, settings: Settings) -> Finding:
    tmp = temporary_folders(limits)["/tmp"]
    text = (
        f"Limits: {_size(limits.memory)} of memory, of which /tmp may take {_size(tmp)}; "
        f"{limits.cpus:g} CPUs; {limits.pids:,} processes; {_size(limits.disk)} of disk in {folder}; "
        f"{_time(settings.test_timeout)} for a test command."
    )
    data = {**asdict(limits), "tmp": tmp, "folder": str(folder), "test_timeout": settings.test_timeout}
    return Finding("limits", "ok", text, data=data)


def reached(run: Run, limits: Limits, settings: Settings) -> tuple[str, Edit] | None:
    """Return the fix and its edit, if the run shows that it reached a limit."""
    if run.status is None:
        return "Raise `test-timeout`, or run fewer tests.", setting(
            test_timeout=_twice(settings.test_timeout)
        )
    if "out of memory" in run.fault:
        return "Raise `memory`, or run fewer tests at once.", setting(memory=_size_setting(2 * limits.memory))
    if "No space left on device" in run.output:
        fix = "The sandbox's /tmp is at most half of `memory`, and no larger than `disk`. Raise them."
        return fix, setting(memory=_size_setting(2 * limits.memory), disk=_size_setting(2 * limits.disk))
    if any(sign in run.output for sign in _NO_PROCESS):
        return "Raise `pids`, or run fewer tests at once.", setting(pids=2 * limits.pids)
    return None


def disk_full(cause: str, limits: Limits) -> Finding:
    if cause == NO_ROOM:
        return Finding(
            "limit", "FAIL", f"{cause}.", edit=in_workflow({"env": {"TMPDIR": "FOLDER ON A LARGER DISK"}})
        )
    return Finding(
        "limit", "FAIL", f"{cause}.", "Raise `disk`.", setting(disk=_size_setting(2 * limits.disk))
    )


def ended(end: RunEnded, settings: Settings) -> Finding:
    if end.outcome is Outcome.LIMIT:
        edit = setting(max_minutes=_twice(settings.max_minutes))
        return Finding("limit", "FAIL", end.reason, "Raise `max-minutes`, or run fewer tests.", edit)
    return Finding("stopped", "FAIL", end.reason)


def proof_time(trials: Sequence[Trial], settings: Settings) -> Iterator[Finding]:
    whole = sum(trial.seconds for trial in trials)
    small = sum(map(_small_run, trials))
    proof = whole + _FIRST_RUNS * small + min(_BOUNDED_RUNS * small, settings.proof_minutes * 60)
    text = (
        f"A proof of a small fix will take about {_time(proof)}. One run of the tests takes {_time(whole)}."
    )
    data = {"seconds": round(proof, 1), "one_run_seconds": round(whole, 1)}
    allowed = settings.max_minutes * 60
    if 2 * proof <= allowed:
        yield Finding("proof-time", "ok", text, data=data)
    else:
        text += f" The model and the proof have {_time(allowed)} together."
        edit = setting(max_minutes=math.ceil(settings.max_minutes + 2 * proof / 60))
        mark: Mark = "FAIL" if proof > allowed else "note"
        yield Finding("proof-time", mark, text, "Raise `max-minutes`, or run fewer tests.", edit, data)
    for trial in trials:
        if trial.run.seconds > _NEAR_TIMEOUT * settings.test_timeout:
            text = f"`{trial.command}` takes {_time(trial.run.seconds)}, so a slower run would time out."
            edit = setting(test_timeout=_twice(settings.test_timeout))
            yield Finding("near-timeout", "note", text, "Raise `test-timeout`.", edit)


def _small_run(trial: Trial) -> float:
    """Estimate a run of a few tests: the whole run, less the tests that a selection leaves out."""
    if trial.is_check:
        return 0
    left_out = sum(case.seconds for case in trial.run.tests.values() if case.selector)
    # Tests that run in parallel add up to more than the command took.
    return max(trial.seconds - left_out, trial.seconds - 0.9 * trial.run.seconds)


def _twice(value: float) -> int:
    return math.ceil(2 * value)


def _size(size: int) -> str:
    return f"{size / 2**30:.1f} GB" if size >= 2**30 else f"{size >> 20} MB"


def _size_setting(size: int) -> str:
    return f"{math.ceil(size / 2**30)}g" if size >= 2**30 else f"{math.ceil(size / 2**20)}m"


def _time(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{math.ceil(seconds)} s"
