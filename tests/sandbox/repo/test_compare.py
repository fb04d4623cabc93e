"""A branch's changes start at its merge base, in any clone."""

import os
import subprocess

import pytest

from sandbox.errors import BadInput, Unavailable
from sandbox.repo.compare import changes_since
from sandbox.source import Remote, Source
from tests.doubles.github import GitHubDouble
from tests.sandbox.workspace.helpers import fingerprint
from tests.support.repos import GIT_ENV, commit, git, make_repo
from tests.support.stores import load_base


@pytest.fixture
def origin(tmp_path):
    """`topic` left `main` at the tag `fork`, and both have moved on."""
    repo = make_repo(tmp_path / "origin")
    commit(repo, {"shared": "1\n"})
    git(repo, "tag", "fork")
    git(repo, "checkout", "-qb", "topic")
    commit(repo, {"mine": "1\n"})
    commit(repo, {"image": b"\0\1"})
    git(repo, "checkout", "-q", "main")
    commit(repo, {"theirs": "1\n"})
    return repo


def shallow_clone(origin):
    git(
        origin.parent, "clone", "-q", "--depth=1", "--no-single-branch", "--no-tags", origin.as_uri(), "clone"
    )
    return origin.parent / "clone"


def lengthen(repo, branch, count):
    header = f"commit refs/heads/{branch}\ncommitter T <t@example.com> 2000000000 +0000\ndata 0\n"
    stream = f"{header}from refs/heads/{branch}^0\n\n" + f"{header}\n" * (count - 1)
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=repo, env=GIT_ENV, input=stream.encode(), check=True
    )


def rebuilt(changes, folder):
    """The paths and the tree that the diff gives on the returned source."""
    patch = load_base(changes.source, folder).apply(changes.diff)
    return patch.paths, patch.tree


@pytest.mark.parametrize("ahead", [1, 1100])
@pytest.mark.parametrize("shallow", [False, True])
def test_the_diff_starts_at_the_merge_base_and_the_clone_is_untouched(origin, tmp_path, shallow, ahead):
    lengthen(origin, "main", ahead)
    repo, topic = (shallow_clone(origin), "origin/topic") if shallow else (origin, "topic")
    before = fingerprint(repo)
    changes = changes_since(Source(repo, topic, trusted="main"), "main", os.environ)
    assert changes.merge_base == git(origin, "rev-parse", "fork")
    assert changes.source.trusted == git(origin, "rev-parse", "main")
    assert rebuilt(changes, tmp_path) == (("image", "mine"), git(origin, "rev-parse", "topic^{tree}"))
    assert fingerprint(repo) == before


def test_a_forks_head_is_fetched(origin, tmp_path):
    with GitHubDouble(tmp_path, origin) as github:
        pull = github.add_pull("patch-1", {"new.py": "x = 1\n"}, fork="stranger")
        fork = github.branches["main"]
        main = github.push("main", {"later": "1\n"})
        clone, ref = github.checkout(tmp_path / "clone"), f"refs/pull/{pull.number}/head"
        source = Source(clone, ref, remote=Remote(github.clone_url, (ref,), github.token))
        changes = changes_since(source, "HEAD", os.environ)
        assert (changes.merge_base, changes.head, changes.source.trusted) == (fork, pull.head_sha, main)
        assert rebuilt(changes, tmp_path)[0] == ("new.py",)
        with pytest.raises(Unavailable, match="refs/pull/99/head could not be fetched"):
            changes_since(
                Source(clone, ref, remote=Remote(github.clone_url, ("refs/pull/99/head",), github.token)),
                "HEAD",
                os.environ,
            )


def test_an_unknown_ref_is_named(origin):
    clone = shallow_clone(origin)
    with pytest.raises(BadInput, match="has no commit mian"):
        changes_since(Source(clone), "mian", os.environ)
    with pytest.raises(BadInput) as refusal:
        changes_since(Source(clone, "topic"), "main", os.environ)
    assert refusal.value.fix == "Write `origin/topic`."


def test_a_shallow_clone_with_nowhere_to_fetch_from_says_what_to_run(origin):
    clone = shallow_clone(origin)
    git(clone, "config", "--unset", "remote.origin.url")
    with pytest.raises(BadInput, match="too shallow") as refusal:
        changes_since(Source(clone, "origin/topic"), "main", os.environ)
    assert "--unshallow" in refusal.value.fix


def test_unrelated_histories_are_refused(origin):
    git(origin, "checkout", "-q", "--orphan", "pages")
    commit(origin, {"index.html": ""})
    with pytest.raises(BadInput, match="no history in common"):
        changes_since(Source(origin), "main", os.environ)
