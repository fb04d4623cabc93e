from pathlib import Path

import pytest

from bot.forge.client.context import Context
from bot.forge.intake.inputs import GitHubInputs
from bot.forge.intake.run_request import RunRequest
from bot.forge.intake.triggers import Request
from bot.forge.publishing import wording
from bot.forge.publishing.context import PublishContext
from bot.forge.publishing.template import filled, read_template
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.outcome import Outcome
from bot.result import Result
from sandbox.errors import BadInput
from sandbox.source import Source
from tests.support.action import FIXED
from tests.support.repos import commit, make_repo
from tests.support.stores import load_branch

OUT = Outbound(Secrets.scan({}, {}, {}))
MORE = {"more.py": "x = 1\n"}
SIGNED = "Signed-off-by: A Maintainer <maintainer@example.com>"
TEMPLATE = """<!-- Thank you!
## Not a heading
-->
## Type of change
- [x] Bug fix

## Description
<!-- Say why. -->

Fixes #123 <!-- your issue -->

## How has this been tested?

## Checklist
- [ ] I have signed the agreement
  1. [X] and read it
"""


def test_a_pull_request_follows_the_projects_rules(action, verdicts, github):
    github.push("main", {".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE})
    github.roles["ann"] = "write"
    issue = github.add_issue("Sums are wrong.")
    rules = {
        "branch_prefix": "bot/",
        "title_prefix": "fix: ",
        "commit_trailers": f"{SIGNED}\nChangelog: fixed\n",
        "labels": "bug, needs review",
        "reviewers": "@ann, outsider",
    }
    verdicts.will(FIXED, summary="It subtracted.\n\n- [x] I have signed the agreement")
    done = action.ask(issue, **rules)
    (pull,) = github.pulls
    assert (pull.head, pull.title) == ("bot/issue-1", "fix: sums are wrong")
    assert (pull.labels, pull.reviewers) == (["bug", "needs review"], ["ann"])
    assert "No review could be requested from outsider" in done.summary
    assert github.git("show", "-s", "--format=%s", pull.head) == pull.title
    assert github.git("show", "-s", "--format=%(trailers)", pull.head).endswith(f"{SIGNED}\nChangelog: fixed")
    order = ["## Proven", "## Description", "It subtracted.", "Closes #1.", "## How has", "## Checklist"]
    assert sorted(order, key=pull.body.index) == order
    assert "[x]" not in pull.body.lower()
    assert "#123" not in pull.body

    pull.labels.clear()
    pull.body = pull.body.replace("- [ ] I have", "- [x] I have")
    verdicts.will(MORE, summary="And more.")
    action.ask(issue, **rules)
    assert (github.pulls, pull.labels) == ([pull], [])
    assert "- [x] I have signed" in pull.body
    assert pull.body.index("## Description") < pull.body.index("And more.")


def test_nothing_is_signed_off_unasked_and_an_open_pull_request_keeps_its_branch_under_a_new_prefix(
    action, verdicts, github, issue
):
    action.ask(issue)
    verdicts.will(MORE)
    assert action.ask(issue, branch_prefix="bot/").outputs["branch"] == "glovebox-issue-1"
    assert "signed-off-by" not in github.git("log", "glovebox-issue-1").lower()


def test_teams_are_asked_too_and_a_refused_label_is_a_note(action, github, issue):
    github.teams.add("core")
    token = github.add_token("app")
    done = action.ask(issue, token=token, require_approval="false", reviewers="octo/core", labels="x" * 51)
    assert (done.outcome, github.pulls[0].reviewers) == ("proven", ["octo/core"])
    assert "could not be labelled" in done.summary


def test_the_report_links_someone_elses_open_pull_request_for_the_issue(action, verdicts, github, issue):
    github.add_pull("theirs", MORE, body="Fixes #1", fork="stranger")
    github.add_pull("given-up", MORE, body="Fixes #1").state = "closed"
    action.ask(issue)
    verdicts.will({})
    report = action.ask(issue).report
    assert [f"/pull/{pull.number}>" in report for pull in github.pulls] == [True, False, False]


@pytest.mark.parametrize(
    ("prefix", "issue_title", "title"),
    [
        ("", "Sums fail.", "Fix #1: Sums fail."),
        ("fix(core):", "API fails", "fix(core): API fails"),
        ("fix:", "Fix: Sums fail", "fix: sums fail"),
        ("[BUG]", "Sums fail", "[BUG] Sums fail"),
        ("fix:", "x" * 200, f"fix: {'x' * 94}…"),
    ],
)
def test_the_title_starts_with_the_prefix(prefix, issue_title, title):
    context, request = (
        Context({}, {}, "issues", {}, "octo/calc", "7"),
        Request("fix", "", "ann", "issue-1", 1),
    )
    asked = RunRequest(context, request, inputs=GitHubInputs.parse({"title-prefix": prefix}))
    publishing = PublishContext(None, None, asked, None, None, Secrets.scan({}, {}, {}))
    assert wording.proposal(publishing, issue_title, Result(Outcome.PROVEN, "So."), "").title == title


@pytest.mark.parametrize(("typed", "prefix"), [("bot", "bot-"), ("fix/bot_", "fix/bot_"), ("", "glovebox-")])
def test_a_branch_prefix_ends_in_a_separator(typed, prefix):
    assert GitHubInputs.parse({"branch-prefix": typed}).branch_prefix == prefix


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(
            ("branch-prefix", bad)
            for bad in ("my bot/", "a..b", "/a", "a//", "-a", "a.lock/", "refs/", "a/.b")
        ),
        ("title-prefix", "fix:\nmore"),
        ("commit-trailers", "Signed off by me"),
        ("commit-trailers", "Glovebox-Audit-Head: 00"),
        ("reviewers", "ann@example.com"),
    ],
)
def test_a_rule_that_github_would_refuse_is_named_before_the_run(name, typed):
    with pytest.raises(BadInput, match=f"`{name}`: expected|Glovebox's own"):
        GitHubInputs.parse({name: typed})


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("", "SUMMARY\n\nORIGIN"),
        ("* [x] Tests pass", "SUMMARY\n\nORIGIN\n\n* [ ] Tests pass"),
        ("What\n----\n**Related issue**", "What\n----\n\nSUMMARY\n\n**Related issue**\n\nORIGIN"),
        ("```\n# Summary\nFixes #\n```", "SUMMARY\n\nORIGIN\n\n```\n# Summary\nFixes #\n```"),
        ("# Breaking changes\nResolves: #(number)", "SUMMARY\n\n# Breaking changes\nORIGIN"),
    ],
)
def test_each_text_goes_where_the_template_asks_for_it_or_else_above(template, expected):
    assert filled(OUT.template(template), "SUMMARY", "ORIGIN") == expected


def committed_template(repo, folder):
    store, _ = load_branch(Source(repo), folder)
    return read_template(store, store.commit("HEAD"))


def test_the_template_is_the_committed_one_wherever_and_however_it_is_saved(tmp_path):
    repo = make_repo(tmp_path / "repo")
    assert committed_template(repo, tmp_path) == ""
    commit(repo, {"docs/Pull_Request_Template.txt": "## Änderung\r\n".encode("utf-16")})
    Path(repo, "pull_request_template.md").write_text("Not committed.")
    assert committed_template(repo, tmp_path) == "## Änderung\n"
    Path(repo, ".github").mkdir()
    Path(repo, ".github/pull_request_template.md").symlink_to("../linked.md")
    commit(repo, {"linked.md": "\ufeff## Linked\n"})
    assert committed_template(repo, tmp_path) == "## Linked\n"


def test_a_template_in_the_patch_is_not_used(action, verdicts, github, issue):
    verdicts.will(FIXED | {"pull_request_template.md": "Written by the model."})
    action.ask(issue)
    assert "Written by the model." not in github.pulls[0].body
