"""`/agent prove` and workflows/prove.yml, with a real sandbox and no model."""

import pytest
import yaml

from tests.doubles.github import GitHubDouble, events
from tests.support.action import Action
from tests.support.needs import ROOT
from tests.support.repos import git, make_repo

BASE = {"check": "grep -q new value.sh", "value.sh": "old\n", "install.sh": "echo from the default branch"}
FIX = {"value.sh": "new\n"}
SETTINGS = {"test_command": "sh check", "setup": "sh install.sh"}


@pytest.fixture
def github(tmp_path):
    with GitHubDouble(tmp_path, make_repo(tmp_path / "source", BASE)) as double:
        yield double


@pytest.fixture
def action(github, tmp_path):
    return Action(github, tmp_path)


def shipped_inputs():
    (job,) = yaml.safe_load((ROOT / "workflows/prove.yml").read_text())["jobs"].values()
    assert job["permissions"] == {"contents": "read"}
    return {name.replace("-", "_"): value for name, value in job["steps"][-1]["with"].items()} | SETTINGS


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
    assert [(status.sha, status.state) for status in github.statuses] == [(pull.head_sha, "success")]
    assert action.ask(pull, "/agent continue").result["reason"].startswith("No earlier run")


def test_on_an_issue_it_says_where_to_ask(action, github):
    issue = github.add_issue()
    assert action.ask(issue, "/agent prove").outcome == "error"
    assert "Comment on the pull request" in issue.comments[-1].body


@pytest.mark.parametrize(("fail_on", "exit_code"), [(None, 0), ("tests_failed, Inconclusive", 1)])
def test_the_workflow_writes_only_the_summary_and_fails_on_the_named_outcomes(
    action, github, fail_on, exit_code
):
    pull = github.add_pull("idle", {"value.sh": "other\n"}, author="stranger", fork="stranger")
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
