"""A pull request's description. A later run replaces the verdict and the summary, and keeps all else.

The marker holds a checksum of each line in those two parts, so a line that a person adds there is kept too.
"""

import re
import zlib
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from bot.forge.client import markers
from bot.forge.client.markers import Marker

_VERDICT_END = "<!-- /glovebox -->"
_SUMMARY_START = "<!-- glovebox-summary -->"
_SUMMARY_END = "<!-- /glovebox-summary -->"
_FIRST_RELEASES_SUMMARY = re.compile(r"^### The model's summary\n(?:\n>.*)+", re.MULTILINE)
_DIGITS = 4  # of each line's checksum


@dataclass(frozen=True)
class Proposal:
    """The words of a pull request, filtered already."""

    title: str
    verdict: str
    rest: str  # what follows the verdict in a new pull request; it holds `summary_part(summary)`
    summary: str = ""


def summary_part(summary: str) -> str:
    return f"{_SUMMARY_START}\n\n{summary}\n\n{_SUMMARY_END}"


def first(marker: Marker, proposal: Proposal) -> str:
    lines = {"verdict": _checksums(proposal.verdict), "summary": _checksums(proposal.summary)}
    return _joined(_verdict_part(replace(marker, lines=lines), proposal.verdict), proposal.rest)


def renewed(description: str, marker: Marker, proposal: Proposal) -> str:
    """Return the description with the new verdict and summary."""
    above, old, below = markers.split(description.replace("\r\n", "\n"))
    known = (old and old.lines) or {}
    lines = {**known, "verdict": _checksums(proposal.verdict)}
    verdict, ended, rest = below.partition(_VERDICT_END)
    if known:
        rest = _joined(_added(verdict, known.get("verdict", "")), rest)
    elif ended:
        rest = _FIRST_RELEASES_SUMMARY.sub(summary_part(""), rest, count=1)
    else:
        rest = verdict
    if proposal.summary:
        rest = _with_summary(rest, known.get("summary", ""), proposal.summary)
        lines["summary"] = _checksums(proposal.summary)
    return _joined(above, _verdict_part(replace(marker, lines=lines), proposal.verdict), rest)


def _with_summary(text: str, checksums: str, summary: str) -> str:
    """Replace the summary, unless a person has removed that part."""
    before, started, after = text.partition(_SUMMARY_START)
    if not started:
        return text
    old, _, after = after.partition(_SUMMARY_END)
    return _joined(before, summary_part(summary), _added(old, checksums), after)


def _verdict_part(marker: Marker, verdict: str) -> str:
    return f"{marker}\n{verdict}\n\n{_VERDICT_END}"


def _added(part: str, checksums: str) -> str:
    """Return the lines of a part that Glovebox did not write."""
    lines = part.strip("\n").split("\n")
    own = [checksums[at : at + _DIGITS] for at in range(0, len(checksums), _DIGITS)]
    steps = SequenceMatcher(None, own, list(map(_checksum, lines)), autojunk=False).get_opcodes()
    return _joined(*("\n".join(lines[start:end]) for step, _, _, start, end in steps if step != "equal"))


def _checksums(text: str) -> str:
    return "".join(map(_checksum, text.strip("\n").split("\n")))


def _checksum(line: str) -> str:
    return f"{zlib.crc32(line.strip().encode(errors='replace')):08x}"[:_DIGITS]


def _joined(*parts: str) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())
