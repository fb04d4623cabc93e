"""`/agent reproduce`, the fix that follows it, and a triage's jobs, with a real sandbox."""

import os

import pytest

from bot.forge.intake.reproduction import version_in
from bot.forge.sweep.backlog import TRIAGED
from tests.doubles.github import events
from tests.doubles.model import call, say
from tests.reproduce.histories import RIGHT, SUM, WRONG, history
from tests.support.action import Action, ThreeJobs, approval, shipped_permissions
from tests.support.repos import FIX, git
from tests.support.runs import PYTEST

WRITE = (call("write_file", path="test_sum.py", content=SUM), say("It subtracts."))
SETTINGS = {"glovebox.toml": f'test-command = "{PYTEST}"\nproof-minutes = 0.2\n'}


@pytest.fixture
def repo(tmp_path):
    history(tmp_path / "repo", {"calc.py": RIGHT} | SETTINGS, None)
    return tmp_path / "repo"


@pytest.fixture
def three(github, tmp_path, model, waits):
    return ThreeJobs(github, tmp_path, model.environ)


def merge(github, text, author="author-of-it"):
    """Squash a pull request whose number is in no commit's message."""
    pull = github.add_pull(f"change-{len(github.pulls)}", {"calc.py": text}, author=author)
    github.merge(pull)
    github.push("main", {"notes.txt": f"After #{pull.number}.\n"})
    return pull


def test_a_bug_is_reproduced_and_its_fix_starts_from_that_test(three, github, model):
    guilty = merge(github, WRONG)
    issue, branches = github.add_issue(), github.branches
    model.play(*WRITE)
    done = three.ask(issue, "/agent reproduce")
    _, report = issue.comments
    assert (done.outcome, done.exit_code, github.branches, issue.state) == ("reproduced", 0, branches, "open")
    assert f"{guilty.merge_sha[:12]} (#{guilty.number})" in report.body
    assert ("assert -1 == 3" in report.body, "`/agent fix`" in report.body) == (True, True)
    assert ("author-of-it" in report.body, "@maintainer" in report.body, issue.labels) == (False, False, [])

    model.play(call("edit_file", **FIX), say("Fixed."))
    fixed = three.ask(issue)
    assert (fixed.outcome, github.git("show", f"{fixed.outputs['branch']}:test_sum.py")) == (
        "proven",
        SUM.strip(),
    )
    assert "before the fix" in fixed.summary
    assert done.outputs["audit-head"] in github.git("log", "-1", fixed.outputs["branch"])


@pytest.mark.slow
def test_a_fix_that_changed_its_test_is_still_a_draft_after_a_push_and_an_approval(three, github, model):
    merge(github, WRONG)
    issue = github.add_issue()
    model.play(*WRITE)
    three.ask(issue, "/agent reproduce")

    def finish(request):
        github.push(f"glovebox-issue-{issue.number}", {"theirs.txt": "1\n"})
        return say("Fixed.")

    weaker = call("edit_file", path="test_sum.py", old_string="== 3", new_string="> 0")
    model.play(call("edit_file", **FIX), weaker, finish)
    model.then = say("Fixed.")
    held = three.ask(issue, require_approval="true")
    assert "tested again" in held.summary
    done = three.ask(issue, approval(issue), require_approval="true")
    assert [each.result["rule"] for each in (held, done)] == ["proof.reproduction-changed"] * 2
    assert github.pulls[-1].draft


@pytest.mark.slow
@pytest.mark.parametrize("words", ["1.0", pytest.param("", marks=pytest.mark.slow)])
def test_a_bug_of_an_earlier_version_is_already_fixed(github, tmp_path, model, waits, words):
    merge(github, WRONG)
    github.git("tag", "v1.0", "main")
    issue = github.add_issue()
    # The double's commits have the clock's time, so this issue is opened between the two changes.
    issue.created_at = (
        github.git("show", "-s", "--format=%cI", "main") if not words else "2001-01-01T00:00:00Z"
    )
    later = os.environ | {"GIT_COMMITTER_DATE": "2090-01-01T00:00:00Z"}
    tree = f"{github.commit(github.branches['main'], {'calc.py': RIGHT})}^{{tree}}"
    fix = github.store.run("commit-tree", "-p", "main", "-m", "Add", tree, env=dict(later)).decode().strip()
    github.git("update-ref", "refs/heads/main", fix)
    github.git("tag", "v1.1", "main")
    model.play(*WRITE)
    done = Action(github, tmp_path, model.environ).ask(issue, f"/agent reproduce {words}")
    assert (done.outcome, issue.state) == ("already_fixed", "open"), done.summary
    assert (fix[:12] in issue.comments[-1].body, "`v1.1`" in issue.comments[-1].body) == (True, True)


def test_a_version_that_does_not_exist_is_refused_before_the_model_is_asked(three, github, model):
    git(github.bare, "tag", "v1.0", "main")
    done = three.ask(github.add_issue(), "/agent reproduce v9.9")
    assert (done.exit_code, model.requests, "no version `v9.9`" in done.summary) == (2, [], True)


@pytest.mark.parametrize(
    ("words", "version"),
    [
        ("v1.2", "v1.2"),
        ("1.2, on Windows", "v1.2"),
        ("at `v2.0`.", "2.0"),
        ("pkg/stable\nand more", "pkg/stable"),
        ("v9.9", "v9.9"),
        ("0123abc", "0123abc"),
        ("with a small file", None),
        ("defaced output", None),
        ("1.2/../../../user", None),
        ("", None),
    ],
)
def test_the_version_is_the_first_word_if_that_is_one(words, version):
    assert version_in(words, {"v1.2", "2.0", "pkg/stable"}.__contains__) == version


def test_on_a_pull_request_it_says_where_to_ask(jobs, verdicts, github):
    pull = github.add_pull("topic", {"more.py": "x = 1\n"})
    assert (jobs.ask(pull, "/agent reproduce").exit_code, verdicts.jobs) == (2, [])
    assert "Comment on the issue" in pull.comments[-1].body


def test_an_answer_to_its_question_goes_on_with_the_reproduction_and_pushes_nothing(
    jobs, verdicts, github, issue
):
    verdicts.will({"test_sum.py": SUM}, "needs_input")
    verdicts.will(None, "proven")
    jobs.ask(issue, "/agent reproduce")
    jobs.ask(issue, "/agent continue with floats")
    assert ([job.mode for job in verdicts.jobs], list(github.branches)) == (["reproduce"] * 2, ["main"])


@pytest.mark.parametrize("since", ["nothing", "expired", "committed", "conflicts", "not_reproduced"])
def test_a_fix_does_without_a_test_that_it_cannot_use(jobs, verdicts, github, issue, since):
    verdicts.will({"test_sum.py": SUM}, "reproduced")
    jobs.ask(issue, "/agent reproduce")
    if since == "expired":
        github.artifacts[-1].expired = True
    elif since == "not_reproduced":
        verdicts.will({}, since)
        jobs.ask(issue, "/agent reproduce")
    elif since != "nothing":
        github.push("main", {"test_sum.py": SUM if since == "committed" else "# Another.\n"})
    verdicts.will({"more.py": "x = 1\n"})
    done = jobs.ask(issue)
    assert (done.outcome, bool(verdicts.jobs[-1].earlier)) == ("proven", since == "nothing")
    assert ("does not start from the test" in done.summary) == (since not in ("nothing", "not_reproduced"))


@pytest.mark.parametrize(
    ("outcome", "comments", "labels"),
    [
        ("reproduced", 1, [TRIAGED]),
        ("already_fixed", 1, [TRIAGED]),
        ("not_reproduced", 0, [TRIAGED]),
        ("needs_input", 0, [TRIAGED]),
        ("error", 0, []),
    ],
)
@pytest.mark.parametrize("form", ["jobs", pytest.param("action", marks=pytest.mark.slow)])
def test_a_triage_comments_only_where_it_has_evidence(
    request, verdicts, github, issue, form, outcome, comments, labels
):
    if form == "jobs":
        github.tokens[github.token].scopes = shipped_permissions("publish", "triage.yml")
    verdicts.will({"test_sum.py": SUM}, outcome)
    done = request.getfixturevalue(form)(events.schedule(github), command="reproduce", issue=issue.number)
    assert (done.outcome, len(issue.comments), issue.labels, issue.reactions) == (
        outcome,
        comments,
        labels,
        [],
    )
