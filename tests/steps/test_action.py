"""The whole action, with a real sandbox and the model's double."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import entrypoint
from bot.cli import main
from tests.doubles.github import events
from tests.doubles.model import call, hang, say, together
from tests.support.boxes import eventually
from tests.support.needs import ROOT
from tests.support.repos import FIX, REGRESSION_TEST, git
from tests.support.runs import PYTEST, sandboxes_of

BRANCH = "glovebox-issue-1"


def test_a_comment_becomes_a_pull_request_that_survives_a_push_and_an_audit(
    whole_action, github, issue, model
):
    def finish(request):
        github.push(BRANCH, {"notes.txt": "by a person\n"})
        return say("add() now adds.")

    whole_action.environ = {"ANTHROPIC_BASE_URL": model.url}
    model.play(together(call("edit_file", **FIX), call("write_file", **REGRESSION_TEST)), finish)
    done = whole_action.ask(
        issue, "/agent fix only add", sandbox="", test_command=PYTEST, anthropic_api_key=f"{model.key}\n"
    )

    assert "<user_input>\nonly add\n</user_input>" in model.told(0)
    assert "add(1, 2) gives -1.\n</external_document>" in model.told(0)
    assert (done.outcome, github.pulls[0].draft) == ("proven", False)
    assert github.git("ls-tree", "--name-only", BRANCH).split() == [
        "calc.py",
        "notes.txt",
        "test_calc.py",
        "test_sum.py",
    ]
    anchors = ["--head", done.outputs["audit-head"], "--repo", str(github.bare), "--commit", BRANCH]
    assert (
        main(["audit", "verify", str(done.out), *anchors], whole_action.start(events.schedule(github))) == 0
    )
    for path in done.out.iterdir():
        assert github.token not in path.read_text()
        assert model.key not in path.read_text()


def test_a_question_is_answered_with_continue(whole_action, github, issue, model):
    model.play(call("edit_file", **FIX), call("ask_question", question="Floats too?"), say("Done."))
    assert whole_action.ask(issue).outcome == "needs_input"
    assert "Floats too?" in issue.comments[-1].body
    assert whole_action.ask(issue, "/agent continue only integers").outcome == "untested"
    assert "Floats too?" in model.told(-1)
    assert "only integers" in model.told(-1)
    assert "a + b" in github.git("show", f"{BRANCH}:calc.py")


def test_a_plan_for_a_forks_pull_request_reads_its_head_and_changes_nothing(whole_action, github, model):
    pull = github.add_pull("theirs", {"new.py": "FROM_THE_FORK = 1\n"}, fork="stranger", author="stranger")
    model.play(call("run_bash", command="cat new.py; touch made"), say("First rename it."))
    done = whole_action.ask(pull, "/agent plan")
    assert "FROM_THE_FORK" in model.results()[0][0]
    assert (done.patch, list(github.branches)) == ("", ["main"])
    assert "## Plan" in pull.comments[-1].body
    assert "First rename it." in pull.comments[-1].body
    assert not (done.out.parents[1] / "work space/new.py").exists()


def test_a_scheduled_tasks_prepare_joins_the_patch(whole_action, github, model):
    model.play(say("Nothing broke."))
    done = whole_action(events.schedule(github), task="Format", prepare="echo '# tidy' >> calc.py")
    assert done.outcome == "untested"
    assert github.git("show", "glovebox-task-format:calc.py").endswith("# tidy")


def test_a_missing_key_is_one_message_on_the_issue(whole_action, issue):
    whole_action.environ = {}
    assert whole_action.ask(issue, anthropic_api_key="").exit_code == 2
    assert "no key for the model" in issue.comments[-1].body


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["cancelled", "killed"])
def test_a_job_that_is_ended_still_reports_and_uploads(whole_action, github, issue, model, number):
    model.play(call("edit_file", **FIX), waiting := hang(say("Never sent.")))
    environ = whole_action.start(events.command(github, issue), sandbox="docker")
    workspace = environ["GITHUB_WORKSPACE"]
    entrypoint.main(["gate"], environ)
    command = [sys.executable, "-I", ROOT / "entrypoint.py", "run"]
    with subprocess.Popen(command, env=environ, cwd=workspace, stderr=subprocess.PIPE, text=True) as step:
        assert waiting.reached.wait(120)
        if number == signal.SIGKILL:
            eventually(Path(environ["GLOVEBOX_FOLDER"], "bundle/changes.patch").exists)
        step.send_signal(number)
        assert "Traceback" not in step.communicate()[1]
    waiting.release()
    done = whole_action.end(environ, step.returncode)

    _, comment = issue.comments
    assert done.outputs["artifact-url"] in comment.body
    if number == signal.SIGINT:
        assert (done.outcome, done.exit_code) == ("stopped", 1)
    else:
        assert done.outputs["outcome"] == "error"
        assert "ended before it could report" in comment.body
        assert done.events("call_finished")
    assert "+    return a + b" in done.patch
    assert "/agent continue" in comment.body
    assert (github.pulls, git(workspace, "status", "--porcelain")) == ([], "")
    eventually(lambda: not sandboxes_of(workspace))
