"""What a patch does to the tests, found from its text alone."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.compat.proof.declarations import Declarations, declarations, inline_tests, with_inline_tests
from bot.guard.globs import compile_globs
from bot.guard.kinds import changes_test_config, is_test_config
from sandbox.patch import Change, Patch

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|specs?|e2e|testdata|test[_-]data|__(?:tests|mocks|snapshots|fixtures)__|[^/]+\.Tests)/"
)
_TEST_NAME = re.compile(
    r"(?:^|/)(?:test[_-][^/]*|tests?|[^/]*[._-](?:tests?|spec|unittest)|[^/]+Tests?)\.\w+$"
)
_SCRIPT = re.compile(
    r"(?:^|[;&|(])\s*(?:\w+=\S*\s+)*(?:(?:python[\d.]*|node|ruby|perl|(?:ba)?sh)\s+(?:-[^m\s]+\s+)*)?"
    r"(?:\./)?(\w[\w./-]*)"
)
_RECIPES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_SKIP = re.compile(
    r"\b(?:skip(?:if|If|Unless|Test)?|Skip(?:f|Now|Test)?|importorskip|xfail|expectedFailure|xit|xtest"
    r"|xdescribe)\b|\b(?:t|it|test|describe|suite)\.todo\b|\btodo: *(?:true|['\"])"
    r"|#\[ignore|@(?:Disabled|Ignore)"
)
_IMPORT = re.compile(r"(?:import|from|use|using|#include)\s|.*\brequire\(|[\w$]+,$|[^\w]*$")
_REACHES_OTHER_TESTS = re.compile(
    r"autouse|pytestmark|sys\.modules|\b(?:setUp|setup_)|\bbefore(?:Each|All)?\(|\b(?:jest|vi)\.mock|\.only\b"
)


@dataclass(frozen=True)
class Edits:
    """A test is named `path::name`; a path alone stands for the rest of that file."""

    changed: frozenset[str] = frozenset()  # files with a change to test code
    added: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()


def is_test_path(path: str, patterns: Sequence[str] = ()) -> bool:
    if patterns:
        return bool(compile_globs(tuple(patterns)).match(path))
    return bool(_TEST_FOLDER.search(path) or _TEST_NAME.search(path)) or is_test_config(path)


def same_test(reported: str, declared: str) -> bool:
    """Might a name in a report and a name in a source file be one test?"""
    path, _, name = declared.partition("::")
    if not name:
        return False
    if ".py::" in reported:
        return reported.partition("[")[0].rstrip() == declared
    title = name.rpartition("::")[2] if path.endswith(".py") else name
    return any(
        text.endswith(title) and not text[: -len(title)][-1:].isalnum()
        for text in (reported, reported.partition("[")[0].rstrip())
    )


def find_edits(patch: Patch, patterns: Sequence[str] = (), commands: Sequence[str] = ()) -> Edits:
    old: dict[str, str] = {}
    new: dict[str, str] = {}
    changed = set()
    files_edited, files_removed, files_skipped = list[str](), list[str](), list[str]()
    moved = {change.content for change in patch.changes if change.status == "added"}
    for change in patch.changes:
        path, before, content = change.path, change.before, change.content
        if not is_test_path(path, patterns):
            before, content = inline_tests(path, before), inline_tests(path, content)
            if before == content:
                continue
        changed.add(path)
        was, now = declarations(path, before), declarations(path, content)
        old |= {f"{path}::{name}": text for name, text in was.tests.items()}
        new |= {f"{path}::{name}": text for name, text in now.tests.items()}
        if not before or is_test_config(path):
            continue
        holds_tests = bool(was.tests or _TEST_NAME.search(path))  # as opposed to helpers or data
        if change.status == "deleted":
            if not was.tests and before not in moved:
                (files_removed if holds_tests else files_edited).append(path)
        elif holds_tests and _skips("\n".join(now.rest)) > _skips("\n".join(was.rest)):
            files_skipped.append(path)
        elif _rest_changed(was, now):
            files_edited.append(path)
    kept = [name for name in old if name in new and old[name].strip() != new[name].strip()]
    scripts = {script for command in commands for script in _scripts(command)}
    return Edits(
        changed=frozenset(changed),
        added=tuple(name for name in new if name not in old),
        edited=(*kept, *files_edited, *files_skipped),
        removed=(*(name for name in old if name not in new), *files_removed),
        skipped=(*(name for name in kept if _skips(new[name]) > _skips(old[name])), *files_skipped),
        setup=tuple(each.path for each in patch.changes if each.path in scripts or changes_test_config(each)),
    )


def inline_tests_diff(change: Change) -> bytes:
    """A diff that gives a source file its new tests but leaves its old code, or nothing."""
    tests = inline_tests(change.path, change.content)
    if change.status != "modified" or not tests or tests == inline_tests(change.path, change.before):
        return b""
    old = _LINE.findall(change.before)
    new = _LINE.findall(with_inline_tests(change.before, tests))
    name = "".join(f"\\{byte:03o}" for byte in change.path.encode(errors="surrogateescape")).encode()
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b'"a/%s"' % name, b'"b/%s"' % name)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def _scripts(command: str) -> Iterator[str]:
    """The files that a test command may run as programs."""
    for script in _SCRIPT.findall(command):
        yield from _RECIPES.get(script, (script,))


def _skips(text: str) -> int:
    return len(_SKIP.findall(text))


def _rest_changed(was: Declarations, now: Declarations) -> bool:
    """A new helper or import leaves the old tests as they were; a changed helper or a new hook may not."""
    old, new = Counter(was.rest), Counter(now.rest)
    lost = (line for line in old - new if not (was.tests and _IMPORT.match(line)))
    return any(lost) or any(_REACHES_OTHER_TESTS.search(line) for line in new - old)
