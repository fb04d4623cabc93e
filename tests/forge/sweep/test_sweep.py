"""A sweep's first and last jobs, through the entry point."""

import io
import itertools
import json
import math
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import entrypoint
from bot.forge import sweep
from bot.forge.client.markers import Marker
from bot.forge.publishing import live
from bot.forge.sweep import size as sweep_size
from bot.forge.sweep.backlog import TRIAGED, LeftOut
from tests.doubles.github import events, faults
from tests.support.action import read_outputs
from tests.support.needs import ROOT

LABEL = "agent-backlog"
BOT = "github-actions[bot]"
WORKFLOW = yaml.safe_load((ROOT / "workflows" / "sweep.yml").read_text())


@pytest.fixture
def step(github, tmp_path):
    """Run a step with only the permissions that the shipped workflow gives its job."""

    def run(name, run=None, status=0, **inputs):
        job = WORKFLOW["jobs"]["plan" if name == "sweep" else "summary"]
        typed = {key.replace("_", "-"): value for key, value in inputs.items()}
        typed["github-token"] = github.add_token(scopes=job["permissions"])
        environ = github.environ(events.schedule(github), tmp_path, run) | {
            "GLOVEBOX_INPUTS": json.dumps(typed)
        }
        assert entrypoint.main([name], environ) == status
        summary = Path(environ["GITHUB_STEP_SUMMARY"]).read_text()
        return read_outputs(environ["GITHUB_OUTPUT"]) | {"summary": summary}

    return run


def taken(outputs):
    return [job["issue"] for job in json.loads(outputs["matrix"])["include"]]


def ran(github, issue, outcome, author=BOT):
    github.add_comment(issue, f"{Marker('status', '7', outcome)}\nA report.", author)


def relabel(github, issue, by="maintainer"):
    github.remove_label(issue, LABEL)
    github.add_label(issue, LABEL, by)


def bundle(**result):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("result.json", json.dumps({"cost_usd": 0.5, "pull_request_url": None} | result))
    return buffer.getvalue()


def test_each_labelled_open_issue_becomes_a_job_with_its_limits_and_the_time_of_its_label(github, step):
    wanted = github.add_issue(labels=["bug", "Agent-Backlog"], author=None, body=None)
    github.add_issue(labels=["bug"])
    github.add_issue(labels=[LABEL]).state = "closed"
    github.add_label(github.add_pull("topic", {"a": "b"}), LABEL)
    outputs = step("sweep", max_cost_usd="$1.50", max_parallel="2")
    job = {"issue": 1, "as-of": wanted.events[1].created_at, "max-cost-usd": "1.50", "max-minutes": "20"}
    assert (json.loads(outputs["matrix"]), outputs["count"], outputs["max-parallel"]) == (
        {"include": [job]},
        "1",
        "2",
    )


def merged_and_reopened(github, issue):
    github.merge(github.add_pull("topic", {"a": "b"}, body="Fixes #1"))


def lock(github, issue):
    issue.locked = True


@pytest.mark.parametrize(
    ("happens", "why"),
    [
        (lambda gh, issue: gh.add_pull("topic", {"a": "b"}, body="Fixes #1"), LeftOut.HAS_FIX),
        (lambda gh, issue: gh.add_pull("glovebox-issue-1", {"a": "b"}), LeftOut.HAS_FIX),
        (lambda gh, issue: gh.add_pull("glovebox-issue-1", {"a": "b"}, fork="stranger"), None),
        (lambda gh, issue: gh.add_pull("topic", {"a": "b"}, body="Like #1. Fixes #11"), None),
        (
            lambda gh, issue: gh.add_pull("bot/issue-1", {"a": "b"}, body=str(Marker("pull", "7"))),
            LeftOut.HAS_FIX,
        ),
        (lambda gh, issue: gh.add_pull("my-issue-1", {"a": "b"}), None),
        (lambda gh, issue: gh.unreadable.append(gh.add_pull("topic", {"a": "b"}, body="Fixes #1")), None),
        (lambda gh, issue: gh.unreadable.append(gh.add_comment(issue, "A report?")), LeftOut.UNREADABLE),
        (merged_and_reopened, None),
        (lambda gh, issue: gh.edit(issue, "Do something else."), LeftOut.EDITED),
        (lambda gh, issue: gh.edit(issue, title="Do something else"), LeftOut.EDITED),
        (lambda gh, issue: (gh.edit(issue, "New."), gh.add_label(issue, "bug")), LeftOut.EDITED),
        (lambda gh, issue: (gh.edit(issue, "New."), relabel(gh, issue)), None),
        (lambda gh, issue: gh.add_comment(issue, "Me too.", "stranger"), None),
        (lambda gh, issue: relabel(gh, issue, by="sorter"), LeftOut.UNVOUCHED),
        (lambda gh, issue: relabel(gh, issue, by="maintainer[bot]"), LeftOut.UNVOUCHED),
        (lambda gh, issue: relabel(gh, issue, by=None), LeftOut.UNVOUCHED),
        (lock, LeftOut.LOCKED),
        (lambda gh, issue: ran(gh, issue, "no_change"), LeftOut.TRIED),
        (lambda gh, issue: ran(gh, issue, None), LeftOut.TRIED),
        (lambda gh, issue: ran(gh, issue, "limit", author="maintainer"), LeftOut.TRIED),
        (lambda gh, issue: ran(gh, issue, "no_change", author="stranger"), None),
        (lambda gh, issue: (ran(gh, issue, "limit"), relabel(gh, issue)), None),
        (lambda gh, issue: [ran(gh, issue, "error") for _ in range(2)], None),
        (lambda gh, issue: [ran(gh, issue, "error") for _ in range(3)], LeftOut.FAILING),
    ],
)
def test_an_issue_is_left_out_only_for_a_reason(github, step, happens, why):
    github.roles["sorter"] = "triage"
    happens(github, github.add_issue(labels=[LABEL]))
    plan = json.loads(step("sweep")["plan"])
    assert (plan["issues"], plan["left_out"]) == (([], {why.value: [1]}) if why else ([1], {}))


def test_an_issue_that_github_cannot_return_does_not_stop_the_sweep(github, step):
    github.unreadable.append(github.add_issue(labels=[LABEL]))
    github.add_issue(labels=[LABEL])
    assert taken(step("sweep")) == [2]


def test_the_budget_takes_the_oldest_issues_and_one_whose_run_failed_goes_last(github, step):
    issues = [github.add_issue(labels=[LABEL]) for _ in range(5)]
    ran(github, issues[0], "error")
    assert taken(step("sweep", budget_usd="0.3", max_cost_usd="0.1")) == [2, 3, 4]


def test_a_backlog_of_a_hundred_drains_over_several_sweeps_that_each_fit_the_hour(github, step):
    for _ in range(100):
        github.add_issue(labels=[LABEL])
    sweeps = []
    while True:
        github.rate_remaining, before = 1000, len(github.requests)
        if not (numbers := taken(step("sweep", budget_usd="1000"))):
            break
        assert len(github.requests) - before <= 8
        sweeps.append(numbers)
        for number in numbers:
            ran(github, github.issues[number], "no_change")
    assert list(itertools.chain(*sweeps)) == list(range(1, 101))
    assert len(sweeps) == 10


def test_a_sweep_shrinks_to_what_is_left_of_the_hour(github, step):
    for _ in range(3):
        github.add_issue(labels=[LABEL])
    github.rate_remaining = 300
    assert taken(step("sweep")) == [1]
    github.rate_remaining = 100
    outputs = step("sweep")
    assert outputs["count"] == "0"
    assert "hourly limit on requests" in step("sweep-summary", plan=outputs["plan"])["summary"]


def test_a_server_without_limits_leaves_only_the_budget(github, step):
    for _ in range(20):
        github.add_issue(labels=[LABEL])
    github.fail(faults.status(404, "Rate limiting is not enabled."), on="GET /rate_limit")
    outputs = step("sweep", budget_usd="45", max_parallel="50")
    assert (outputs["count"], outputs["max-parallel"]) == ("18", "6")


@settings(derandomize=True, database=None, max_examples=50)
@given(minutes=st.floats(0.1, 360), limit=st.sampled_from([1000, 5000, 15_000]), used=st.floats(0, 1))
def test_runs_that_edit_as_often_as_they_can_stay_inside_the_limits(minutes, limit, used):
    times = itertools.accumulate(live.edit_delays())
    edits = len(list(itertools.takewhile(lambda seconds: seconds <= 60 * min(minutes, 60), times)))
    remaining = math.floor(limit * (1 - used))
    runs = sweep_size.size_sweep(
        Decimal(9999), Decimal(1), minutes, sweep_size.Allowance(limit, remaining)
    ).runs
    assert runs * (sweep_size.RUN_WRITES + edits) <= 500
    assert runs * (sweep_size.RUN_WRITES + sweep_size.RUN_READS + 2 * edits) <= remaining


@pytest.mark.parametrize(
    "inputs", [{"budget_usd": "lots"}, {"max_cost_usd": "0"}, {"max_minutes": "-1"}, {"budget_usd": "2"}]
)
def test_a_bad_number_is_named_before_any_request(github, step, inputs, capsys):
    step("sweep", status=2, **inputs)
    assert next(iter(inputs)).replace("_", "-") in capsys.readouterr().out
    assert not github.requests


def test_one_table_holds_every_issue(github, step):
    issues = [github.add_issue(labels=[LABEL]) for _ in range(6)]
    github.edit(issues[5], "Changed.")
    run, pull = github.add_run("schedule"), f"{github.url}/octo/calc/pull/9"
    plan = step("sweep", run, budget_usd="10")["plan"]
    github.add_artifact(run, bundle(outcome="error"), f"glovebox-{run.id}-1-issue-1")
    github.add_artifact(run, bundle(outcome="needs_input", cost_usd=0.25), f"glovebox-{run.id}-1-issue-2")
    github.add_artifact(run, b"not a zip", f"glovebox-{run.id}-1-issue-3")
    github.add_artifact(run, bundle(outcome="proven", pull_request_url=pull), f"glovebox-{run.id}-2-issue-1")

    outputs = step("sweep-summary", run, plan=plan)
    rows = [re.sub(r"\]\(.*?\)|\[", "", line).split(" | ") for line in outputs["summary"].splitlines()[6:]]
    assert [row[:4] for row in rows[:2]] == [
        ["| #1", "`proven`", "#9", "$1.00"],  # with the job's first, failed attempt
        ["| #2", "`needs_input`", "", "$0.25"],
    ]
    assert [(row[0], row[3]) for row in rows[2:]] == [
        ("| #3", "?"),
        ("| #4", "?"),
        ("| #5", ""),
        ("| #6", ""),
    ]
    assert "budget allows no more" in rows[4][1]
    assert LeftOut.EDITED.value in rows[5][1]
    assert outputs["cost-usd"] == "1.25"


def test_an_empty_backlog_and_a_mangled_plan_are_each_one_sentence(step, capsys):
    assert "No open issue" in step("sweep-summary", plan=step("sweep")["plan"])["summary"]
    step("sweep-summary", status=2, plan="")
    assert "`plan`" in capsys.readouterr().out


def test_the_action_declares_the_defaults_that_the_code_has():
    inputs = yaml.safe_load((ROOT / "sweep" / "action.yml").read_text())["inputs"]
    assert {
        name: each["default"] for name, each in inputs.items() if name != "github-token"
    } == sweep.DEFAULTS


def triaged(github, issue):
    if TRIAGED in issue.labels:
        github.remove_label(issue, TRIAGED, BOT)
    github.add_label(issue, TRIAGED, BOT)


@pytest.mark.parametrize(
    ("since", "again"),
    [
        (lambda github, issue: None, False),
        (lambda github, issue: github.add_comment(issue, "Thanks.", "maintainer"), False),
        (lambda github, issue: github.add_comment(issue, "It needs floats.", issue.author), True),
        (lambda github, issue: github.edit(issue, "It needs floats."), True),
        (relabel, True),
        (lambda github, issue: (github.edit(issue, "Floats."), triaged(github, issue)), False),
        (lambda github, issue: (github.edit(issue, "Floats."), ran(github, issue, "not_reproduced")), False),
    ],
)
def test_an_issue_is_triaged_again_only_if_it_has_changed_and_after_the_new_ones(github, step, since, again):
    old, new = (github.add_issue(labels=[LABEL]) for _ in range(2))
    triaged(github, old)
    since(github, old)
    outputs = step("sweep", command="reproduce")
    assert taken(outputs) == [new.number, *[old.number] * again]
    assert not again or json.loads(outputs["matrix"])["include"][1]["as-of"] == old.updated_at


def test_a_reproduced_issue_still_waits_for_its_fix(github, step):
    ran(github, github.add_issue(labels=[LABEL]), "reproduced")
    assert taken(step("sweep")) == [1]


def test_a_run_in_three_jobs_fits_its_allowance_and_is_counted_once_though_published_twice(
    jobs, github, step
):
    issue, event = github.add_issue(labels=[LABEL]), events.schedule(github)
    run = github.add_run("schedule")
    plan = step("sweep", run)["plan"]
    github.requests.clear()
    done = jobs(event, run=run, issue=issue.number, as_of=issue.updated_at)
    counted = [each for each in github.requests if each.path.startswith("/repos/")]
    writes = sum(each.method != "GET" for each in counted)
    assert writes <= sweep_size.RUN_WRITES
    assert len(counted) < sweep_size.requests(minutes=0)  # it reads more than one job, and edits no progress
    run.attempt = 2
    jobs.publish(event, run, issue=issue.number)
    summary = step("sweep-summary", run, plan=plan)["summary"]
    assert re.search(
        rf"`proven` \| \[#2\]\({done.outputs['pull-request-url']}\).*{github.artifacts[-1].id}", summary
    )
