import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from bot.audit import events
from tests.audit.bundles import forge, hash_of, started, verdict, write_bundle
from tests.support.repos import GIT_ENV, commit, git, make_repo, write

TEXT = "".join(f"line {number}\n" for number in range(30))
CHANGE = {"a.txt": TEXT.replace("line 2\n", "fixed\n"), "old.txt": None, "nëw file.bin": b"\0\xff"}
ELSEWHERE = {"a.txt": TEXT.replace("line 25\n", "theirs\n"), "other.txt": "theirs\n"}


@dataclass
class Made:
    repo: Path
    bundle: Path


@pytest.fixture
def made(tmp_path):
    """A run that added its commit to a person's branch `work`. The clone is left on `main`."""
    repo = make_repo(tmp_path / "repo", {"a.txt": TEXT, "old.txt": "old\n"})
    git(repo, "switch", "--create", "work")
    base = commit(repo, {"person.txt": "a person's\n"})
    write(repo, CHANGE)
    git(repo, "add", "--all")
    tree = git(repo, "write-tree")
    diff = subprocess.check_output(["git", "diff", "--cached", "--binary"], cwd=repo, env=GIT_ENV)
    files = [
        events.ChangedFile(path=path, status="modified", mode="100644", blob=git(repo, "hash-object", path))
        if content
        else events.ChangedFile(path=path, status="deleted", mode=None, blob=None)
        for path, content in CHANGE.items()
    ]
    taken = events.PatchTaken(base_commit=base, tree=tree, files=files, left_out=[], findings=[])
    bundle = write_bundle(tmp_path / "bundle", [started(), taken, verdict(base_commit=base, tree=tree)], diff)
    commit(repo, {}, f"Fix\n\nGlovebox-Audit-Head: {hash_of(bundle, -2)}")
    git(repo, "switch", "main")
    return Made(repo, bundle)


@pytest.fixture
def check(audit, made):
    def run(revision="HEAD", bundle=made.bundle, repo=made.repo):
        return audit("verify", bundle, "--repo", repo, "--commit", revision)

    return run


def squash(repo, extra=None):
    git(repo, "merge", "--squash", "work")
    write(repo, extra or {})
    git(repo, "add", "--all")
    git(repo, "commit", "--no-edit")


def test_the_runs_own_commit_matches_and_its_trailer_is_an_anchor(check):
    said = check("work")
    assert said.code == 0
    assert "the very tree" in said.out
    assert "trailer vouches for records 1 to 3" in said.out


@pytest.mark.parametrize("how", ["squash", "rebase", "merge"])
def test_a_commit_matches_after_others_changed_the_same_file(check, made, how):
    commit(made.repo, ELSEWHERE)
    if how == "squash":
        squash(made.repo)
    else:
        git(made.repo, *{"rebase": ["rebase", "main", "work"], "merge": ["merge", "work"]}[how])
    objects = git(made.repo, "count-objects")

    said = check()
    assert (said.code, "a base that has moved" in said.out) == (0, True), said
    assert ("unanchored" in said.out) == (how == "merge")
    assert (git(made.repo, "count-objects"), git(made.repo, "status", "--short")) == (objects, "")


@pytest.mark.parametrize("moved", [{}, ELSEWHERE])
def test_the_files_that_differ_are_named_and_no_others(check, made, moved):
    commit(made.repo, moved)
    squash(made.repo, {"nëw file.bin": b"other", "slipped-in.sh": "x", "old.txt": "old\n"})
    said = check()
    assert (said.code, said.out.splitlines()[1:]) == (1, ["  nëw file.bin", "  old.txt", "  slipped-in.sh"])


def test_a_changed_mode_is_a_difference(check, made):
    git(made.repo, "switch", "work")
    (made.repo / "a.txt").chmod(0o755)
    git(made.repo, "commit", "--all", "--amend", "--no-edit")
    assert check().out.splitlines()[1:] == ["  a.txt"]


def test_a_log_alone_is_compared_by_its_blobs(check, made, tmp_path):
    commit(made.repo, {"other.txt": "theirs\n"})
    git(made.repo, "rebase", "main", "work")
    alone = shutil.copy(made.bundle / "audit.jsonl", tmp_path)
    assert check(bundle=alone).code == 0
    commit(made.repo, {"a.txt": "later\n"})
    assert check(bundle=alone).code == 1


def test_a_trailer_of_another_log_shows_a_forgery(check, made, tmp_path):
    forged = forge(
        made.bundle, tmp_path / "forged", lambda it: started("x") if it.type == "run_started" else it
    )
    said = check("work", forged)
    assert (said.code, "trailer" in said.out) == (1, True)


def test_a_patch_that_is_not_the_logs_is_noticed(check, made, tmp_path):
    git(made.repo, "switch", "work")
    git(made.repo, "commit", "--amend", "--message", "No trailer")
    said = check(bundle=forge(made.bundle, tmp_path / "forged", diff=b""))
    assert (said.code, "changes.patch does not give" in said.out) == (1, True)


def test_a_shallow_clone_serves_until_the_parent_is_needed(check, made, tmp_path):
    commit(made.repo, ELSEWHERE)
    squash(made.repo)
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", made.repo.as_uri(), "shallow")
    assert check("origin/work", repo=tmp_path / "shallow").code == 0
    said = check("origin/main", repo=tmp_path / "shallow")
    assert (said.code, "--unshallow" in said.err) == (2, True)


def test_bad_flags_are_refused(audit, check, made, tmp_path):
    assert check("no-such-branch").code == 2
    assert check(repo=tmp_path / "absent").code == 2
    assert audit("verify", made.bundle, "--repo", made.repo).code == 2
