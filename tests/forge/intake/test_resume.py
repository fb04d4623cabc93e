import hashlib
import io
import zipfile

import pytest

import entrypoint
from bot.audit import events as log
from tests.doubles.github import events
from tests.support.action import FIXED, approval, take_a_turn

BRANCH = "glovebox-issue-1"
PROTECTED = FIXED | {".github/CODEOWNERS": "* @someone\n"}


def take_notes(run_context):
    run_context.log.append(
        log.NotebookChanged(plan=[log.PlanItem(text="Test it", status="pending")], notes="See calc")
    )


def test_continue_restores_the_patch_the_notes_and_the_maintainers_words(action, verdicts, github, issue):
    verdicts.will(FIXED, "limit", meanwhile=take_notes, summary="Half done.")
    first = action.ask(issue, "/agent fix add")
    assert "`/agent continue`" in issue.comments[-1].body
    verdicts.will(None, "stopped")
    action.ask(issue, "/agent continue use floats")
    action.ask(issue, "/agent continue", max_turns="many")  # a run that fails at once hides nothing
    verdicts.will(None)
    action.ask(issue, "/agent continue")
    _, second, third = verdicts.jobs
    assert (second.earlier.diff.decode(), second.earlier.summary) == (first.patch, "Half done.")
    assert second.earlier.notes == "- [pending] Test it\nSee calc"
    assert not second.earlier.approved
    assert third.task == "add\n\nuse floats"
    assert "a + b" in github.git("show", f"{BRANCH}:calc.py")


def test_an_unfinished_plan_continues_as_a_plan_and_a_finished_one_as_a_fix(action, verdicts, issue):
    for outcome in ("needs_input", "limit", "no_change"):
        verdicts.will({}, outcome, meanwhile=take_a_turn)
    for body in ("/agent plan", "/agent continue floats too", "/agent continue", "/agent continue"):
        action.ask(issue, body)
    assert [job.mode for job in verdicts.jobs] == ["plan", "plan", "plan", "fix"]


def test_a_patch_that_is_on_the_branch_is_not_applied_again(action, verdicts, github, issue):
    verdicts.will(FIXED, "tests_failed")
    action.ask(issue)
    tip = github.branches[BRANCH]
    verdicts.will({})
    action.ask(issue, "/agent continue")
    assert (verdicts.jobs[1].source.commit, verdicts.jobs[1].earlier.diff) == (tip, b"")


def test_approve_tests_and_publishes_exactly_the_held_patch(action, verdicts, github, issue):
    verdicts.will(PROTECTED)
    held = action.ask(issue)
    line = approval(issue)
    assert (held.outcome, github.pulls) == ("blocked", [])
    assert line.endswith(hashlib.sha256(held.patch.encode()).hexdigest())
    verdicts.will(PROTECTED | {"other.py": "later\n"})
    action.ask(issue)
    done = action.ask(issue, line.upper()[:27])
    assert (verdicts.jobs[2].mode, done.patch) == ("test", held.patch)
    assert github.git("rev-parse", f"{BRANCH}^{{tree}}") == held.result["tree"]


def test_continue_does_not_release_a_held_patch(action, verdicts, github, issue):
    verdicts.will(PROTECTED)
    verdicts.will(None)
    action.ask(issue)
    assert (action.ask(issue, "/agent continue").outcome, github.pulls) == ("blocked", [])


def test_a_patch_with_a_secret_is_not_offered_for_approval(action, verdicts, github, issue):
    verdicts.will(PROTECTED | {"leak.txt": github.token})
    action.ask(issue)
    assert "/agent approve" not in issue.comments[-1].body


def test_a_workflow_file_that_the_token_may_not_write_comes_with_the_command(action, verdicts, github, issue):
    verdicts.will({".github/workflows/ci.yml": "on: push\n"})
    action.ask(issue)
    assert (action.ask(issue, approval(issue)).exit_code, github.pulls) == (2, [])
    assert "may not write those" in issue.comments[-1].body
    assert "git apply" in issue.comments[-1].body


def test_with_an_apps_token_each_patch_waits_for_approval(action, github, issue):
    token = github.add_token("app")
    assert (action.ask(issue, token=token).outcome, list(github.branches)) == ("proven", ["main"])
    action.ask(issue, approval(issue), token=token)
    assert github.pulls[0].author == "helper-app[bot]"


@pytest.mark.parametrize(
    ("kind", "typed", "published"), [("app", "False", True), ("actions", "TRUE\n", False)]
)
def test_the_workflow_can_opt_out_or_in(action, github, issue, kind, typed, published):
    action.ask(issue, token=github.add_token(kind), require_approval=typed)
    assert bool(github.pulls) is published


def repack(github, issue):
    with zipfile.ZipFile(io.BytesIO(github.artifacts[0].data)) as old:
        files = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for name, data in files.items():
            new.writestr(name, data.replace(b"a + b", b"a * b") if name == "changes.patch" else data)
    github.artifacts[0].data = packed.getvalue()


def test_only_a_genuine_artifact_is_used(action, verdicts, github, issue):
    verdicts.will(PROTECTED)
    verdicts.will(PROTECTED)
    action.ask(issue)
    elsewhere = github.add_issue()
    action.ask(elsewhere)
    line, report, (artifact, other) = approval(issue), issue.comments[-1], github.artifacts
    genuine = artifact.data
    repack(github, issue)
    repacked, artifact.data = artifact.data, genuine
    forgeries = [
        (artifact.run, "path", ".github/workflows/ci.yml", "another workflow"),
        (artifact.run, "branch", "feature", "default branch"),
        (artifact.run, "event", "pull_request", "default branch"),
        (artifact.run, "fork", "stranger", "default branch"),
        (artifact, "expired", True, "expired"),
        (artifact, "data", repacked, "does not verify"),
        (artifact, "data", other.data, "not the bundle"),
        (report, "body", elsewhere.comments[-1].body, "not the bundle"),
        (report, "author", "stranger", "No patch with that hash"),
    ]
    for record, name, forged, cause in forgeries:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(record, name, forged)
            assert action.ask(issue, line, upload=False).exit_code == 2
        assert cause in issue.comments[-1].body
    assert (len(verdicts.jobs), github.pulls) == (2, [])
    artifact.run.path = ".github/workflows/sweep.yml"
    assert action.ask(issue, line, trusted_workflows="sweep.yml, other.yml").outputs["commit"]


@pytest.mark.parametrize("body", ["/agent continue", "/agent approve", "/agent approve 0123456789abcdef"])
def test_with_nothing_to_resume_the_reply_says_what_to_do(action, verdicts, issue, body):
    assert (action.ask(issue, body).exit_code, verdicts.jobs) == (2, [])
    assert "**Fix:**" in issue.comments[-1].body


def test_a_task_cannot_wait_for_approval_so_it_spends_nothing(action, verdicts, github):
    done = action(events.schedule(github), token=github.add_token("app"), task="Tidy up")
    assert (done.exit_code, verdicts.jobs) == (2, [])
    assert "require-approval: false" in done.summary


def test_a_commit_leads_back_to_every_run_that_made_its_patch(action, verdicts, github, issue):
    verdicts.will(FIXED, "limit", meanwhile=take_a_turn)
    verdicts.will(None)
    runs = [action.ask(issue), action.ask(issue, "/agent continue", require_approval="true")]
    done = action.ask(issue, approval(issue))
    trail = [(str(each.run.id), each.outputs["audit-head"]) for each in runs]
    links = done.events("earlier_run")
    assert [(link["id"], link["head"]) for link in links] == trail
    assert [link["model"] for link in links] == ["some-model", None]
    for text in (done.report, github.git("show", "-s", "--format=%(trailers)", BRANCH)):
        assert all(f"/runs/{run}" in text and head in text for run, head in trail)

    github.merge(github.pulls[0])
    assert entrypoint.main(["archive"], action.start(events.pull_request(github, github.pulls[0]))) == 0
    archived = github.git("ls-tree", "-r", "--name-only", "glovebox-archive")
    assert all(each.outputs["audit-head"] in archived for each in (*runs, done))
