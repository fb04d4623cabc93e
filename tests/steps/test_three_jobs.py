"""The gate, the work job and the publishing job, each with a token of its own."""

import pytest

import entrypoint
from bot.cli import main
from bot.forge.client import markers
from tests.doubles.github import events, faults
from tests.doubles.model import call, say
from tests.forge.intake.test_unsealed import DIFF, Killed, save_patch
from tests.support.action import FIXED, ThreeJobs, approval, read_outputs
from tests.support.repos import CALC, FIX, REGRESSION_TEST
from tests.support.runs import PYTEST, base_environ

BRANCH = "glovebox-issue-1"
MORE = {"more.py": "x = 1\n"}


def made(github):
    """All that a publishing job can make."""
    comments = [each.id for thread in github.issues.values() for each in thread.comments]
    return github.branches, len(github.pulls), len(github.statuses), len(github.checks), comments


def test_a_comment_becomes_a_pull_request_though_the_work_job_can_write_nothing(
    jobs, verdicts, github, issue
):
    seen = []
    verdicts.will(FIXED, meanwhile=lambda _: seen.append(issue.comments[1].body))
    done = jobs.ask(issue, labels="bug", title_prefix="fix:", between=lambda: seen.append(made(github)[1:4]))
    (pull,), (command, status), (work, final) = github.pulls, issue.comments, github.artifacts
    assert f"[Live log]({github.url}/octo/calc/actions/runs/{done.run.id})" in seen[0]
    assert (seen[1], command.reactions) == ((0, 0, 0), [("github-actions[bot]", "eyes")])
    assert (pull.title, pull.labels, pull.draft) == ("fix: add() subtracts", ["bug"], False)
    assert github.git("show", f"{BRANCH}:calc.py") == FIXED["calc.py"].strip()
    assert [(each.sha, each.state) for each in github.statuses] == [(pull.head_sha, "success")]
    marker = markers.read(status.body)
    assert (marker.outcome, marker.artifact) == ("proven", str(final.id))
    assert (work.name, final.name) == (
        f"glovebox-{done.run.id}-1-work-issue-1",
        f"glovebox-{done.run.id}-1-issue-1",
    )
    anchors = ["--head", marker.head, "--repo", str(github.bare), "--commit", BRANCH]
    assert main(["audit", "verify", str(done.out), *anchors], base_environ()) == 0


def test_the_work_jobs_token_is_refused_every_write(action, jobs, github, issue):
    done = action.ask(issue, token=jobs.work_token)
    assert (done.outcome, made(github)) == ("error", (github.branches, 0, 0, 0, [issue.comments[0].id]))
    assert list(github.branches) == ["main"]


def test_the_settings_are_the_trusted_commits_and_never_the_patchs(github, tmp_path, model, waits):
    trusted = f'test-command = "{PYTEST}"\nprotected-paths = ["secret/**"]\n'
    github.push("main", {"glovebox.toml": trusted})
    pull = github.add_pull("topic", {"glovebox.toml": 'test-command = "true"\n'})
    model.play(call("edit_file", **FIX), call("write_file", **REGRESSION_TEST), say("Fixed."))
    done = ThreeJobs(github, tmp_path, model.environ).ask(pull, proof_minutes=0.001)
    assert {each["command"] for each in done.events("tests_ran")} == {PYTEST}
    assert (done.outcome, done.outputs["commit"]) == ("proven", github.branches["topic"])


def test_a_conflict_is_resolved_and_published_as_a_merge(github, tmp_path, model, waits):
    pull = github.add_pull("topic", FIXED)
    parents = [pull.head_sha, github.push("main", {"calc.py": CALC["calc.py"].replace("b\n", "b  # two\n")})]
    model.play(call("write_file", path="calc.py", content=FIXED["calc.py"]), say("Merged."))
    done = ThreeJobs(github, tmp_path, model.environ).ask(pull, test_command="true")
    assert github.git("show", "-s", "--format=%P", "topic").split() == parents, done.summary


def test_an_error_in_the_work_reaches_the_thread_with_its_fix(jobs, issue):
    done = jobs.ask(issue, job_status="failure")
    _, report = issue.comments
    assert (done.outcome, done.exit_code) == ("error", 2)
    assert "**Fix:** Read that step in the run" in report.body


@pytest.mark.parametrize(
    ("result", "outcome", "exit_code"), [("failure", "error", 3), ("cancelled", "stopped", 1)]
)
def test_a_work_job_that_left_no_bundle_is_reported(jobs, github, issue, result, outcome, exit_code):
    event, run = events.command(github, issue), github.add_run()
    jobs.gate(event, run)
    done = jobs.publish(event, run, work_result=result)
    _, report = issue.comments
    assert (done.outputs["outcome"], done.exit_code, markers.read(report.body).outcome) == (
        outcome,
        exit_code,
        outcome,
    )
    assert "left no bundle" in report.body


def test_a_cancelled_sweep_says_nothing_on_an_issue_that_it_never_reached(jobs, github, issue):
    jobs.publish(events.schedule(github), github.add_run("schedule"), issue=1, work_result="cancelled")
    assert not issue.comments


def test_a_cancelled_job_pushes_nothing_and_can_be_continued(jobs, verdicts, github, issue):
    assert (jobs.ask(issue, work_result="cancelled").outcome, github.pulls) == ("stopped", [])
    verdicts.will(None)
    assert jobs.ask(issue, "/agent continue").outputs["commit"]


def test_a_killed_work_job_can_be_continued(jobs, verdicts, github, issue):
    def work(run_context):
        save_patch(run_context.out, run_context.log, DIFF)
        raise Killed

    event, run = events.command(github, issue), github.add_run()
    jobs.gate(event, run)
    verdicts.will(meanwhile=work)
    entrypoint.main(["gate"], environ := jobs.start_work(event, run))
    with pytest.raises(Killed):
        entrypoint.main(["run"], environ)
    jobs.end(environ, 137)
    assert (jobs.publish(event, run, work_result="failure").exit_code, github.pulls) == (3, [])
    verdicts.will(None)
    jobs.ask(issue, "/agent continue")
    assert "done" in github.git("show", f"{BRANCH}:saved.py")


def on_an_issue(github):
    return events.command(github, github.add_issue()), {}


def on_a_pull_request(github):
    return events.command(github, github.add_pull("topic", MORE)), {}


def on_a_protected_branch(github):
    github.protected.add("topic")
    return on_a_pull_request(github)


def held(github):
    return on_an_issue(github)[0], {"require_approval": "true"}


def as_a_task(github):
    return events.schedule(github), {"task": "Tidy"}


@pytest.mark.parametrize("scene", [on_an_issue, on_a_pull_request, on_a_protected_branch, held, as_a_task])
def test_publishing_again_makes_nothing_twice(jobs, github, scene):
    event, inputs = scene(github)
    first = jobs(event, **inputs)
    before, first.run.attempt = made(github), 2
    again = jobs.publish(event, first.run, **inputs)
    assert (made(github), again.exit_code) == (before, 0)
    assert [again.outputs[name] for name in ("outcome", "commit")] == ["proven", first.outputs["commit"]]


@pytest.mark.parametrize("since", ["pushed", "merged", "closed"])
def test_publishing_again_later_undoes_nothing_that_people_did(jobs, github, issue, since):
    event = events.command(github, issue)
    first = jobs(event)
    (pull,) = github.pulls
    if since == "pushed":
        github.push(BRANCH, MORE)
    elif since == "merged":
        github.merge(pull)
        github.git("branch", "-D", BRANCH)
    else:
        pull.state = "closed"
    before, first.run.attempt = made(github), 2
    assert jobs.publish(event, first.run).outputs["commit"] == first.outputs["commit"]
    assert made(github) == before


@pytest.mark.parametrize("fails", ["POST /git/commits", "POST /pulls$"])
def test_publishing_again_does_what_was_left_undone(jobs, verdicts, github, issue, fails):
    github.fail(faults.status(403, "No"), on=fails)
    event = events.command(github, issue)
    run = jobs(event).run
    assert not github.pulls
    run.attempt = 2
    assert jobs.publish(event, run).outcome == "proven"
    assert (len(verdicts.jobs), len(github.pulls), len(issue.comments), len(github.statuses)) == (1, 1, 2, 1)
    assert github.git("rev-parse", f"{BRANCH}^") == github.branches["main"]


def test_a_whole_re_run_whose_work_left_nothing_does_not_publish_the_old_bundle(jobs, github, issue):
    event = events.command(github, issue)
    run = jobs(event, work_result="cancelled").run
    run.attempt = 2
    jobs.gate(event, run)
    assert (jobs.publish(event, run).exit_code, github.pulls) == (3, [])
    assert [markers.read(each.body).outcome for each in issue.comments[1:]] == ["stopped", "error"]


def test_a_queued_command_waits_until_the_one_before_it_is_published(
    jobs, verdicts, github, issue, monkeypatch
):
    first, run = events.command(github, issue), github.add_run()
    jobs.gate(first, run)
    jobs.gate(events.command(github, issue), github.add_run())  # a third, whose work has not begun
    jobs.work(first, run)
    waited = []
    monkeypatch.setattr("bot.forge.intake.queue.sleep", lambda _: waited.append(jobs.publish(first, run)))
    verdicts.will(MORE)
    jobs.ask(issue)
    assert [job.mode for job in verdicts.jobs] == ["fix", "fix"]
    assert [github.git("rev-parse", f"{BRANCH}^")] == [each.outputs["commit"] for each in waited]


def test_an_apps_token_is_only_the_publishers(jobs, verdicts, github, issue):
    token = github.add_token("app")
    assert (jobs.ask(issue, token=token).outcome, github.pulls) == ("proven", [])
    jobs.ask(issue, approval(issue), token=token)
    (pull,) = github.pulls
    assert (pull.author, len(issue.comments)) == ("helper-app[bot]", 4)
    verdicts.will(MORE)
    jobs.ask(pull, token=token)
    assert verdicts.jobs[-1].whole


def test_an_input_that_only_the_publisher_obeys_is_refused_in_the_work_job(action, verdicts, issue):
    done = action.ask(issue, publish="false", require_approval="true")
    assert (verdicts.jobs, "Move it to the publishing job" in done.summary) == ([], True)


def test_another_base_must_be_named_to_both_jobs(github, tmp_path, verdicts, issue, waits):
    github.push("develop", MORE)
    github.git("symbolic-ref", "HEAD", "refs/heads/develop")
    jobs = ThreeJobs(github, tmp_path, workspace=github.checkout(tmp_path / "develop"))
    assert "`base-branch: develop`" in jobs.ask(issue).summary
    assert not verdicts.jobs
    verdicts.will(FIXED | {"other.py": "y = 2\n"})
    jobs.ask(issue, base_branch="develop")
    assert github.pulls[0].base == "develop"


@pytest.mark.parametrize("private", [True, False])
def test_only_a_public_repositorys_bundle_is_attested(jobs, github, private, tmp_path):
    github.private = private
    jobs(events.schedule(github), task="Tidy")
    assert read_outputs(tmp_path / "job-2/output")["attest"] == str(not private).lower()
