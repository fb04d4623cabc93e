"""Bundles of earlier releases replay with today's tools and rules."""

import pytest

from bot.audit.bundle import open_verified
from bot.proof.rules import RULES
from tests.audit.bundles import FIXTURES, RELEASED, V1, forge
from tests.support.repos import git


@pytest.fixture
def replay(audit, tmp_path):
    def run(bundle, made_from=None):
        clone = tmp_path / "my clone"
        if not clone.exists():
            git(tmp_path, "clone", str((made_from or bundle).with_suffix(".gitbundle")), clone.name)
        said = audit("replay", bundle, "--repo", clone, "--sandbox", "bubblewrap")
        assert git(clone, "status", "--short") == ""
        return said

    return run


def changed(kind, **fields):
    return lambda event: event.model_copy(update=fields) if event.type == kind else event


@pytest.mark.parametrize("kept", RELEASED, ids=lambda path: path.name)
def test_each_releases_run_gives_the_same_tree_and_verdict(replay, kept):
    said = replay(kept)
    with open_verified(kept) as bundle:
        assert (said.code, f"proven, tree {bundle.result['tree']}" in said.out) == (0, True), said
        assert ("the rules were version" in said.out) == (bundle.verdict.rules != RULES)


def test_a_flipped_expectation_that_the_first_release_called_proven_gets_both_verdicts(replay):
    said = replay(FIXTURES / "first-release-flipped")
    headline, recorded, today = said.out.splitlines()[:3]
    assert (said.code, headline) == (1, "NOT REPRODUCED: the rules have changed."), said
    assert ("proven" in recorded, "tests_passed" in today) == (True, True)


def test_the_same_difference_under_todays_rules_is_not_excused(replay, tmp_path):
    kept = FIXTURES / "first-release-flipped"
    said = replay(forge(kept, tmp_path / "forged", changed("verdict_reached", rules=RULES)), kept)
    assert (said.code, "have changed" in said.out.splitlines()[0]) == (1, False), said


def test_files_that_the_first_release_wrote_differently_are_no_mismatch(replay):
    said = replay(FIXTURES / "first-release-converted")
    assert (said.code, said.out.splitlines()[0]) == (1, "NOT REPRODUCED: the tools have changed."), said


def false_edit(event):
    if event.type == "call_decided" and event.arguments.get("new_string") == "total += int(":
        return event.model_copy(update={"arguments": event.arguments | {"new_string": "total +=  int("}})
    return event


def false_pass(event):
    if event.type == "run_started":
        return event.model_copy(update={"settings": event.settings | {"test-command": ["false"]}})
    return changed("tests_ran", command="false")(event)


@pytest.mark.parametrize("lie", [false_edit, false_pass])
def test_an_old_release_does_not_excuse_a_false_record(replay, tmp_path, lie):
    said = replay(forge(V1, tmp_path / "forged", lie), V1)
    assert (said.code, "have changed" in said.out.splitlines()[0]) == (1, False), said


def test_a_bundle_of_a_later_release_asks_for_an_upgrade(replay, tmp_path):
    said = replay(forge(V1, tmp_path / "later", changed("verdict_reached", rules=RULES + 1)), V1)
    assert (said.code, "Upgrade Glovebox" in said.err) == (2, True)
