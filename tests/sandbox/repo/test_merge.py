"""Git's own merge as the starting point of a run, and the gate's view of its resolution."""

from dataclasses import replace

import pytest

from bot.guard.markers import conflict_findings
from bot.guard.rules import Rule
from sandbox.patch import Change, Merge, Patch
from sandbox.source import Destination, Source
from tests.sandbox.workspace.helpers import fingerprint
from tests.support.repos import commit, git, make_repo, write
from tests.support.stores import load_branch

MARKED = b"<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> glovebox-base\n"


def diverged(tmp_path, start, mine, theirs):
    repo = make_repo(tmp_path / "repo", start)
    git(repo, "checkout", "-qb", "topic")
    commit(repo, mine)
    git(repo, "checkout", "-q", "main")
    commit(repo, theirs)
    return Source(repo, "topic", into=Destination("main", merge=True))


def test_a_conflict_is_merged_with_no_driver_or_hook_and_the_same_each_time(tmp_path):
    start = {"a": "old\n", ".gitattributes": "a merge=mine conflict-marker-size=20\n"}
    source = diverged(tmp_path, start, {"a": "mine\n"}, {"a": "theirs\n", "brought": "1\n"})
    git(source.repo, "config", "merge.mine.driver", f"touch {tmp_path}/ran")
    for hook in ("pre-merge-commit", "post-merge", "reference-transaction"):
        write(source.repo, {f".git/hooks/{hook}": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
        (source.repo / ".git/hooks" / hook).chmod(0o755)
    before = fingerprint(source.repo)
    store, branch = load_branch(source, tmp_path)
    assert branch.merge.conflicts == {"a": MARKED}
    assert branch.merge.messages == ("CONFLICT (content): Merge conflict in a",)
    assert store.file(branch.start, "brought") == b"1\n"
    assert branch.before == git(source.repo, "rev-parse", "main")
    assert load_branch(source, tmp_path)[1].start == branch.start
    assert (fingerprint(source.repo), (tmp_path / "ran").exists()) == (before, False)


def test_a_branch_that_merges_cleanly_or_may_not_be_merged_is_left_alone(tmp_path):
    source = diverged(tmp_path, {"a": "old\n"}, {"a": "mine\n"}, {"b": "theirs\n"})
    head, fork = git(source.repo, "rev-parse", "topic", "main~").split()
    clean = load_branch(source, tmp_path)[1]
    commit(source.repo, {"a": "theirs\n"})
    unasked = load_branch(replace(source, into=Destination("main")), tmp_path)[1]
    assert clean == unasked
    assert (clean.start, clean.before, clean.merge) == (head, fork, None)


def test_conflicts_without_markers_are_listed_too(tmp_path):
    start = {"gone": "old\n", "image": b"\0old"}
    mine = {"gone": "mine\n", "image": b"\0mine", "place": "file\n"}
    source = diverged(tmp_path, start, mine, {"gone": None, "image": b"\0theirs", "place/in": "1\n"})
    merge = load_branch(source, tmp_path)[1].merge
    assert merge.conflicts == {"gone": b"mine\n", "image": b"\0mine", "place~HEAD": b"file\n"}
    assert any("modify/delete" in message for message in merge.messages)


BLOCKED, KEPT = [Rule.PATCH_CONFLICT_MARKERS], [Rule.PATCH_CONFLICT_KEPT]
HEADING = b"Changes\n=======\n"


@pytest.mark.parametrize(
    ("left", "edits", "rules"),
    [
        (MARKED, {"a": b"both\n"}, []),
        (MARKED, {"a": b""}, []),
        (MARKED, {}, BLOCKED),
        (MARKED, {"a": b"mine\n=======\ntheirs\n"}, BLOCKED),
        (MARKED, {"a": b"both\r\n>>>>>>> renamed\r\n"}, BLOCKED),
        (MARKED, {"a": b"", "moved": MARKED}, BLOCKED),
        (MARKED, {"a": b"both\n", "new.rst": HEADING}, []),
        (HEADING + MARKED, {"a": HEADING + b"both\n"}, []),
        (HEADING + MARKED, {"a": HEADING + b"mine\n=======\n"}, BLOCKED),
        (b"<<<<<<< data\n" + MARKED, {"a": b"<<<<<<< data\nboth\n"}, []),
        (b"mine\n", {}, KEPT),
        (b"mine\n", {"a": b""}, []),
    ],
)
def test_markers_block_and_a_conflict_left_as_it_was_is_flagged(left, edits, rules):
    changes = tuple(
        Change(path, "modified", "100644", "100644", "blob", left if path == "a" else b"", content)
        for path, content in edits.items()
    )
    patch = Patch("merge", "old", "new", changes, b"", merge=Merge("head", "base", {"a": left}))
    assert [finding.rule for finding in conflict_findings(patch)] == rules
