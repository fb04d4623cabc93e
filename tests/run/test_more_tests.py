"""The model's one attempt to test what the advice found untested."""

import pytest

from tests.doubles.model import call, refusal, say, together
from tests.support.repos import REGRESSION_TEST
from tests.support.runs import PYTEST, replay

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
