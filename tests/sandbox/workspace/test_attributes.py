"""A copy holds what `git checkout` gives, and a patch what `git add` stores. Plain git is the reference."""

import os

import pytest

from bot.guard.patch import judge_patch
from bot.guard.rules import Rule
from bot.guard.secrets import Secrets
from bot.settings import Settings
from tests.sandbox.workspace.helpers import patch_of, refusals, run
from tests.support.repos import commit, git, make_repo, write

ATTRIBUTES = """\
* text=auto
*.bat text eol=crlf
*.sh text eol=lf
*.rc text working-tree-encoding=UTF-16LE-BOM eol=crlf
*.latin working-tree-encoding=ISO-8859-1
*.dat -text
"""


def utf16(text):
    return b"\xff\xfe" + text.encode("utf-16-le")


FILES = {
    "run.bat": b"one\r\ntwo\r\n",
    "run.sh": b"one\n",
    "app.rc": utf16("café\r\ntwo\r\n"),
    "menu.latin": "café\n".encode("latin-1"),
    "raw.dat": b"one\r\n",
    "deep/.gitattributes": b"*.txt eol=crlf\n",
    "deep/a b.txt": b"one\r\n",
}


@pytest.fixture
def clone(tmp_path):
    """`old.txt` was stored with CRLF before there were attributes."""
    origin = make_repo(tmp_path / "origin", {"old.txt": b"one\r\n"})
    commit(origin, {".gitattributes": ATTRIBUTES, **FILES})
    git(tmp_path, "clone", "-q", "origin", "clone")
    return tmp_path / "clone"


def test_a_copy_is_a_checkout_and_is_clean(open_workspace, clone):
    workspace = open_workspace(clone)
    checkout = workspace.copy()
    for name in (*FILES, "old.txt"):
        assert (checkout.root / name).read_bytes() == (clone / name).read_bytes(), name
    assert (checkout.root / "run.bat").read_bytes() == b"one\r\ntwo\r\n"
    assert run(workspace, "touch * deep/*; git status --short", checkout) == ""
    assert not checkout.take_patch()


def test_a_clean_clone_has_no_uncommitted_changes(open_workspace, clone):
    for name in FILES:
        os.utime(clone / name, (1, 1))
    assert open_workspace(clone).left_out.uncommitted == []
    write(clone, {"run.bat": b"one\r\nsix\r\n"})
    assert open_workspace(clone).left_out.uncommitted == ["run.bat"]


def test_a_patch_is_what_git_add_stores(open_workspace, clone):
    edits = {
        "run.bat": b"one\r\nthree\r\n",
        "run.sh": b"one\r\nmore\r\n",
        "app.rc": utf16("café\r\nthree\r\n"),
        "menu.latin": "thé\n".encode("latin-1"),
        "raw.dat": b"two\r\n",
        "old.txt": b"one\r\ntwo\r\n",
        "new.txt": b"new\r\n",
        "image.png": b"\0\r\n",
        "deep/a b.txt": b"one\n",  # only its line endings differ
        "fresh/.gitattributes": b"*.txt -text\n",
        "fresh/kept.txt": b"new\r\n",
    }
    workspace = open_workspace(clone)
    patch = patch_of(workspace, edits)
    assert patch.tree == git(clone, "rev-parse", commit(clone, edits) + "^{tree}")
    assert b"\n one\n-two\n+three\n" in patch.diff
    assert (workspace.copy(patch).root / "app.rc").read_bytes() == edits["app.rc"]


def test_a_file_in_the_wrong_encoding_is_named_and_the_rest_is_kept(open_workspace, clone):
    patch = patch_of(open_workspace(clone), {"app.rc": b"odd", "run.bat": b"x\r\n", "new.bat": b"y\r\n"})
    assert patch.paths == ("new.bat", "run.bat")
    assert "working-tree-encoding" in refusals(patch)["app.rc"]


@pytest.mark.parametrize(
    ("edits", "blocked"),
    [
        ({"secrets/new.key": "clear", "plain.txt": "x"}, ["secrets/new.key"]),
        ({"secrets/old.key": "clear"}, ["secrets/old.key"]),
        ({".gitattributes": None, "secrets/new.key": "clear"}, ["secrets/new.key"]),
        ({"local.env": "clear"}, ["local.env"]),
        ({"secrets/old.key": None, "secrets/README": "x"}, []),
    ],
)
def test_a_file_under_a_filter_is_blocked_by_name(open_workspace, tmp_path, edits, blocked):
    rules = "secrets/** filter=git-crypt\nsecrets/README !filter\n"
    repo = make_repo(tmp_path / "repo", {".gitattributes": rules, "secrets/old.key": b"\0GITCRYPT"})
    write(repo, {".git/info/attributes": "*.env filter=crypt\n"})
    patch = patch_of(open_workspace(repo), edits)
    findings = judge_patch(patch, Settings(), Secrets.scan({}, {}, {}), approved=True)
    assert [(each.rule, each.path) for each in findings if each.blocks] == [
        (Rule.PATCH_FILTERED, path) for path in blocked
    ]
