"""Is a test's failure the same as it was before the patch?"""

import re
from collections import Counter
from collections.abc import Mapping
from posixpath import basename

from bot.proof.parts.lines import changed_lines, moved_line
from bot.proof.runs import Case
from sandbox.patch import Change

_MARK = re.compile(r"^E +")  # pytest's, before each line of an error
_KIND = re.compile(r"(?:[\w$]+\.)*([A-Z]\w*|panic)(?: \[\w+\])?(?::|$)")
_PLACE = re.compile(r"""(?<![\w.-])([\w.-]++)(?::(?:line )?|", line )(\d{1,9})""")
_VARYING = re.compile(r"(?<!\S)\S*/\S*|(?<!\w)\w*\d\w*")  # paths and numbers


def is_same_failure(old: Case, new: Case, changes: Mapping[str, Change]) -> bool:
    """A test that now passes the check that it failed may fail later, outside the changed lines."""
    was, now = _lines(old), _lines(new)
    if not was or not now:
        return _VARYING.sub("", _message(old)) == _VARYING.sub("", _message(new))
    change = changes.get(new.file or "")
    moved = [moved_line(change.before, change.content, line) if change else (line,) for line in was]
    known = Counter(line for each in moved for line in each)
    if not Counter(now) - known:
        return _kind(old) == _kind(new)
    return bool(known) and min(now) > max(known) and not _in_changed_line(new, changes)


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
