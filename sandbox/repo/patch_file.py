"""Reads a patch file that a person made into steps that `git apply` gets right, or says what is wrong.

Given the whole file, git mixes up its commits, guesses its prefixes, and skips what it does not understand.
"""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sandbox.errors import BadInput

WRITE_AGAIN = "Write it with `git diff --binary --output=FILE`, and do not edit or paste it."

_NO_FILE = b"/dev/null"
_MAIL = re.compile(rb"^From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001$")
_COVER_LETTER = re.compile(rb"^Subject: \[[^]\n]* 0+/\d+\]", re.MULTILINE)
_SUMMARY = re.compile(rb"^ (\d+) files? changed.*\n(?: .*\n)*\n(?=diff --git )", re.MULTILINE)
_HUNK = re.compile(rb"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_HEADER = re.compile(
    rb"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index"
    rb"|---|\+\+\+) (.*)"
)
_LEFT_OVER = re.compile(rb"\+|-(?!-)")  # two dashes start a header or a mail's signature

# Lines outside the hunks that show a lost or changed part: a pattern, the cause and the fix.
_FAULTS = (
    (rb"\x1b\[", "has colour codes", "Write it with `git diff --no-color`."),
    (
        rb"Only in .+: ",
        "names a file that only one side has, without its content",
        "Write it with `diff -ruN`: -N includes new and deleted files. Leave others out with -x.",
    ),
    (rb"Common subdirectories: ", "names a folder without its changes", "Write it with `diff -ruN`."),
    (
        rb"Binary files .+ differ$",
        "names a binary file without its content",
        "Write it with `git diff --binary`.",
    ),
    (
        rb"(Files|Symbolic links) .+ and .+ differ$|File .+ is a .+ while file ",
        "names a change without its content",
        WRITE_AGAIN,
    ),
    (
        rb"Submodule .+ [0-9a-f]+\.{2,3}[0-9a-f]+",
        "only describes a change to a submodule",
        "Write it with `git diff --submodule=short`.",
    ),
    (
        rb"diff --(cc|combined) |\* Unmerged path ",
        "is from a merge, which has more than one base",
        "Finish the merge, and write the patch with `git diff BASE HEAD`.",
    ),
    (rb"@@ -\d", "starts a hunk that follows neither a file's header nor another hunk", WRITE_AGAIN),
)


@dataclass(frozen=True)
class FileDiff:
    path: str
    text: bytes = field(repr=False)
    strip: int | None  # how many leading folders of its names are a prefix; None if it does not tell
    renamed_from: str | None = None
    blobs: tuple[str, str] | None = None  # how the file's ids start before and after, from the `index` line
    lacks_context: bool = False  # a hunk of a file that stays has only its line number to place it
    padded: bool = False  # the last hunk was short, and is taken to end in blank lines


Step = tuple[FileDiff, ...]  # files that change at once, as in one commit


def read_steps(data: bytes) -> list[Step]:
    """Return the patch's steps, in order. It is bytes, since the files in it may be in any encoding."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        raise _resaved("as UTF-16")
    lines = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n").split(b"\n")
    if b"\r" in lines[0]:
        raise _resaved("with Windows line endings" if b"\r\n" in data else "with old Mac line endings")
    starts = [number for number, line in enumerate(lines) if not number or _MAIL.match(line)]
    parts = zip(starts, [*starts[1:], len(lines)], strict=True)
    steps = [step for start, end in parts for step in _Reader(lines, start, end).steps()]
    if not steps:
        raise BadInput(
            "The patch does not apply: it holds no unified diff, or its lines are indented or quoted.",
            WRITE_AGAIN,
        )
    return steps


def _resaved(how: str) -> BadInput:
    return BadInput(
        f"The patch was saved {how}, which changes a patch.",
        "Write it with `git diff --output=FILE`, and not with `>` in PowerShell or from an editor.",
    )


class _Reader:
    """Reads one mail of `git format-patch`, or a whole file that has none."""

    def __init__(self, lines: list[bytes], start: int, end: int) -> None:
        self._lines, self._at, self._end = lines, start, end
        self._is_mail = bool(_MAIL.match(lines[start]))

    def steps(self) -> Iterator[Step]:
        listed = self._skip_message() if self._is_mail else 0
        step: dict[str, FileDiff] = {}
        after_text, found = False, 0
        while self._at < self._end:
            from_git = self._line().startswith(b"diff --git ")
            if not (from_git or self._at_names()):
                self._skip_text()
                after_text = True
                continue
            file = self._git_file() if from_git else self._plain_file()
            # git writes no text between the files of one commit.
            if step and ((from_git and after_text) or _comes_later(file, step)):
                yield tuple(step.values())
                step = {}
            step[file.path] = file
            after_text, found = False, found + 1
        if found < listed:
            raise self._fault(f"ends a commit that lists {listed} files and holds {found}", back=1)
        if step:
            yield tuple(step.values())

    def _skip_message(self) -> int:
        """Pass the commit's message, which may quote a diff. Return how many files its summary lists."""
        text = b"\n".join(self._lines[self._at : self._end])
        headers = text.partition(b"\n\n")[0]
        if re.search(rb"(?im)^Content-Transfer-Encoding: (quoted-printable|base64)", headers):
            raise self._fault("starts an encoded mail", "Apply it with `git am`, and prove that branch.")
        if _COVER_LETTER.search(headers):
            self._at = self._end
        elif summary := _SUMMARY.search(text):
            self._at += text.count(b"\n", 0, summary.end())
            return int(summary[1])
        return 0

    def _skip_text(self) -> None:
        if not self._is_mail or self._line().startswith((b"@@ ", b"\x1b", b"Submodule ")):
            self._check_line()
        self._at += 1

    def _check_line(self) -> None:
        for pattern, cause, fix in _FAULTS:
            if re.match(pattern, self._line()):
                raise self._fault(cause, fix)

    def _git_file(self) -> FileDiff:
        start, names = self._at, self._header().removeprefix(b"diff --git ")
        about = {}
        while match := _HEADER.match(self._line()):
            about[match[1].decode()] = match[2]
            self._header()
        source = about.get("rename from") or about.get("copy from")
        target = about.get("rename to") or about.get("copy to")
        if source and target:
            strip, path = int(names != b"%b %b" % (source, target)), _unquoted(target)
        elif same := _same_name(names):
            strip, path = same
        else:
            raise self._fault("names two files that differ in more than a prefix", back=self._at - start)
        if self._line() == b"GIT binary patch":
            text, lacks_context, padded = self._binary(start), False, False
        else:
            if self._line().startswith(b"Binary files "):
                self._check_line()
            text, lacks_context, padded = self._hunks(start, required="+++" in about)
        blobs = re.match(r"([0-9a-f]+)\.\.([0-9a-f]+)", os.fsdecode(about.get("index", b"")))
        return FileDiff(
            os.fsdecode(path),
            text,
            strip,
            renamed_from=os.fsdecode(_unquoted(about["rename from"])) if "rename from" in about else None,
            blobs=(blobs[1], blobs[2]) if blobs else None,
            lacks_context=lacks_context and not about.keys() & {"new file mode", "deleted file mode"},
            padded=padded,
        )

    def _plain_file(self) -> FileDiff:
        start = self._at
        old, new = (_unquoted(self._header()[4:].partition(b"\t")[0]) for _ in range(2))
        text, lacks_context, padded = self._hunks(start, required=True)
        strip = _prefix_length(old, new)
        path = (old if new == _NO_FILE else new).split(b"/", strip or 0)[-1]
        lacks_context = lacks_context and _NO_FILE not in (old, new)
        return FileDiff(os.fsdecode(path), text, strip, lacks_context=lacks_context, padded=padded)

    def _binary(self, start: int) -> bytes:
        self._at += 1
        while self._line().startswith((b"literal ", b"delta ")):
            while self._line():
                self._at += 1
            self._at += 1
        return self._text(start) + b"\n"  # the closing blank line may have been stripped

    def _hunks(self, start: int, *, required: bool) -> tuple[bytes, bool, bool]:
        """Read a file's hunks. Return its whole text, and `lacks_context` and `padded`."""
        if required and not _HUNK.match(self._line()):
            raise self._fault("should start a hunk", WRITE_AGAIN)
        lacks_context, missing = False, 0
        while counts := _HUNK.match(self._line()):
            context, missing = self._hunk(int(counts[1] or 1), int(counts[2] or 1))
            lacks_context = lacks_context or not context
        text = self._text(start) + b" \n" * missing
        ahead = 0
        while self._line(ahead).startswith(b" "):
            ahead += 1
        if _LEFT_OVER.match(self._line(ahead)):
            raise self._fault("is past the end of its hunk, by the counts in the `@@` line", back=-ahead)
        return text, lacks_context, bool(missing)

    def _hunk(self, old: int, new: int) -> tuple[int, int]:
        """Pass a hunk. Return how many lines of context it has, and how many of them the file's end lacks."""
        self._at += 1
        context = 0
        while (old or new) and self._at < self._end:
            mark = self._lines[self._at][:1] or b" "  # editors strip a blank line of context
            old, new = old - (mark in b" -"), new - (mark in b" +")
            if mark not in b" -+\\" or old < 0 or new < 0:
                raise self._fault("does not fit its hunk, as in a word diff, or an edited or wrapped patch")
            context += mark == b" "
            self._at += 1
        if old != new or old > self._end:
            raise self._fault("is the last, and its hunk is cut short", back=1)
        if self._line().startswith(b"\\"):
            self._at += 1
        return context + old, old

    def _at_names(self) -> bool:
        return self._line().startswith(b"--- ") and self._line(1).startswith(b"+++ ")

    def _header(self) -> bytes:
        line = self._line()
        if line.endswith(b"\r"):
            raise _resaved("with Windows line endings")
        self._at += 1
        return line

    def _line(self, ahead: int = 0) -> bytes:
        return self._lines[self._at + ahead] if self._at + ahead < self._end else b""

    def _text(self, start: int) -> bytes:
        return b"\n".join(self._lines[start : min(self._at, self._end)]) + b"\n"

    def _fault(self, cause: str, fix: str = WRITE_AGAIN, *, back: int = 0) -> BadInput:
        return BadInput(f"Line {self._at + 1 - back} of the patch {cause}.", fix)


def _comes_later(file: FileDiff, step: dict[str, FileDiff]) -> bool:
    """Whether the file belongs to another diff than `step`, as when two were joined with `cat`."""
    source = step.get(file.renamed_from or "")
    other_prefix = file.strip != next(iter(step.values())).strip
    return file.path in step or bool(source and not source.renamed_from) or other_prefix


def _same_name(names: bytes) -> tuple[int, bytes] | None:
    """Return the prefix's length and the path from a `diff --git` line, whose names may hold spaces."""
    for space in re.finditer(b" ", names):
        old, new = _unquoted(names[: space.start()]), _unquoted(names[space.end() :])
        if old == new:
            return 0, new
        if (path := new.partition(b"/")[2]) and path == old.partition(b"/")[2]:
            return 1, path
    return None


def _prefix_length(old: bytes, new: bytes) -> int | None:
    """Return how many folders of `diff -u`'s names come before the path that both end in."""
    if all(name.startswith((b"a/", b"b/", b"./", _NO_FILE)) for name in (old, new)) and old != new:
        return 1
    if _NO_FILE in (old, new):
        return None
    before, after = old.split(b"/"), new.split(b"/")
    shared = (start for start in range(len(after)) if before[start - len(after) :] == after[start:])
    return next(shared, 0) or int(after[0] == b".")


def _unquoted(name: bytes) -> bytes:
    """Undo the C quoting that git and diff give to a name with unusual characters."""
    if not re.fullmatch(rb'"([^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"', name):
        return name
    return name[1:-1].decode("unicode_escape").encode("latin-1")
