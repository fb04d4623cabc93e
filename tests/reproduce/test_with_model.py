"""The model writes the test, and a later fix starts from it."""

import pytest

import glovebox
from bot.job import PreviousRun
from bot.reproduce.only_tests import only_adds
from tests.doubles.model import call, say, together
from tests.reproduce.histories import RIGHT, SUM, WRONG, ZERO, history, patch_file
from tests.support.repos import FIX
from tests.support.runs import PYTEST, SANDBOX, base_environ, replay

WRITE = call("write_file", path="test_sum.py", content=SUM)


@pytest.fixture
def ask(reproduce, model, tmp_path):
    def run(*replies, **settings):
        model.play(*replies)
        return reproduce(tmp_path / "repo", model.environ, task="add(1, 2) gives -1.", **settings)

    return run


@pytest.mark.slow
def test_a_patch_with_code_is_sent_back_and_the_fix_starts_from_the_test(ask, fix, tmp_path):
    repo = tmp_path / "repo"
    ids = history(repo, RIGHT, WRONG, None)
    undo = call("run_bash", command="git checkout calc.py")
    run = ask(together(WRITE, call("edit_file", **FIX)), say("Fixed."), undo, say("It subtracts."))
    told = {each["kind"]: each["text"] for each in run.events("model_input")}
    assert "never a fix" in told["system"]
    assert "changes the code in `calc.py`" in told["feedback"]
    assert (run.outcome, run.said["commit"], "calc.py" in run.patch) == ("reproduced", ids[1], False)
    assert replay(run.out, repo) == 0

    more = call(
        "write_file", path="test_sum.py", content=f"{SUM}\n\ndef test_more():\n    assert add(2, 2)\n"
    )
    fixed = fix(
        together(call("edit_file", **FIX), more), say("Done."), repo=repo, after=run.out, test_command=PYTEST
    )
    assert (fixed.outcome, "Written before the fix" in fixed.report) == ("proven", True)

    easier = call("edit_file", path="test_sum.py", old_string="== 3", new_string="> 0")
    bent = fix(
        together(call("edit_file", **FIX), easier),
        say("Done."),
        repo=repo,
        after=run.out,
        test_command=PYTEST,
    )
    assert (bent.result["rule"], bent.result["ready"]) == ("proof.reproduction-changed", False)
    assert "Written before the fix" not in bent.report


@pytest.mark.slow
def test_a_fix_that_is_carried_again_is_still_held_to_the_reproduction(tmp_path):
    repo = tmp_path / "repo"
    history(repo, WRONG)
    first, bent = (
        patch_file(repo, files).read_bytes()
        for files in ({"test_sum.py": SUM}, {"test_sum.py": SUM.replace("== 3", "> 0"), "calc.py": RIGHT})
    )
    earlier = PreviousRun(bent, reproduced_by="test_sum.py::test_sum", reproduction_diff=first)
    job = glovebox.Job(glovebox.Source(repo), "", mode="test", earlier=earlier)
    settings = glovebox.Settings(test_command=(PYTEST,), sandbox=SANDBOX)
    result = glovebox.fix(job, settings, tmp_path / "out", environ=base_environ())
    assert (result.verdict.rule, replay(tmp_path / "out", repo)) == ("proof.reproduction-changed", 0)


@pytest.mark.slow
def test_a_passing_test_is_already_fixed_only_at_the_version_of_the_report(ask, tmp_path):
    ids = history(tmp_path / "repo", WRONG, RIGHT, None)
    assert ask(WRITE, say("It passes."), at=ids[0]).said["commit"] == ids[1]
    unknown = ask(WRITE, say("It passes."), say("The test is right."))
    assert (unknown.exit_code, unknown.outcome) == (0, "not_reproduced")
    assert len(unknown.events("attempt_started")) == 2


def test_a_question_or_no_test_ends_the_run(ask, tmp_path):
    history(tmp_path / "repo", WRONG)
    asked = ask(call("ask_question", question="Which input?"))
    assert (asked.exit_code, asked.outcome, "Which input?" in asked.report) == (0, "needs_input", True)
    assert ask(say("This asks for a feature.")).outcome == "not_reproduced"


def test_an_edited_old_test_reproduces_nothing(ask, tmp_path):
    history(tmp_path / "repo", WRONG)
    edit = call("write_file", path="test_calc.py", content=f"{ZERO}    assert add(1, 2) == 3\n")
    run = ask(edit, say("Done."), say("I keep it."))
    assert (run.outcome, "`test_calc.py` already had" in run.said["reason"]) == ("not_reproduced", True)


@pytest.mark.parametrize(
    ("after", "allowed"),
    [
        (
            ZERO.replace("import add", "import add, sub")
            + "\n\ndef test_sub():\n    assert sub(1, 1) == 0\n",
            True,
        ),
        (ZERO.replace("== 1", "== 2"), False),
        (ZERO.replace("():\n", "():\n    return\n"), False),
        ("", False),
    ],
)
def test_a_test_file_may_only_gain_tests_and_imports(after, allowed):
    assert only_adds("test_calc.py", ZERO.encode(), after.encode()) is allowed
