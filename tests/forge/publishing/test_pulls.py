import pytest

from bot.forge.intake.checks import cut_to_failure
from tests.doubles.github import events
from tests.support.action import FIXED
from tests.support.repos import git

HEAD = "feat/#1+@a,(b)$(c)"
FEATURE = {"feature.py": "NEW = 1\n"}


def job_log(*steps):
    return "\ufeff" + "".join(f"2026-01-05T10:00:00.1234567Z {line}\r\n" for step in steps for line in step)


SET_UP = ["##[group]Run pip install .", "Collecting things", "##[error]a warning that a step went on from"]
TESTS = [
    "##[group]Run pytest",
    "\x1b[31mFAILED\x1b[0m test_sum",
    "##[error]Process completed with exit code 1.",
]
CLEAN_UP = ["Post job cleanup.", "Removing credentials"]


@pytest.fixture
def pull(github):
    return github.add_pull(HEAD, FEATURE, title="A feature", author="contributor")


def test_the_model_gets_the_diff_the_open_threads_and_the_failures(action, verdicts, github, pull):
    head = pull.head_sha
    github.push("main", {"later.py": "not the pull request's\n"})
    github.add_review(pull, "Please fix add.")
    github.add_review(pull, None, state="APPROVED")
    github.add_reply(github.add_thread(pull, "calc.py", 2, "This subtracts."), "So it does.", None)
    github.add_thread(pull, "calc.py", 1, "Settled long ago.", resolved=True)
    github.add_check(head, "tests", log=job_log(SET_UP, TESTS, CLEAN_UP))
    github.add_check(head, "lint", "success", log="All is well.")
    github.add_check(head, "coverage", summary="Coverage fell.")
    github.add_status(head, "other-ci", description="It broke.")
    github.add_status(head, "glovebox", description="Its own last verdict.")
    event = events.command(github, pull)
    github.add_thread(pull, "calc.py", 1, "Planted afterwards.", "stranger")
    action(event)
    (job,) = verdicts.jobs
    text = "\n".join(f"{each.source}: {each.text}" for each in job.documents)
    for wanted in (
        "+NEW = 1",
        "Please fix add.",
        "T1: This subtracts.",
        "T1: So it does.",
        "FAILED test_sum",
    ):
        assert wanted in text
    assert "Coverage fell." in text
    assert "It broke." in text
    for unwanted in ("later.py", "Settled", "Planted", "All is well", "Collecting", "cleanup", "own last"):
        assert unwanted not in text
    assert job.source.commit == head
    assert "Addressed: " in job.briefing
    assert git(job.source.repo, "rev-list", "--all") == github.branches["main"]


def test_a_review_counts_from_when_it_was_sent_and_not_drafted(action, verdicts, github, pull):
    github.add_review(pull, "Sent in time.")
    late = [
        github.add_review(pull, "Planted.", "stranger", "COMMENTED"),
        *github.add_thread(pull, "calc.py", 1, "Planted.", "stranger").comments,
    ]
    event = events.command(github, pull)
    for draft in late:
        draft.published_at = github.now()
    action(event)
    assert [each.text for each in verdicts.jobs[0].documents if "review" in each.source] == ["Sent in time."]


def test_a_passing_patch_joins_the_branch_and_the_report_names_the_threads(action, verdicts, github, pull):
    head = pull.head_sha
    for number in range(55):
        github.add_thread(pull, "calc.py" if number == 53 else "feature.py", 1, "Hm.", outdated=number == 0)
    verdicts.will(FIXED, summary="Done.\n\n**Addressed:** T54, T2, T99")
    done = action.ask(pull)
    assert github.git("rev-parse", f"refs/heads/{HEAD}^") == head
    assert (github.pulls, pull.body, pull.draft) == ([pull], "", False)
    _, report = pull.comments
    rows = {
        line.split("]")[0][3:]: line.split("|")[2:4] for line in report.body.splitlines() if "| [T" in line
    }
    assert rows["T54"] == [" addressed ", " yes "]
    assert rows["T2"] == [" addressed ", " no "]
    assert rows["T1"] == [" not addressed ", " no "]
    assert done.outputs["audit-head"] in report.body


@pytest.mark.parametrize("outcome", ["tests_failed", "inconclusive", "untested"])
def test_any_other_patch_is_shown_and_not_added(action, verdicts, github, pull, outcome):
    before = github.branches
    verdicts.will(FIXED, outcome)
    action.ask(pull)
    assert github.branches == before
    assert "+    return a + b" in pull.comments[-1].body


def test_a_persons_pull_request_from_the_bots_branch_takes_no_failing_patch(action, verdicts, github, issue):
    github.add_pull("glovebox-issue-1", FEATURE)
    before = github.branches
    verdicts.will(FIXED, "tests_failed")
    action.ask(issue)
    assert github.branches == before


def test_a_flagged_file_makes_the_pull_request_a_draft_before_it_is_pushed(action, verdicts, github, pull):
    drafts = []
    github.before("PATCH /git/refs/", lambda: drafts.append(pull.draft))
    verdicts.will(FIXED | {"requirements.txt": "left-pad\n"})
    action.ask(pull)
    assert drafts == [True]


def test_it_is_ready_again_if_its_branch_does_not_take_the_commit(action, verdicts, github, pull):
    github.protected.add("feat/*")
    verdicts.will(FIXED | {"requirements.txt": "left-pad\n"})
    action.ask(pull)
    assert [each.draft for each in github.pulls] == [False, True]


def test_a_patch_that_changes_expectations_is_pushed_with_no_green_status(action, verdicts, github, pull):
    verdicts.will(FIXED, "tests_passed", rule="proof.changed-expectation")
    assert action.ask(pull).outputs["commit"] == github.branches[HEAD]
    assert pull.comments[-1].body.splitlines()[1] == "## Changes what existing tests expect"
    assert (pull.draft, [status.state for status in github.statuses]) == (True, ["error"])


def test_a_persons_draft_stays_one(action, pull):
    pull.draft = True
    assert action.ask(pull).outputs["commit"]
    assert pull.draft


@pytest.mark.parametrize("deleted", [False, True])
def test_a_forks_patch_is_never_pushed_and_comes_with_the_command_to_apply_it(
    action, verdicts, github, deleted
):
    pull = github.add_pull("main", FEATURE, fork="stranger", fork_deleted=deleted, author="stranger")
    before = github.branches
    done = action.ask(pull)
    assert verdicts.jobs[0].source.commit == pull.head_sha
    assert not [request for request in github.requests if "/git/" in request.path]
    assert (github.branches, done.outcome, done.exit_code) == (before, "proven", 0)
    name = github.artifacts[0].name
    assert f"-n {name} -D {name}\ngit apply {name}/changes.patch" in pull.comments[-1].body
    assert done.patch in pull.comments[-1].body
    # GitHub's description lets a deleted fork be null in events, but omits that for this reply.
    github.violations[:] = [each for each in github.violations if "$.head.repo: None" not in each]


def test_a_question_on_a_forks_pull_request_says_how_to_answer(action, verdicts, github):
    pull = github.add_pull("main", FEATURE, fork="stranger", author="stranger")
    verdicts.will(FIXED, "needs_input")
    action.ask(pull)
    assert "To answer, comment `/agent continue`" in pull.comments[-1].body
    assert "Apply the patch to its branch" not in pull.comments[-1].body


def test_a_protected_head_gets_a_pull_request_of_its_own(action, github, pull):
    github.protected.add("feat/*")
    head = pull.head_sha
    action.ask(pull)
    beside = github.pulls[1]
    assert (github.branches[HEAD], beside.base, github.git("rev-parse", f"{beside.head}^")) == (
        head,
        HEAD,
        head,
    )
    assert f"#{beside.number}" in pull.comments[-1].body


def test_the_default_branch_is_never_pushed_to_even_as_a_pull_requests_head(action, github):
    github.git("branch", "release")
    tip = github.push("main", FEATURE)
    action.ask(github.add_pull("main", base="release"))
    assert (github.branches["main"], github.pulls[1].base) == (tip, "main")


def test_a_closed_pull_request_starts_no_run(action, verdicts, pull):
    pull.state = "closed"
    assert (action.ask(pull).exit_code, verdicts.jobs) == (2, [])


def test_one_closed_meanwhile_gets_no_commit(action, verdicts, github, pull):
    before = github.branches
    verdicts.will(FIXED, meanwhile=lambda _: setattr(pull, "state", "closed"))
    done = action.ask(pull)
    assert (done.outcome, github.branches, bool(done.patch)) == ("error", before, True)


def test_checks_that_cannot_be_read_are_noted_and_the_run_goes_on(action, github, pull):
    del github.tokens[github.token].scopes["checks"]
    done = action.ask(pull)
    assert done.outcome == "proven"
    assert "failing checks could not be read" in done.report


def test_the_diff_of_6000_files_comes_from_git(action, verdicts, github):
    blob = github.store.blob(b"x\n")
    tree = github.store.tree("main", [("100644", blob, f"many/{number}.txt") for number in range(6000)])
    github.git("branch", "big", github.git("commit-tree", "-p", "main", "-m", "Many", tree))
    verdicts.will({})
    action.ask(github.add_pull("big"))
    assert verdicts.jobs[0].documents[-1].text.count("diff --git") == 6000


def test_a_log_is_cut_to_the_step_that_failed():
    assert cut_to_failure(job_log(SET_UP, TESTS, CLEAN_UP)).splitlines() == [
        TESTS[0],
        "FAILED test_sum",
        TESTS[2],
    ]


def test_a_step_that_may_fail_does_not_hide_the_one_that_failed_the_job():
    advisory = ["##[group]Run mypy .", "old.py:3: error", TESTS[2]]
    assert cut_to_failure(job_log(advisory, SET_UP, TESTS, CLEAN_UP)).splitlines() == [
        *advisory,
        *(TESTS[0], "FAILED test_sum", TESTS[2]),
    ]


def test_a_job_that_ran_out_of_time_is_a_failing_check_after_those_that_failed(
    action, verdicts, github, pull
):
    hung = ["##[group]Run pytest -v", "test_never_returns", "##[error]The operation was canceled."]
    github.add_check(pull.head_sha, "slow", "cancelled", log=job_log(hung, CLEAN_UP))
    github.add_check(pull.head_sha, "tests", log=job_log(TESTS))
    action.ask(pull)
    failed, cancelled = (each.text for each in verdicts.jobs[0].documents if "check" in each.source)
    assert ("test_sum" in failed, cancelled.endswith("\n".join(hung))) == (True, True)


def test_a_long_step_keeps_its_command_its_early_failures_and_its_end():
    noise = [f"ok {number}" for number in range(5000)]
    lines = cut_to_failure(job_log(TESTS[:2], noise, TESTS[2:])).splitlines()
    assert (lines[:2], lines[-2:]) == ([TESTS[0], "FAILED test_sum"], ["ok 4999", TESTS[2]])
    assert len(lines) < 210
