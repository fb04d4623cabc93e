"""Is this the same test as before, and the same failure?"""

import pytest

from bot.proof.failures import is_same_failure
from bot.proof.full_runs import FullRuns
from bot.proof.parts import Parts
from bot.proof.runs import Case, Run
from bot.proof.varying import may_vary
from tests.proof.patches import patch
from tests.proof.worlds import BOTH, World, prove, run

TEST = "def test():\n    a()\n    b()\n    for row in rows:\n        c(row)\ndef fixture():\n    d()\n"
EDITS = {"t.py": (TEST, f"import new\n{TEST}"), "calc.py": ("x\ny\n", "x\nchanged\n")}
PARTS = Parts(
    changes={change.path: change for change in patch(EDITS).changes}, read=lambda path: EDITS[path][1]
)


@pytest.mark.parametrize(
    ("same", "old", "new"),
    [
        (True, "OSError: port 1\nt.py:2", "OSError: another text\nt.py:3"),  # the patch moved the line
        (False, "OSError: offline\nt.py:2", "OSError: offline\nt.py:2"),  # so this is an earlier one
        (False, "ConnectionError: a\nt.py:2", "NameError: a\nt.py:3\ncalc.py:2"),
        (True, "AssertionError\nt.py:2", "OSError: offline\nt.py:4\ncalc.py:1"),
        (False, "AssertionError\nt.py:2", "NameError: a\nt.py:4\ncalc.py:2"),  # later, in a changed line
        (False, "t.py:2: got 1", "t.py:3: got 1\nt.py:4: got 2"),  # Go goes on after a failed check
        (False, "t.py:2: row 1", "t.py:3: row 1\nt.py:3: row 2"),
        (True, "t.py:2: row 1\nt.py:2: row 2", "t.py:3: row 2"),
        (False, "AssertionError\nt.py:2", "KeyError: 1\nt.py:8"),  # later, and in another function
        (False, "AssertionError: row 2\nt.py:5", "AssertionError: row 1\nt.py:6"),  # in a loop
        (True, "AssertionError: row 2\nt.py:5", "AssertionError: row 2\nt.py:6"),
        (True, "no file /tmp/a1 after 3 s", "no file /tmp/b after 12 s"),
        (False, "no route to host", "index out of range"),
    ],
)
def test_a_failure_is_the_same_by_its_kind_and_its_line(same, old, new):
    assert is_same_failure(Case("failed", old, "t.py"), Case("failed", new, "t.py"), PARTS) == same


def with_subtests(**states):
    rows = {f"t [subtest {row}]": Case(state, "assert 1 == 2", "t.py") for row, state in states.items()}
    return Run(1, {"t": Case("failed", "assert 1 == 2", "t.py"), **rows})


def test_an_old_red_subtest_hides_no_other_and_a_broken_test_is_named_once():
    old, worse = with_subtests(a="failed", b="passed"), with_subtests(a="failed", b="failed")
    assert FullRuns("pytest", BOTH, old, worse).broken == ("t [subtest b]",)
    assert FullRuns("pytest", BOTH, run("+t"), worse).broken == ("t",)
    assert worse.tally() == "1 failed"


def test_a_subtest_can_show_a_fix_beside_one_that_was_red():
    red, fixed = with_subtests(a="failed", b="failed"), with_subtests(a="failed", b="passed")
    proof = prove(World(red, red, fixed, old_tests=fixed))
    assert (proof.outcome, proof.tests("shown")) == ("proven", ("t [subtest b]",))


@pytest.mark.parametrize(
    ("before", "first", "again", "broken"),
    [
        ("-f[1] +f[2]", "-f[3] +f[4]", "-f[5] +f[6]", ()),
        ("-f[1] +f[2]", "+f[3] -f[4]", "+f[5] -f[6]", ("f[4]",)),
        ("-f[1]", "-f[3]", "-f[3]", ("f[3]",)),  # the id does not vary, so this is another row
    ],
)
def test_a_row_whose_id_varies_is_known_by_its_position(before, first, again, broken):
    assert FullRuns("pytest", BOTH, run(before), run(first)).repeated(run(again)).broken == broken


def test_only_a_number_that_the_patch_lacks_is_worth_another_run():
    changes = patch({"t.py": (None, "ROWS = [1234]")}).changes
    assert may_vary(run("+a"), run("+a +f[9876]"), changes)
    assert not may_vary(run("+a +g[555]"), run("+a +g[555] +f[1234] +f[x]"), changes)
