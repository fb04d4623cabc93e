"""Does what people added to the pull request still hold? Runs the tests of its head on the patch's code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.proof.copies import Copy
from bot.proof.findings import Finding
from bot.proof.parts import Contents, Parts
from bot.proof.parts.kinds import is_named_as_tests
from bot.proof.parts.lines import bytes_of, text_of
from bot.proof.parts.split import with_tests_of
from bot.proof.results import CommandResults
from bot.proof.runners.text import mentions
from bot.proof.runs import Run
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import RED, Seen, failure_in, function_of
from bot.proof.subject import PullRequest

_GONE = "The patch removes, skips or deselects it."


def run(scheduler: Scheduler) -> Iterator[Finding]:
    pull = scheduler.subject.pull
    if not pull or not (pull.parts.code or pull.parts.tests or pull.parts.support):
        return
    # A file whose part is in doubt must hold either way: as it was, and as it will be shipped.
    ways = [pull, replace(pull, parts=pull.parts.as_shipped())] if pull.parts.shipped else [pull]
    for results in scheduler.commands:
        if not results.full_runs.is_check:
            lost = {name: text for way in ways for name, text in _lost_tests(scheduler, results, way)}
            for name, text in lost.items():
                yield Finding("peoples_lost", text, test=name, command=results.command)


def _lost_tests(
    scheduler: Scheduler, results: CommandResults, pull: PullRequest
) -> Iterator[tuple[str, str]]:
    """Yield each test of a person's that the patch loses, with its failure.

    People's files also hold tests that are not theirs, which the base or the patch may rightly have changed.
    So after a failure, a second run has only people's own changes put back.
    """

    def run_tree(stage: str, tree: str) -> Run:
        return scheduler.run(stage, results, Copy(tree=tree), None, required=True)

    def run(contents: Contents) -> Run:
        return run_tree("peoples_tests", pull.head.rewrite(pull.patch, contents).tree)

    full, parts = results.full_runs, pull.parts
    theirs = pull.files.first_commits.keys()
    has_old_version = bool(parts.support or theirs & parts.tests)
    head = full.before if pull.head_is_base else run_tree("head", pull.head.base_tree)
    as_written = run(parts.only_code) if has_old_version else full.after
    cases = {**head.tests, **as_written.tests}
    shared = bool(theirs & set(parts.support))
    # The command as a whole, or a test with no known file, may be theirs if they changed any test.
    unplaced = bool(theirs & {*parts.tests, *parts.support}) or any(map(is_named_as_tests, theirs))
    own = [name for name, case in cases.items() if shared or (case.file in theirs if case.file else unplaced)]
    red = [
        name
        for name in (*own, *[full.command] * unplaced)
        if full.seen(as_written, name) in RED and full.seen(full.after, name) not in RED
    ]
    gone = [
        name
        for name in own
        if cases[name].state != "skipped" and not cases[name].group
        if full.after.reported and full.seen(full.after, name) in (Seen.ABSENT, Seen.SKIPPED)
    ]
    if not red and not gone:
        return
    reapplied = run(_reapplied(pull, parts)) if has_old_version else full.after
    functions = set(map(function_of, reapplied.tests))
    files = {name: cases[name].file or "" for name in gone}
    renamed = _renamed_in(pull, files, [name for name in full.tests if name not in cases])
    for name in dict.fromkeys((*red, *gone)):
        seen = full.seen(reapplied, name)
        if name in red and seen in RED:
            yield name, failure_in(as_written, name)
        elif name not in gone or (seen is Seen.PASSED and files[name] in renamed):
            continue
        elif seen is not Seen.ABSENT or not (
            function_of(name) in functions or _is_dropped(pull, name, files)
        ):
            yield name, _GONE


def _reapplied(pull: PullRequest, parts: Parts) -> Contents:
    contents = {path: parts.only_code[path] for path in parts.support}
    for change in pull.patch.changes:
        path = change.path
        if path in pull.files.first_commits and (path in parts.tests or path in parts.support):
            text = _peoples_text(pull, path)
            if parts.only_code[path] is not None:
                text = with_tests_of(path, text_of(change.content), text)
            contents[path] = bytes_of(text)
    return contents


def _is_dropped(pull: PullRequest, name: str, files: Mapping[str, str]) -> bool:
    """Whether the test is gone even with people's changes made again, and so was not theirs."""
    own, path = _own_name(name), files[name]
    return mentions(_text_at_head(pull, path), own) and not mentions(_peoples_text(pull, path), own)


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
    return {path for path in files if lines(_peoples_text(pull, path)) <= kept}


def _own_name(name: str) -> str:
    return re.split("::| > |/", function_of(name))[-1]


def _text_at_head(pull: PullRequest, path: str) -> str:
    return text_of(pull.head.base_contents([path]).get(path, b""))


def _peoples_text(pull: PullRequest, path: str) -> str:
    """Return the tested file with people's changes to it made again."""
    change = next((each for each in pull.patch.changes if each.path == path), None)
    if not change or path not in pull.files.first_commits:
        return _text_at_head(pull, path)
    return text_of(pull.files.reapplied(path, None if change.status == "deleted" else change.content))


EXPERIMENT = Experiment(run, after_failure=True)
