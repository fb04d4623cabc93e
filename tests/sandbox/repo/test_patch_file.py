"""A patch file, in each form that real git and diff write, gives its author's tree or names the cause."""

import codecs
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from sandbox.errors import BadInput
from sandbox.repo.patch_file import read_steps
from sandbox.repo.series import as_one_diff, tree_after
from sandbox.source import Source
from tests.support.repos import GIT_ENV, commit, git, make_repo
from tests.support.stores import load_branch

LINES = "".join(f"line {number}\n" for number in range(1, 21))
BASE = {
    "calc.py": LINES,
    "pkg/old.py": LINES.upper(),
    "pkg/gone.py": "gone\n",
    "pkg/dos.txt": "one\r\ntwo\r\n",
    "zoo.py": "first\n\n\nlast\n",
}
EDITS = {
    "calc.py": LINES.replace("line 3\n", "line 3\ninserted\n").replace("line 15\n", ""),
    "pkg/dos.txt": "one\r\nthree\r\n",
    "pkg/gone.py": None,
    "pkg/caf\u00e9 au lait.txt": b"caf\xe9\n-- \n--- a/x\n+++ b/x\nno final newline",
    "pkg/sub/new.py": "new\n",
}
QUOTES_A_DIFF = (
    "Tidy\n\nOnly in tests: not this.\n\n--- a/zoo.py\n+++ b/zoo.py\n@@ -1 +1 @@\n-first\n+quoted\n"
)
SERIES = (
    {
        "calc.py": LINES + "more\n",
        "pkg/gone.py": "edited\n",
        "pkg/brief.py": "brief\n",
        "pkg/a.py": "moves\n",
    },
    {"pkg/old.py": LINES.upper() + "MORE\n"},
    {"pkg/old.py": None, "pkg/renamed.py": LINES.upper() + "MORE\n"},
    {"pkg/gone.py": None, "pkg/brief.py": None, "pkg/a.py": None, "pkg/b.py": "moves\n"},
    {"calc.py": LINES + "more\nand more\n", "pkg/gone.py/inner": "a folder now\n"},
)
BINARY = {"logo.png": b"\x89PNG\0\1\2"}
EXPORT = "mkdir ../{0} && git archive {1} | tar -xC ../{0}"
FOLDERS = f"{EXPORT.format('old', 'base')} && {EXPORT.format('new', 'HEAD')} && cd .. && "


@dataclass
class Author:
    repo: Path

    def commits(self, *changes, message="Change"):
        for files in changes:
            commit(self.repo, files, message)
        return self

    def writes(self, script):
        done = subprocess.run(["sh", "-c", script], cwd=self.repo, env=GIT_ENV, capture_output=True)
        assert done.stdout, done.stderr
        return done.stdout

    def tree_from(self, patch, base="base"):
        store, _ = load_branch(Source(self.repo, base), self.repo.parent)
        return tree_after(store, store.commit(base), read_steps(patch))

    @property
    def tree(self):
        return git(self.repo, "rev-parse", "HEAD^{tree}")


@pytest.fixture
def author(tmp_path):
    repo = make_repo(tmp_path / "repo", BASE)
    git(repo, "tag", "base")
    return Author(repo)


@pytest.mark.parametrize(
    "script",
    [
        "git diff base",
        "git diff -U0 base",
        "git diff --no-prefix base",
        "git diff --no-prefix -U0 base",
        "git -c diff.mnemonicPrefix=true -c core.quotePath=false -c diff.suppressBlankEmpty=true diff base",
        "git diff --stat --patch --full-index base",
        "git show",
        "git format-patch --stdout base",
        "git format-patch --stdout --attach base",
        "echo 'Try this:'; echo '```diff'; git diff base; echo '```'",
        FOLDERS + "diff -ruN old new",
        FOLDERS + "diff -rN -U0 old new",
        FOLDERS + "diff -ruN $PWD/old $PWD/new",
        FOLDERS + "cd new && diff -ruN ../old/ ./",
    ],
)
def test_one_commit_gives_the_authors_tree(author, script):
    assert author.tree_from(author.commits(EDITS).writes(script)) == author.tree


@pytest.mark.parametrize(
    "script",
    [
        "git format-patch --stdout base",
        "git format-patch --stdout --no-renames --no-prefix -U0 base",
        "git format-patch --stdout --cover-letter --interdiff=HEAD~ base",
        "git log -p --reverse base..",
        "git log -p --reverse --oneline base..",
        "for each in $(git rev-list --reverse base..); do git diff $each~ $each; done",
    ],
)
def test_each_commit_of_a_series_is_applied_in_turn(author, script):
    assert author.tree_from(author.commits(*SERIES).writes(script)) == author.tree


def test_a_diff_in_a_commits_message_is_not_applied(author):
    patch = author.commits(EDITS, message=QUOTES_A_DIFF).writes("git format-patch --stdout base")
    assert author.tree_from(patch) == author.tree


@pytest.mark.parametrize("flags", ["", "--no-prefix", "-B -M -C"])
def test_modes_links_copies_and_binaries_are_kept(author, flags):
    (author.repo / "zoo.py").chmod(0o755)
    (author.repo / "pkg/gone.py").unlink()
    (author.repo / "pkg/gone.py").symlink_to("old.py")
    (author.repo / "pkg/old.py").rename(author.repo / "new name.py")
    author.commits(BINARY | {"calc.py": LINES + "more\n", "copy.py": LINES, "pkg/__init__.py": ""})
    assert author.tree_from(author.writes(f"git diff --binary {flags} base")) == author.tree


@pytest.mark.parametrize("flags", ["", "--no-prefix"])
def test_a_new_file_alone_lands_in_its_folder(author, flags):
    patch = author.commits({"pkg/new.py": "new\n"}).writes(f"git diff {flags} base")
    assert author.tree_from(patch) == author.tree


@pytest.mark.parametrize(
    ("old", "new"),
    [("a/pkg/gone.py", "b/pkg/gone.py"), ("pkg/gone.py",) * 2, ("pkg/gone.py.orig", "pkg/gone.py")],
)
def test_a_new_file_of_a_plain_diff_has_the_prefix_of_the_others(author, old, new):
    author.commits({"pkg/gone.py": "here\n", "pkg/new.py": "new\n"})
    added = f"--- /dev/null\n+++ {new.replace('gone', 'new')}\n@@ -0,0 +1 @@\n+new\n"
    patch = f"{added}--- {old}\n+++ {new}\n@@ -1 +1 @@\n-gone\n+here\n"
    assert author.tree_from(patch.encode()) == author.tree


@pytest.mark.parametrize(
    "files", [EDITS, BINARY, {"zoo.py": "other\n\n\nlast\n"}], ids=["text", "binary", "blank"]
)
def test_a_stripped_patch_and_a_byte_order_mark_are_read(author, files):
    patch = author.commits(files).writes("git diff -U2 --binary base")
    assert author.tree_from(codecs.BOM_UTF8 + patch.strip()) == author.tree


def test_a_patch_with_context_fits_a_later_base_and_one_without_is_refused(author):
    author.commits({"calc.py": EDITS["calc.py"]})
    usual, bare = author.writes("git diff base"), author.writes("git diff -U0 base")
    git(author.repo, "reset", "--hard", "base")
    author.commits({"calc.py": "\n" * 5 + LINES}, {"calc.py": "\n" * 5 + EDITS["calc.py"]})
    assert author.tree_from(usual, "HEAD~") == author.tree
    with pytest.raises(BadInput, match="-U0"):
        author.tree_from(bare, "HEAD~")


def test_an_edited_patch_is_refused_until_its_index_line_is_deleted(author):
    patch = author.commits({"zoo.py": "one\n"}).writes("git diff base").replace(b"+one", b"+two")
    with pytest.raises(BadInput, match=r"another `zoo\.py`"):
        author.tree_from(patch)
    assert author.tree_from(re.sub(rb"index .*\n", b"", patch)) == author.commits({"zoo.py": "two\n"}).tree


@pytest.mark.parametrize(
    ("changes", "script", "said"),
    [
        ([EDITS], FOLDERS + "diff -ru old new", "-N includes"),
        ([EDITS], FOLDERS + "diff -uN old new", "names a folder"),
        ([EDITS], FOLDERS + "diff -rcN old new", "no unified diff"),
        ([EDITS | BINARY], FOLDERS + "diff -ruN old new", "binary file"),
        ([EDITS | BINARY], "git diff base", "binary file"),
        ([BINARY], "git format-patch --stdout --no-binary base", "binary file"),
        ([EDITS], "git diff --color base", "colour"),
        ([EDITS], "git format-patch --stdout --color base", "colour"),
        ([EDITS], "git diff --word-diff base", "word diff"),
        ([EDITS], "git diff base | sed 's/^/    /'", "indented"),
        ([EDITS], r"git diff base | sed 's/$/\r/'", "Windows line endings"),
        ([EDITS], r"echo; git diff base | sed 's/$/\r/'", "Windows line endings"),
        ([EDITS], r"git diff base | tr '\n' '\r'", "Mac line endings"),
        ([EDITS], "git diff base | iconv -f latin1 -t utf-16", "UTF-16"),
        ([EDITS], "git diff base | head -8", "cut short"),
        ([EDITS], "git diff base | head -10", "cut short"),
        ([EDITS], "git diff base | head -12", "another `calc.py`"),
        ([EDITS], "git format-patch --stdout base | sed '/^diff.*new.py/,$d'", "lists 5 files and holds 4"),
        ([{"new.py": "1\n2\n"}], "git diff base | sed '/^index/d; s/+1,2/+1/'", "past the end of its hunk"),
        ([{"calc.py": f" {LINES}more\n"}], "git diff -w base", "-w"),
        ([EDITS], FOLDERS + "git diff --no-index old new", "more than a prefix"),
        (SERIES, "git log -p base..", "oldest first"),
        ([{"zoo.py": "other\n"}, {"zoo.py": BASE["zoo.py"]}], "git log -p base..", "oldest first"),
    ],
)
def test_a_form_that_loses_something_names_the_cause(author, changes, script, said):
    with pytest.raises(BadInput) as refusal:
        author.tree_from(author.commits(*changes).writes(script))
    assert said in str(refusal.value)


def test_a_series_becomes_gits_own_diff_of_the_whole(author):
    patch = author.commits(*SERIES).writes("git format-patch --stdout base")
    whole = author.writes("git diff --binary --full-index --no-renames base")
    assert as_one_diff(Source(author.repo, "base"), patch, os.environ) == whole
