"""Finds where a reply by e-mail ends. What follows is other people's text, and is often not quoted."""

import re
from collections.abc import Sequence

_LOOKAHEAD = 12  # lines: a block of headers, which may have a blank line after each
_LONGEST_LINE = 400
_ATTRIBUTION = re.compile(r"On (?=.*\d)(?=.*@).*wrote:", re.IGNORECASE)
_RULE = re.compile(r"-{3,} ?Original Message ?-{3,}", re.IGNORECASE)
_HEADER = re.compile(r"\**(From|Sent|Date|To|Cc|Reply-To|Subject):\**(.*)", re.IGNORECASE)
# GitHub masks the addresses in a reply, and its notifications have `[owner/name]` in their subject.
_GITHUBS_SENDER = re.compile(r"\*\*\*@\*\*\*|notifications@")
_GITHUBS_SUBJECT = re.compile(r"\[[\w.-]+/[\w.-]+\]")


def ends_reply(lines: Sequence[str], number: int) -> bool:
    """Return whether the line with this index starts an e-mail's signature or history."""
    if lines[number] == "-- ":
        return True
    ahead = [line.strip()[:_LONGEST_LINE] for line in lines[number : number + _LOOKAHEAD]]
    if _RULE.fullmatch(ahead[0]):
        return True
    wrapped = " ".join(ahead[:2])  # Gmail breaks a long attribution, next to the address
    if _ATTRIBUTION.fullmatch(ahead[0]) or (
        ahead[0].endswith(("<", ">")) and _ATTRIBUTION.fullmatch(wrapped)
    ):
        return True
    return ahead[0].lstrip("*").lower().startswith("from:") and _is_history(_headers(ahead))


def _headers(lines: Sequence[str]) -> dict[str, str]:
    headers = {}
    for line in filter(None, lines):
        if not (header := _HEADER.fullmatch(line)):
            break
        headers[header[1].lower()] = header[2]
    return headers


def _is_history(headers: dict[str, str]) -> bool:
    """Tell a mail program's history from headers that someone pasted, as from a patch or a bug report."""
    if "sent" in headers:  # no real message has this header
        return True
    from_github = len(headers) > 1 and _GITHUBS_SENDER.search(headers.get("from", ""))
    return bool(from_github or _GITHUBS_SUBJECT.search(headers.get("subject", "")))
