import threading
from itertools import accumulate, islice

import pytest

from bot.audit import events as log
from bot.forge.publishing import live
from tests.doubles.github import events, faults
from tests.support.action import FIXED
from tests.support.boxes import eventually


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(live, "FIRST_EDIT_SECONDS", ())
    monkeypatch.setattr(live, "EDIT_SECONDS", 0.02)
    monkeypatch.setattr(live, "STOP_POLL_SECONDS", 0.02)


def take_a_step(run_context):
    plan = [log.PlanItem(text="Read", status="done"), log.PlanItem(text="Ask @team", status="in_progress")]
    run_context.log.append(log.NotebookChanged(plan=plan, notes="Older.\nIt *subtracts*, @team."))
    run_context.log.append(log.ModelRetried(attempt=1, cause="Overloaded.", wait_seconds=0, cost_usd=0.25))
    call = {"id": "1", "tool": "grep", "arguments": {"pattern": "add"}, "errors": []}
    run_context.log.append(log.CallDecided(**call, allowed=True, rule="", reason=""))


def polls(github):
    return [request for request in github.requests if "since" in request.query]


def wait_for_polls(github, more):
    count = len(polls(github))
    eventually(lambda: len(polls(github)) >= count + more)


def test_no_hour_holds_more_than_60_edits_with_the_final_one():
    times = list(accumulate(islice(live.edit_delays(), 400)))
    assert max(sum(start <= time <= start + 3600 for time in times) for start in times) + 1 <= 60


def test_one_comment_shows_the_plan_the_step_and_the_cost(action, verdicts, github, issue, quick):
    shown = []

    def work(run_context):
        take_a_step(run_context)
        eventually(lambda: "grep" in issue.comments[1].body)
        edits = len(issue.comments[1].history)
        wait_for_polls(github, 3)
        shown.extend([issue.comments[1].body, len(issue.comments[1].history) - edits])

    verdicts.will(FIXED, meanwhile=work)
    action.ask(issue)
    body, idle_edits = shown
    assert "- [x] Read\n- [ ] Ask @\u200bteam ← now\n\n" in body
    assert "note: It \\*subtracts\\*, @\u200bteam.\n\nStep 1: `grep add`\n\n$0.25 of $5.00" in body
    assert (idle_edits, len(issue.comments)) == (0, 2)
    assert issue.comments[0].reactions == [("github-actions[bot]", "eyes")]


def test_an_edit_that_hangs_does_not_hold_up_the_run(action, verdicts, github, issue, quick, monkeypatch):
    hanging, release = threading.Event(), threading.Event()
    monkeypatch.setattr(live.ProgressComment, "refresh", lambda _: (hanging.set(), release.wait()))
    verdicts.will(FIXED, meanwhile=lambda _: hanging.wait())
    assert action.ask(issue).outcome == "proven"
    release.set()


def test_only_a_maintainers_stop_ends_the_run(action, verdicts, github, issue, quick):
    github.add_comment(issue, "/agent stop")  # for an earlier run
    ignored = []

    def work(run_context):
        for body, author in [("/agent stop", "stranger")] * 150 + [("> /agent stop", "maintainer")]:
            github.add_comment(issue, body, author)
        wait_for_polls(github, 4)
        ignored.append(not run_context.switch.tripped)
        github.fail(faults.server_error, on="GET /permission$")
        github.add_comment(issue, "/agent stop")
        eventually(lambda: run_context.switch.tripped)

    verdicts.will(FIXED, meanwhile=work)
    done = action.ask(issue)
    assert ignored == [True]
    assert (done.outcome, github.pulls, bool(done.patch)) == ("stopped", [], True)
    assert "stopped by maintainer" in issue.comments[-1].body
    assert 304 in {request.status for request in polls(github)}
    assert sum("/stranger/" in request.path for request in github.requests) == 1


def test_a_stop_ends_a_queued_run_but_not_its_re_run(action, verdicts, github, issue):
    event, run = events.command(github, issue), github.add_run()
    github.add_comment(issue, "/agent stop")
    assert (action(event, run=run).outcome, verdicts.jobs) == ("stopped", [])
    run.attempt = 2
    assert action(event, run=run).outcome == "proven"
