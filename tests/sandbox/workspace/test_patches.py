"""The patch holds exactly what was changed in the copy."""

import os
import random
import shutil
import socket

import pytest

from bot.proof.runners.sources import Sources, TooLarge
from sandbox.patch import PatchConflict, PatchTooLarge
from tests.sandbox.workspace.helpers import patch_of, refusals, run, statuses
from tests.support.repos import commit, git, make_repo, write

AWKWARD = {
    "binary.bin": bytes(range(256)),
    "latin-1.txt": "café\n".encode("latin-1"),
    "crlf.txt": b"one\r\ntwo\r\n",
    "mixed.txt": b"one\r\ntwo\nthree",
    "bom.txt": b"\xef\xbb\xbfhello\n",
    "ident.txt": b"$Id$\n",
    "empty": b"",
    'a "quoted" \\ name\twith\nbreaks.txt': b"1\n",
    "-dash/:colon/[glob]*.txt": b"1\n",
    ":(top)magic": b"1\n",
    "فارسی/ü.txt": b"1\n",
}
ATTRIBUTES = "* ident\n*.txt filter=shout\n"


def applied(repo, patch, tmp_path):
    """The tree that plain `git apply` gives."""
    (tmp_path / "changes.patch").write_bytes(patch.diff)
    git(repo, "apply", "--cached", str(tmp_path / "changes.patch"))
    return git(repo, "write-tree")


@pytest.fixture
def awkward(tmp_path):
    repo = make_repo(tmp_path / "repo", AWKWARD)
    write(repo, {".gitattributes": ATTRIBUTES})
    (repo / ".git/info/attributes").write_text("* -ident\n")
    commit(repo, {})
    return repo


def test_a_copy_holds_the_bytes_of_the_commit_with_no_filter_or_keyword_applied(open_workspace, awkward):
    checkout = open_workspace(awkward).copy()
    assert {name: (checkout.root / name).read_bytes() for name in AWKWARD} == AWKWARD
    assert not checkout.take_patch()


def test_edited_files_are_taken_byte_for_byte(open_workspace, awkward, tmp_path):
    edited = {name: content + b"\r\n\xff" for name, content in AWKWARD.items()}
    edited |= {f"{name}.new": content for name, content in AWKWARD.items()}
    workspace = open_workspace(awkward)
    patch = patch_of(workspace, edited)
    assert {change.path: change.content for change in patch.changes} == edited
    assert {change.path: change.before for change in patch.changes if change.old_mode} == AWKWARD
    assert applied(awkward, patch, tmp_path) == patch.tree
    assert workspace.patch_from(patch.diff) == patch
    assert {
        name: (workspace.copy(patch).root / name).read_bytes() for name in ["crlf.txt"]
    }.items() <= edited.items()


def test_attributes_written_in_the_sandbox_change_no_other_file(open_workspace, repo):
    patch = patch_of(open_workspace(repo), {".gitattributes": ATTRIBUTES + "* -diff\n", "new.txt": b"a\r\n"})
    assert {change.path: change.content for change in patch.changes}["new.txt"] == b"a\r\n"
    assert patch.paths == (".gitattributes", "new.txt")
    assert b"+a\r\n" in patch.diff


def test_modes_links_renames_and_swaps_of_file_and_folder_are_taken(open_workspace, tmp_path):
    files = {"tool": "x", "old": "moved", "file": "1", "folder/inner": "2", "linked/secret": "3", "gone": "4"}
    repo = make_repo(tmp_path / "repo", files)
    write(tmp_path, {"outside/secret": "of the runner"})
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    root = checkout.root
    (root / "tool").chmod(0o755)
    (root / "old").rename(root / "new")
    shutil.rmtree(root / "folder")
    shutil.rmtree(root / "linked")
    (root / "linked").symlink_to(tmp_path / "outside")
    (root / "dangling").symlink_to("nowhere")
    write(root, {"file": None, "file/inner": "5", "folder": "6", "gone": None})
    patch = checkout.take_patch()
    assert {change.path: change.mode for change in patch.changes} == {
        **dict.fromkeys(["old", "file", "folder/inner", "linked/secret", "gone"]),
        **dict.fromkeys(["new", "file/inner", "folder"], "100644"),
        **dict.fromkeys(["linked", "dangling"], "120000"),
        "tool": "100755",
    }
    assert b"of the runner" not in patch.diff
    assert not patch.left_behind
    assert applied(repo, patch, tmp_path) == patch.tree
    assert workspace.copy(patch).take_patch() == patch


def test_an_edit_that_keeps_the_size_and_the_time_is_seen_and_a_touch_is_not(open_workspace, repo):
    checkout = open_workspace(repo).copy()
    calc = checkout.root / "calc.py"
    before = calc.stat()
    calc.write_text(calc.read_text().replace("-", "+"))
    os.utime(calc, ns=(before.st_atime_ns, before.st_mtime_ns))
    (checkout.root / "test_calc.py").touch()
    assert checkout.take_patch(max_files=1).paths == ("calc.py",)


def test_undoing_the_patch_that_a_copy_began_with_leaves_nothing(open_workspace, repo):
    workspace = open_workspace(repo)
    checkout = workspace.copy(patch_of(workspace, {"calc.py": None, "test_calc.py": "", "new": "1"}))
    assert checkout.new_files() == ("new",)
    write(
        checkout.root,
        {"new": None, **{name: (repo / name).read_text() for name in ("calc.py", "test_calc.py")}},
    )
    assert not checkout.take_patch()


@pytest.mark.parametrize("seed", range(5))
def test_random_edits_give_the_tree_that_git_add_gives(open_workspace, tmp_path, seed):
    chance = random.Random(seed)
    rules = ["*.log", "b/", "/c", "a/*", "!a/x.log", "!keep", "**/b/keep", "a/**/c"]

    def files():
        folders = ("/".join(chance.choices("abc", k=chance.randrange(4))) for _ in range(25))
        paths = (os.path.join(folder, chance.choice(["x.log", "keep", ".gitignore"])) for folder in folders)
        return {path: "\n".join(chance.sample(rules, 2)) for path in paths}

    repo = make_repo(tmp_path / "repo", files())
    git(repo, "clean", "-fdxq")
    edits = {**files(), **dict.fromkeys(git(repo, "ls-files").split()[::4])}
    patch = patch_of(open_workspace(repo), edits)
    commit(repo, edits)
    assert patch.tree == git(repo, "rev-parse", "HEAD^{tree}")


def test_ignored_files_and_those_left_out_stay_out_but_a_migration_goes_in(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {".gitignore": "*.log\n", "kept": ""})
    checkout = open_workspace(repo).copy()
    write(checkout.root, {"a.log": "", "coverage.xml": "", "migrations/0002.py": "", "kept": "1"})
    asked = []
    patch = checkout.take_patch(leave_out=lambda path: asked.append(path) or path != "migrations/0002.py")
    assert patch.paths == ("kept", "migrations/0002.py")
    assert sorted(asked) == list(checkout.new_files()) == ["coverage.xml", "migrations/0002.py"]


def test_a_fixture_that_looks_like_an_install_goes_in(open_workspace, repo):
    assert patch_of(open_workspace(repo), {"fixtures/node_modules/a.js": ""}).paths == (
        "fixtures/node_modules/a.js",
    )


def test_special_files_neither_hang_nor_join_the_patch(open_workspace, repo, monkeypatch):
    checkout = open_workspace(repo).copy()
    monkeypatch.chdir(checkout.root)
    write(".", {"calc.py": None, "folder/new": ""})
    for name in ("pipe", ".gitignore", ".gitattributes", "folder/.gitignore", "calc.py"):
        os.mkfifo(name)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    patch = checkout.take_patch()
    assert statuses(patch) == {"folder/new": "added"}
    assert refusals(patch) == {"calc.py": "is no longer a file or a link"}


def test_no_git_directory_in_the_copy_is_ever_read(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {"src/a": "1"})
    checkout = open_workspace(repo).copy()
    shutil.rmtree(checkout.root / ".git")
    for folder in (".", "src", "nested"):
        write(checkout.root / folder, {"a": "2", ".git/objects/x": "", ".git/refs/x": ""})
        for name in ("HEAD", "config"):  # whoever opens one waits for ever
            os.mkfifo(checkout.root / folder / ".git" / name)
    patch = checkout.take_patch()
    assert patch.paths == ("a", "src/a")
    assert refusals(patch) == {"nested": "is a git repository of its own"}


def test_commits_and_hooks_made_in_the_sandbox_change_nothing(open_workspace, repo, tmp_path):
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    run(
        workspace,
        f"echo 1 >> calc.py; git commit -qam mine; git config core.fsmonitor 'touch {tmp_path}/ran; false'",
        checkout,
    )
    assert statuses(checkout.take_patch()) == {"calc.py": "modified"}
    assert not (tmp_path / "ran").exists()


def test_names_that_git_refuses_and_folders_too_deep_to_read_are_named(open_workspace, repo):
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    write(checkout.root, {".GIT/config": "", "fine": "", "d/" * 300 + "file": ""})
    patch = checkout.take_patch()
    assert patch.paths == ("fine",)
    assert list(refusals(patch).values()) == [
        "is a folder that cannot be read",
        "has a name that git does not allow",
    ]


def test_a_change_over_the_limits_is_not_read(open_workspace, repo):
    checkout = open_workspace(repo).copy()
    write(checkout.root, {"one": "1", "huge": "", "calc.py": None})
    os.truncate(checkout.root / "huge", 1 << 40)
    with pytest.raises(PatchTooLarge) as caught:
        checkout.take_patch(max_bytes=1000)
    assert (caught.value.files, caught.value.size) == (3, (1 << 40) + 1)
    write(checkout.root, {"huge": None})
    with pytest.raises(PatchTooLarge):
        checkout.take_patch(max_files=1)
    assert len(checkout.take_patch(max_files=2, max_bytes=1).changes) == 2


def test_a_subset_holds_only_the_named_paths(open_workspace, repo):
    workspace = open_workspace(repo)
    patch = patch_of(workspace, {"calc.py": None, "test_new.py": "1"})
    assert workspace.subset(patch, ["test_new.py"]) == patch_of(workspace, {"test_new.py": "1"})
    assert workspace.subset(patch, ()).tree == workspace.base_tree


def test_a_diff_follows_a_base_that_has_moved_unless_they_conflict(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {"list": "a\nb\nc\nd\ne\n"})
    diff = patch_of(open_workspace(repo), {"list": "a\nb\nc\nd\nE\n"}).diff
    commit(repo, {"list": "a\nB\nc\nd\ne\n"})
    assert open_workspace(repo).patch_from(diff).changes[0].content == b"a\nB\nc\nd\nE\n"
    commit(repo, {"list": "a\nB\nc\nd\nother\n"})
    with pytest.raises(PatchConflict, match="list"):
        open_workspace(repo).patch_from(diff)


@pytest.mark.parametrize("name", ["../outside", ".git/hooks/pre-commit"])
def test_a_diff_cannot_reach_outside_the_tree(open_workspace, repo, name):
    diff = f"diff --git a/{name} b/{name}\nnew file mode 100644\n"
    diff += f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+x\n"
    with pytest.raises(PatchConflict):
        open_workspace(repo).patch_from(diff.encode())


def test_reports_are_read_only_as_regular_files_and_within_a_limit(open_workspace, repo, tmp_path):
    checkout = open_workspace(repo).copy()
    write(tmp_path, {"outside/secret.xml": "secret"})
    write(checkout.root, {".git/glovebox/a.xml": "aa", "out/deep/b.xml": "bb", "out/c.txt": ""})
    (checkout.root / "out/link.xml").symlink_to(tmp_path / "outside/secret.xml")
    (checkout.root / "out/folder").symlink_to(tmp_path / "outside")
    os.mkfifo(checkout.root / "out/pipe.xml")
    globs = [".git/glovebox/*.xml", "./out/**/*.xml", "../../**/secret.xml"]
    files = Sources(checkout.root, "/workspace")
    assert {path: data for path, data in files.read(globs, 100, {}).items() if data} == {
        ".git/glovebox/a.xml": b"aa",
        "out/deep/b.xml": b"bb",
    }
    with pytest.raises(TooLarge):
        files.read(globs, 3, {})
