"""Every kind of clone works, and is left as it was."""

import hashlib
import os
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from sandbox.errors import BadInput, Unavailable
from sandbox.repo.compare import diff_between
from sandbox.repo.git import find_git
from sandbox.source import Remote, Source
from tests.doubles.github import GitHubDouble, faults
from tests.sandbox.workspace.helpers import fingerprint, patch_of, refusals, run
from tests.support.repos import CALC, commit, git, make_repo, write

ODD_BRANCH = "fix/#1@a+b,(c)$d"


def shallow(repo, place):
    git(repo, "clone", "-q", "--depth=1", repo.as_uri(), str(place))


def detached(repo, place):
    git(repo, "clone", "-q", str(repo), str(place))
    git(place, "checkout", "-q", "--detach")


def linked_worktree(repo, place):
    git(repo, "worktree", "add", "-q", "-b", ODD_BRANCH, str(place))


def borrowing(repo, place):
    git(repo, "clone", "-q", "--shared", str(repo), str(place))


def partial(repo, place):
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(repo, "clone", "-q", "--filter=blob:none", repo.as_uri(), str(place))


def sparse(repo, place):
    git(repo, "clone", "-q", "--sparse", str(repo), str(place))


@pytest.mark.parametrize("make", [shallow, detached, linked_worktree, borrowing, partial, sparse])
def test_each_kind_of_clone_works_and_is_not_touched(open_workspace, tmp_path, make):
    origin = make_repo(tmp_path / "all/origin", branch="trunk")
    head = commit(origin, {"calc.py": "second\n", "docs/a": "1"})
    git(origin, "gc", "-q")
    clone = tmp_path / 'all/my "clone": ü'
    make(origin, clone)
    before = fingerprint(tmp_path / "all")
    workspace = open_workspace(clone)
    patch = patch_of(workspace, {"calc.py": CALC["calc.py"], "docs/a": None})
    workspace.close()
    assert (workspace.base_commit, workspace.path, workspace.notes) == (head, str(clone), [])
    assert patch.tree == git(origin, "rev-parse", "HEAD~^{tree}")
    assert fingerprint(tmp_path / "all") == before


def test_a_commit_without_files_works(open_workspace, tmp_path):
    workspace = open_workspace(make_repo(tmp_path / "repo", {}))
    assert patch_of(workspace, {"first": "1"}).paths == ("first",)


def test_a_sha256_repository_works(open_workspace, tmp_path):
    git(tmp_path, "init", "-q", "--object-format=sha256", "repo")
    commit(tmp_path / "repo", CALC)
    workspace = open_workspace(tmp_path / "repo")
    patch = patch_of(workspace, {"calc.py": None})
    assert len(patch.tree) == 64
    assert run(workspace, "git status --short", workspace.copy(patch, committed=False)) == "D calc.py"
    script = "git fsck --no-progress; git status --short; git show --name-status --format="
    assert run(workspace, script, workspace.copy(patch)) == "D\tcalc.py"
    own, base = run(workspace, "git log --format='%an %ae %ad %cd %s'", workspace.copy(patch)).splitlines()
    assert own == base


def test_the_copy_has_history_and_tags_but_no_remote_token_stash_or_other_branch(open_workspace, repo):
    git(repo, "tag", "-a", "v1.0", "-m", "One")
    git(repo, "checkout", "-qb", "private")
    private = commit(repo, {"embargoed": "fix"})
    git(repo, "tag", "v2.0")
    git(repo, "checkout", "-q", "main")
    commit(repo, {"a": "1"}, "Second")
    write(repo, {"a": "stashed password"})
    git(repo, "stash", "-q")
    git(repo, "remote", "add", "origin", "https://user:stored-token@example.invalid/repo")
    git(repo, "config", "http.extraheader", "AUTHORIZATION: basic stored-token")
    workspace = open_workspace(repo)
    checkout = workspace.copy(patch_of(workspace, {"new": "", "a": "2"}), committed=False)
    script = """
        pwd; git log --format=%s; git describe --abbrev=0; git tag; git remote; git status --short
        git fsck --no-progress; echo ---; git cat-file --batch-all-objects --batch; cat .git/config
    """
    facts, _, contents = run(workspace, script, checkout).partition("---")
    assert facts.splitlines() == [str(repo), "Second", "Start", "v1.0", "v1.0", " M a", "?? new"]
    assert "def add" in contents
    assert not [word for word in ("stored-token", "stashed password", private) if word in contents]


def test_a_long_history_is_cut_short(open_workspace, repo, monkeypatch):
    monkeypatch.setattr("sandbox.repo.store.HISTORY_DEPTH", 2)
    for name in ("Second", "Third"):
        commit(repo, {"a": name}, name)
    assert run(open_workspace(repo), "git log --format=%s; git fsck --no-progress").split() == [
        "Third",
        "Second",
    ]


def test_uncommitted_work_is_left_out_and_named(open_workspace, repo):
    write(repo, {"calc.py": "edited", "staged": "", "loose": ""})
    git(repo, "add", "staged")
    (repo / "test_calc.py").touch()
    workspace = open_workspace(repo)
    assert sorted(os.listdir(root := workspace.copy().root)) == [".git", *CALC]
    assert (root / "calc.py").read_text() == CALC["calc.py"]
    assert workspace.left_out.uncommitted == ["calc.py", "loose", "staged"]


def test_no_configuration_of_the_user_or_the_clone_runs_a_program(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {".gitattributes": "* filter=mine diff=mine\n", "a": "1"})
    touch = f"touch {tmp_path}/ran"
    settings = f"[core]\nfsmonitor={touch}\n[diff]\nexternal={touch}\n"
    settings += f'[filter "mine"]\nclean={touch}\nsmudge={touch}\n'
    write(tmp_path, {"home/.gitconfig": settings, "bin/git": f"#!/bin/sh\n{touch}\n", "repo/a": "2"})
    write(repo, {".git/config": (repo / ".git/config").read_text() + settings})
    (tmp_path / "bin/git").chmod(0o755)
    environ = {"HOME": str(tmp_path / "home"), "PATH": f"{tmp_path}/bin:/usr/bin", "GIT_DIR": "/nowhere"}
    assert patch_of(open_workspace(repo, environ), {"a": "3"}).changes[0].content == b"3"
    assert not (tmp_path / "ran").exists()


def test_without_a_system_git_only_one_outside_the_project_is_taken(tmp_path):
    folders = ["repo/bin", "venv/bin", "node_modules/.bin", "tools"]
    write(tmp_path, {"venv/pyvenv.cfg": "", **{f"{folder}/git": "" for folder in folders}})
    for folder in folders:
        (tmp_path / folder / "git").chmod(0o755)
    path = [".", *(str(tmp_path / folder) for folder in folders)]
    assert find_git({"PATH": ":".join(path)}, tmp_path / "repo", system=()) == tmp_path / "tools/git"
    with pytest.raises(Unavailable, match="git is not installed"):
        find_git({"PATH": ":".join(path[:-1])}, tmp_path / "repo", system=())


def test_a_folder_without_a_clone_or_a_commit_is_refused_with_the_fix(open_workspace, tmp_path):
    for folder in (tmp_path, tmp_path / "missing"):
        with pytest.raises(BadInput, match="not a git clone"):
            open_workspace(folder)
    git(tmp_path, "init", "-q")
    with pytest.raises(BadInput, match="Commit your files first"):
        open_workspace(tmp_path)


def test_a_clone_that_lacks_files_of_the_commit_is_refused_with_the_fix(open_workspace, repo, tmp_path):
    commit(repo, {"docs/a": "only here"})
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(repo, "clone", "-q", "--sparse", "--filter=blob:none", repo.as_uri(), str(tmp_path / "clone"))
    with pytest.raises(BadInput, match="sparse-checkout"):
        open_workspace(tmp_path / "clone").copy()


def test_a_clone_that_lacks_old_trees_is_refused_with_a_fix_that_works(open_workspace, repo, tmp_path):
    commit(repo, {"docs/a": "only here"})
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(repo, "clone", "-q", "--filter=tree:0", repo.as_uri(), str(clone := tmp_path / "clone"))
    with pytest.raises(Unavailable) as refusal:
        open_workspace(clone)
    git(clone, *refusal.value.fix.split("`")[1].split()[1:])
    assert "docs/a" in open_workspace(clone).base_files


def test_trusted_files_come_from_the_default_branch_and_text_is_searched_for_in_the_base(
    open_workspace, repo
):
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo / "CONTRIBUTING.md").symlink_to("/etc/passwd")
    commit(repo, {"AGENTS.md": "ours"})
    git(repo, "checkout", "-qb", ODD_BRANCH)
    commit(repo, {"AGENTS.md": "theirs\nin two lines"})
    git(repo, "checkout", "-q", "main")
    workspace = open_workspace(Source(repo, commit=ODD_BRANCH))
    names = ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", "missing")
    assert [workspace.trusted_file(name) for name in names] == [b"ours", b"ours", None, None]
    texts = ("theirs\nin two", "other\nin two lines", "ours", "-e.*")
    assert [workspace.base_contains(text) for text in texts] == [True, False, False, False]


def test_the_inventory_hashes_lock_files_and_runs_no_tool(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {"web/package-lock.json": "{}", "calc.py": ""})
    write(tmp_path, {"venv/pyvenv.cfg": "version = 3.12.4\n", "venv/bin/python3": f"touch {tmp_path}/ran"})
    (tmp_path / "venv/bin/python3").chmod(0o755)
    found = open_workspace(repo, {"PATH": str(tmp_path / "venv/bin")}).describe()
    assert found.lock_files == {"web/package-lock.json": hashlib.sha256(b"{}").hexdigest()}
    assert (found.image, found.tools) == (None, {"python3": "3.12.4"})
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def with_submodule(repo, tmp_path):
    library = make_repo(tmp_path / "library", {"lib.py": "1"})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor/lib")
    commit(repo, {})
    return repo


def test_a_submodule_comes_along_and_a_change_in_it_is_refused_by_name(open_workspace, with_submodule):
    workspace = open_workspace(with_submodule)
    checkout = workspace.copy()
    assert os.listdir(checkout.root / "vendor/lib") == ["lib.py"]
    assert not checkout.take_patch()
    patch = patch_of(workspace, {"vendor/lib/lib.py": "2", "vendor/lib/new": "", "calc.py": ""})
    assert patch.paths == ("calc.py",)
    assert refusals(patch) == dict.fromkeys(
        ["vendor/lib/lib.py", "vendor/lib/new"], "is inside the submodule vendor/lib"
    )
    assert workspace.copy(workspace.subset(patch, patch.paths)).take_patch().tree == patch.tree


def test_a_submodule_that_is_not_checked_out_is_empty_and_noted(open_workspace, with_submodule, tmp_path):
    git(tmp_path, "clone", "-q", str(with_submodule), "clone")
    workspace = open_workspace(tmp_path / "clone")
    checkout = workspace.copy()
    assert not os.listdir(checkout.root / "vendor/lib")
    assert not checkout.take_patch()
    assert "vendor/lib" in workspace.notes[0]


def test_lfs_files_hold_what_the_clone_has_fetched_and_changes_to_them_are_marked(open_workspace, tmp_path):
    def pointer(name):
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 4\n"

    name = hashlib.sha256(b"real").hexdigest()
    files = {".gitattributes": "*.bin filter=lfs\n", "here.bin": pointer(name), "far.bin": pointer("0" * 64)}
    repo = make_repo(tmp_path / "repo", files)
    write(repo, {f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": "real", "here.bin": "real"})
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    assert run(workspace, "git status --short; cat here.bin; head -c 7 far.bin", checkout) == "realversion"
    assert not checkout.take_patch()
    assert [note.rpartition(": ")[2] for note in workspace.notes] == ["far.bin."]
    patch = patch_of(workspace, {"here.bin": "edit", "new.bin": "", "new.txt": ""})
    assert {change.path: change.lfs for change in patch.changes} == {
        "here.bin": True,
        "new.bin": True,
        "new.txt": False,
    }


class TestPullRequests:
    @pytest.fixture
    def github(self, repo, tmp_path):
        with GitHubDouble(tmp_path / "github", repo) as github:
            yield github

    def test_the_head_is_fetched_with_a_token_that_is_in_no_file_or_argument(
        self, open_workspace, github, tmp_path, monkeypatch
    ):
        head = github.push(ODD_BRANCH, {"calc.py": "theirs"})
        github.push("main", {"moved": "on"})
        github.checkout(clone := tmp_path / "clone")
        before, arguments = fingerprint(clone), []
        popen = subprocess.Popen
        monkeypatch.setattr(
            "subprocess.Popen", lambda argv, **rest: arguments.extend(argv) or popen(argv, **rest)
        )
        workspace = open_workspace(
            Source(clone, head, remote=Remote(github.clone_url, (head,), github.token))
        )
        checkout = workspace.copy()
        monkeypatch.undo()
        assert (checkout.root / "calc.py").read_text() == "theirs"
        assert workspace.trusted_file("moved") == b"on"
        assert run(workspace, "git rev-parse HEAD; git rev-list --count HEAD", checkout).split() == [
            head,
            "2",
        ]
        files = (path.read_bytes() for path in Path(checkout.folder.parent).rglob("*") if path.is_file())
        kept = b"".join(files) + repr(arguments).encode()
        assert github.token.encode() not in kept
        assert b64encode(f"x-access-token:{github.token}".encode()) not in kept
        assert fingerprint(clone) == before

    def test_a_refused_fetch_asks_for_no_password_and_names_the_fix(self, open_workspace, github, repo):
        ref = f"refs/heads/{ODD_BRANCH}"
        head = github.push(ODD_BRANCH, {"a": "1"})
        assert (
            open_workspace(
                Source(repo, ref, remote=Remote(github.clone_url, (ref,), github.token))
            ).base_commit
            == head
        )
        with pytest.raises(Unavailable, match="contents: read"):
            open_workspace(Source(repo, ref, remote=Remote(github.clone_url, (ref,), "wrong")))

    def test_a_fetch_that_meets_a_server_error_is_tried_again(self, open_workspace, github, repo):
        head = github.push("theirs", {"a": "1"})
        github.fail(faults.server_error, on="git-upload-pack")
        assert (
            open_workspace(
                Source(repo, head, remote=Remote(github.clone_url, (head,), github.token))
            ).base_commit
            == head
        )
        assert 502 in [request.status for request in github.requests]

    def test_the_diff_of_6000_files_comes_from_git_and_is_cut_to_size(self, repo, tmp_path):
        git(repo, "checkout", "-qb", "big")
        head = commit(repo, {f"many/{number}": "same\n" for number in range(6000)})
        git(repo, "checkout", "-q", "main")
        base = commit(repo, {"moved": "on"})
        shallow(repo, tmp_path / "clone")
        source = Source(tmp_path / "clone", head, remote=Remote(repo.as_uri(), (head, base)))
        diff = diff_between(source, base, os.environ, 50_000)
        assert "6000 files changed" in diff
        assert "+same" in diff
        assert "moved" not in diff
        assert len(diff) < 50_100
