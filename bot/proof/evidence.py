"""Turns a proof into the `Evidence` that the log records and the reports show."""

from collections import Counter

from bot.audit import events
from bot.proof.findings import COUNTED, LIMIT, Finding, named_tests
from bot.proof.headline import advice_of, most_telling_first
from bot.proof.results import CommandResults
from bot.proof.rules import STILL_FAILING, TABLE
from bot.proof.runs import Run
from bot.proof.verdict import Proof
from bot.words import TEST_LISTS

_OLD_TEST_FAILURES = ("removed", "skipped", "changed_expectation", "fixed_by_tests", "peoples_lost")
_IN_THE_REASON = {LIMIT, *COUNTED, *(rule.finding for rule in TABLE)}


def evidence_of(proof: Proof) -> events.Evidence:
    others = most_telling_first([each for each in proof.findings if each.id not in _IN_THE_REASON])
    kinds = dict.fromkeys((*TEST_LISTS, *(each.id for each in others if each.test)))
    lists = {kind: named_tests(proof.findings, kind) for kind in kinds}
    without_fix = [each for each in proof.found("shown", "weakly_shown") if each.text]
    return events.Evidence(
        tallies=[_tally(proof, results) for results in proof.commands],
        tests=[events.NamedTests(kind=kind, names=list(names)) for kind, names in lists.items() if names],
        first_failure=_first_failure(proof),
        without_fix=[_failure(each) for each in without_fix[:1]],
        expectations=[_failure(each) for each in old_test_failures(proof)],
        findings=[
            events.Finding(
                id=each.id,
                path=each.path,
                line=each.line,
                last_line=each.last_line,
                text=each.text,
                code=each.code,
            )
            for each in others
            if not each.test
        ],
        advice=advice_of(proof) if proof.found(*COUNTED) else "",
    )


def old_test_failures(proof: Proof) -> list[Finding]:
    """Return one finding for each existing test that does not pass on the new code."""
    by_test: dict[str, Finding] = {}
    for finding in proof.found(*_OLD_TEST_FAILURES):
        by_test.setdefault(finding.test, finding)
    return list(by_test.values())


def _failure(finding: Finding) -> events.Failure:
    return events.Failure(test=finding.test, text=finding.text)


def _first_failure(proof: Proof) -> str:
    for results in proof.commands:
        full = results.full_runs
        if broken := named_tests(proof.findings, "broken", results.command):
            return full.after.cause(broken[0])
        if full.failure:
            return full.after.output
    if proof.rule is STILL_FAILING:
        return _main_old_failure(proof)
    unjudged = {finding.command for finding in proof.found("incomplete_run")}
    return next((each.full_runs.after.output for each in proof.commands if each.command in unjudged), "")


def _main_old_failure(proof: Proof) -> str:
    """Return why a file does not load, or else the cause that most of the failing tests share."""
    runs = (results.full_runs for results in proof.commands)
    old = [(name, full.after) for full in runs for name in full.still_failing]
    old = [(name, run) for name, run in old if run.tests[name].group] or old
    if not old:
        return ""
    last_lines = [run.cause(name).rpartition("\n")[2] for name, run in old]
    ((commonest, _),) = Counter(last_lines).most_common(1)
    name, run = old[last_lines.index(commonest)]
    return f"{name}\n{run.cause(name)}"


def _tally(proof: Proof, results: CommandResults) -> events.Tally:
    full, parts = results.full_runs, proof.subject.parts
    with_fix = full.with_fix.tally()
    if full.again and full.again.tally() != with_fix:
        with_fix += f"; then {full.again.tally()}"
    without_fix = "not run" if parts.tests or parts.support or not parts.code else "same as before"
    shown = [each.test for each in proof.found("shown", "weakly_shown") if each.command == results.command]
    if runs := results.at("without_fix"):  # the table must show the run that the report quotes
        quoted = [each for each in runs if shown and shown[0] in (each.names or ())]
        without_fix = _counted((quoted or runs)[-1].run)
    return events.Tally(
        command=results.command,
        before="not needed" if full.before is full.with_fix else full.before.tally(),
        without_fix=without_fix,
        with_fix=with_fix,
        old_tests="".join(map(_counted, results.runs("old_tests", "new_data")[-1:])),
    )


def _counted(run: Run) -> str:
    return f"{run.tally()} (selected tests)" if run.narrowed else run.tally()
