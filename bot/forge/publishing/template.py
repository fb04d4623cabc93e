"""The project's pull request template: read from the trusted commit, and filled in under its own headings."""

import re

from markdown_it import MarkdownIt

from bot.guard.triggers import BREAK
from bot.textfile import decode
from sandbox.repo.git import split
from sandbox.repo.store import Store

MAX_BYTES = 30_000  # a description holds 65,536 characters, with the verdict and the summary

_FOLDERS = (".github/", "", "docs/")  # in the order in which GitHub looks
_NAMES = ("pull_request_template.md", "pull_request_template.txt", "pull_request_template")
_TICK = re.compile(r"^([ \t>]*(?:[-*+]|\d+[.)])\s+)\[[xX]\]", re.MULTILINE)
_KEYWORD = f"(?:c{BREAK}?lose[sd]?|f{BREAK}?ix(?:e[sd])?|r{BREAK}?esolve[sd]?)"  # filtered already
_CLOSING_HINT = re.compile(rf"\s*(?:[-*] +)?{_KEYWORD}:? *#(?:(?!<!--).)*", re.I)
_BOLD_LINE = re.compile(r"\s*(?:[-*] +)?\*\*[^*]+\*\*:?\s*")
_FOR_A_PERSON = re.compile(r"check ?list|\b(?:type|kind|breaking|changelog|release|screenshot)", re.I)
_FOR_TESTS = re.compile(r"\b(?:test|verif)", re.I)
_FOR_SUMMARY = re.compile(r"\b(?:descri|summar|what|change|overview|purpose|about|why|motivation)", re.I)
_FOR_ISSUE = re.compile(r"\b(?:issue|ticket|related|fixes|closes)", re.I)
_TESTED = "Glovebox's verdict, at the top, says what its own test runs showed."


def read_template(store: Store, commit: str) -> str:
    """Return the commit's template, or ""."""
    listed = store.run("ls-tree", "-z", "--name-only", commit, "--", ".", ".github/", "docs/")
    paths = {path.lower(): path for path in split(listed)}
    for wanted in (folder + name for folder in _FOLDERS for name in _NAMES):
        content = store.file(commit, paths[wanted]) if wanted in paths else None
        if content is not None and (decoded := decode(content)):
            return decoded[0]
    return ""


def filled(template: str, summary: str, origin: str) -> str:
    """Return the template with each text under the heading that asks for it, and with no box ticked."""
    lines = _TICK.sub(r"\1[ ]", template).split("\n")
    headings, prose = _outline(lines)
    unplaced = []
    if not _put_under(_FOR_SUMMARY, summary, headings, lines, unless=(_FOR_TESTS, _FOR_ISSUE)):
        unplaced.append(summary)
    _put_under(_FOR_TESTS, _TESTED, headings, lines)
    hints = [number for number in prose if _CLOSING_HINT.match(lines[number])]
    if hints:  # such as "Fixes #(issue)"
        lines[hints[0]] = _CLOSING_HINT.sub(lambda _: origin, lines[hints[0]], count=1)
    elif not _put_under(_FOR_ISSUE, origin, headings, lines):
        unplaced.append(origin)
    return "\n\n".join([*unplaced, "\n".join(lines)]).strip()


def _outline(lines: list[str]) -> tuple[dict[int, str], list[int]]:
    """Return the headings, each by the index of its last line, and the indexes of the lines of prose."""
    headings: dict[int, str] = {}
    prose: list[int] = []
    for token in MarkdownIt("commonmark").parse("\n".join(lines)):
        start, end = token.map or (0, 0)
        if token.type == "heading_open":
            headings[end - 1] = lines[start]
        elif token.type == "paragraph_open":
            prose += range(start, end)
            if _BOLD_LINE.fullmatch(lines[start]):
                headings[start] = lines[start]
    return {at: text for at, text in headings.items() if not _FOR_A_PERSON.search(text)}, prose


def _put_under(
    wanted: re.Pattern[str],
    text: str,
    headings: dict[int, str],
    lines: list[str],
    unless: tuple[re.Pattern[str], ...] = (),
) -> bool:
    """Add the text below the first heading that matches. Return whether there is one."""
    for number, heading in headings.items():
        if wanted.search(heading) and not any(other.search(heading) for other in unless):
            lines[number] += f"\n\n{text}\n"
            return True
    return False
