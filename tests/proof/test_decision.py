"""Every rule in docs/proof.md, from runs that are given."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.audit.verdict import verdict_parts
from bot.outcome import Outcome
from bot.proof import rules
from bot.proof.copies import WHOLE_PATCH
from bot.proof.evidence import evidence_of
from bot.proof.experiments import ROUNDS
from bot.proof.experiments.steadiness import Failures
from bot.proof.feedback import describe_failures, describe_weakness
from bot.proof.findings import Finding
from bot.proof.full_runs import FullRuns
from bot.proof.parts import Parts
from bot.proof.parts.split import split
from bot.proof.runners.names import in_output
from bot.proof.runs import Case, Run
from bot.proof.scheduler import Experiment
from bot.proof.seen import Seen
from bot.result import Result
from tests.proof.patches import change, patch
from tests.proof.worlds import BOTH, CODE, GREEN, MARKS, RED, TESTS, TIMEOUT, World, prove, run
from tests.support.needs import ROOT

PROVEN, PASSED, INCONCLUSIVE, FAILED = "proven", "tests_passed", "inconclusive", "tests_failed"
DRAFT = "tests_passed, as a draft"
NO_BUILD = Run(101, build_failed=True, lacks_name=True)
HUNG = replace(TIMEOUT, cases=run("+a -b").cases)
HELPER = replace(BOTH, tests=frozenset(), support=("conftest.py",))
SCRIPT = replace(HELPER, support=("tests/smoke.sh",))
UNCOVERED = replace(run("+a", 1), output="Coverage failure: total of 80 is less than fail-under=100")
THRESHOLD = "coverage threshold: 80%\ncoverage report --fail-under=50"
REFUSED = replace(RED, lacks_name=True, long_output="greet: unknown option --bogus")
NO_OWNER = Run(1, {"n": Case("failed", "AttributeError: 'Cart' object has no attribute 'owner'", "t.py")})


def verdict(proof):
    ready = Result(proof.outcome, proof.reason, proof=proof).ready
    return DRAFT if proof.outcome is Outcome.TESTS_PASSED and not ready else proof.outcome


def with_helper(text, adds):
    return replace(HELPER, read=lambda _: text, changes={"calc.py": change("calc.py", "a", adds)})


def case(outcome, *runs, parts=BOTH, **more):
    return outcome, runs, parts, more


# The runs are: before, without the fix, with the fix. The old tests do as they did before, unless given.
CASES = {
    "a fix with its test": case(PROVEN, "+a", "+a -n", "+a +n"),
    "the same on a red suite": case(PROVEN, "+a -b", "+a -b -n", "+a -b +n"),
    "a fix for a test that was failing": case(PROVEN, "+a -b", "+a -b", "+a +b", parts=CODE),
    "a fix for an expected failure": case(PROVEN, "+a xb", "+a xb", "+a +b", parts=CODE),
    "an old test, made stricter": case(PROVEN, "+a", "-a", "+a"),
    "a skipped test that now runs": case(PROVEN, "+a ~b", "+a -b", "+a +b"),
    "a hang that the fix ends": case(PROVEN, "+a", TIMEOUT, "+a +n"),
    "the first test of a project": case(PROVEN, run("", 5), "-n", "+n"),
    "a renamed test": case(PROVEN, "+a", "+z -n", "+z +n"),
    "a table with a new row in its middle": case(
        PROVEN, "+a[0] +a[1]", "+a[0] -a[1] +a[2]", "+a[0] +a[1] +a[2]"
    ),
    "a new fixture that an old test reads": case(PROVEN, "+u.py::a", "-u.py::a", "+u.py::a", parts=HELPER),
    "a renamed test that is always skipped": case(PROVEN, "+a ~s", "+a ~z -n", "+a ~z +n"),
    "a new row of a table that is skipped here": case(PROVEN, "+a ~s[0]", "-n", "+a ~s[0] ~s[1] +n"),
    "an old test that fails only without the others": case(
        PROVEN, "+a +u.py::b", "-n", "+a +u.py::b +n", old_tests=["-a", "+a +u.py::b"]
    ),
    "an old failure that comes of order": case(PROVEN, "+a -b", "+b -n", "+a -b +n", again="+b"),
    "parameters that differ in every run": case(PROVEN, "+a[.1]", "-n", "+a[.2] +n", old_tests="+a[.3]"),
    "a test that would pass anyway": case(PASSED, "+a", "+a +n", "+a +n"),
    "a change with no test": case(PASSED, "+a", "+a", "+a", parts=CODE),
    "a new test with no change to the code": case(PASSED, "+a", None, "+a +n", parts=TESTS),
    "a test that only passes a new argument": case(PASSED, "+a", "+a nn", "+a +n"),
    "a test that only imports a new name": case(PASSED, "+a", "+a !f", "+a +f::n"),
    "a test that does not compile without the fix": case(PASSED, "+a", NO_BUILD, "+a +n"),
    "a linter in the same line that fails without the fix": case(PASSED, "+a", RED, "+a +n"),
    "a new feature on a red suite": case(PASSED, "+a -b", "+a -b nn", "+a -b +n"),
    "a test that failed by chance": case(PASSED, "+a", "+a -n", "+a +n", alone_without_fix="+a +n"),
    "a test that passes only after another": case(PASSED, "+a", "+a -n", "+a +n", alone_with_fix="+a -n"),
    "a test that passes alone only once": case(PASSED, "+a", "+a -n", "+a +n", alone_with_fix=["+n", "-n"]),
    "a flaky new test": case(PASSED, "+a", "+a -n", "+a -n", again="+a +n"),
    "an old assertion that is flipped": case(DRAFT, "+a", "-a -n", "+a +n", old_tests="-a"),
    "a helper that hides a regression": case(
        DRAFT, "+u.py::a", "-n", "+u.py::a +n", old_tests="-u.py::a", parts=HELPER
    ),
    "a red test, edited until it passes": case(DRAFT, "+a -b", None, "+a +b", parts=TESTS),
    "the same, beside a change to the code": case(DRAFT, "+a -b", "+a -b", "+a +b"),
    "an edited row of a table": case(DRAFT, "+a[1]", "-a[2]", "+a[2]", old_tests="-a[1]"),
    "a test removed with the name that it used": case(DRAFT, "+a +b", "-n", "+a +n", old_tests="+a nb"),
    "old tests that no longer compile": case(DRAFT, "+a", "-n", "+a +n", old_tests=NO_BUILD),
    "a flipped assertion in a file that did not load": case(
        DRAFT, "!f +b", "!f +b", "+f::a +b", old_tests="-f::a +b"
    ),
    "a file that did not load, and only needed the code": case(
        PASSED, "!f +b", "!f +b", "+f::a +b", old_tests="+f::a +b"
    ),
    "a flipped assertion behind a hang on the base": case(
        DRAFT, HUNG, HUNG, "+a +b +c", old_tests="+a +b -c"
    ),
    "a hang on the base that the code ends": case(PROVEN, HUNG, HUNG, "+a +b +c", old_tests="+a +b +c"),
    "a hang on the base, and old tests that do not start": case(DRAFT, HUNG, HUNG, "+a +b", old_tests=RED),
    "an expected failure, edited until it passes": case(DRAFT, "+a xb", "+a +b -n", "+a +b +n"),
    "an expected failure whose marker keeps it from running": case(PROVEN, "+a xb", "+a -b", "+a +b"),
    "a strict expected failure that is fixed": case(PROVEN, "+a xb", "+a -b", "+a +b", old_tests="+a -b"),
    "an edited script that runs after the tests": case(
        DRAFT, "+a", "+a -n", "+a +n", old_tests=run("+a", 1), parts=HELPER
    ),
    "old tests that fall short of a threshold that no hook switches off": case(
        DRAFT, "+a", "-n", "+a +n", old_tests=UNCOVERED, parts=HELPER
    ),
    "old tests that miss the coverage and report no result": case(
        DRAFT, GREEN, "-n", "+n", old_tests=replace(RED, output=UNCOVERED.output), parts=HELPER
    ),
    "an edited script that runs after a coverage table": case(
        DRAFT, "+a", "-n", "+a +n", old_tests=replace(UNCOVERED, output="tests coverage"), parts=SCRIPT
    ),
    "a script that only misses the coverage without the code": case(
        PASSED, GREEN, replace(RED, output=UNCOVERED.output), GREEN
    ),
    "a script that fails, after make has printed its threshold": case(
        PROVEN, GREEN, replace(RED, output=THRESHOLD), replace(GREEN, output=THRESHOLD)
    ),
    "a script that only names its threshold when it misses it": case(
        PASSED, GREEN, replace(RED, output=THRESHOLD), GREEN
    ),
    "a script that passes an option which the base refuses": case(PASSED, GREEN, REFUSED, GREEN),
    "a script whose old check expects a refusal": case(
        PROVEN, GREEN, REFUSED, replace(GREEN, output=REFUSED.long_output)
    ),
    "a test whose changed helper uses a new name": case(
        PASSED, "+a", NO_OWNER, "+a +n", parts=with_helper("cart.owner = 1", adds="self.owner = 0")
    ),
    "code that gains a name for its own use, beside a changed helper": case(
        PROVEN, "+a", NO_OWNER, "+a +n", parts=with_helper("cart.price = 1", adds="self.owner = 0")
    ),
    "code that misspells a name as a word of a changed helper": case(
        PROVEN, "+a", NO_OWNER, "+a +n", parts=with_helper("make(owner=1)", adds="self.user")
    ),
    "new tests beside an old one that `.only` skips": case(DRAFT, "+a", "~a -n", "~a +n +m"),
    "new tests beside a renamed one": case(PROVEN, "+a", "+b -n", "+b +n +m"),
    "a script that only misses another tool's threshold": case(
        PASSED, GREEN, replace(RED, output="Failed minimum line coverage (got 50.0%)"), GREEN
    ),
    "a test that fails beside a missed threshold": case(
        PROVEN, "+a", replace(run("+a -n"), output=UNCOVERED.output), "+a +n"
    ),
    "a failing script that is replaced by a runner": case(DRAFT, GREEN, "-n", "+n", old_tests=RED),
    "a set-up file that imports a new name, and cuts the results off": case(
        PASSED, "+a", Run(1, {}, fault="ends before its tests do", lacks_name=True), "+a +n"
    ),
    "a crate that shows the fix, beside one that does not build": case(
        PROVEN, "+a", [NO_BUILD] * 3 + ["-b.rs::n"], "+a +a.rs::n +b.rs::n", alone_without_fix="-b.rs::n"
    ),
    "fewer passing tests": case(DRAFT, "+a +b +c", "+a -n", "+a +n"),
    "a deleted test that the code breaks": case(INCONCLUSIVE, "+a +b", "-n", "+a +n", old_tests="+a -b"),
    "a skipped test that the code breaks": case(INCONCLUSIVE, "+a +b", "-n", "+a ~b +n", old_tests="+a -b"),
    "a test that the code deselects": case(INCONCLUSIVE, "+a +u.py::b", "-n", "+a +n", old_tests="+a"),
    "a deleted test that was failing": case(INCONCLUSIVE, "+a -b", "-n", "+a +n"),
    "a failure turned into an xfail": case(INCONCLUSIVE, "+a -b", "-n", "+a xb +n"),
    "a broken file that is no longer run": case(INCONCLUSIVE, "!f +b", "-n", "+b +n"),
    "a new test that is skipped": case(INCONCLUSIVE, "+a", "+a -n", "+a ~s +n"),
    "a new test that is expected to fail": case(INCONCLUSIVE, "+a xo[0]", "+a -n", "+a xo[0] xo[1] +n"),
    "a new file that yields no test": case(
        INCONCLUSIVE, "+a", "-n", "+a +n", parts=replace(BOTH, uncollected=("v.py",))
    ),
    "a red suite that stays as it was": case(INCONCLUSIVE, "+a -b", "+a -b +n", "+a -b +n"),
    "no tests at all": case(INCONCLUSIVE, run("", 5), run("", 5), run("", 5)),
    "only skipped tests": case(INCONCLUSIVE, "~a", "~a", "~a"),
    "a runner that stops early": case(INCONCLUSIVE, "-b", "-n", replace(run("+n -b"), incomplete=True)),
    "an old failure before `&&`": case(INCONCLUSIVE, "-b", "-b -n", "-b +n", command="pytest && ruff check"),
    "a timeout, as it was before": case(INCONCLUSIVE, TIMEOUT, TIMEOUT, TIMEOUT),
    "results that vanish": case(INCONCLUSIVE, "+a", GREEN, GREEN),
    "a regression": case(FAILED, "+a", "+a -n", "-a +n"),
    "an old failure traded for a new one": case(FAILED, "+a -b", "+a -b", "-a +b"),
    "a regression behind a chance failure on the base": case(FAILED, "-a", "+a -n", "-a +n"),
    "a new test that fails": case(FAILED, "+a", "+a -n", "+a -n"),
    "a failure under `|| true`": case(FAILED, "+a", "+a", run("-a", 0)),
    "a file that no longer loads": case(FAILED, "+f::a +b", "+b", "!f +b"),
    "a new test that fails in a file that did not load": case(FAILED, "!f", "!f", "+f::a -f::n"),
    "a green report with a failing status": case(FAILED, "+a", "+a -n", run("+a +n", 1)),
    "a crash after the report was written": case(FAILED, "+a -b", "+a -b", run("+a -b", 139)),
    "a timeout": case(FAILED, "+a", "+a", TIMEOUT),
    "no results: red without the fix": case(PROVEN, GREEN, RED, GREEN),
    "no results: red before": case(PROVEN, RED, RED, GREEN, parts=CODE),
    "no results: red only once": case(PASSED, GREEN, RED, GREEN, alone_without_fix=GREEN),
    "no results: a name is new": case(PASSED, GREEN, replace(RED, lacks_name=True), GREEN),
    "no results: always green": case(PASSED, GREEN, GREEN, GREEN),
    "no results: the old tests fail": case(DRAFT, GREEN, RED, GREEN, old_tests=RED),
    "no results: green through its tests alone": case(DRAFT, RED, None, GREEN, parts=TESTS),
    "no results: always red": case(INCONCLUSIVE, RED, RED, RED),
    "no results: newly red": case(FAILED, GREEN, RED, RED),
    "a linter that the fix satisfies": case(PASSED, RED, RED, GREEN, command="ruff check", parts=CODE),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_on(name):
    outcome, runs, parts, more = CASES[name]
    assert verdict(prove(World(*runs, **more), parts=parts)) == outcome


def fix_with_test(**more):
    return World("+a", "+a -n", "+a +n", **more)


def test_with_no_command_a_patch_is_untested():
    assert prove().outcome == "untested"


def test_old_code_outranks_a_failure_and_missing_dependencies_do_not():
    assert prove(World("+a", "+a", "-a"), found=["stale_code"]).outcome == INCONCLUSIVE
    assert prove(World("+a", "+a", "-a"), found=["old_dependencies"]).outcome == FAILED
    assert prove(fix_with_test(), found=["old_dependencies"]).outcome == INCONCLUSIVE


@pytest.mark.parametrize(
    ("name", "task", "outcome"),
    [
        ("t.py::test_sum", "Make t.py::test_sum pass.", INCONCLUSIVE),
        ("t.py::test_sum", "`test_sum` is red", INCONCLUSIVE),
        ("t.py::test_sum[1]", "test_sum is red", INCONCLUSIVE),
        ("t.py::test_sum[1]", "test_sum[2] is red", PROVEN),
        ("t.py::test_sum", "test_summary is red; add a test to t.py", PROVEN),
        ("tests::sum", "The sum is wrong.", PROVEN),
        ("src/lib.rs::tests::sum", "tests::sum fails", INCONCLUSIVE),
        ("com.acme.CalcTest::adds", "CalcTest.adds fails", INCONCLUSIVE),
        ("com.acme.CalcTest::adds", "It adds wrongly.", PROVEN),
        ("Calc.Add", "Make `Calc.Add` pass.", INCONCLUSIVE),
    ],
)
def test_a_test_that_the_task_names_must_pass(name, task, outcome):
    assert prove(World(f"+a -{name}", f"-n -{name}", f"+a -{name} +n"), task=task).outcome == outcome


@pytest.mark.parametrize("after", ["!u.py", "-u.py::test_sum"])
def test_a_named_test_must_pass_though_its_file_did_not_load(after):
    world = World("+a !u.py", "-n !u.py", f"+a +n {after}", old_tests=f"+a {after}")
    assert prove(world, task="Fix u.py::test_sum").outcome == INCONCLUSIVE


@pytest.mark.parametrize(
    ("before", "after", "outcome"), [(GREEN, GREEN, PROVEN), (GREEN, RED, FAILED), (RED, RED, INCONCLUSIVE)]
)
def test_a_linter_beside_the_tests_is_judged_alone(before, after, outcome):
    linter = World(before, before, after, command="ruff check")
    assert prove(fix_with_test(), linter).outcome == outcome
    assert set(linter.stages()) <= {"again"}


@pytest.mark.parametrize(("elsewhere", "outcome"), [("+", PROVEN), ("~", INCONCLUSIVE)])
def test_a_new_test_that_one_command_skips_must_run_in_another(elsewhere, outcome):
    first = World("+a", "+a -b ~slow", "+a +b ~slow")
    second = World("+c", f"+c {elsewhere}slow", f"+c {elsewhere}slow", command="pytest --slow")
    assert prove(first, second).outcome == outcome


@pytest.mark.parametrize(
    ("more", "rule"),
    [
        ({}, "proof.test-removed"),
        ({"tests": frozenset({"lib.rs"})}, "proof.changed-expectation"),
        ({"changes": {"lib.rs": change("lib.rs", "", None)}}, "proof.changed-expectation"),
    ],
)
def test_a_test_in_a_source_file_is_lost_unless_it_went_with_its_code(more, rule):
    before = Run(0, {"a": Case("passed", file="t.py"), "b": Case("passed", file="lib.rs", inline=True)})
    assert prove(World(before, before, "+a", old_tests="+a"), parts=replace(CODE, **more)).rule.id == rule


def test_each_test_is_named_for_what_happened_to_it():
    proof = prove(World("+a +b +c +m -d @e", "-d @e -n", "+a ~c -d @e +n ~s", old_tests="-a -b -c +m"))
    lists = {each.kind: "".join(each.names) for each in evidence_of(proof).tests}
    assert lists == {
        "removed": "b",
        "skipped": "c",
        "moved": "m",
        "not_run": "s",
        "already_failing": "d",
        "offline": "e",
        "shown": "n",
    }
    assert [failure.test for failure in evidence_of(proof).expectations] == ["b", "c", "a"]


def test_changed_expectations_have_their_own_heading_and_no_green_status():
    proof = prove(fix_with_test(old_tests="-a"))
    result = Result(proof.outcome, proof.reason, patch=patch({"a": (None, "x")}), proof=proof)
    assert (result.verdict.heading, result.green) == ("Changes what existing tests expect", False)
    assert result.verdict.evidence.expectations[0].text == "assert 1 == 2"


@pytest.mark.parametrize(
    ("world", "outcome"),
    [
        (fix_with_test(old_tests="-a"), PASSED),
        (World("+a +b", "-n", "+a +n", old_tests="+a -b"), PASSED),
        (World("+a +b +c", "+a -n", "+a +n"), PASSED),
        (World("+a +b", "-n", "-a +n"), FAILED),
        (World("+a +b", "-n", "+a ~s +n", old_tests="+a -b"), INCONCLUSIVE),
        (fix_with_test(), PROVEN),
    ],
)
def test_accepted_changes_to_tests_are_ready_and_excuse_nothing_else(world, outcome):
    assert verdict(prove(world, accepted=True)) == outcome


def test_a_fix_with_one_new_test_takes_only_small_runs():
    world = World("+a +u.py::b", "+a +u.py::b -n", "+a +u.py::b +n")
    assert evidence_of(prove(world)).without_fix[0].text == "assert 1 == 2"
    selections = {stage: names for stage, names, _ in world.asked}
    assert world.stages() == ["alone_with_fix"] * 2 + ["alone_without_fix", "old_tests", "without_fix"]
    assert selections == dict.fromkeys(selections, ("n",)) | {"old_tests": ("a",)}
    assert {timeout for _, _, timeout in world.asked} == {10}


def test_the_first_repeat_is_made_whatever_the_time_and_evidence_must_repeat():
    assert prove(fix_with_test(), seconds=0).outcome == PROVEN
    assert prove(fix_with_test(alone_with_fix="+a -n"), seconds=0).outcome == PASSED
    proof = prove(World("+a", "+a -m -n", "+a +m +n", alone_with_fix="-m +n"), seconds=0)
    assert (proof.outcome, proof.tests("shown")) == (PASSED, ())
    assert proof.doubts == ("`proof-minutes` left no time to repeat `n` alone.",)


def unsteady(with_patch, without):
    """`a` fails once with the patch and then passes. It fails that many of each side's 20 further runs."""
    sides = [["-a"] * failures + ["+a"] for failures in (with_patch, without)]
    runs = {
        "again": "+a +n",
        "alone_with_fix": "+a +n",
        "repeat_with_fix": sides[0],
        "repeat_before": sides[1],
    }
    return World("+a", "+a -n", "-a +n", **runs)


@pytest.mark.parametrize(
    ("with_patch", "without", "outcome"),
    [(10, 0, FAILED), (6, 0, FAILED), (15, 3, FAILED), (4, 0, PROVEN), (0, 0, PROVEN), (10, 9, PROVEN)],
)
def test_a_patch_may_not_make_an_old_test_fail_significantly_more_often(with_patch, without, outcome):
    world = unsteady(with_patch, without)
    proof = prove(world)
    assert (verdict(proof), proof.tests("flaky")) == (outcome, ("a",))
    assert (world.stages().count("repeat_with_fix"), world.stages().count("repeat_before")) == (20, 20)


def test_a_test_that_is_unsteady_only_in_the_old_tests_run_is_repeated_too():
    world = fix_with_test(old_tests=["-a", "+a"], repeat_with_fix=["-a"] * 10 + ["+a"])
    assert prove(world).reason == (
        "The patch makes `a` unsteady: it failed 11 of 23 runs with the patch, and 0 of 21 without it."
    )


@pytest.mark.parametrize(
    ("with_patch", "without", "outcome"), [(1, 0, INCONCLUSIVE), (0, 0, PROVEN), (1, 1, PROVEN)]
)
def test_when_time_runs_out_two_failures_against_none_are_enough(monkeypatch, with_patch, without, outcome):
    world = unsteady(with_patch, without)
    monkeypatch.setattr("time.monotonic", lambda: 100 * world.stages().count("repeat_before"))
    assert verdict(prove(world, seconds=250)) == outcome


def test_fishers_test_gives_the_textbook_value():
    assert Failures(3, 4, 1, 4).p_value == pytest.approx(17 / 70)


def test_at_most_five_tests_are_repeated_and_one_that_holds_is_enough():
    names = [f"n{number}" for number in range(8)]
    passing, failing = (" ".join(mark + name for name in names) for mark in "+-")
    proof = prove(World("+a", failing, f"+a {passing}", alone_with_fix=failing))
    assert (proof.outcome, proof.tests("unrepeated")) == (PASSED, tuple(names[:5]))
    proof = prove(World("+a", failing, f"+a {passing}", alone_with_fix=passing.replace("+n0", "-n0")))
    assert (proof.outcome, proof.tests("unrepeated"), proof.tests("shown")[0]) == (PROVEN, ("n0",), "n1")


def with_hunks(count):
    edit = change("calc.py", *("".join(f"v{n} = {value}\n\n\n" for n in range(count)) for value in "01"))
    return replace(BOTH, splits=((edit, split(edit)),))


def test_a_hunk_is_needed_if_the_command_that_shows_a_new_name_fails_without_it():
    missing = Run(2, lacks_name=True)
    assert not prove(World(GREEN, missing, GREEN, less_hunk=missing), parts=with_hunks(2)).found("unneeded")
    assert prove(World(GREEN, missing, GREEN, less_hunk=GREEN), parts=with_hunks(2)).found("unneeded")


def test_a_hunk_that_no_test_needs_is_listed_and_changes_no_outcome():
    world = fix_with_test(less_hunk=lambda files: "+a -n" if b"v1 = 0" in files["calc.py"] else "+a +n")
    proof = prove(world, parts=with_hunks(12))
    assert proof.outcome == PROVEN
    assert [each.line for each in proof.found("unneeded")] == [1, *range(7, 30, 3)]
    assert "Only the first 10 hunks" in proof.doubts[0]


@pytest.mark.parametrize(
    ("world", "more", "told"),
    [
        (World("+a", "+a +n", "+a +n"), {}, "also pass without your fix"),
        (World("+a", "+a", "+a ~n"), {}, "skipped"),
        (fix_with_test(alone_without_fix="+n"), {}, "Run alone"),
        (fix_with_test(old_tests="-a"), {}, "assert 1 == 2"),
        (fix_with_test(), {}, None),
        (World("+a", "+a nn", "+a +n"), {}, None),
        (World("+a", "+a", "+a"), {"parts": Parts()}, None),
        (World("+a", "+a +n", "+a +n"), {"prepared": True}, None),
    ],
)
def test_the_model_hears_of_a_weakness_only_if_it_could_fix_it(world, more, told):
    weakness = describe_weakness(prove(world, **more))
    assert told in weakness if told else not weakness


def test_the_model_is_told_the_new_failures_and_not_the_old():
    feedback = describe_failures(prove(World("+test_new -test_old", None, "-test_new -test_old")))
    assert ("test_new" in feedback, "assert 1 == 2" in feedback, "test_old" in feedback) == (
        True,
        True,
        False,
    )


RUNS = st.builds(
    Run,
    st.sampled_from([0, 0, 1, 1, 5, 139, None]),
    st.none()
    | st.dictionaries(st.sampled_from(["f", "f::a", "f::b[1]", "c"]), st.sampled_from(list(MARKS.values()))),
)


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(RUNS, RUNS, RUNS, RUNS, RUNS)
def test_no_runs_give_a_ready_patch_unless_what_passed_before_was_seen_to_pass(
    before, less, fixed, old, again
):
    if verdict(prove(World(before, less, fixed, old_tests=old, again=again))) in (PROVEN, PASSED):
        assert not (fixed.failed_without_report and again.failed_without_report)
        for name in (name for name, each in before.tests.items() if each.passed):
            assert any(
                (each := ran.cases.get(name)) and each.passed for ran in (fixed, again, old) if ran.cases
            )


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("sh: 0: cannot open mul.sh: No such file", PASSED),
        ("tests/run.sh: 3: ./mul: not found", PASSED),
        ("tests/run.sh: line 3: mul: command not found", PASSED),
        ("make: *** No rule to make target 'mul.c', needed by 'check'.  Stop.", PASSED),
        ("cc1: fatal error: mul.c: No such file or directory", PASSED),
        ("cp: cannot create regular file 'game/a.py': No such file or directory", PASSED),
        ("run.sh: 2: cd: can't cd to game", PASSED),
        ("Unknown command: 'export'", PASSED),
        ("calc: error: argument command: invalid choice: 'mul' (choose from 'add')", PASSED),
        ("FAIL test_mul: module 'calc' has no attribute 'mul'", PASSED),
        ("cat: out.txt: No such file or directory", PROVEN),
        ("calc: in.txt: No such file or directory", PROVEN),
        ("wanted 200, got 404: not found", PROVEN),
    ],
)
def test_a_script_that_only_misses_a_new_program_shows_no_fix(output, outcome):
    without_fix = Run(2, output=output, lacks_name=in_output(output))
    assert prove(World(GREEN, without_fix, GREEN, command="make check")).outcome == outcome


def test_repeats_that_share_the_machine_have_time_for_each_others_builds():
    world = fix_with_test(alone_with_fix=replace(run("+n"), seconds=15))
    prove(world, in_turn=False)
    assert min(timeout for stage, _, timeout in world.asked if stage == "alone_without_fix") > 3 * 15


def objection(id):
    return prove(fix_with_test(), found=[id])


def twins(marks):
    return Run(1, dict(zip(("t", "t [#2]"), (MARKS[mark] for mark in marks), strict=True)))


BY_RULE = {
    "proof.no-test-command": prove,
    "proof.not-installed": lambda: objection("not_installed"),
    "proof.stale-code": lambda: objection("stale_code"),
    "proof.new-failure": "a regression",
    "proof.command-fails": "a timeout",
    "proof.unsteady": lambda: prove(unsteady(10, 0)),
    "proof.peoples-test-lost": lambda: objection("peoples_lost"),
    "proof.test-removed": "a deleted test that the code breaks",
    "proof.test-skipped": "a skipped test that the code breaks",
    "proof.new-test-skipped": "a new test that is skipped",
    "proof.not-collected": "a new file that yields no test",
    "proof.named-test-fails": lambda: prove(World("-test_sum", "-test_sum", "-test_sum"), task="test_sum"),
    "proof.old-dependencies": lambda: objection("old_dependencies"),
    "proof.new-dependencies": lambda: objection("new_dependencies"),
    "proof.incomplete-run": "a runner that stops early",
    "proof.changed-failure": lambda: prove(World("@a", "@a -n", "-a +n")),
    "proof.unsure-failure": lambda: prove(
        World(twins("-+"), twins("-+"), twins("+-"), again=twins("-+"), repeat_with_fix=twins("-+"))
    ),
    "proof.maybe-unsteady": lambda: objection("maybe_unsteady"),
    "proof.changed-expectation": "an old assertion that is flipped",
    "proof.reproduction-changed": lambda: objection("reproduction_changed"),
    "proof.fixed-by-tests": "a red test, edited until it passes",
    "proof.fewer-tests": "fewer passing tests",
    "proof.fix-shown": "a fix with its test",
    "proof.new-name": "a test that only imports a new name",
    "proof.old-failures": lambda: prove(
        World(*[" ".join(f"+t{n}" for n in range(9)) + " -b"] * 3), given=True
    ),
    "proof.still-failing": "a red suite that stays as it was",
    "proof.no-evidence": "a change with no test",
}


@pytest.mark.parametrize("rule", rules.TABLE, ids=lambda rule: rule.id)
def test_each_rule_decides_its_case_and_has_its_row_in_the_manual(rule):
    example = BY_RULE[rule.id]
    if isinstance(example, str):
        _, runs, parts, more = CASES[example]
        proof = prove(World(*runs, **more), parts=parts)
    else:
        proof = example()
    assert proof.rule == rule
    ready, _, not_ready = (ROOT / "docs/verdicts.md").read_text().partition("### Not ready")
    mark = " †" if rule.acceptable else ""
    assert f"`{rule.id}`{mark} | `{rule.outcome}` |" in (ready if rule.ready else not_ready)


def test_a_new_experiment_reaches_the_log_and_the_reports_with_no_other_change():
    def run_again(scheduler):
        ran = scheduler.run("for_luck", scheduler.commands[0], WHOLE_PATCH, None)
        yield Finding("lucky", f"Once more: {ran.tally()}.", "calc.py", 2)

    proof = prove(fix_with_test(for_luck="+a +n"), rounds=[*ROUNDS, [Experiment(run_again)]])
    recorded = Result(proof.outcome, proof.reason, proof=proof).verdict
    assert proof.outcome == PROVEN
    assert ("Findings", "calc.py:2 Once more: 2 passed. (lucky)") in verdict_parts(recorded)


@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        ({"t.py": ("def test_a(): 1\ndef test_b(): 1", "def test_a(): 1")}, DRAFT),
        ({"t.py": ("def test_a(): 1", None)}, DRAFT),
        ({"t.py": ("def test_a(): 1", None), "u.py": (None, "def test_a(): 1")}, PASSED),
    ],
)
@pytest.mark.parametrize("part", ["tests", "support"])
def test_a_command_with_no_results_by_test_may_not_lose_a_declared_test(files, outcome, part):
    changes = {each.path: each for each in patch(files).changes}
    parts = replace(TESTS, changes=changes, **{"tests": frozenset(), part: frozenset(files)})
    assert verdict(prove(World(GREEN, GREEN, GREEN), parts=parts)) == outcome


@pytest.mark.parametrize(("name", "outcome"), [("test_b", PASSED), ("test_other", DRAFT)])
def test_a_declared_test_may_move_to_a_file_that_a_runner_reports(name, outcome):
    files = {"smoke.py": ("def test_b(): 1", ""), "t.py": ("", f"def {name}(): 1")}
    parts = replace(TESTS, tests=frozenset(files), changes={each.path: each for each in patch(files).changes})
    worlds = World("+a", "+a +b", "+a +b"), World(GREEN, GREEN, GREEN, command="sh smoke.sh")
    assert verdict(prove(*worlds, parts=parts)) == outcome


def test_declarations_are_not_counted_where_every_command_has_results_by_test():
    parts = replace(TESTS, changes={"old.py": change("old.py", "def test_a(): 1", None)}, support=("old.py",))
    assert verdict(prove(World("+a", "+a", "+a"), parts=parts)) == PASSED


@pytest.mark.parametrize(("stopped", "outcome"), [(RED, PROVEN), (GREEN, PASSED)])
def test_a_command_that_passes_with_the_code_stopped_is_said_only_to_read_it(stopped, outcome):
    edit = change("calc.py", "a = 1\n", "a = 2\n")
    world = World(RED, RED, GREEN, command="sh check.sh", stopped=stopped)
    proof = prove(world, parts=replace(CODE, splits=((edit, split(edit)),)))
    assert verdict(proof) == outcome
    assert ("only reads the code" in proof.reason) == (outcome == PASSED)
    assert ("cannot run" in describe_weakness(proof)) == (outcome == PASSED)


def test_a_test_that_one_command_now_skips_is_not_lost_if_another_runs_it():
    other = World("+z", "+z", "+z +a", command="pytest -m slow")
    assert verdict(prove(World("+a", "~a -n", "~a +n"), other)) == PROVEN


def test_a_failing_run_with_the_fix_keeps_its_own_signs():
    full = FullRuns("sh a", BOTH, GREEN, replace(REFUSED, output=REFUSED.long_output))
    assert full.seen(full.with_fix, "sh a") is Seen.LACKS_NAME
