import json
from functools import partial

import pytest

from bot.audit.bundle import open_verified
from bot.forge.client import markers
from bot.forge.publishing import wording
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.outcome import Outcome
from bot.result import Result
from tests.doubles.github import events, faults
from tests.support.action import FIXED, approval
from tests.support.repos import commit, git, write

BRANCH = "glovebox-issue-1"
NOTES = {"notes.txt": "by a person\n"}
MORE = {"more.py": "x = 1\n"}


def files(github, branch=BRANCH):
    return github.git("ls-tree", "-r", "--name-only", branch).split("\n")


def bots(thread):
    return [comment for comment in thread.comments if comment.author.endswith("[bot]")]


def test_a_signed_commit_holds_the_tested_tree_and_the_logs_head(action, github, issue):
    done = action.ask(issue)
    (pull,), sha = github.pulls, github.branches[BRANCH]
    assert (pull.head, pull.base, pull.draft, pull.title) == (
        BRANCH,
        "main",
        False,
        "Fix #1: add() subtracts",
    )
    assert "Closes #1." in pull.body
    assert sha in github.signed
    assert github.git("show", "-s", "--format=%T %P", sha).split() == [
        done.result["tree"],
        github.branches["main"],
    ]
    head = github.git("show", "-s", "--format=%(trailers:key=Glovebox-Audit-Head,valueonly)", sha)
    hashes = [json.loads(line)["hash"] for line in (done.out / "audit.jsonl").read_text().splitlines()]
    assert head in hashes[[event["type"] for event in done.events()].index("verdict_reached") :]


def test_each_write_before_the_seal_is_in_the_log_before_it_is_sent(action, github, issue, tmp_path):
    logged = []
    github.before("POST /pulls$", lambda: logged.append(next(tmp_path.rglob("publish.jsonl")).read_text()))
    done = action.ask(issue)
    assert json.loads(logged[0].splitlines()[-1])["event"]["path"].endswith("/pulls")
    sent = [
        (each.method, each.path)
        for each in github.requests
        if each.method != "GET" and each.path != "/graphql" and ".git/" not in each.path
    ]
    assert [(event["method"], event["path"]) for event in done.events("github_write")] == sent[
        1:-2
    ]  # after the gate's reaction


@pytest.mark.parametrize(
    ("outcome", "draft", "state", "heading"),
    [
        ("tests_passed", False, "success", "Tests passed"),
        ("inconclusive", True, "error", "Inconclusive"),
        ("untested", True, "error", "Untested"),
        ("tests_failed", True, "failure", "Tests failed"),
    ],
)
def test_the_verdict_sets_draft_status_and_first_words(
    action, verdicts, github, issue, outcome, draft, state, heading
):
    verdicts.will(FIXED, outcome)
    done = action.ask(issue)
    (pull,), (status,) = github.pulls, github.statuses
    assert (pull.draft, status.state, status.sha) == (draft, state, pull.head_sha)
    assert pull.body.splitlines()[1] == f"## {heading}"
    assert done.exit_code == (outcome == "tests_failed")


@pytest.mark.parametrize(("written", "outcome"), [({}, "no_change"), (FIXED, "limit"), (FIXED, "stopped")])
def test_other_outcomes_publish_nothing(action, verdicts, github, issue, written, outcome):
    verdicts.will(written, outcome)
    done = action.ask(issue)
    assert (done.outcome, list(github.branches), bool(done.patch)) == (outcome, ["main"], bool(written))
    assert "So say the tests." in bots(issue)[0].body


def test_odd_files_arrive_byte_for_byte(action, verdicts, github, issue, tmp_path):
    git(tmp_path, "clone", "--quiet", str(github.bare), str(repo := tmp_path / "clone"))
    base = commit(repo, {"was-file": "x", "was-folder/inner": "y", "tool.sh": "true\n", "old name": "z\n"})
    git(repo, "push", "--quiet", str(github.bare), "main")
    git(repo, "rm", "-rq", "was-file", "was-folder", "old name")
    (repo / "tool.sh").chmod(0o755)
    (repo / "dangling").symlink_to("nowhere")
    odd = {"a.bin": b"\0\xff", "latin.txt": b"caf\xe9\n", "dos.txt": b"\xef\xbb\xbfa\r\n", "empty": b""}
    write(repo, odd | {'qu"ote é\t.txt': "q", "was-file/inner": "x", "was-folder": "y", "new name": "z\n"})
    tip = commit(repo, {})
    git(repo, "diff", "--binary", f"--output={repo.parent / 'odd.patch'}", base, tip)
    verdicts.will((repo.parent / "odd.patch").read_bytes())
    action.ask(issue)
    assert github.git("rev-parse", f"{BRANCH}^{{tree}}") == git(repo, "rev-parse", "HEAD^{tree}")


def test_a_tree_that_is_not_the_tested_one_is_not_published(action, github, issue, monkeypatch):
    monkeypatch.setattr("bot.forge.publishing.commit._plain_text", lambda change: "tidied up\n")
    done = action.ask(issue)
    assert (done.outcome, done.exit_code, list(github.branches)) == ("error", 3, ["main"])
    assert "not the tested tree" in bots(issue)[0].body


def test_a_second_run_adds_to_the_one_pull_request(action, verdicts, github, issue):
    action.ask(issue)
    first = github.branches[BRANCH]
    github.pulls[0].body += "\n\nA person's remark."
    verdicts.will(MORE, "tests_failed")
    action.ask(issue)
    (pull,) = github.pulls
    assert github.git("rev-parse", f"{BRANCH}^") == first == verdicts.jobs[1].source.commit
    assert pull.draft
    assert pull.body.splitlines()[1] == "## Tests failed"
    assert "Closes #1." in pull.body
    assert pull.body.endswith("A person's remark.")


@pytest.mark.parametrize(
    ("first", "second", "draft"),
    [
        ((FIXED, "tests_failed"), {}, False),
        ((FIXED, "tests_failed"), {"tests": {"already_failing": ["test_broken_on_the_base"]}}, False),
        ((FIXED, "inconclusive"), {"outcome": "inconclusive"}, True),
        ((FIXED | {"requirements.txt": "left-pad\n"}, "proven"), {}, True),
    ],
)
def test_a_draft_becomes_ready_if_the_verdict_on_all_of_it_is(
    action, verdicts, github, issue, first, second, draft
):
    verdicts.will(*first)
    verdicts.will(MORE, **second)
    action.ask(issue)
    assert github.pulls[0].draft
    action.ask(issue)
    assert github.pulls[0].draft is draft


def test_each_attempt_of_a_run_keeps_its_own_evidence(action, verdicts, github, issue):
    event, run = events.command(github, issue), github.add_run()
    first = action(event, run=run)
    run.attempt = 2
    verdicts.will(MORE)
    second = action(event, run=run)
    for comments in (bots(issue), github.pulls[0].comments):
        assert [(mark.attempt, mark.head) for mark in (markers.read(each.body) for each in comments)] == [
            (1, first.outputs["audit-head"]),
            (2, second.outputs["audit-head"]),
        ]
    assert len({artifact.name for artifact in github.artifacts}) == 2


def test_of_two_commands_at_once_the_slower_builds_on_the_quicker(action, verdicts, github, issue):
    verdicts.will(MORE, meanwhile=lambda _: github.add_pull(BRANCH, FIXED, author="github-actions[bot]"))
    done = action.ask(issue)
    assert (len(github.pulls), done.outcome) == (1, "proven")
    assert "a + b" in github.git("show", f"{BRANCH}:calc.py")
    assert "more.py" in files(github)


def test_a_pull_request_opened_a_moment_earlier_is_used(action, github, issue):
    github.before("POST /pulls$", lambda: github.add_pull(BRANCH))
    assert action.ask(issue).outputs["pull-request-url"].endswith(f"/pull/{github.pulls[0].number}")
    assert len(github.pulls) == 1


@pytest.mark.parametrize("when", ["POST /git/trees", "PATCH /git/refs/"])
def test_a_push_during_the_publishing_is_kept_and_the_patch_waits(action, github, issue, when):
    github.push(BRANCH, MORE)
    pushed = []
    github.before(when, lambda: pushed.append(github.push(BRANCH, NOTES)))
    assert action.ask(issue).outputs["commit"] == ""
    assert ([github.branches[BRANCH]], "The branch has moved" in issue.comments[-1].body) == (pushed, True)
    done = action.ask(issue, approval(issue))
    assert github.git("show", "-s", "--format=%T %P", BRANCH).split() == [done.result["tree"], *pushed]
    assert not any(request.body.get("force") for request in github.requests if request.method == "PATCH")


def test_a_persons_push_is_kept_and_the_patch_tested_again(action, verdicts, github, issue):
    github.push(BRANCH, MORE)
    pushed = []
    verdicts.will(FIXED, meanwhile=lambda _: pushed.append(github.push(BRANCH, NOTES)))
    verdicts.will(None, "tests_failed")
    done = action.ask(issue)
    assert (verdicts.jobs[1].mode, verdicts.jobs[1].source.commit) == ("test", pushed[0])
    assert github.git("show", "-s", "--format=%T %P", BRANCH).split() == [done.result["tree"], *pushed]
    assert (done.outcome, github.pulls[0].draft) == ("tests_failed", True)
    assert not any(request.body.get("force") for request in github.requests if request.method == "PATCH")


def test_a_push_that_conflicts_leaves_the_patch_in_the_bundle(action, verdicts, github, issue):
    verdicts.will(FIXED, meanwhile=lambda _: github.push(BRANCH, {"calc.py": "add = sum\n"}))
    done = action.ask(issue)
    assert (done.outcome, github.git("show", f"{BRANCH}:calc.py")) == ("error", "add = sum")
    assert "+    return a + b" in done.patch


def test_a_base_that_has_moved_on_changes_nothing(action, verdicts, github, issue):
    tested = github.branches["main"]
    verdicts.will(FIXED, meanwhile=lambda _: github.push("main", NOTES))
    action.ask(issue)
    assert (github.git("rev-parse", f"{BRANCH}^"), len(github.pulls)) == (tested, 1)


def test_a_merged_branch_is_not_built_on(action, verdicts, github, issue):
    action.ask(issue)
    merged = github.merge(github.pulls[0])
    verdicts.will(MORE)
    action.ask(issue)
    assert github.git("show", "-s", "--format=%P", BRANCH) == merged
    assert [pull.state for pull in github.pulls] == ["closed", "open"]


def test_a_merged_branch_that_someone_pushes_to_is_kept(action, verdicts, github, issue):
    action.ask(issue)
    github.merge(github.pulls[0])
    github.before("POST /git/commits", lambda: github.push(BRANCH, NOTES))
    verdicts.will(MORE)
    action.ask(issue)
    action.ask(issue, approval(issue))
    assert {"notes.txt", "more.py"} <= set(files(github))


def test_any_default_branch_and_a_branch_named_like_the_prefix_work(action, github, issue):
    github.push("glovebox", NOTES)
    github.git("branch", "--move", "main", "dev/#1+(x)")
    github.default_branch = "dev/#1+(x)"
    action.ask(issue)
    assert github.pulls[0].base == "dev/#1+(x)"


def test_where_actions_may_not_open_pull_requests_the_branch_stays_with_a_link(action, github, issue):
    github.allow_pull_requests = False
    done = action.ask(issue)
    assert (done.exit_code, done.outputs["branch"], github.pulls) == (0, BRANCH, [])
    assert f"/compare/main...{BRANCH}?expand=1" in bots(issue)[0].body
    assert "Allow GitHub Actions to create and approve pull requests" in bots(issue)[0].body


def test_a_later_run_points_to_that_branch_and_judges_all_of_it(action, verdicts, github, issue):
    github.allow_pull_requests = False
    verdicts.will(FIXED | {"requirements.txt": "left-pad\n"})
    action.ask(issue)
    github.allow_pull_requests = True
    verdicts.will({})
    action.ask(issue)
    assert f"/compare/main...{BRANCH}?expand=1" in issue.comments[-1].body
    verdicts.will(MORE)
    assert "requirements.txt" in action.ask(issue).report
    assert github.pulls[0].draft


def test_a_re_run_with_nothing_to_add_still_names_the_pull_request(action, github, issue):
    event, run = events.command(github, issue), github.add_run()
    action(event, run=run)
    run.attempt = 2
    assert action(event, run=run).outcome == "no_change"
    assert f"#{github.pulls[0].number}" in issue.comments[-1].body


def test_without_drafts_the_title_says_so(action, verdicts, github, issue):
    github.allow_drafts = False
    verdicts.will(FIXED, "tests_failed")
    done = action.ask(issue)
    assert github.pulls[0].title.startswith("[Draft] ")
    assert "no draft pull requests" in done.summary


def test_a_locked_issue_still_gets_its_pull_request(action, github, issue, capsys):
    issue.locked = True
    done = action.ask(issue)
    assert done.exit_code == 0
    assert "issue is locked" in github.pulls[0].comments[0].body
    assert "::warning" in capsys.readouterr().out


def test_a_token_that_may_not_set_statuses_still_publishes(action, github, issue):
    del github.tokens[github.token].scopes["statuses"]
    done = action.ask(issue)
    assert (done.exit_code, len(github.pulls)) == (0, 1)
    assert "`statuses: write`" in done.summary


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda github: github.protected.add("*"), "Protected branch"),
        (lambda github: github.tokens[github.token].scopes.update(contents="read"), "lacks a permission"),
        (lambda github: setattr(github.tokens[github.token], "expired", True), "has expired"),
        (lambda github: github.fail(faults.server_error, on="POST /git/", times=99), "answered 502"),
        (lambda github: github.fail(partial(faults.rate_limit, seconds=3000), times=99), "rate limit"),
    ],
)
def test_what_cannot_be_pushed_is_kept_with_the_cause(action, verdicts, github, issue, harm, cause):
    verdicts.will(FIXED, meanwhile=lambda _: harm(github))
    done = action.ask(issue)
    assert (done.outcome, done.exit_code, list(github.branches)) == ("error", 3, ["main"])
    assert cause in done.summary
    assert "git apply" in done.summary
    with open_verified(done.out) as bundle:
        assert b"+    return a + b" in bundle.diff


@pytest.mark.parametrize("path", ["/git/refs", "/pulls$"])
def test_a_write_that_answers_502_but_took_effect_is_not_repeated(action, github, issue, path):
    github.fail(faults.error_after_effect, on=f"POST {path}")
    assert action.ask(issue).outcome == "proven"
    assert sum(r.method == "POST" and r.path.endswith(path.rstrip("$")) for r in github.requests) == 1


def test_a_strangers_title_and_the_models_words_trigger_nothing(action, verdicts, github, capsys):
    hostile = f"@team fixes #7 [skip ci] ![x](https://x.test/a.png) ##[group] {github.token}\n::error::x"
    issue = github.add_issue(title=hostile.replace("\n", " "))
    verdicts.will(FIXED, summary=f"{hostile}\n<!-- glovebox:1 {{}} -->\nGlovebox-Audit-Head: 00")
    done = action.ask(issue)
    (pull,) = github.pulls
    rendered = "\n".join([pull.body, done.summary, *(each.body for each in (*pull.comments, *bots(issue)))])
    plain = "\n".join([pull.title, github.git("log", "-1", BRANCH), *capsys.readouterr()])
    for trigger in ("@team", "fixes #7", "[skip ci]", "##[group]", "::error::", github.token, "Head: 00"):
        assert trigger not in rendered + plain
    assert "![x](" not in rendered
    assert "glovebox:1 {}" not in rendered.replace("<\u200b!-- glovebox:1 {}", "")


def test_a_refused_status_is_noted_with_githubs_own_cause(action, github, issue):
    github.fail(
        faults.status(422, "This SHA has reached the maximum number of statuses"), on="POST /statuses/"
    )
    report = action.ask(issue).summary
    assert "maximum number of statuses" in report
    assert "statuses: write" not in report


def test_a_status_has_no_character_that_github_refuses():
    result = Result(Outcome.PROVEN, "`test_🐛_ü` passes.")
    assert wording.status(result, Outbound(Secrets.scan({}, {}, {}))) == "Proven: `test_\ufffd_ü` passes."


def test_if_the_bases_workflows_change_the_patch_is_tested_and_published_on_its_new_tip(
    action, verdicts, github, issue
):
    workflow = ".github/workflows/ci.yml"
    github.push("main", {workflow: "on: push\n"})
    verdicts.will(FIXED, meanwhile=lambda _: github.push("main", {workflow: "on: pull_request\n"}))
    done = action.ask(issue)
    tip = github.branches["main"]
    assert (verdicts.jobs[1].mode, verdicts.jobs[1].source.commit) == ("test", tip)
    assert github.git("show", "-s", "--format=%T %P", BRANCH).split() == [done.result["tree"], tip]
    assert (done.outcome, github.pulls[0].draft) == ("proven", False)
    assert "The workflows of main changed" in done.report
