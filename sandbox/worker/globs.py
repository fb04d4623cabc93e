"""Glob patterns as regular expressions, and a walk that obeys .gitignore where there is no git."""

import os
import re
from collections.abc import Iterator

from sandbox.worker import kernel

_TOKEN = re.compile(r"(?<![^/{,])\*\*/|\*+|\[[!^]?\]?[^]]*\]|\\.|.", re.DOTALL)
_MEANINGS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}

Rule = tuple[re.Pattern[str], bool]  # what it matches, and whether that is then ignored


def translate(pattern: str) -> str:
    parts, depth = [], 0
    for token in _TOKEN.findall(pattern):
        if token == "{" and "}" in pattern:
            depth += 1
            parts.append("(?:")
        elif depth and token in ",}":
            depth -= token == "}"
            parts.append("|" if token == "," else ")")
        elif token in _MEANINGS or token.startswith("*"):
            parts.append(_MEANINGS.get(token, ".*"))
        elif token.startswith("[") and len(token) > 2:
            parts.append(_bracket(token[1:-1]))
        else:
            parts.append(re.escape(token[-1]))
    return f"(?s:{''.join(parts)})"


def _bracket(inside: str) -> str:
    """Translate a bracket expression, which never matches a slash."""
    negation = ""
    if inside[0] in "!^" and len(inside) > 1:
        negation, inside = "^", inside[1:]
    members = re.findall(r"\\?(.)(?:-\\?(.))?", inside, re.DOTALL)
    ranges = "".join(f"{re.escape(first)}-{re.escape(last or first)}" for first, last in members)
    return f"(?!/)[{negation}{ranges}]"


def anywhere(pattern: str) -> str:
    """Translate a pattern. As in .gitignore, one without a slash matches a name in any folder."""
    return translate(pattern.lstrip("/") if "/" in pattern else f"**/{pattern}")


def walk(folder: str, rules: tuple[Rule, ...] = (), *, ignoring: bool) -> Iterator[str]:
    """Yield the files under `folder`, which is "" or ends in a slash. No link is followed."""
    if ignoring:
        rules = (*rules, *_rules(folder))
    try:
        entries = sorted(os.scandir(folder or "."), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        path = folder + entry.name
        if is_folder:
            path += "/"
        ignored = next((verdict for rule, verdict in reversed(rules) if rule.fullmatch(path)), False)
        if entry.name == ".git" or ignored:
            continue
        if is_folder:
            yield from walk(path, rules, ignoring=ignoring)
        else:
            yield path


def _rules(folder: str) -> Iterator[Rule]:
    path = f"{folder}.gitignore"
    for line in map(str.rstrip, kernel.text(path).splitlines() if os.path.isfile(path) else ()):
        if line and not line.startswith("#"):
            ending = "/" if line.endswith("/") else "/?"
            body = anywhere(line.removeprefix("!").rstrip("/")) + ending
            try:
                yield re.compile(re.escape(folder) + body), not line.startswith("!")
            except re.error:
                continue  # git skips a malformed line too
