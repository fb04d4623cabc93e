"""Fail each request of a run in turn. The patch is in the bundle, and nothing is published twice.

A sandbox for every case would take minutes, so the GitHub cases reuse the Result of one real run.
"""

import itertools
import re
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import pytest

import bot.run
from bot.audit.bundle import open_verified
from bot.forge.client import markers
from bot.forge.sweep import size as sweep_size
from bot.result import Result
from tests.doubles.github import GitHubDouble, events, faults
from tests.doubles.model import ModelDouble, broken, call, error, rate_limited, say
from tests.support.action import Action, conclude
from tests.support.repos import FIX, REGRESSION_TEST, commit, git, make_repo
from tests.support.runs import PYTEST, first_only

SCRIPT = (call("edit_file", **FIX), call("write_file", **REGRESSION_TEST), say("add() now adds."))
pytestmark = pytest.mark.xdist_group("fault sweep")  # so that the real run is made once
REMARK = "A person's remark."


def on_an_issue(github):
    issue = github.add_issue()
    return issue, events.command(github, issue), {}


def on_a_pull_request(github):
    """Its head is the commit that the real run tested, with a branch of its own as the base."""
    github.git("branch", "topic")
    github.git("branch", "release", "HEAD~")
    pull = github.add_pull("topic", base="release")
    github.add_thread(pull, "calc.py", 2, "This subtracts.")
    github.add_check(pull.head_sha, "test", log="FAILED test_sum")
    return pull, events.command(github, pull), {}


def on_its_own_pull_request(github):
    """A follow-up, which also reads the issue, renews the description and marks the draft ready."""
    github.add_issue()
    github.git("branch", "glovebox-issue-1")
    github.git("branch", "release", "HEAD~")
    body = f"{markers.Marker('pull', '7')}\n## Tests failed\n\n<!-- /glovebox -->\n\n{REMARK}"
    pull = github.add_pull(
        "glovebox-issue-1", base="release", body=body, author="github-actions[bot]", draft=True
    )
    return pull, events.command(github, pull), {}


def in_a_sweep(github):
    issue = github.add_issue(labels=["agent-backlog"])
    return issue, events.schedule(github), {"issue": issue.number, "as_of": issue.updated_at}


@dataclass
class Real:
    source: object
    result: Result
    requests: list


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder, results = tmp_path_factory.mktemp("real"), []
    source = make_repo(folder / "source")
    commit(source, {"NOTES": "A second commit, for a pull request to hold.\n"})
    git(source, "update-ref", "refs/remotes/origin/main", "HEAD")  # it serves as the checkout too

    def keep(job, run_context):
        results.append(bot.run.run(job, run_context))
        return results[-1]

    with (
        GitHubDouble(folder, source) as github,
        ModelDouble(SCRIPT) as model,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr("bot.steps.action.run", keep)
        # A slow machine would add progress edits and polls to the count.
        patch.setattr("bot.forge.publishing.live.repeating", lambda *_: nullcontext())
        _, event, inputs = in_a_sweep(github)
        assert Action(github, folder, model.environ)(event, test_command=PYTEST, **inputs).outcome == "proven"
    return Real(source, *results, github.requests)


@pytest.fixture
def repo(real):
    return real.source


@pytest.fixture
def play(real, tmp_path, monkeypatch, waits):
    """One run of a scene on a GitHub of its own, with faults from `breaks`. Checks what must always hold."""
    worked, numbers = [], itertools.count()
    monkeypatch.setattr(
        "bot.steps.action.run",
        lambda job, run_context: worked.append(job) or conclude(real.result, run_context),
    )

    def run(scene, breaks=lambda github: None):
        worked.clear()
        folder = tmp_path / str(next(numbers))
        with GitHubDouble(folder, real.source) as github:
            thread, event, inputs = scene(github)
            breaks(github)
            finished = Action(github, folder, workspace=real.source)(event, test_command=PYTEST, **inputs)
            if worked:
                assert_safe(github, finished, real.result.patch)
            return github, thread, finished

    return run


def assert_safe(github, finished, patch):
    with open_verified(finished.out) as bundle:
        assert bundle.diff == patch.diff
    assert len(github.pulls) <= 1
    for issue in github.issues.values():
        assert sum(markers.is_marked(comment.body) for comment in issue.comments) <= 1


def assert_delivered(github, thread, finished, patch):
    assert (finished.exit_code, finished.outcome) == (0, "proven")
    [pull] = github.pulls
    assert github.git("rev-parse", f"{pull.head}^", f"{pull.head}^{{tree}}").split() == [
        patch.base,
        patch.tree,
    ]
    assert finished.result["commit"] == github.branches[pull.head]
    assert finished.result["pull_request_url"].endswith(f"/pull/{pull.number}")
    for issue in (thread, pull):
        assert markers.read(issue.comments[-1].body).head == finished.result["audit_head"]


@contextmanager
def naming(case):
    try:
        yield
    except BaseException as failure:
        failure.add_note(f"The fault was at {case}.")
        raise


@pytest.mark.parametrize(
    ("scene", "fault"),
    first_only(
        [
            (on_an_issue, faults.dropped),
            (on_an_issue, faults.server_error),
            (on_an_issue, faults.rate_limit),
            (on_a_pull_request, faults.server_error),
            (on_a_pull_request, faults.rate_limit),
            (on_its_own_pull_request, faults.dropped),
        ]
    ),
)
def test_any_one_github_request_may_fail_and_the_fix_is_still_delivered(play, real, scene, fault):
    clean, *_ = play(scene)
    for nth, request in enumerate(clean.requests, 1):
        with naming(f"request {nth}, {request}"):
            github, thread, finished = play(scene, lambda github, nth=nth: github.fail(fault, nth=nth))
            assert github.requests[nth - 1].status in (502, 403, None)
            assert_delivered(github, thread, finished, real.result.patch)
            if scene is on_its_own_pull_request:
                assert (thread.draft, thread.body.count("## Proven"), thread.body.count(REMARK)) == (
                    False,
                    1,
                    1,
                )


@pytest.mark.parametrize("scene", first_only([on_an_issue, on_its_own_pull_request]))
def test_github_may_go_down_for_good_at_any_request_and_no_work_is_lost(play, scene):
    clean, *_ = play(scene)
    for nth, request in enumerate(clean.requests, 1):

        def outage(github, nth=nth):
            github.fail(faults.error_after_effect, nth=nth)
            github.fail(faults.server_error, nth=nth + 1, times=sys.maxsize)

        with naming(f"request {nth}, {request}"):
            github, _, finished = play(scene, outage)
            assert finished.exit_code in (0, 3)
            assert finished.exit_code or finished.result["commit"] in github.branches.values()


def test_the_stand_in_sends_what_the_real_run_sent_and_a_sweep_allows_for_it(play, real):
    def shapes(requests):
        return [re.sub("[0-9a-f]{40}", "SHA", str(request)) for request in requests]

    assert shapes(play(in_a_sweep)[0].requests) == shapes(real.requests)
    writes = sum(request.method != "GET" for request in real.requests)
    assert writes <= sweep_size.RUN_WRITES
    assert len(real.requests) - writes < sweep_size.RUN_READS  # the summary reads its bundle


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("bot.agent.model.Model._sleep", lambda self, seconds: None)


def test_each_model_request_may_fail_in_each_way(whole_action, github, issue, model, real, impatient):
    for step in SCRIPT:
        model.play(error(500), rate_limited(), broken("cut", step), step)
    finished = whole_action.ask(issue, test_command=PYTEST)
    assert len(finished.events("model_retried")) == 3 * len(SCRIPT)
    assert_safe(github, finished, real.result.patch)
    assert_delivered(github, issue, finished, real.result.patch)


def test_the_model_may_go_down_for_good_and_its_work_is_kept(
    whole_action, github, issue, model, real, impatient
):
    model.play(*SCRIPT[:-1])
    model.then = error(500)
    finished = whole_action.ask(issue, test_command=PYTEST)
    assert (finished.exit_code, github.pulls) == (3, [])
    assert_safe(github, finished, real.result.patch)
    assert markers.read(issue.comments[-1].body).resumable
