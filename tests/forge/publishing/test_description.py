import pytest

from bot.forge.client import markers
from bot.forge.client.markers import Marker
from bot.forge.publishing.description import Proposal, first, renewed, summary_part
from tests.support.action import FIXED

MORE = {"more.py": "x = 1\n"}
FIRST_RELEASE = """<!-- glovebox:1 {"kind": "pull", "run": "7"} -->
## Proven

Old verdict.

<!-- /glovebox -->

### The model's summary

> Old summary.
>
> Old, too.

Closes #1. The evidence is in Glovebox's report, below.

A person's remark."""


def proposal(age):
    summary = f"### The model's summary\n\n> {age} summary."
    verdict = f"## {age}\n\n{age} verdict.\n\n```\n{age} failure\n```"
    return Proposal("Title", verdict, f"{summary_part(summary)}\n\nCloses #1.", summary)


OLD = first(Marker("pull", "7"), proposal("Old"))


def renew(text):
    return renewed(text, Marker("pull", "8"), proposal("New"))


def test_an_untouched_description_becomes_the_one_that_a_new_pull_request_would_have():
    assert renew(OLD) == renew(OLD.replace("\n", "\r\n")) == first(Marker("pull", "8"), proposal("New"))


@pytest.mark.parametrize("at", range(len(OLD.split("\n")) + 1))
def test_what_a_person_adds_stays_wherever_it_is(at):
    lines, remark = OLD.split("\n"), "Try this:\n\n~~~\nmake\n~~~"
    once = renew("\n".join([*lines[:at], remark, *lines[at:]]))
    assert once.count(remark) == 1
    assert "Old" not in once
    assert markers.split(once)[1].run == "8"
    assert renew(once) == once


@pytest.mark.parametrize("removed", ["<!-- /glovebox -->", "<!-- /glovebox-summary -->"])
def test_without_an_end_marker_only_gloveboxs_own_lines_go(removed):
    text = renew(f"{OLD.replace(removed, '')}\n\nMine.")
    assert text.endswith("Closes #1.\n\nMine.")
    assert ("Old" in text, "New verdict." in text, "New summary." in text) == (False, True, True)


def test_a_summary_that_a_person_replaced_is_theirs():
    text = renew(OLD.replace(summary_part(proposal("Old").summary), "My own words."))
    assert ("My own words." in text, "summary." in text) == (True, False)


def test_a_run_without_a_summary_keeps_the_old_one_for_the_next_run_to_replace():
    text = renewed(OLD, Marker("pull", "8"), Proposal("Title", "## New", ""))
    assert "Old summary." in text
    assert "Old" not in renew(text)


def test_a_description_of_the_first_release_is_renewed():
    text = renew(FIRST_RELEASE)
    assert "Old" not in text
    assert "New summary." in text
    assert text.endswith("Closes #1. The evidence is in Glovebox's report, below.\n\nA person's remark.")


def test_a_follow_up_on_the_pull_request_renews_it_and_respects_a_persons_edits(
    action, verdicts, github, issue
):
    verdicts.will(FIXED, summary="The first time.")
    action.ask(issue)
    (pull,) = github.pulls
    pull.body, pull.draft = f"Do not merge before Monday.\r\n\r\n{pull.body}", True
    verdicts.will(MORE, summary="Both times.\n\n```\nnpm i @babel/core\n```")
    done = action.ask(pull)
    assert pull.body.startswith("Do not merge before Monday.\n")
    assert ("The first time." in pull.body, "Both times." in pull.body) == (False, True)
    assert "npm i @babel/core" in pull.body
    assert pull.draft
    assert "a person made it one" in done.summary


@pytest.mark.parametrize(
    ("earlier", "later", "pushed"),
    [
        ("inconclusive", "inconclusive", True),
        ("inconclusive", "tests_failed", False),
        ("proven", "untested", False),
    ],
)
def test_asked_on_its_own_pull_request_glovebox_adds_to_a_draft_but_makes_nothing_worse(
    action, verdicts, github, issue, earlier, later, pushed
):
    verdicts.will(FIXED, earlier)
    verdicts.will(MORE, later)
    action.ask(issue)
    assert bool(action.ask(github.pulls[0]).outputs["commit"]) is pushed
