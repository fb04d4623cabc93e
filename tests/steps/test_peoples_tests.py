"""What people's commits put on a pull request is not lost without a maintainer's word."""

import pytest

from bot.cli import main
from tests.doubles.model import call, say
from tests.support.repos import CALC, FIX, REGRESSION_TEST, git
from tests.support.runs import PYTEST, base_environ, first_only

SETTINGS = {"sandbox": "bubblewrap", "test_command": PYTEST, "proof_minutes": 0.001}
CODE, TESTS = CALC["calc.py"], CALC["test_calc.py"]
FIXED = CODE.replace("a - b", "a + b")
DOUBLE, HALF = "\n\ndef double(a):\n    return 2 * a\n", "\n\ndef half(a):\n    return a / 2\n"
TEST_DOUBLE = "\n\ndef test_double():\n    import calc\n    assert calc.double(4) == 8\n"
TEST_HALF = "\n\ndef test_half():\n    from calc import half\n    assert half(4) == 2\n"


@pytest.fixture
def ask(whole_action, model):
    def ask(where, files=None, body="/agent fix"):
        calls = [call("write_file", path=path, content=text) for path, text in (files or {}).items()]
        model.play(*calls)
        model.then = say("Done.")
        return whole_action.ask(where, body, **SETTINGS)

    return ask


def approval_in(done):
    return next((line for line in done.summary.splitlines() if line.startswith("/agent approve")), None)


@pytest.fixture
def conflicting(github):
    pull = github.add_pull("topic", {"calc.py": CODE + DOUBLE, "test_calc.py": TESTS + TEST_DOUBLE})
    renamed = TESTS.replace("def test_", "def test_that_")
    github.push("main", {"calc.py": CODE + HALF, "test_calc.py": renamed + TEST_HALF})
    return pull, renamed


def test_a_resolution_that_takes_the_bases_side_waits_for_approval(ask, github, conflicting, tmp_path):
    pull, tests = conflicting
    head = pull.head_sha
    held = ask(pull, {"calc.py": CODE + HALF, "test_calc.py": tests + TEST_HALF})
    assert (held.outcome, github.branches["topic"]) == ("inconclusive", head)
    assert "loses 1 test" in held.result["reason"]
    assert "test_double" in held.report

    done = ask(pull, body=approval_in(held))
    assert (done.outcome, github.statuses[-1].state) == ("tests_passed", "success"), done.summary
    assert "double" not in github.git("show", "topic:calc.py")

    git(tmp_path, "clone", "-q", str(github.bare), "auditor")
    replay = ["audit", "replay", str(done.out), f"--repo={tmp_path / 'auditor'}", "--sandbox=bubblewrap"]
    assert main(replay, base_environ()) == 0


@pytest.mark.slow
def test_a_resolution_that_keeps_both_sides_is_pushed(ask, github, conflicting):
    pull, tests = conflicting
    done = ask(pull, {"calc.py": CODE + DOUBLE + HALF, "test_calc.py": tests + TEST_DOUBLE + TEST_HALF})
    assert (done.result["ready"], approval_in(done)) == (True, None), done.summary
    assert "double" in github.git("show", "topic:calc.py")


OWN_TEST = REGRESSION_TEST["content"]
FOLLOW_UPS = {
    "drops a reviewer's function and test": (True, {"calc.py": FIXED, "test_sum.py": OWN_TEST}),
    "trades a reviewer's test for another": (
        True,
        {"test_sum.py": OWN_TEST + "\n\ndef test_x():\n    pass\n"},
    ),
    "renames a reviewer's test": (
        False,
        {"test_sum.py": OWN_TEST + TEST_DOUBLE.replace("test_double", "test_twice")},
    ),
}


@pytest.mark.parametrize("name", first_only(FOLLOW_UPS))
def test_a_follow_up_on_gloveboxs_branch_that(name, whole_action, ask, model, github, issue):
    is_held, files = FOLLOW_UPS[name]
    model.play(call("edit_file", **FIX), call("write_file", **REGRESSION_TEST), say("Fixed."))
    whole_action.ask(issue, sandbox="bubblewrap")
    (pull,) = github.pulls
    head = github.push(pull.head, {"calc.py": FIXED + DOUBLE, "test_sum.py": OWN_TEST + TEST_DOUBLE})
    done = ask(issue, files)
    assert (bool(approval_in(done)), github.branches[pull.head] == head) == (is_held, is_held), done.summary


@pytest.mark.slow
def test_on_a_persons_pull_request_only_their_own_tests_hold_a_patch(ask, github):
    github.push("main", {"calc.py": CODE + HALF, "test_calc.py": TESTS + TEST_HALF})
    code, tests = CODE + HALF + "\n\nSCALE = 2\n" + DOUBLE, TESTS + TEST_HALF + TEST_DOUBLE
    pull = github.add_pull("topic", {"calc.py": code, "test_calc.py": tests})
    head = pull.head_sha
    held = ask(
        pull, {"calc.py": code.replace("2 * a", "3 * a"), "test_calc.py": tests.replace("== 8", "== 12")}
    )
    assert (bool(approval_in(held)), github.branches["topic"]) == (True, head)
    done = ask(
        pull,
        {"calc.py": code.replace("a / 2", "a / 4"), "test_calc.py": tests.replace("(4) == 2", "(4) == 1")},
    )
    assert (approval_in(done), github.branches["topic"] != head, pull.draft) == (None, True, True), (
        done.summary
    )


@pytest.mark.slow
def test_a_persons_test_must_hold_on_the_data_that_is_shipped(ask, github):
    code = CODE + "\n\ndef tax():\n    return int(open('cases/rate.txt').read())\n"
    test = "import calc\n\n\ndef test_tax():\n    assert calc.tax() == 19\n"
    pull = github.add_pull("topic", {"calc.py": code, "cases/rate.txt": "19", "test_tax.py": test})
    head = pull.head_sha
    held = ask(pull, {"cases/rate.txt": "0", "test_tax.py": test.replace("19", "0")})
    assert (bool(approval_in(held)), github.branches["topic"]) == (True, head), held.summary
