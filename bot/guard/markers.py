"""Checks that the conflicts of a merge were resolved."""

from collections import Counter
from collections.abc import Iterator

from bot.guard.rules import Finding, Rule
from sandbox.patch import BASE_LABEL, Patch

_MARKER_LENGTH = 7


def conflict_findings(patch: Patch) -> Iterator[Finding]:
    """Block each file that holds a conflict marker, and flag each conflict that never had one."""
    if not patch.merge:
        return
    conflicts = patch.merge.conflicts
    versions = {path: (content, content) for path, content in conflicts.items()}
    versions |= {change.path: (change.before, change.content) for change in patch.changes}
    for path, (before, after) in versions.items():
        if _has_markers(after, before, conflicted=path in conflicts):
            reason = "It still holds conflict markers. Resolve each conflict, and remove its markers."
            yield Finding(Rule.PATCH_CONFLICT_MARKERS, path, reason, blocks=True)
        elif path in conflicts and path not in patch.paths:
            reason = "Its conflict has no markers, and it was kept as git left it: check that this is right."
            yield Finding(Rule.PATCH_CONFLICT_KEPT, path, reason, blocks=False)


def _has_markers(content: bytes, before: bytes, *, conflicted: bool) -> bool:
    """Return whether there are more marker lines than the file has of its own, such as in a test's data."""
    found, own = _marker_lines(content), _marker_lines(before)
    if conflicted:
        made = sum(line.startswith(b">") and BASE_LABEL.encode() in line for line in before.splitlines())
        own -= Counter(dict.fromkeys("<=>", made))
    else:
        del found["="]  # alone, it is a heading's underline
    return bool(found - own)


def _marker_lines(content: bytes) -> Counter[str]:
    found: Counter[str] = Counter()
    for line in content.splitlines():
        word = line.partition(b" ")[0]
        # git makes a marker one longer in a conflict that is nested in a rename.
        if len(word) in (_MARKER_LENGTH, _MARKER_LENGTH + 1) and word[0] in b"<=>" and len(set(word)) == 1:
            found[chr(word[0])] += 1
    return found
