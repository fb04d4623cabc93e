"""Findings about a test command's results on the unchanged code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from bot.cli.doctor import limits
from bot.cli.doctor.findings import Edit, Finding, examples_for, setting
from bot.cli.doctor.trial import Trial
from bot.proof.caches import is_cache
from bot.proof.full_runs import FullRuns
from bot.proof.parts import Parts
from bot.proof.runs import Case, Run
from bot.settings import Settings
from bot.words import count
from sandbox.spec import Limits
from sandbox.workspace.notes import listed

_WHAT_IT_LACKS = (
    "If it works outside the sandbox, give it what it lacks: ignored files with `mounts`, "
    "variables with `env`, packages with `setup`, a database with `services`."
)
_OR_A_REPORT = "If some tests fail there too, have it write JUnit XML, and name the file in `test-report`."
_ERROR_LINE = re.compile(
    r"^(?:ERROR|FAIL): |^.{0,200}?(?:(?:\berror|\bfatal|\wError) ?(?:\[\w+\])?:|undefined reference)", re.M
)
_ERROR_LINES = 8
_MOST_REASONS = 8
_REASON_LENGTH = 160


def about(trial: Trial, settings: Settings, sizes: Limits, stayed_out: Sequence[str]) -> Iterator[Finding]:
    """`stayed_out` are the ignored files that the copy lacks."""
    run = trial.run
    data = _counts(trial)
    if trial.is_check:
        yield _linter(trial, settings, sizes, data)
        return
    told = f"`{trial.command}`: {run.tally()}."
    if expected := data["expected_failures"]:
        told += f" The skipped include {count(expected, 'expected failure')}."
    if why := _why_unusable(run):
        data["first_error"] = error = _first_error(run)
        is_unread = not (run.reported or run.build_failed or run.crash)
        fix = f"{_WHAT_IT_LACKS} {_OR_A_REPORT}" if is_unread else _WHAT_IT_LACKS
        fix, edit = limits.reached(run, sizes, settings) or _advice(fix, error, stayed_out)
        text = f"{told} {why}"
        if error:
            text += f" The first error, or the last lines:\n{error}"
        yield Finding("tests", "FAIL", text, fix, edit, data)
    else:
        yield Finding("tests", "ok", told, data=data)
        yield from _failures(run, stayed_out)
        if doubt := FullRuns(trial.command, Parts(), run, run).doubt:
            text = f"A patch that leaves these failures would be `inconclusive`: the command {doubt}."
            fix = "Give each part of the command a line of its own, with no flag that stops at a failure."
            edit = setting(test_command=["COMMAND THAT RUNS EVERY TEST", "NEXT COMMAND"])
            yield Finding("incomplete", "note", text, fix, edit)
        if not run.reported:
            text = "It gives no results by test, so only its exit status is judged."
            fix = "Have it write JUnit XML, and name the file in `test-report`."
            yield Finding("no-results", "note", text, fix, examples_for(fix))
    yield from _skips(run, stayed_out)


def _linter(trial: Trial, settings: Settings, sizes: Limits, data: dict[str, Any]) -> Finding:
    if trial.run.green:
        return Finding("linter", "ok", f"`{trial.command}` passes, as a linter.", data=data)
    error = _first_error(trial.run)
    text = (
        f"The linter `{trial.command}` fails on the unchanged code, so no patch can be `proven`. "
        f"The first error, or the last lines:\n{error}"
    )
    fix = "Install the version that your CI uses, fix what it reports, or remove its line."
    fix, edit = limits.reached(trial.run, sizes, settings) or (fix, Edit())
    return Finding("linter", "FAIL", text, fix, edit, data | {"first_error": error})


def left_behind(trials: Sequence[Trial]) -> Iterator[Finding]:
    paths = sorted({path for trial in trials for path in trial.new_files if not is_cache(path)})
    if paths:
        text = (
            f"The tests leave files that no ignore rule covers, which stay out of patches: {listed(paths)}."
        )
        yield Finding("by-products", "note", text, "Add them to .gitignore.", data={"paths": paths})


def _counts(trial: Trial) -> dict[str, Any]:
    cases = (trial.run.cases or {}).values()
    states = Counter("failed" if case.failed else case.state for case in cases)
    return {
        "command": trial.command,
        "status": trial.run.status,
        "by_test": trial.run.reported,
        **{state: states[state] for state in ("passed", "failed", "skipped")},
        "expected_failures": sum(case.expected_failure for case in cases),
        "seconds": round(trial.run.seconds, 1),
    }


def _why_unusable(run: Run) -> str:
    """Return why no patch could be judged by this command, or "" if one could."""
    cases = run.tests.values()
    if run.crash:
        return f"It {run.crash}."
    # A Python file that does not load loses only its own tests. A Go package is the code under test.
    if run.build_failed or any(case.failed and case.group and case.runner == "go" for case in cases):
        return "The build fails."
    if run.failed_without_report:
        return "It fails, and no failing test accounts for that."
    if not run.reported or any(case.passed or _fails_a_check(case) for case in cases):
        return ""
    if any(case.failed and not case.group for case in cases):
        return "No test passes, or gets as far as an assertion."
    return "No test file loads." if run.failures else "No test runs."


def _fails_a_check(case: Case) -> bool:
    """Whether a test ran and found wrong behaviour, which may be the bug to fix."""
    is_assertion = case.runner == "go" or any(word in case.detail.lower() for word in ("assert", "expect"))
    return case.state == "failed" and not case.group and not case.wants_network and is_assertion


def _first_error(run: Run, names: Sequence[str] = ()) -> str:
    names = names or sorted(run.failures, key=lambda name: not (run.cases or {})[name].group)
    if names and not run.crash:
        return f"{names[0]}\n{run.cause(names[0])}".strip()
    if not run.crash and run.status and (found := _ERROR_LINE.search(run.output)):
        return "\n".join(run.output[found.start() :].splitlines()[:_ERROR_LINES])
    return run.last_words


def _advice(fix: str, said: str, stayed_out: Sequence[str]) -> tuple[str, Edit]:
    """Return a fix and its edit: to mount the ignored files that the tests named, or else `fix`."""
    words = set(re.findall(r"[\w.-]*\w", said))
    names = {path: path.rpartition("/")[2] for path in stayed_out}
    # Only a name with an ending is surely a file's. `.env` and its kin may hold a secret.
    if named := [path for path, name in names.items() if name in words and name.find(".") > 0]:
        fix = f"The tests name {listed(named)}, which git ignores. If it holds no secret, mount it."
        return fix, setting(mounts=named)
    return fix, examples_for(fix)


def _failures(run: Run, stayed_out: Sequence[str]) -> Iterator[Finding]:
    unloaded, offline, others = [], [], []
    for name in run.failures:
        case = run.tests[name]
        if case.wants_network:
            offline.append(name)
        elif case.group:
            unloaded.append(name)
        else:
            others.append(name)
    if offline:
        text = f"These fail because there is no network: {listed(offline)}."
        fix = "Leave them out of the command, or give them a server with `services`."
        yield Finding("offline", "note", text, fix, examples_for(fix), {"tests": offline})
    for id, names, what in (
        ("not-loaded", unloaded, "These do not load, so their tests judge no patch"),
        ("failing", others, "These fail before any change, and will not count against a patch"),
    ):
        if names:
            error = _first_error(run, names).partition("\n")[2]
            text = f"{what}: {listed(names)}. The first error:\n{error}"
            fix, edit = _advice(_WHAT_IT_LACKS, error, stayed_out)
            yield Finding(id, "note", text, fix, edit, {"tests": names, "first_error": error})


def _skips(run: Run, stayed_out: Sequence[str]) -> Iterator[Finding]:
    reasons: dict[str, list[str]] = defaultdict(list)
    for name, case in run.tests.items():
        if case.state == "skipped" and not case.expected_failure:
            reason = case.detail.strip().partition("\n")[0][:_REASON_LENGTH]
            reasons[reason or "no reason given"].append(name)
    if not reasons:
        return
    ranked = sorted(reasons.items(), key=lambda item: -len(item[1]))
    lines = ["Skipped, by reason:"]
    lines += [f"{len(names):6,}  {reason} ({listed(names, 1)})" for reason, names in ranked[:_MOST_REASONS]]
    if rest := ranked[_MOST_REASONS:]:
        lines.append(f"{sum(len(names) for _, names in rest):6,}  for {count(len(rest), 'other reason')}")
    if stayed_out:
        lines.append(f"They may need an ignored file that stayed out: {listed(stayed_out)}.")
    fix = "If they run outside the sandbox, give them files with `mounts` or packages with `setup`."
    data = {"reasons": {reason: len(names) for reason, names in ranked}}
    yield Finding("skips", "note", "\n".join(lines), *_advice(fix, " ".join(reasons), stayed_out), data)
