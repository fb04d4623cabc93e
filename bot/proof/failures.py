"""Is a test's failure the same as it was before the patch?"""

import re
from collections import Counter
from collections.abc import Mapping
from posixpath import basename

from bot.proof.blocks import syntax
from bot.proof.parts import Parts
from bot.proof.parts.comments import MAX_BYTES
from bot.proof.parts.lines import changed_lines, moved_line
from bot.proof.runs import Case
from sandbox.patch import Change

_MARK = re.compile(r"^E +")  # pytest's, before each line of an error
_KIND = re.compile(r"(?:[\w$]+\.)*([A-Z]\w*|panic)(?: \[\w+\])?(?::|$)")
_PLACE = re.compile(r"""(?<![\w.-])([\w.-]++)(?::(?:line )?|", line )(\d{1,9})""")
_VARYING = re.compile(r"(?<!\S)\S*/\S*|(?<!\w)\w*\d\w*")  # paths and numbers
_PATH = re.compile(r"(?<!\S)\S*/\S*|0x[0-9a-f]+|^[\w.-]+:\d+:")  # or an address, or a place
_LOOP = re.compile(r"^(?:enhanced_)?(?:for|while|loop|do)_(?!clause)")
_STOPS_GO = re.compile(r"\.Fatal|\.FailNow|\brequire\.")


def is_same_failure(old: Case, new: Case, parts: Parts) -> bool:
    """A test that now passes the check that it failed may fail later, outside the changed lines."""
    was, now, path = _lines(old), _lines(new), new.file or ""
    if not was or not now:
        return _VARYING.sub("", _message(old)) == _VARYING.sub("", _message(new))
    change, text = parts.changes.get(path), parts.read(path)
    moved = [moved_line(change.before, change.content, line) if change else (line,) for line in was]
    known = Counter(line for each in moved for line in each)
    function, in_loop = _surroundings(path, text, max(known, default=0))
    if not Counter(now) - known:  # in a loop, only the message tells one row from another
        same_row = _PATH.sub("", _message(old)) == _PATH.sub("", _message(new))
        return _kind(old) == _kind(new) and (same_row or not in_loop)
    # Go goes on after `t.Error`, so the later check was made before too, and passed.
    stopped = not path.endswith(".go") or all(
        _STOPS_GO.search("".join(text.split("\n")[n - 1 : n])) for n in known
    )
    is_later = bool(function) and max(known) < min(now) and max(now) in function
    return is_later and stopped and not in_loop and not _in_changed_line(new, parts.changes)


def _surroundings(path: str, text: str, line: int) -> tuple[range, bool]:
    """Return the lines of the innermost function that holds a line, and whether a loop holds it too."""
    function, in_loop = range(0), False
    if syntax.language_of(path) and len(text) <= MAX_BYTES:
        nodes = [syntax.parse(path, text.encode(errors="replace").decode())[1]]
        while nodes := [
            each for node in nodes for each in node.named_children() if line in syntax.lines_of(each)
        ]:
            for node in nodes:
                function = syntax.lines_of(node) if node.kind() in syntax.FUNCTIONS else function
                in_loop |= bool(_LOOP.search(node.kind()))
    return function, in_loop


def _lines(case: Case) -> tuple[int, ...]:
    """Return the lines of the test's own file that its failure names."""
    own = basename(case.file or "")
    return case.lines or tuple(int(line) for name, line in _PLACE.findall(case.detail) if name == own)


def _message(case: Case) -> str:
    lines = (_MARK.sub("", line).strip() for line in case.gist.splitlines() if not line.startswith(">"))
    return next(lines, "")


def _kind(case: Case) -> str:
    found = _KIND.match(_message(case))
    return found[1] if found else ""


def _in_changed_line(case: Case, changes: Mapping[str, Change]) -> bool:
    places = _PLACE.findall(case.detail)
    names = {name for name, _ in places}
    for change in (each for path, each in changes.items() if basename(path) in names):
        lines = {int(line) for name, line in places if name == basename(change.path)}
        if not lines.isdisjoint(changed_lines(change.before, change.content)):
            return True
    return False
