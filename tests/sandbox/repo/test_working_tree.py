"""The working tree as a git tree, and the branch that it is compared with."""

import os
import time

import pytest

from sandbox.errors import BadInput
from sandbox.patch import PatchTooLarge
from sandbox.repo.clone import Clone
from sandbox.repo.compare import changes_since
from sandbox.repo.default_branch import default_base
from sandbox.repo.working_tree import NewFiles
from sandbox.source import Source
from tests.support.repos import commit, git, make_repo, write

ALL = NewFiles(lambda root, path: False, 1000, 10**7)
FILES = {name: f"{name}\n" for name in ("a", "b", "c", "d", "folder/e", "run")} | {".gitignore": "*.log\n"}


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo", FILES)


@pytest.fixture
def diff(tmp_path):
    def of(repo, new_files=ALL):
        environ = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home")}
        return changes_since(Source(repo), "HEAD", environ, new_files).diff.decode().strip()

    return of


def as_git_adds_it(repo):
    git(repo, "add", "--all")
    return git(repo, "diff", "--cached", "--binary", "--full-index", "--no-renames")


def stamps(repo):
    paths = (path for path in repo.rglob("*") if not path.match("sharedindex.*"))  # git touches it to read it
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in paths}


@pytest.mark.parametrize("index", ["--no-split-index", "--split-index", "--index-version=4"])
def test_it_is_what_git_add_would_stage_and_nothing_of_the_users_is_written(repo, diff, index):
    write(repo, {"a": "staged\n", "staged new": "x\n", "forced.log": "x\n", "planned": "x\n"})
    git(repo, "add", "--force", "a", "staged new", "forced.log")
    git(repo, "add", "--intent-to-add", "planned")
    git(repo, "update-index", index)
    write(repo, {"b": "B\n", "c": None, "d": None, "d/inner": "x\n", "folder/e": None, "né\nw": b"\0\1"})
    (repo / "folder").rmdir()
    (repo / "folder").symlink_to("d")
    (repo / "run").chmod(0o755)
    write(repo, {"ignored.log": "x\n"})
    before = stamps(repo)
    found = diff(repo / "d")
    assert stamps(repo) == before
    assert found == as_git_adds_it(repo)


def test_a_clean_clone_has_no_change_whatever_its_times_and_line_endings(repo, diff, tmp_path):
    write(tmp_path / "home", {".gitconfig": "[core]\n\tautocrlf = true\n"})
    write(repo, {"a": "a\r\n"})
    git(repo, "config", "core.fileMode", "false")
    (repo / "run").chmod(0o755)
    os.utime(repo / "b", (1, 1))
    assert diff(repo) == ""


@pytest.mark.parametrize(
    "home",
    [{".config/git/ignore": ".idea/\n"}, {".gitconfig": "[core]\nexcludesFile = ~/all\n", "all": ".idea/"}],
)
def test_the_users_own_ignore_rules_hold(repo, diff, tmp_path, home):
    write(repo, {".idea/workspace.xml": "x\n"})
    assert ".idea" in diff(repo)
    write(tmp_path / "home", home)
    assert diff(repo) == ""


def test_unignored_installs_nested_clones_and_edits_that_git_is_told_to_overlook_stay_out(repo, diff):
    write(repo, {"env/pyvenv.cfg": "", "node_modules/a.js": "", "a": "a local password\n", "b": None})
    make_repo(repo / "nested")
    git(repo, "update-index", "--assume-unchanged", "a")
    git(repo, "update-index", "--skip-worktree", "b")
    assert diff(repo) == ""


def test_a_worktree_has_its_own_work(repo, diff, tmp_path):
    git(repo, "worktree", "add", "--quiet", tmp_path / "second")
    write(repo, {"a": "in the first\n"})
    write(tmp_path / "second", {"b": "in the second\n"})
    assert diff(tmp_path / "second") == as_git_adds_it(tmp_path / "second")


def test_no_filter_is_run_and_a_filtered_file_counts_once_it_is_staged(repo, diff, tmp_path):
    git(repo, "config", "filter.upper.clean", f"touch {tmp_path}/ran; tr a-z A-Z")
    commit(repo, {".gitattributes": "*.key filter=upper\n", "a.key": "old\n"})
    (tmp_path / "ran").unlink()
    assert diff(repo) == ""
    write(repo, {"a.key": "newer\n"})
    with pytest.raises(BadInput, match=r"`a.key`.*\n.*git add"):
        diff(repo)
    assert not (tmp_path / "ran").exists()
    git(repo, "add", "a.key")
    assert "+NEWER" in diff(repo)


def test_edits_in_a_submodule_are_refused_and_its_new_commit_is_a_change(repo, diff, tmp_path):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", make_repo(tmp_path / "lib"), "lib")
    commit(repo, {})
    os.utime(repo / "lib/calc.py", (time.time() - 5,) * 2)
    assert diff(repo) == ""
    write(repo, {"lib/calc.py": "edited\n"})
    with pytest.raises(BadInput, match=r"submodule .*lib has uncommitted"):
        diff(repo)
    commit(repo / "lib", {})
    assert diff(repo) == as_git_adds_it(repo)


def test_a_conflict_and_too_many_new_files_are_refused(repo, diff):
    write(repo, {"one": "", "two": ""})
    with pytest.raises(PatchTooLarge):
        diff(repo, NewFiles(ALL.leave_out, 1, 100))
    blob = git(repo, "rev-parse", "HEAD:a")
    os.system(f"printf '0 {'0' * 40}\\ta\\n100644 {blob} 2\\ta\\n' | git -C {repo} update-index --index-info")
    with pytest.raises(BadInput, match="`a` has a conflict"):
        diff(repo)


def base_of(repo, head=None):
    return default_base(Clone.at(repo, os.environ), head)


def test_the_base_is_the_nearest_copy_of_the_default_branch(tmp_path):
    origin, clone = make_repo(tmp_path / "origin", branch="develop"), tmp_path / "clone"
    git(origin, "branch", "main")
    git(tmp_path, "clone", "--quiet", origin, clone)
    commit(clone, {"unpushed": ""})
    assert base_of(clone) == base_of(clone, "develop") == "origin/develop"
    git(clone, "checkout", "--quiet", "-b", "work")
    assert base_of(clone) == "develop"
    commit(origin, {"later": ""})
    git(clone, "fetch", "--quiet")
    git(clone, "checkout", "--quiet", "-b", "newer", "origin/develop")
    commit(clone, {"mine": ""})
    assert base_of(clone) == base_of(clone, "newer") == "origin/develop"


def test_a_strangers_remote_is_never_the_base_and_upstream_is(repo):
    git(repo, "checkout", "--quiet", "-b", "work")
    git(repo, "update-ref", "refs/remotes/stranger/main", commit(repo, {"theirs": ""}))
    assert base_of(repo) == "main"
    git(repo, "update-ref", "refs/remotes/upstream/main", "HEAD")
    assert base_of(repo) == "upstream/main"


def test_with_no_remote_the_base_is_a_usual_name_or_the_only_branch(tmp_path):
    repo = make_repo(tmp_path / "repo", branch="work")
    assert base_of(repo) == "HEAD"
    git(repo, "branch", "other")
    with pytest.raises(BadInput, match="--base BRANCH"):
        base_of(repo)
    git(repo, "branch", "master")
    assert base_of(repo) == "master"


def test_a_merge_that_is_not_committed_yet_brings_no_change_of_the_base(repo):
    git(repo, "checkout", "--quiet", "-b", "work")
    commit(repo, {"a": "own"})
    git(repo, "checkout", "--quiet", "main")
    commit(repo, {"b": "theirs"})
    git(repo, "checkout", "--quiet", "work")
    git(repo, "merge", "--quiet", "--no-commit", "main")
    changes = changes_since(Source(repo), "main", {"PATH": os.environ["PATH"]}, ALL)
    assert changes.merge_base == git(repo, "rev-parse", "main")
    assert (b"+own" in changes.diff, b"theirs" in changes.diff) == (True, False)
