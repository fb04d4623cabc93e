"""The shipped workflows and the real action under act, with real Docker and the two doubles."""

import hashlib
import io
import json
import re
import zipfile

import pytest

from bot.cli import main
from tests.doubles.github import events
from tests.doubles.model import call, say, together
from tests.support.act import run_workflow
from tests.support.needs import ROOT, program
from tests.support.repos import CALC, FIX, REGRESSION_TEST, commit, git, make_repo
from tests.support.runs import base_environ

REAL_COMMENT = ROOT.parent / "shared" / "data" / "github" / "events" / "issue_comment.created.1.json"
FIXING = (together(call("edit_file", **FIX), call("write_file", **REGRESSION_TEST)), say("add() now adds."))
FIXED = {"calc.py": CALC["calc.py"].replace("-", "+"), REGRESSION_TEST["path"]: REGRESSION_TEST["content"]}
SHADOW = {"bot/__init__.py": "raise SystemExit('The harness imported the repository.')\n"}


@pytest.fixture
def repo(tmp_path):
    return make_repo(
        tmp_path / "repo", CALC | SHADOW | {"glovebox.toml": 'test-command = "pytest"\n'}, branch="trunk"
    )


@pytest.fixture
def act(github, model, tmp_path):
    def run(workflow, event, install=True, step=None, **env):
        secrets, env = {"ANTHROPIC_API_KEY": model.key}, {"ANTHROPIC_BASE_URL": model.url, **env}
        acted = run_workflow(
            workflow, event, github, tmp_path, secrets=secrets, env=env, install=install, step=step
        )
        print(acted.log)
        return acted

    return run


def tree_with(repo, files):
    commit(repo, files)
    return git(repo, "rev-parse", "HEAD^{tree}")


def test_a_comment_becomes_a_tested_pull_request_whose_bundle_verifies_and_is_archived(
    act, github, model, repo, tmp_path
):
    github.private = False
    if REAL_COMMENT.exists():
        event = events.adopt(github, REAL_COMMENT, "/agent fix")
    else:
        event = events.command(github, github.add_issue())
    issue = github.issues[event.payload["issue"]["number"]]
    model.play(*FIXING)

    acted = act("agent.yml", event)

    assert acted.jobs == [("gate", "success"), ("work", "success"), ("publish", "success")]
    [pull], [work, artifact] = github.pulls, github.artifacts
    downloaded = next(at for at, each in enumerate(github.requests) if f"/{work.id}/zip" in each.path)
    before = [each.path for each in github.requests[:downloaded] if each.method != "GET"]
    assert [path.rpartition("/")[2] for path in before if path != "/graphql"] == ["reactions", "comments"]
    second_log = zipfile.ZipFile(io.BytesIO(artifact.data)).read("publish.jsonl")
    assert f"Would attest {hashlib.sha256(second_log).hexdigest()}" in acted.log  # and it failed
    assert (pull.base, pull.draft) == ("trunk", False)
    assert re.search(rf"(?i)(closes|fixes) #{issue.number}\b", pull.body)
    assert github.git("rev-parse", f"{pull.head}^{{tree}}") == tree_with(repo, FIXED)
    assert pull.head_sha in github.signed
    assert issue.title in model.told()

    [command, status], [report] = issue.comments, pull.comments
    assert command.reactions
    assert f"#issuecomment-{report.id}" in status.body
    assert "proven" in report.body.lower()
    assert f"/artifacts/{artifact.id}" in report.body
    head = re.search(r"Audit head `(\w{64})`", report.body)[1]
    assert head in acted.summary

    (tmp_path / "bundle.zip").write_bytes(artifact.data)
    git(repo, "fetch", "--quiet", str(github.bare), pull.head)
    checks = ["--head", head, "--repo", str(repo), "--commit", pull.head_sha]
    assert main(["audit", "verify", str(tmp_path / "bundle.zip"), *checks], base_environ()) == 0
    secrets = [secret.encode() for secret in (model.key, *github.tokens)]
    assert not any(secret in artifact.data for secret in secrets)  # the stand-in does not compress

    github.merge(pull)
    assert act("archive.yml", events.pull_request(github, pull), install=False).jobs == [
        ("archive", "success")
    ]
    assert (
        github.store.run("cat-file", "blob", f"glovebox-archive:pulls/{pull.number}/{head}.zip")
        == artifact.data
    )


@pytest.mark.slow
def test_one_job_does_the_same_with_a_live_comment(act, github, model, repo):
    issue = github.add_issue()
    model.play(*FIXING)
    acted = act("one-job/agent.yml", events.command(github, issue), install=False)
    assert acted.jobs == [("gate", "success"), ("agent", "success")]
    [pull], [_, status] = github.pulls, issue.comments
    assert (github.git("rev-parse", f"{pull.head}^{{tree}}"), pull.draft) == (tree_with(repo, FIXED), False)
    assert "$0.00 of $5.00" in status.history[0]


@pytest.mark.slow
def test_prove_judges_a_pull_request_and_writes_nothing(act, github):
    event = events.pull_request(github, github.add_pull("fix", FIXED), "opened")
    acted = act("prove.yml", event, install=False)
    assert (acted.jobs, acted.summary.startswith("## Proven")) == ([("prove", "success")], True)
    assert not [each for each in github.requests if each.method != "GET" and ".git/" not in each.path]


@pytest.mark.slow
def test_a_backtest_runs_in_shards_and_is_joined(act, github, model):
    github.add_issue()
    github.push("trunk", FIXED, message="Make add() add\n\nFixes #1")
    model.play(*FIXING)
    acted = act("backtest.yml", events.dispatch(github, {"limit": "1", "budget-usd": "40"}), install=False)
    assert acted.jobs == [*[("shard", "success")] * 4, ("join", "success")]
    assert "1 of 1" in acted.summary.rpartition("## Backtest")[2]


@pytest.mark.slow
def test_a_stranger_s_comment_installs_nothing_and_starts_nothing(act, github, model):
    issue = github.add_issue()
    acted = act("agent.yml", events.command(github, issue, author="stranger"))
    assert (acted.exit_code, acted.jobs) == (0, [("gate", "success")])
    assert [str(request) for request in github.requests] == [
        "GET /repos/octo/calc/collaborators/stranger/permission"
    ]
    assert "Install" not in acted.steps
    assert not model.requests


@pytest.mark.slow
def test_a_failed_installation_is_reported_on_the_issue(act, github, model, tmp_path):
    issue = github.add_issue()
    acted = act("agent.yml", events.command(github, issue), PIP_INDEX_URL=(tmp_path / "no-index").as_uri())
    assert acted.jobs == [("gate", "success"), ("work", "failure"), ("publish", "failure")]
    assert "Install" in acted.steps
    assert "could not download uv" in acted.log
    assert "could not be installed" in issue.comments[1].body
    assert not model.requests


@pytest.mark.slow
def test_a_failed_step_of_the_workflow_s_own_is_reported_on_the_issue(act, github, model):
    issue = github.add_issue()
    acted = act("agent.yml", events.command(github, issue), install=False, step="exit 1")
    assert acted.jobs == [("gate", "success"), ("work", "failure"), ("publish", "success")]
    assert "A step before Glovebox's failed" in issue.comments[1].body
    assert (len(github.artifacts), model.requests) == (2, [])


@pytest.mark.slow
def test_a_sweep_gives_each_issue_a_job_and_sums_them_up(act, github, model, repo):
    edited, *wanted = (
        github.add_issue(title, labels=["agent-backlog"]) for title in ("Old", "Sum", "Question")
    )
    github.edit(edited, "Something else.")

    def reply(request):
        if "# Question" in json.dumps(request["messages"][0]):
            return say("Nothing is wrong.")
        return FIXING[len(request["messages"]) > 1]

    model.then = reply
    acted = act("sweep.yml", events.schedule(github), install=False)

    assert acted.jobs == [
        (job, "success") for job in ("plan", "work", "work", "publish", "publish", "summary")
    ]
    [pull] = github.pulls
    assert github.git("rev-parse", f"{pull.head}^{{tree}}") == tree_with(repo, FIXED)
    assert [len(issue.comments) for issue in (edited, *wanted)] == [0, 1, 1]
    table = acted.summary.partition("## Glovebox sweep")[2]
    assert re.search(rf"#2\].*`proven`.*#{pull.number}\].*\n.*#3\].*`no_change`.*\n.*#1\].*edited", table)


@pytest.mark.slow
def test_a_triage_names_the_commit_and_leaves_the_issue_alone_next_time(act, github, model):
    right = github.push("trunk", {"calc.py": FIXED["calc.py"]})
    first = github.git("commit-tree", "-m", "First", f"{right}^{{tree}}")
    guilty = github.push("trunk", {"calc.py": CALC["calc.py"]}, start=first)
    issue = github.add_issue(labels=["agent-triage"])
    model.play(call("write_file", **REGRESSION_TEST), say("It subtracts."))
    acted = act("triage.yml", events.schedule(github), install=False)
    assert acted.jobs == [(job, "success") for job in ("plan", "work", "publish", "summary")]
    assert re.search(rf"#1\].*`reproduced` \| \[{guilty[:12]}\].*\$0\.", acted.summary)
    assert (guilty[:12] in issue.comments[0].body, list(github.branches)) == (True, ["trunk"])
    assert "has been triaged" in act("triage.yml", events.schedule(github), install=False).summary


@pytest.mark.slow
def test_maintenance_publishes_what_its_prepare_command_changed(act, github, model):
    program("npm")
    stale = {"name": "calc", "version": "1.0.0"}
    files = {
        ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
        "package.json": json.dumps(
            {"name": "calc", "version": "1.0.1", "scripts": {"test": "node check.js"}}
        ),
        "package-lock.json": json.dumps(stale | {"lockfileVersion": 3, "packages": {"": stale}}),
        "glovebox.toml": 'test-command = "npm test"\n',
        "check.js": "require('assert').equal(1 + 2, 3)\n",
    }
    github.push("trunk", files)
    model.play(say("The update broke nothing."))

    assert act("maintenance.yml", events.dispatch(github), install=False).jobs == [
        ("work", "success"),
        ("publish", "success"),
    ]
    [pull] = github.pulls
    assert github.git("diff", "--name-only", "trunk", pull.head) == "package-lock.json"
    assert json.loads(github.git("show", f"{pull.head}:package-lock.json"))["version"] == "1.0.1"
