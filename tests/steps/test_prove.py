"""`/agent prove` and workflows/prove.yml, with a real sandbox and no model."""

import re

import pytest
import yaml

from bot.guard.patch import MAX_FILES
from tests.doubles.github import GitHubDouble, events
from tests.support.action import Action
from tests.support.needs import ROOT
from tests.support.repos import CALC, git, make_repo
from tests.support.runs import PYTEST

BASE = {
    "check": "sh value.sh | grep -q new",
    "value.sh": "echo old\n",
    "install.sh": "echo from the default branch",
}
FIX = {"value.sh": "echo new\n"}
SETTINGS = {"test_command": "sh check", "setup": "sh install.sh"}
WORKFLOW = yaml.safe_load((ROOT / "workflows/prove.yml").read_text())
JOB = WORKFLOW["jobs"]["prove"]
LABEL = "glovebox:accept-changed-tests"
QUICK = {"sandbox": "bubblewrap", "test_command": PYTEST, "setup": ""}


@pytest.fixture
def github(tmp_path):
    with GitHubDouble(tmp_path, make_repo(tmp_path / "source", BASE)) as double:
        yield double


@pytest.fixture
def action(github, tmp_path):
    return Action(github, tmp_path)


def shipped_inputs():
    return {name.replace("-", "_"): value for name, value in JOB["steps"][-1]["with"].items()} | SETTINGS


def test_the_workflow_only_reads_and_runs_again_for_every_label_but_not_for_a_bump():
    assert JOB["permissions"] == {"contents": "read", "pull-requests": "read"}
    on = WORKFLOW[True]  # YAML 1.1 reads `on` so
    assert set(on["pull_request"]["types"]) == {"opened", "synchronize", "reopened", "labeled", "unlabeled"}
    assert JOB["if"].split(" && ") == [
        f"github.event.pull_request.user.login != '{name}[bot]'" for name in ("dependabot", "renovate")
    ]


def test_a_comment_gets_the_report_and_a_status_and_nothing_is_pushed(action, github):
    github.add_pull("by-a-model", {"install.sh": "echo from the base of the pull request"})
    pull = github.add_pull("fix", FIX | {"other.sh": "true\n"}, base="by-a-model")
    branches = dict(github.branches)
    run = action.ask(pull, "/agent prove", **SETTINGS)
    assert (run.outcome, run.exit_code, dict(github.branches)) == ("proven", 0, branches)
    assert [event["output"].strip() for event in run.events("command_ran")] == ["from the default branch"]
    assert "install.sh" not in run.patch
    report = pull.comments[-1].body
    assert f"/blob/{pull.head_sha}/other.sh#L1-L1)" in report
    assert "git apply" not in report
    assert "were not run on" in report  # reach and small faults, for a shell script
    [check] = github.checks
    assert (check.sha, check.conclusion) == (pull.head_sha, "neutral")
    assert [(each["path"], each["start_line"]) for each in check.annotations] == [("other.sh", 1)]
    assert [(status.sha, status.state) for status in github.statuses] == [(pull.head_sha, "success")]
    assert action.ask(pull, "/agent continue").result["reason"].startswith("No earlier run")


def test_on_an_issue_it_says_where_to_ask(action, github):
    issue = github.add_issue()
    assert action.ask(issue, "/agent prove").outcome == "error"
    assert "Comment on the pull request" in issue.comments[-1].body


@pytest.mark.parametrize(
    ("fail_on", "exit_code"), [(None, 1), ("tests_failed", 0), ("tests_failed, Inconclusive", 1)]
)
def test_the_workflow_writes_only_the_summary_and_fails_on_the_named_outcomes(
    action, github, fail_on, exit_code
):
    pull = github.add_pull("idle", {"value.sh": "echo other\n"}, author="stranger", fork="stranger")
    inputs = shipped_inputs() | ({"fail_on": fail_on} if fail_on else {})
    run = action(events.pull_request(github, pull, "opened", "stranger"), **inputs)
    assert (run.outputs["outcome"], run.outputs["ready"], run.exit_code) == (
        "inconclusive",
        "false",
        exit_code,
    )
    assert run.summary.startswith("## Inconclusive")
    assert not [request for request in github.requests if request.method != "GET" and "/api/" in request.path]
    assert not pull.comments


@pytest.fixture
def drops_a_test(github):
    """A pull request that deletes the test which it breaks."""
    github.push("main", CALC | {"test_more.py": "def test_nothing():\n    pass\n"})
    return github.add_pull("drop", {"calc.py": "def add(a, b):\n    return 7\n", "test_calc.py": None})


def test_the_workflow_passes_a_dropped_test_only_while_the_label_is_on(action, github, drops_a_test, capsys):
    inputs = shipped_inputs() | QUICK | {"token": github.add_token(scopes=JOB["permissions"])}
    before_the_label = events.pull_request(github, drops_a_test, "opened")
    github.add_label(drops_a_test, LABEL)
    with_the_label = events.pull_request(github, drops_a_test, "labeled")
    run = action(before_the_label, **inputs)
    assert (run.outcome, run.exit_code) == ("tests_passed", 0)

    github.remove_label(drops_a_test, LABEL)
    run = action(with_the_label, **inputs)
    assert (run.outcome, run.exit_code) == ("inconclusive", 1)
    assert f"add the label `{LABEL}`" in run.summary
    assert re.search(f"::error title=Glovebox::.*{LABEL}", capsys.readouterr().out)


def test_a_token_that_cannot_read_the_labels_takes_the_events(action, github, drops_a_test):
    github.add_label(drops_a_test, LABEL.title())
    inputs = shipped_inputs() | QUICK | {"token": github.add_token(scopes={"contents": "read"})}
    run = action(events.pull_request(github, drops_a_test, "labeled"), **inputs)
    assert (run.exit_code, "`pull-requests: read`" in run.summary) == (0, True)


@pytest.mark.slow
def test_a_comment_takes_the_label_too(action, github, drops_a_test):
    assert action.ask(drops_a_test, "/agent prove", **QUICK).exit_code == 1
    assert LABEL in drops_a_test.comments[-1].body
    github.add_label(drops_a_test, LABEL)
    assert action.ask(drops_a_test, "/agent prove", **QUICK).exit_code == 0
    assert [status.state for status in github.statuses] == ["error", "success"]


def test_a_patch_too_large_to_test_fails_whatever_fail_on_says(action, github):
    pull = github.add_pull("large", {f"data/{number}": "" for number in range(MAX_FILES + 1)})
    inputs = shipped_inputs() | QUICK | {"fail_on": "tests_failed"}
    run = action(events.pull_request(github, pull, "opened"), **inputs)
    assert (run.outcome, run.exit_code) == ("blocked", 1)


def test_with_no_test_command_the_workflow_says_how_to_set_one(action, github):
    run = action(events.pull_request(github, github.add_pull("fix", FIX), "opened"), command="prove")
    assert (run.exit_code, "glovebox.toml" in run.summary) == (2, True)


@pytest.mark.slow
def test_a_stacked_pull_request_is_judged_on_the_base_that_it_has_now(action, github):
    parent = github.add_pull("first", {"README.md": "Words.\n"})
    child = github.add_pull("second", FIX, base="first")
    event = events.pull_request(github, child, "synchronize")
    github.merge(parent)
    github.git("branch", "-D", "first")
    child.base = "main"
    assert action(event, **shipped_inputs()).outcome == "proven"


def test_a_checkout_of_the_pull_request_is_refused_before_setup(github, tmp_path):
    pull = github.add_pull("fix", FIX)
    workspace = github.checkout(tmp_path / "checkout")
    git(workspace, "fetch", "--quiet", str(github.bare), pull.head_sha)
    git(workspace, "checkout", "--quiet", "FETCH_HEAD")
    run = Action(github, tmp_path, workspace=workspace)(
        events.pull_request(github, pull, "opened"), **shipped_inputs()
    )
    assert (run.exit_code, run.events("command_ran")) == (2, [])
    assert "default_branch" in run.summary


def test_without_the_input_a_pull_request_starts_nothing(action, github):
    run = action(events.pull_request(github, github.add_pull("fix", FIX), "opened"), **SETTINGS)
    assert (run.exit_code, run.outputs["run"]) == (0, "false")


def test_the_workflow_marks_findings_on_their_lines_with_its_read_only_token(action, github, capsys):
    pull = github.add_pull("fix", FIX | {"a,b.sh": "true\n"})
    token = github.add_token(scopes=JOB["permissions"])
    run = action(
        events.pull_request(github, pull, "opened"), **shipped_inputs() | SETTINGS | {"token": token}
    )
    assert (run.outcome, github.checks) == ("proven", [])
    assert "::notice file=a%2Cb.sh,line=1,endLine=1,title=Glovebox::No new" in capsys.readouterr().out
