"""Every row of the outcome table, from runs that are given."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.compat.proof.compare import deserves_another_run
from bot.compat.proof.edits import Edits
from bot.compat.proof.verdict import judge
from bot.outcome import Outcome
from bot.proof.runs import Case, Run, Trial

PROVEN, PASSED = Outcome.PROVEN, Outcome.TESTS_PASSED
INCONCLUSIVE, FAILED = Outcome.INCONCLUSIVE, Outcome.TESTS_FAILED
MARKS = {
    "+": Case("passed"),
    "-": Case("failed", "assert 1 == 2"),
    "~": Case("skipped"),
    "!": Case("error", "ImportError: cannot import name 'mul'", group=True),
    "?": Case("failed", "test failed", group=True, opaque=True),
    "@": Case("failed", "OSError: [Errno 101] Network is unreachable"),
}
WITH_TESTS = Edits(changed=frozenset({"t.py"}))
TIMEOUT = Run(None, fault="times out after 5 s")
GREEN, RED = Run(0), Run(1)


def run(text, status=None, output=""):
    """`+a -b ~c`: a passed, b failed, c was skipped. `!f` and `?f` are files that did not load."""
    if not isinstance(text, str):
        return text
    cases = {word[1:]: MARKS[word[0]] for word in text.split()}
    return Run(int(any(case.failed for case in cases.values())) if status is None else status, cases, output)


def trial(before, without_fix, with_fix, again=None, command="pytest"):
    return Trial(command, run(before), run(with_fix), run(without_fix), run(again))


def verdict(before, without_fix, with_fix, again=None, edits=None, command="pytest", **more):
    edits = edits or (Edits() if without_fix is None else WITH_TESTS)
    return judge([trial(before, without_fix, with_fix, again, command)], edits, **more)


CASES = {
    "a fix with its test": ("+a", "+a -n", "+a +n", PROVEN),
    "the same on a red suite": ("+a -b", "+a -b -n", "+a -b +n", PROVEN),
    "a fix for a test that was failing": ("+a -b", None, "+a +b", PROVEN),
    "an old test, made stricter": ("+a", "-a", "+a", PROVEN),
    "a test that would pass anyway": ("+a", "+a +n", "+a +n", PASSED),
    "a change with no test": ("+a", None, "+a", PASSED),
    "a failing test, edited until it passes": ("+a -b", "+a +b", "+a +b", PASSED),
    "a new test that is skipped": ("+a", "+a ~n", "+a ~n", PASSED),
    "a test that was skipped all along": ("+a ~b", None, "+a ~b", PASSED),
    "a skipped test that now runs": ("+a ~b", None, "+a +b", PASSED),
    "a regression": ("+a", "+a -n", "-a +n", FAILED),
    "a regression behind an old failure": ("+a -b", "+a -b -n", "-a -b +n", FAILED),
    "an old failure traded for a new one": ("+a -b", None, "-a +b", FAILED),
    "a new test that fails": ("+a", "+a -n", "+a -n", FAILED),
    "a skipped test that now fails": ("+a ~b", None, "+a -b", FAILED),
    "a failure under `|| true`": ("+a", None, run("-a", 0), FAILED),
    "a deleted test": ("+a +b", "+a -n", "+a +n", INCONCLUSIVE),
    "a deleted test that was failing": ("+a -b", "+a", "+a", INCONCLUSIVE),
    "a renamed test": ("+a", "+z", "+z", INCONCLUSIVE),
    "a dropped parameter": ("+a[1] +a[2]", "+a[1]", "+a[1]", INCONCLUSIVE),
    "a newly skipped test": ("+a +b", "+a ~b -n", "+a ~b +n", INCONCLUSIVE),
    "a failure turned into an xfail": ("+a -b", "+a ~b", "+a ~b", INCONCLUSIVE),
    "a red suite that stays as it was": ("+a -b", "+a -b +n", "+a -b +n", INCONCLUSIVE),
    "the only test deleted": ("+a", run("", 5), run("", 5), INCONCLUSIVE),
    "no tests at all": (run("", 5), None, run("", 5), INCONCLUSIVE),
    "only skipped tests": ("~a", None, "~a", INCONCLUSIVE),
    "the first test of a project": (run("", 5), "-n", "+n", PROVEN),
    "a file that no longer loads": ("+f::a +b", None, "!f +b", FAILED),
    "a file that loads at last": ("!f +b", None, "+f::a +b", PROVEN),
    "a file that loads at last, with a failure in it": ("!f", None, "+f::a -f::b", PROVEN),
    "a file that still does not load": ("!f +b", None, "!f +b", INCONCLUSIVE),
    "a broken file that is no longer run": ("!f +b", None, "+b", INCONCLUSIVE),
    "a broken file whose tests are now skipped": ("!f +b", None, "~f::a +b", INCONCLUSIVE),
    "a Node file that loads at last": ("?f.js +b", None, "+a +b", PROVEN),
    "old tests in a file that needs the fix to load": ("+f::a", "!f", "+f::a", PASSED),
    "a green report with a failing status": ("+a", "+a -n", run("+a +n", 1), FAILED),
    "the same, as it was before": (run("+a", 1), "+a -n", run("+a +n", 1), INCONCLUSIVE),
    "the same, after a red base": ("-a", None, run("+a", 2), FAILED),
    "a crash after the report was written": ("+a -b", None, run("+a -b", 139), FAILED),
    "a crash with status zero": ("+a", None, Run(0, fault="ends before its tests do"), FAILED),
    "a crash on a red suite": ("+a -b", None, Run(1), FAILED),
    "a timeout": ("+a", None, TIMEOUT, FAILED),
    "a timeout where there was a plain failure": (RED, None, TIMEOUT, FAILED),
    "a timeout, as it was before": (TIMEOUT, None, TIMEOUT, INCONCLUSIVE),
    "a hang that the fix ends": ("+a", TIMEOUT, "+a +n", PROVEN),
    "failures with no base to compare them with": (TIMEOUT, None, "+a -b", INCONCLUSIVE),
    "a report that vanishes": ("+a", None, GREEN, INCONCLUSIVE),
    "no report: red without the fix": (GREEN, RED, GREEN, PROVEN),
    "no report: red before": (RED, None, GREEN, PROVEN),
    "no report: always green": (GREEN, GREEN, GREEN, PASSED),
    "no report: newly red": (GREEN, RED, RED, FAILED),
    "no report: always red": (RED, RED, RED, INCONCLUSIVE),
    "no report: nothing ran": (GREEN, None, Run(0, output="Ran 0 tests in 0.000s\n\nOK"), INCONCLUSIVE),
    "no report: a crate with no tests": (GREEN, None, Run(0, output="running 0 tests\n" * 2), INCONCLUSIVE),
    "no report: a crate with no doctests": (
        GREEN,
        None,
        Run(0, output="running 2 tests\nrunning 0 tests"),
        PASSED,
    ),
    "no report: Go with no tests": (GREEN, None, Run(0, output="?  \ta\t[no test files]"), INCONCLUSIVE),
    "no report: Go with some": (GREEN, None, Run(0, output="?  \ta\t[no test files]\nok  \tb\t1s"), PASSED),
    "no report: Mocha with no tests": (GREEN, None, Run(0, output="\n  0 passing (1ms)\n"), INCONCLUSIVE),
    "no report: Mocha with only failures": (GREEN, None, Run(1, output="  0 passing\n  1 failing"), FAILED),
    "a runner that stops at an old failure": (
        "-b",
        "-n",
        run("+n -b", 100, "warning: 3/5 tests were not run due to test failure"),
        INCONCLUSIVE,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_outcome_of(name):
    *runs, outcome = CASES[name]
    assert verdict(*runs).outcome == outcome


def test_with_no_command_a_patch_is_untested():
    assert judge([], Edits()).outcome == Outcome.UNTESTED


def test_a_patch_of_tests_alone_proves_nothing():
    assert verdict("+a -b", None, "+a +b +n", edits=WITH_TESTS).outcome == PASSED


def test_each_test_is_named_for_what_happened_to_it():
    proof = verdict("+a +b +c -d @e", "+a ~c -d @e -n", "-a ~c -d @e +n")
    assert (proof.broken, proof.removed, proof.skipped) == (("a",), ("b",), ("c",))
    assert (proof.already_failing, proof.offline, proof.shown) == (("d",), ("e",), ("n",))


@pytest.mark.parametrize("without_fix", ["+a !f", "+a ?f.js", Run(101)], ids=["pytest", "node", "compiler"])
def test_a_new_test_that_cannot_be_imported_is_weaker_evidence(without_fix):
    proof = verdict("+a", without_fix, "+a +f::n")
    assert (proof.outcome, proof.shown, proof.weakly_shown) == (PROVEN, (), ("f::n",))
    assert "weaker evidence" in proof.reason


def test_an_import_error_is_weaker_evidence_without_a_report_too():
    proof = verdict(GREEN, Run(1, output="ImportError: cannot import name 'mul'"), GREEN)
    assert (proof.outcome, proof.shown, proof.weakly_shown) == (PROVEN, (), ("pytest",))


def test_a_new_failing_test_cannot_hide_in_a_file_that_did_not_load():
    edits = Edits(changed=frozenset({"f.py"}), added=("f.py::n",))
    assert verdict("!f.py", "!f.py", "+f.py::a -f.py::n", edits=edits).broken == ("f.py::n",)


def test_a_stray_failure_in_an_untouched_file_is_no_evidence():
    old, new = Case("passed", file="old.py"), Case("passed", file="t.py")
    without_fix = Run(1, {"a": Case("failed", file="old.py"), "n": new})
    assert verdict(Run(0, {"a": old}), without_fix, Run(0, {"a": old, "n": new})).outcome == PASSED


def test_parameters_that_differ_in_every_run_are_not_removed_tests():
    before, after = (Run(0, {f"f.py::a[{value}]": Case("passed", file="f.py")}) for value in (0.3, 0.7))
    assert verdict(before, None, after).outcome == PASSED
    assert verdict(before, after, after, edits=Edits(changed=frozenset({"f.py"}))).outcome == INCONCLUSIVE


@pytest.mark.parametrize(
    ("with_fix", "again", "outcome", "flaky"),
    [
        ("-a +b +n", "+a +b +n", PROVEN, ("a",)),
        ("-a +b +n", "+a -b +n", PROVEN, ("a", "b")),
        ("+a +b -n", "+a +b +n", PASSED, ("n",)),
        ("-a -b +n", "+a -b +n", FAILED, ("a",)),
        ("-a +b +n", "~a +b +n", FAILED, ()),
        ("-a +b +n", "+b +n", FAILED, ()),
        ("-a +b +n", run("+a +b +n", 1), FAILED, ()),
        ("?f.js +n", "+a +b +n", PROVEN, ("f.js",)),
        (Run(139), "+a +b +n", PROVEN, ("pytest",)),
    ],
)
def test_a_test_that_flips_is_flaky_and_counts_for_neither_side(with_fix, again, outcome, flaky):
    proof = verdict("+a +b", "+a +b -n", with_fix, again)
    assert (proof.outcome, proof.flaky) == (outcome, flaky)


def test_a_node_file_that_stops_loading_is_a_failure_with_its_cause_and_no_removal():
    proof = verdict("+a", None, run("?f.js", output="f.js:1\nSyntaxError: Unexpected token\n# fail 1"))
    assert (proof.broken, proof.removed, proof.excerpt) == (("f.js",), (), "SyntaxError: Unexpected token")


def test_a_flaky_command_proves_nothing():
    assert verdict(GREEN, RED, RED, GREEN).outcome == PASSED


def test_only_a_new_failure_short_of_a_timeout_is_run_again():
    wanted = [deserves_another_run(trial("+a -b", None, now), Edits()) for now in ("-a -b", "+a -b", TIMEOUT)]
    assert wanted == [True, False, False]


@pytest.mark.parametrize(
    ("before", "after", "outcome"), [(GREEN, GREEN, PROVEN), (GREEN, RED, FAILED), (RED, RED, INCONCLUSIVE)]
)
def test_a_linter_beside_the_tests_is_judged_alone(before, after, outcome):
    trials = [trial("+a", "+a -n", "+a +n"), trial(before, before, after, command="ruff check")]
    proof = judge(trials, WITH_TESTS)
    assert proof.outcome == outcome
    assert "`ruff check` wrote no test report, so it was judged by its exit status alone." in proof.caveats


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("cd tests && pytest", PROVEN),
        ("cp .env.test .env && mkdir -p test-results && export MODE=test && pytest", PROVEN),
        ("pytest && ruff check", INCONCLUSIVE),
    ],
)
def test_an_old_failure_may_not_keep_the_rest_of_a_command_from_running(command, outcome):
    assert verdict("-b", "-b -n", "-b +n", command=command).outcome == outcome


@pytest.mark.parametrize("doubt", [{"uninstalled": ["uv.lock"]}, {"stale_code": ["It was not rebuilt."]}])
def test_tests_of_other_code_override_a_pass_but_not_a_failure(doubt):
    assert verdict("+a", "+a -n", "+a +n", **doubt).outcome == INCONCLUSIVE
    assert verdict("+a", "+a -n", "-a +n", **doubt).outcome == FAILED


def test_without_a_report_the_patch_itself_shows_lost_tests():
    for edits in (
        Edits(removed=("t.py::test_a",)),
        Edits(skipped=("t.py::test_a",)),
        Edits(skipped=("t.py",)),
    ):
        assert verdict(GREEN, RED, GREEN, edits=edits).outcome == INCONCLUSIVE


def test_a_report_outweighs_the_patch_on_a_skip_that_does_not_apply():
    assert verdict("+t.py::a", None, "+t.py::a", edits=Edits(skipped=("t.py::a",))).outcome == PASSED


def test_the_model_is_told_the_new_failures_and_not_the_old():
    feedback = verdict("+test_new -test_old", None, "-test_new -test_old").feedback()
    assert "test_new" in feedback
    assert "assert 1 == 2" in feedback
    assert "test_old" not in feedback


RUNS = st.builds(
    Run,
    st.sampled_from([0, 0, 1, 1, 5, 139, None]),
    st.none()
    | st.dictionaries(st.sampled_from(["f", "f::a", "f::b", "c"]), st.sampled_from(list(MARKS.values()))),
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(RUNS, st.none() | RUNS, RUNS, st.none() | RUNS)
def test_no_runs_give_a_pass_unless_what_passed_before_was_seen_to_pass(before, without_fix, with_fix, again):
    if verdict(before, without_fix, with_fix, again).outcome.passed:
        patched = [each for each in (with_fix, again) if each]
        assert any(not each.failed_without_report for each in patched)
        for name in (name for name, case in before.tests.items() if case.passed):
            assert any((case := each.find(name)) and case.passed for each in patched)
