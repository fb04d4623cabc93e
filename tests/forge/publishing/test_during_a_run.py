"""What people do on GitHub while Glovebox works, or between its two jobs."""

import pytest

from tests.doubles.github import events
from tests.support.action import FIXED, approval

BRANCH = "glovebox-issue-1"
NOTES = {"NOTES.md": "Sums are fixed.\n"}


def open_pulls(github):
    return [each for each in github.pulls if each.state == "open"]


@pytest.fixture
def own_pull(jobs, github, issue):
    jobs.ask(issue)
    return github.pulls[0]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_pull_request_that_is_closed_is_not_opened_again(jobs, verdicts, github, issue, own_pull, deleted):
    def close(_):
        own_pull.state = "closed"
        if deleted:
            github.git("branch", "-D", BRANCH)

    verdicts.will(NOTES, meanwhile=close)
    jobs.ask(issue)
    assert not open_pulls(github)
    assert f"Pull request #{own_pull.number} was closed during the run." in issue.comments[-1].body
    jobs.ask(issue, approval(issue))
    (pull,) = open_pulls(github)
    assert github.git("diff", "--name-only", f"main...{pull.head}") == "NOTES.md"


@pytest.mark.parametrize("deleted", [False, True])
def test_after_a_merge_the_next_pull_request_has_only_the_new_work(
    jobs, verdicts, github, issue, own_pull, deleted
):
    def merge(_):
        github.merge(own_pull)
        if deleted:
            github.git("branch", "-D", BRANCH)

    verdicts.will(NOTES, meanwhile=merge)
    jobs.ask(issue)
    (pull,) = open_pulls(github)
    assert github.git("show", "-s", "--format=%P", pull.head) == own_pull.merge_sha
    assert github.git("diff", "--name-only", f"main...{pull.head}") == "NOTES.md"


def test_a_merge_between_the_jobs_holds_the_patch(jobs, verdicts, github, issue, own_pull):
    verdicts.will(NOTES)
    jobs.ask(issue, between=lambda: github.merge(own_pull))
    assert (open_pulls(github), bool(approval(issue))) == ([], True)


def test_an_issue_that_is_closed_gets_no_pull_request_until_someone_approves(jobs, github, issue):
    jobs.ask(issue, between=lambda: setattr(issue, "state", "closed"))
    assert (list(github.branches), "The issue was closed" in issue.comments[-1].body) == (["main"], True)
    jobs.ask(issue, approval(issue))
    assert len(github.pulls) == 1


def test_a_branch_that_moves_between_the_jobs_holds_the_patch_until_it_is_tested_there(
    jobs, verdicts, github
):
    lines = "".join(f"{number}\n" for number in range(20))
    pull = github.add_pull("topic", {"long.txt": lines})
    verdicts.will({"long.txt": f"{lines}mine\n"})
    held = jobs.ask(pull, between=lambda: github.push("topic", {"long.txt": f"theirs\n{lines}"}))
    assert (held.exit_code, held.outputs["commit"]) == (0, "")
    assert pull.comments[-1].body.splitlines()[1] == "@maintainer A patch waits for your approval."
    done = jobs.ask(pull, approval(pull))
    assert done.patch != held.patch  # the same change, on other blobs
    assert github.git("show", "topic:long.txt") == f"theirs\n{lines}mine"


def test_a_task_whose_branch_moves_between_the_jobs_pushes_nothing(jobs, github):
    pushed = []
    done = jobs(
        events.schedule(github),
        task="Tidy",
        between=lambda: pushed.append(github.push("glovebox-task-tidy", NOTES)),
    )
    assert ([github.branches["glovebox-task-tidy"]], github.pulls) == (pushed, [])
    assert "The branch has moved" in done.summary


def test_new_workflows_on_the_base_between_the_jobs_hold_the_patch(jobs, github, issue):
    workflow = ".github/workflows/ci.yml"
    github.push("main", {workflow: "on: push\n"})
    jobs.ask(issue, between=lambda: github.push("main", {workflow: "on: pull_request\n"}))
    assert not github.pulls
    jobs.ask(issue, approval(issue))
    assert github.git("rev-parse", f"{BRANCH}^") == github.branches["main"]


@pytest.mark.parametrize(("author", "outcome"), [("maintainer", "stopped"), ("stranger", "proven")])
def test_a_maintainers_stop_between_the_jobs_is_heard(jobs, github, issue, author, outcome):
    done = jobs.ask(issue, between=lambda: github.add_comment(issue, "/agent stop", author))
    assert (done.outcome, bool(github.pulls)) == (outcome, outcome == "proven")


def test_a_branch_named_like_the_prefixs_folder_is_named_before_the_model_is_paid(
    jobs, verdicts, github, issue
):
    github.push("bot", FIXED)
    done = jobs.ask(issue, branch_prefix="bot/fixes/")
    assert (verdicts.jobs, "beside the branch bot" in done.summary) == ([], True)
    assert jobs.ask(issue, branch_prefix="bots/").outputs["branch"] == "bots/issue-1"
