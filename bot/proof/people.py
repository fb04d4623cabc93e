"""Finds the tests that people's commits on a pull request added or changed, and that the patch loses."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.audit import events
from bot.proof.comparison import Comparison
from bot.proof.parts import Contents, Parts
from bot.proof.parts.lines import bytes_of, text_of
from bot.proof.parts.split import with_tests_of
from bot.proof.runners.text import mentions
from bot.proof.runs import Run
from bot.proof.seen import RED, Seen, failure_in, function_of
from sandbox.patch import Patch
from sandbox.repo.people import PeoplesFiles
from sandbox.workspace.workspace import Workspace

_GONE = "The patch removes, skips or deselects it."


@dataclass(frozen=True)
class PullRequest:
    """The pull request that the patch joins."""

    head: Workspace  # its base is the pull request's head
    files: PeoplesFiles
    patch: Patch  # from the head to the tested tree
    edited: Collection[str]  # the paths that the run itself changed; a merge changes the others

    def text_at_head(self, path: str) -> str:
        return text_of(self.head.base_contents([path]).get(path, b""))

    def peoples_text(self, path: str) -> str:
        """Return the tested file with people's changes to it made again."""
        change = next((each for each in self.patch.changes if each.path == path), None)
        if not change or path not in self.files.first_commits:
            return self.text_at_head(path)
        return text_of(self.files.reapplied(path, None if change.status == "deleted" else change.content))


def lost_tests(
    whole: Comparison,
    pull: PullRequest,
    parts: Parts,
    at_head: Callable[[], Run],
    run: Callable[[Contents], Run],
) -> Iterator[events.Failure]:
    """`parts` divides the run's own edits. `run` tests the patch on the head, with other contents in it.

    The head's tests run on the new code. Those files also hold tests that are not people's, which the base
    or the patch may rightly have changed. So a second run has only people's own changes put back.
    """
    theirs = pull.files.first_commits.keys()
    if whole.is_check or not theirs or not (parts.code or parts.tests or parts.support):
        return
    has_old_version = bool(parts.support or theirs & parts.tests)
    head = at_head()
    as_written = run(parts.only_code) if has_old_version else whole.after
    cases = {**head.tests, **as_written.tests}
    shared = bool(theirs & set(parts.support))
    own = [name for name, case in cases.items() if shared or not case.file or case.file in theirs]
    red = [
        name
        for name in (*own, whole.command)
        if whole.seen(as_written, name) in RED and whole.seen(whole.after, name) not in RED
    ]
    gone = [
        name
        for name in own
        if cases[name].state != "skipped" and not cases[name].group
        if whole.after.reported and whole.seen(whole.after, name) in (Seen.ABSENT, Seen.SKIPPED)
    ]
    if not red and not gone:
        return
    reapplied = run(_reapplied(pull, parts)) if has_old_version else whole.after
    functions = set(map(function_of, reapplied.tests))
    files = {name: cases[name].file or "" for name in gone}
    renamed = _renamed_in(pull, files, [name for name in whole.tests if name not in cases])
    for name in dict.fromkeys((*red, *gone)):
        seen = whole.seen(reapplied, name)
        if name in red and seen in RED:
            yield events.Failure(test=name, text=failure_in(as_written, name))
        elif name not in gone or (seen is Seen.PASSED and files[name] in renamed):
            continue
        elif seen is not Seen.ABSENT or not (
            function_of(name) in functions or _is_dropped(pull, name, files)
        ):
            yield events.Failure(test=name, text=_GONE)


def _reapplied(pull: PullRequest, parts: Parts) -> Contents:
    contents = {path: parts.only_code[path] for path in parts.support}
    for change in pull.patch.changes:
        path = change.path
        if path in pull.files.first_commits and (path in parts.tests or path in parts.support):
            text = pull.peoples_text(path)
            if parts.only_code[path] is not None:
                text = with_tests_of(path, text_of(change.content), text)
            contents[path] = bytes_of(text)
    return contents


def _is_dropped(pull: PullRequest, name: str, files: Mapping[str, str]) -> bool:
    """Whether the test is gone even with people's changes made again, and so was not theirs."""
    own, path = _own_name(name), files[name]
    return mentions(pull.text_at_head(path), own) and not mentions(pull.peoples_text(path), own)


def _renamed_in(pull: PullRequest, gone: Mapping[str, str], new: Sequence[str]) -> set[str]:
    """Return the files whose tests were only renamed or moved: each of people's lines is still there."""
    names = sorted(filter(None, map(_own_name, (*gone, *new))), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, names)))

    def lines(text: str) -> set[str]:
        return {line.strip() for line in pattern.sub("", text).splitlines()} - {""}

    texts = {change.path: text_of(change.content) for change in pull.patch.changes}
    kept = lines("\n".join(texts.values()))
    still_declared = {
        path for name, path in gone.items() if path not in texts or mentions(texts[path], _own_name(name))
    }
    files = set(gone.values()) - still_declared if new else set()
    return {path for path in files if lines(pull.peoples_text(path)) <= kept}


def _own_name(name: str) -> str:
    return re.split("::| > |/", function_of(name))[-1]
