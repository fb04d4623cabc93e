"""Finding files by name and by content.

Python's `re` decides what matches. Where the sandbox has git, git lists the files and narrows them first.
"""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator

from sandbox.worker import globs
from sandbox.worker.files import open_regular, readable
from sandbox.worker.shell import Shell
from sandbox.worker.wire import TEXT_LIMIT, FileFault

_MOST_RESULTS = 500
_WIDEST_LINE = 400
_BLOCK = 1 << 22
_GAP = "--"  # between groups of lines, when context is shown
_SNIFF = 8000  # git calls a file binary if a NUL comes this early


def glob(shell: Shell, pattern: str, timeout: float) -> str:
    pattern = re.sub(r"^(\./)+", "", pattern)
    wanted = _compile(globs.translate(pattern), pattern)
    fixed = re.split(r"[*?[{\\]", pattern)[0]
    if fixed == pattern and os.path.lexists(pattern) and not os.path.isdir(pattern):
        return pattern
    folder = fixed[: fixed.rfind("/") + 1]
    names = _files(shell, folder, None, timeout)
    return _bounded(name for name in names if wanted.fullmatch(name) and os.path.lexists(name))


def grep(
    shell: Shell, pattern: str, path: str | None, include: str | None, timeout: float, context: int = 0
) -> str:
    wanted = _compile(pattern, pattern)
    real = os.path.realpath(path or ".")
    place = os.path.relpath(real) if f"{real}/".startswith(f"{os.getcwd()}/") else real
    if not os.path.isdir(place):
        return _bounded(_matches(place, wanted, context)).removeprefix(f"{_GAP}\n")
    folder = "" if place == "." else f"{place.rstrip('/')}/"
    names = _files(shell, folder, pattern, timeout)
    if include:
        kept = _compile(globs.anywhere(include.removeprefix("./")), include).fullmatch
        names = (name for name in names if kept(name) or kept(name.removeprefix(folder)))
    lines = (line for name in names for line in _matches_if_readable(name, wanted, context))
    return _bounded(lines).removeprefix(f"{_GAP}\n")


def _compile(expression: str, typed: str) -> re.Pattern[str]:
    try:
        return re.compile(expression, re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        raise FileFault(f"bad pattern {typed!r}: {getattr(error, 'msg', error)}") from None


def _files(shell: Shell, folder: str, containing: str | None, timeout: float) -> Iterator[str]:
    """Yield the files under `folder`. Ignored ones are skipped unless the folder itself is ignored."""
    if folder.startswith(("/", "../")) or ".git" in folder.split("/"):
        return globs.walk(folder, ignoring=False)
    names = _ask_git(shell, folder, containing, timeout)
    if names is None:
        unignored = [name for name in globs.walk("", ignoring=True) if name.startswith(folder)]
        return iter(unignored) if unignored else globs.walk(folder, ignoring=False)
    return (inner for name in names for inner in _expand(name))


def _expand(name: str) -> Iterable[str]:
    """Return the files of a submodule or nested repository, which git lists as one name."""
    if os.path.isdir(name) and not os.path.islink(name):
        return globs.walk(f"{name.rstrip('/')}/", ignoring=True)
    return [name]


def _ask_git(shell: Shell, folder: str, containing: str | None, timeout: float) -> list[str] | None:
    if not (program := shell.which("git")):
        return None
    git = [program, "--literal-pathspecs"]
    where = ["--", folder or "."]
    if folder and shell.capture([[program, "check-ignore", "-q", "--no-index", *where]], timeout)[0][0] == 0:
        return list(globs.walk(folder, ignoring=False))
    listing = [*git, "ls-files", "-z"]
    commands = [[*listing, *where], [*listing, "--others", "--exclude-standard", *where]]
    # `git grep` does not look into submodules, and reads these few escapes differently.
    if containing and not os.path.exists(".gitmodules") and not re.search(r"[\n\0]|\\[AZN]", containing):
        commands[0] = [*git, "grep", "-alzP", "--no-color", "-e", _as_pcre(containing), *where]
    (status, tracked), (other_status, others) = shell.capture(commands, timeout)
    if other_status:
        return None
    if status > 1:  # a git without PCRE, or a pattern that only Python reads
        return _ask_git(shell, folder, None, timeout) if containing else None
    return sorted(set(os.fsdecode(bytes(tracked + others)).split("\0")) - {""})


def _as_pcre(pattern: str) -> str:
    """Add the options that make git read the pattern as Python does. A plain word is quicker without."""
    options = ""
    if "\\" in pattern:
        options += "(*UCP)"  # \w matches any letter
    if "$" in pattern:
        options += "(*ANYCRLF)"  # $ matches before \r
    return options + pattern


def _matches_if_readable(name: str, wanted: re.Pattern[str], context: int) -> Iterator[str]:
    try:
        if not os.path.islink(name):
            yield from _matches(name, wanted, context)
    except TimeoutError:
        raise
    except (OSError, FileFault):
        return


def _matches(name: str, wanted: re.Pattern[str], context: int) -> Iterator[str]:
    """Yield the lines as grep prints them: `name:number:text` for a match, and with dashes for context."""
    # A block is searched whole first, which is far quicker; these would then mean something else.
    by_line_only = context or re.search(r"\\[AZz]|\(\?<?!", wanted.pattern)
    unshown: deque[tuple[int, str]] = deque(maxlen=context)
    last_match = None
    for number, line in _lines(name, None if by_line_only else wanted):
        if match := wanted.search(line):
            if context and (last_match is None or number - last_match > 2 * context + 1):
                yield _GAP
            yield from (f"{name}-{earlier}-{_around(text, 0)}" for earlier, text in unshown)
            yield f"{name}:{number}:{_around(line, match.start())}"
            unshown.clear()
            last_match = number
        elif last_match and number - last_match <= context:
            yield f"{name}-{number}-{_around(line, 0)}"
        elif context:
            unshown.append((number, line))


def _lines(name: str, needed: re.Pattern[str] | None) -> Iterator[tuple[int, str]]:
    """Yield a text file's numbered lines, less the blocks in which `needed` is not found."""
    with open_regular(name) as file:
        before = 0
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            if not before and b"\0" in block[:_SNIFF]:
                return
            text = readable(block).replace("\r\n", "\n")
            if not needed or needed.search(text):
                yield from enumerate(text.removesuffix("\n").split("\n"), before + 1)
            before += text.count("\n")


def _around(line: str, column: int) -> str:
    start = max(0, min(column - _WIDEST_LINE // 2, len(line) - _WIDEST_LINE))
    end = start + _WIDEST_LINE
    shown = line[start:end]
    if start > 0:
        shown = f"...{shown}"
    if end < len(line):
        shown += "..."
    return shown


def _bounded(lines: Iterable[str]) -> str:
    more = "[... more follow; narrow the search]"
    kept: list[str] = []
    room = TEXT_LIMIT - len(more)
    for line in lines:
        room -= len(line) + 1
        if room < 0 or len(kept) == _MOST_RESULTS:
            return "\n".join([*kept, more])
        kept.append(line)
    return "\n".join(kept)
