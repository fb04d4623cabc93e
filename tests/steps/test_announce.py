import re

import pytest

from tests.doubles.github import GitHubDouble, events, faults
from tests.support.action import FIXED, Action


def test_the_report_is_on_the_pull_request_and_the_issue_links_to_it(action, github, issue):
    done = action.ask(issue, retention_days=" 30\n")
    (pull,), status = github.pulls, issue.comments[1]
    (report,) = pull.comments
    head, url = done.result["audit_head"], done.outputs["artifact-url"]
    for text in (report.body, status.body, done.summary):
        assert head in text
        assert f"[Bundle]({url}), kept until 20" in text
    assert done.report in report.body
    assert done.report in done.summary
    assert f"#issuecomment-{report.id})" in status.body
    assert done.outputs.items() >= {
        ("outcome", "proven"),
        ("audit-head", head),
        ("commit", pull.head_sha),
        ("pull-request-url", done.result["pull_request_url"]),
        ("bundle", str(done.out)),
        ("retention-days", "30"),
    }


@pytest.mark.parametrize(
    ("inputs", "named"),
    [
        ({"max_cost_usd": "lots"}, "`max-cost-usd`"),
        ({"retention_days": "forever"}, "`retention-days`"),
        ({"max_cost": "1"}, "Write `max-cost-usd`"),
    ],
)
def test_a_badly_configured_run_reports_and_leaves_a_bundle(
    action, verdicts, github, issue, capsys, inputs, named
):
    done = action.ask(issue, **inputs)
    assert (done.outcome, done.exit_code, verdicts.jobs) == ("error", 2, [])
    assert named in issue.comments[1].body
    assert done.outputs["retention-days"] == ""  # which the upload step would refuse
    assert capsys.readouterr().out.count("::error title=") == 1


def test_inputs_are_taken_as_people_type_them(action, issue):
    typed = {"max_cost_usd": "5.00", "memory": "2G", "allow_paths": "a, b\nc\n", "require_approval": "False"}
    (started,) = action.ask(issue, image="", **typed).events("run_started")
    settings = started["settings"]
    assert (settings["max-cost-usd"], settings["memory"], settings["allow-paths"]) == (
        5,
        2 << 30,
        ["a", "b", "c"],
    )
    assert (started["trigger"]["actor"], started["trigger"]["permission"]) == ("maintainer", "admin")


def test_a_deleted_progress_comment_is_posted_again(action, verdicts, issue):
    verdicts.will({}, meanwhile=lambda _: issue.comments.pop())
    action.ask(issue)
    assert "## No change" in issue.comments[1].body


def test_if_the_pull_request_takes_no_comment_the_issue_has_the_report(action, github, issue):
    github.fail(faults.server_error, on="POST /issues/2/comments", times=99)
    assert action.ask(issue).report in issue.comments[1].body


def test_if_the_upload_fails_the_comment_still_has_the_patch(action, verdicts, issue):
    verdicts.will(FIXED, "limit")
    done = action.ask(issue, upload=False)
    assert done.patch in issue.comments[1].body
    assert "No bundle was uploaded" in issue.comments[1].body
    assert "gh run download" not in issue.comments[1].body


@pytest.mark.parametrize("lines", [1_000, 50_000])
def test_a_long_report_and_a_long_patch_fit_one_comment(action, verdicts, issue, lines):
    verdicts.will({"long.txt": "🐛🐛🐛🐛🐛\n" * lines}, "limit", summary="Долго. " * 20_000)
    done = action.ask(issue)
    assert done.outputs["audit-head"] in issue.comments[1].body
    assert len(issue.comments[1].body.encode()) < 65_000


def test_enterprise_server_is_reached_at_its_own_addresses(tmp_path, repo, verdicts, waits):
    (folder := tmp_path / "server").mkdir()
    with GitHubDouble(folder, repo, enterprise=True) as github:
        verdicts.github = github
        pull = github.add_pull("feature", {"new.py": "x = 1\n"})
        github.add_thread(pull, "calc.py", 2, "This subtracts.")
        done = Action(github, folder).ask(pull, upload=False)
        assert "This subtracts." in [document.text for document in verdicts.jobs[0].documents]
        assert github.branches["feature"] == done.outputs["commit"]
    assert "Enterprise Server needs an upload step of its own" in pull.comments[-1].body


def mentions(text):
    return re.findall(r"(?<!\w)@([\w-]+)", text)


@pytest.mark.parametrize(
    ("outcome", "inputs", "alert"),
    [
        ("needs_input", {}, "Glovebox has a question."),
        ("tests_failed", {}, "This run did not succeed."),
        ("proven", {"require_approval": "true"}, "A patch waits for your approval."),
        ("proven", {}, None),
    ],
)
def test_a_question_a_failure_or_a_held_patch_is_a_new_comment_for_whoever_asked(
    action, verdicts, github, issue, outcome, inputs, alert
):
    github.roles["ann"], progress = "write", []
    verdicts.will(
        FIXED, outcome, summary="Ask @reporter.", meanwhile=lambda _: progress.append(issue.comments[1])
    )
    action.ask(issue, author="ann", **inputs)
    _, report = issue.comments
    said = "\n".join(comment.body for thread in github.issues.values() for comment in thread.comments)
    assert (report in progress, mentions(said)) == ((False, ["ann"]) if alert else (True, []))
    assert not alert or report.body.splitlines()[1] == f"@ann {alert}"


def test_neither_a_schedule_nor_an_app_is_mentioned(action, verdicts, github, issue):
    github.roles["ann[bot]"] = "write"
    verdicts.will({}, "needs_input")
    verdicts.will({}, "needs_input")
    action(events.schedule(github), issue=issue.number)
    action.ask(issue, author="ann[bot]")
    assert [mentions(comment.body) for comment in issue.comments] == [[], [], []]


def test_on_a_thread_that_was_locked_meanwhile_the_old_comment_gets_the_report(action, verdicts, issue):
    verdicts.will({}, "needs_input", meanwhile=lambda _: setattr(issue, "locked", True))
    assert action.ask(issue).report in issue.comments[1].body


def test_when_an_apps_token_has_expired_the_jobs_own_reports_and_the_work_continues(
    action, verdicts, github, issue
):
    token = github.add_token("app")
    verdicts.will(FIXED, meanwhile=lambda _: setattr(github.tokens[token], "expired", True))
    done = action.ask(issue, token=token, require_approval="false")
    _, report = issue.comments
    assert report.author == "github-actions[bot]"
    assert "has expired" in report.body
    assert done.outputs["artifact-url"] in report.body
    verdicts.will(None)
    action.ask(issue, "/agent continue", token=github.add_token("app"), require_approval="false")
    assert "a + b" in github.git("show", f"{github.pulls[0].head}:calc.py")


def test_a_token_that_expires_between_two_reports_repeats_neither(action, github, issue):
    token = github.add_token("app")
    github.before("PATCH /issues/comments/", lambda: setattr(github.tokens[token], "expired", True))
    done = action.ask(issue, token=token, require_approval="false")
    assert [
        done.outputs["audit-head"] in each.body for each in (*issue.comments[1:], *github.pulls[0].comments)
    ] == [True, True]


@pytest.mark.parametrize(("on", "nth"), [("POST /comments$", 2), ("DELETE /comments/", 1)])
def test_a_lost_reply_does_not_repeat_the_new_comment(action, verdicts, github, issue, on, nth):
    github.fail(faults.dropped, on=on, nth=nth)
    verdicts.will({}, "needs_input")
    action.ask(issue)
    assert [mentions(comment.body) for comment in issue.comments] == [[], ["maintainer"]]


def test_a_progress_comment_that_the_run_never_heard_of_is_replaced_too(action, verdicts, github, issue):
    github.fail(faults.error_after_effect, on="POST /comments$")
    github.fail(faults.status(403, "No"), on="GET /comments$", nth=2)
    verdicts.will({}, "needs_input")
    assert "No progress could be shown" in action.ask(issue).report
    assert [mentions(comment.body) for comment in issue.comments] == [[], ["maintainer"]]
