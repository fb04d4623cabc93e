"""Read the reports that `test-report` names, without counting a test twice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.proof import junit
from bot.proof.runners import names
from bot.proof.runners.runner import Call
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case

_WORD = re.compile(r"[^\W_]+")


def read_own_reports(
    files: Mapping[str, bytes], known: Sequence[junit.Entry], sources: Sources
) -> Iterator[Call]:
    """Yield each report's results, unless it repeats those that a supported runner gave in `known`."""
    endings = {_last_word(name) for name, _ in known}
    known_failure = any(case.failed for _, case in known)
    for data in files.values():
        if not data:
            yield Call(finished=False)
            continue
        try:
            entries = junit.parse(data, sources.path)
        except junit.OtherDocument:
            continue
        new = [(name, case) for name, case in entries if _last_word(name) not in endings]
        # Each reporter spells ids in its own way, so a copy is recognised by how most of them end.
        is_copy = bool(known) and 2 * len(new) <= len(entries)
        hides_failure = not known_failure and any(case.failed for _, case in entries)
        if hides_failure or not is_copy:
            yield Call([(name, _explained(name, case, sources)) for name, case in entries])


def _last_word(name: str) -> str:
    words = _WORD.findall(name.removesuffix(".py"))
    return "".join(words[-1:]).lower()


def _explained(name: str, case: Case, sources: Sources) -> Case:
    """Add the test's file if the report's id starts with it, and whether it lacks only a name."""
    paths = (case.file or "", *name.split("::")[:2])
    file = next((sources.relative(path) for path in paths if sources.text(path)), None)
    lacks_name = case.failed and names.in_output(case.gist)
    return replace(case, file=file, group=case.group and case.failed, lacks_name=lacks_name)
