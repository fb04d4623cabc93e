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
    def run(revision="HEAD", bundle=made.bundle, repo=made.repo, head=None):
        anchor = ["--head", head] if head else []
        return audit("verify", bundle, "--repo", repo, "--commit", revision, *anchor)

    return run


def squash(repo, extra=None):
    git(repo, "merge", "--squash", "work")
    write(repo, extra or {})
    git(repo, "add", "--all")
    git(repo, "commit", "--no-edit")


def land(repo, how):
    """Bring `work` into `main` as each of GitHub's buttons does."""
    if how == "squash":
        squash(repo)
    elif how == "merge":
        git(repo, "merge", "--no-ff", "work")
    else:
        git(repo, "rebase", "main", "work")
        git(repo, "switch", "main")
        git(repo, "merge", "--ff-only", "work")


def merge_another_run(repo):
    git(repo, "switch", "--create", "another")
    commit(repo, {"a.txt": "rewritten\n"}, f"Another\n\nGlovebox-Audit-Head: {'1' * 64}")
    git(repo, "switch", "main")
    git(repo, "merge", "--no-ff", "another")


@pytest.fixture
def forged(made, tmp_path):
    return forge(
        made.bundle, tmp_path / "forged", lambda it: started("x") if it.type == "run_started" else it
    )


def test_the_runs_own_commit_matches_and_its_trailer_is_an_anchor(check):
    said = check("work")
    assert said.code == 0
    assert "the very tree" in said.out
    assert "trailer vouches for records 1 to 3" in said.out


@pytest.mark.parametrize("how", ["squash", "rebase", "merge"])
def test_a_commit_matches_after_others_changed_the_same_file(check, made, how):
    commit(made.repo, ELSEWHERE)
    land(made.repo, how)
    objects = git(made.repo, "count-objects")

    said = check()
    assert (said.code, "a base that has moved" in said.out) == (0, True), said
    assert "partly anchored" in said.out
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
    write(made.repo, {"a.txt": "amended\n"})
    git(made.repo, "commit", "--all", "--amend", "--no-edit")
    assert check(bundle=alone).code == 1


@pytest.mark.parametrize("how", ["squash", "rebase", "merge"])
def test_the_true_bundle_passes_and_a_forged_one_fails_also_after_later_merges(check, made, forged, how):
    commit(made.repo, ELSEWHERE)
    land(made.repo, how)
    landed = git(made.repo, "rev-parse", "HEAD")[:12]
    assert (check("main").code, check("main", forged).code) == (0, 1)

    merge_another_run(made.repo)
    true, false = check("main"), check("main", forged)
    assert (true.code, f"{landed} makes the run's change" in true.out) == (0, True), true
    assert "2 later commits" in true.out
    assert "changed since: a.txt." in true.out
    assert (false.code, "trailer" in false.out) == (1, True)


def test_a_run_that_was_not_merged_is_not_found(check, made):
    merge_another_run(made.repo)
    assert (check("main").code, check("main", head=hash_of(made.bundle)).code) == (1, 1)


def test_with_no_trailer_the_head_is_needed_and_the_commit_is_found_by_its_change(check, made, forged):
    squash(made.repo)
    git(made.repo, "commit", "--amend", "--message", "No trailer")
    for bundle in (made.bundle, forged):
        said = check("main", bundle)
        assert (said.code, "give --head" in said.out) == (1, True)

    head = hash_of(made.bundle)
    assert check("main", head=head).code == 0
    merge_another_run(made.repo)
    assert (check("main", head=head).code, check("main", forged, head=head).code) == (0, 1)


def test_an_empty_commit_cannot_anchor_a_forgery(check, made, forged):
    squash(made.repo)
    git(made.repo, "commit", "--allow-empty", "--message", f"Glovebox-Audit-Head: {hash_of(forged, -2)}")
    assert (check("main").code, check("main", forged).code) == (0, 1)


@pytest.mark.parametrize("edit", [{"slipped-in.sh": "x"}, {"a.txt": TEXT}])
def test_an_edit_in_the_merge_itself_is_a_difference(check, made, edit):
    git(made.repo, "merge", "--no-ff", "--no-commit", "work")
    commit(made.repo, edit)
    commit(made.repo, {"other.txt": "later\n"})
    said = check("main")
    assert (said.code, said.out.split()[-1:]) == (1, list(edit))


def test_commits_that_followed_the_runs_on_its_pull_request_are_not_vouched_for(check, made):
    own = git(made.repo, "rev-parse", "work")[:12]
    git(made.repo, "switch", "work")
    commit(made.repo, {"a.txt": "a reviewer's\n"})
    git(made.repo, "switch", "main")
    land(made.repo, "merge")
    said = check("main")
    assert (said.code, f"{own} holds the very tree" in said.out) == (0, True)
    assert "changed since: a.txt." in said.out


def test_a_shallow_clone_that_hides_the_trailer_is_named_as_the_cause(check, made, tmp_path):
    land(made.repo, "merge")
    git(tmp_path, "clone", "--depth=1", made.repo.as_uri(), "shallow")
    said = check("main", repo=tmp_path / "shallow")
    assert (said.code, "--unshallow" in said.err) == (2, True)


def test_a_patch_that_is_not_the_logs_is_noticed(check, made, tmp_path):
    git(made.repo, "switch", "work")
    git(made.repo, "commit", "--amend", "--message", "No trailer")
    forged = forge(made.bundle, tmp_path / "forged", diff=b"")
    said = check(bundle=forged, head=hash_of(forged))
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
