"""Splits the change to one source or build file into its code and the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.proof.parts import build_files, c, kinds, pom, python, rust
from bot.proof.parts.comments import MAX_BYTES, same_program
from bot.proof.parts.lines import bytes_of, text_of
from bot.proof.parts.slots import outside_tests, transplant
from sandbox.deps.build_times import C_SOURCES
from sandbox.patch import Change, Patch


@dataclass(frozen=True)
class Split:
    """Two versions of a changed file. None is the file as the base has it, or lacks it."""

    only_code: bytes | None
    less_code: bytes | None

    @property
    def has_code(self) -> bool:
        return self.only_code is not None


def split(change: Change) -> Split:
    path, old, new = change.path, text_of(change.before), text_of(change.content)
    if change.status != "modified" or max(len(old), len(new)) > MAX_BYTES:
        return Split(change.content, None)
    only_code = with_tests_of(path, new, old)
    if change.old_mode == change.mode and _same(path, only_code, old):
        return Split(None, change.content)
    less_code = with_tests_of(path, old, new)
    return Split(bytes_of(only_code), None if less_code == old else bytes_of(less_code))


def moved_modules(patch: Patch) -> Iterator[tuple[Change, Change]]:
    """Rust modules that move between `calc.rs` and `calc/mod.rs`, so that their tests keep their names."""
    deleted = {_module(change.path): change for change in patch.changes if change.status == "deleted"}
    for change in patch.changes:
        if change.status == "added" and change.path.endswith(".rs") and _module(change.path) in deleted:
            yield deleted[_module(change.path)], change


def split_move(deleted: Change, added: Change) -> dict[str, Split]:
    old, new = text_of(deleted.before), text_of(added.content)
    return {
        deleted.path: Split(deleted.content, bytes_of(with_tests_of(added.path, old, new))),
        added.path: Split(bytes_of(with_tests_of(added.path, new, old)), None),
    }


def is_prose(change: Change) -> bool:
    """Whether only a document or comments change. A document that loses a doctest is more than that."""
    if kinds.is_program(change.path):
        return not split(change).has_code and not changes_tests(change)
    return kinds.is_document(change.path) and b">>>" not in change.before


def changes_tests(change: Change) -> bool:
    """Whether the change touches the tests, or their settings, inside a source or build file."""
    old, new = text_of(change.before), text_of(change.content)
    if change.status != "modified" or max(len(old), len(new)) > MAX_BYTES:
        return False
    return with_tests_of(change.path, new, old) != new


def with_tests_of(path: str, code: str, tests: str) -> str:
    """Return the version `code` of a file, with the tests of the version `tests`."""
    if path.endswith(".py"):
        code = transplant(code, python.settings_slots(path, code), tests, python.settings_slots(path, tests))
    if path.endswith(".py") and ">>>" in code + tests:
        return transplant(code, python.slots(code), tests, python.slots(tests))
    if path.endswith(".rs"):
        return transplant(code, rust.slots(code), tests, rust.slots(tests))
    if path.endswith(C_SOURCES):
        return transplant(code, c.slots(code), tests, c.slots(tests))
    if path.endswith((".toml", ".cfg")):
        return build_files.with_test_sections(code, tests)
    if PurePosixPath(path).name in ("package.json", "composer.json"):
        return build_files.with_test_keys(code, tests)
    if PurePosixPath(path).name == "pom.xml":
        return pom.with_test_settings(code, tests)
    if kinds.is_build_file(path):
        return build_files.with_test_rules(code, tests)
    return code


def without_tests(path: str, text: str) -> str:
    """Return a source file less its test items and doctests."""
    if path.endswith(".rs"):
        return outside_tests(text, rust.slots(text))
    if path.endswith(C_SOURCES):
        return outside_tests(text, c.slots(text))
    return outside_tests(text, python.slots(text)) if path.endswith(".py") else text


def _module(path: str) -> str:
    return path.replace("/mod.rs", ".rs")


def _same(path: str, one: str, other: str) -> bool:
    """Templates and data are compared whole, since a comment in them may be output."""
    has_comments = kinds.is_program(path) or kinds.is_build_file(path) or path.endswith((".toml", ".cfg"))
    return same_program(path, one, other) if has_comments else one == other
