"""The model's one attempt to test what the advice found untested."""

import signal

import pytest

from tests.doubles.model import call, hang, refusal, say, together
from tests.support.repos import REGRESSION_TEST, commit
from tests.support.runs import PYTEST, Run, first_only, replay, spawn_fix

CODE = "def add(a, b):\n    if a is None:\n        return {}\n    return a + b\n"
NONE_TEST = "from calc import add\n\n\ndef test_none():\n    assert add(None, 2) == 2\n"


def write(path, content):
    return call("write_file", path=path, content=content)


def first_try(fallback="b"):
    return together(write("calc.py", CODE.format(fallback)), call("write_file", **REGRESSION_TEST)), say(
        "First."
    )


def test_the_missing_test_is_added_and_may_fix_what_it_shows(fix, model, repo):
    second = together(write("test_none.py", NONE_TEST), write("calc.py", CODE.format("b")))
    run = fix(*first_try("0"), second, say("Second."), test_command=PYTEST)

    assert "calc.py:3: No test runs this line in `add`." in model.told()
    assert (run.outcome, "test_none" in run.patch, "Second." in run.report) == ("proven", True, True)
    assert "The tests run all 3 changed blocks" in run.report
    assert run.events("outcome_known")[0]["outcome"] == "proven"


@pytest.mark.parametrize(
    ("second", "why"),
    [
        ((write("calc.py", CODE.format("b or 0")), say("Second.")), "where no new test shows a fault"),
        pytest.param(
            (write("README.md", "More.\n"), say("Second.")), "holds no test", marks=pytest.mark.slow
        ),
        pytest.param(
            (
                write(REGRESSION_TEST["path"], REGRESSION_TEST["content"].replace("== 3", "> 0")),
                say("Second."),
            ),
            "edited the tests",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            (write("test_none.py", NONE_TEST.replace("== 2", "== 9")), say("Second.")),
            "made the verdict worse",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            (write(REGRESSION_TEST["path"], REGRESSION_TEST["content"] * 2), say("Second.")),
            "gave two tests one name",
            marks=pytest.mark.slow,
        ),
        pytest.param((write("test_none.py", NONE_TEST), refusal()), "declined", marks=pytest.mark.slow),
    ],
)
def test_an_attempt_that_does_anything_else_is_dropped_and_the_replay_follows(fix, repo, second, why):
    run = fix(*first_try(), *second, test_command=PYTEST)

    assert (run.outcome, run.exit_code) == ("proven", 0)
    assert run.result["tree"] == run.events("patch_taken")[0]["tree"] == run.events("patch_taken")[-1]["tree"]
    assert why in run.events("attempt_dropped")[0]["reason"]
    assert ("First." in run.report, "No test runs this line" in run.report) == (True, True)
    assert replay(run.out, repo) == 0


def test_a_line_that_fits_an_earlier_test_to_new_code_is_not_used(fix):
    code = "def add(a, b, floor=-9):\n    if a is None:\n        return b\n    return max(floor, a + b)\n"
    test = "from calc import add\ndef test_negative():\n    assert -3 == add(\n        -1, -2,\n    )\n"
    bent = test.replace("-2,\n", "-2,\n        floor=-9,\n") + "def test_floor(): assert add(-5, 1) == 0\n"
    first = together(write("calc.py", code), write("test_sum.py", test))
    second = together(write("calc.py", code.replace("-9", "0")), write("test_sum.py", bent))
    run = fix(first, say("First."), second, say("Second."), test_command=PYTEST)

    assert (run.outcome, "floor=0" in run.patch) == ("proven", False)
    assert "changed what `test_sum.py::test_negative` expects" in run.events("attempt_dropped")[0]["reason"]


@pytest.mark.parametrize("number", first_only([signal.SIGINT, signal.SIGKILL]))
def test_a_stop_during_the_attempt_keeps_the_proven_patch(repo, model, tmp_path, number):
    stuck = hang(say("Never."))
    half_made = together(write("calc.py", "half = made\n"), call("run_bash", command="sleep 1.5"))
    model.play(*first_try(), half_made, stuck)
    with spawn_fix(repo, tmp_path / "out", model.environ, test_command=PYTEST) as process:
        reached = stuck.reached.wait(120)
        process.send_signal(number)
    run = Run(process.returncode, tmp_path / "out")

    assert (reached, "return a + b" in run.patch, "half" in run.patch) == (True, True, False)
    if number == signal.SIGINT:
        assert (run.outcome, replay(run.out, repo)) == ("stopped", 0)


@pytest.mark.slow
def test_an_ignored_file_of_the_attempt_is_noted(fix, repo):
    commit(repo, {".gitignore": "*_local.py\n__pycache__/\n"})
    second = together(write("test_none.py", NONE_TEST), write("test_local.py", NONE_TEST))
    run = fix(*first_try(), second, say("Second."), test_command=PYTEST)
    assert "`test_local.py`, which git ignores" in run.report
