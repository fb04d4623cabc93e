"""The change that `glovebox prove` judges: the working tree, a commit or a patch."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bot.guard.patch import MAX_BYTES, MAX_FILES
from bot.job import Job
from bot.proof.caches import is_cache
from bot.proof.parts.kinds import is_test_folder
from bot.run.given import job_for_diff, job_for_patch_file
from bot.settings_files import FILE
from bot.words import count
from sandbox.deps.credentials import examine, is_candidate
from sandbox.errors import BadInput
from sandbox.patch import PatchTooLarge
from sandbox.repo.clone import Clone
from sandbox.repo.compare import Changes, changes_since
from sandbox.repo.default_branch import default_base
from sandbox.repo.folder import ancestors
from sandbox.repo.working_tree import NewFiles
from sandbox.source import Source
from sandbox.workspace.notes import listed

# What installs leave in a project's folder: a first lock file, built packages, setuptools' copies, tox's
# pointer to an environment, and Poetry's local settings.
_INSTALLED = re.compile(
    r"(|.*?/)(?:(?:uv|poetry|pdm|yarn)\.lock|package-lock\.json|dist/[^/]+\.(?:whl|tar\.gz)"
    r"|build/(?:lib|bdist)(?:\.[^/]+)?/.*|\.venv|poetry\.toml)"
)
_PROJECTS = ("pyproject.toml", "setup.py", "package.json")


class NothingToJudge(BadInput):
    """There is no change. A hook passes, and a person is told."""


@dataclass(frozen=True)
class Change:
    job: Job
    base: str  # its settings are trusted
    comparison: str  # the first line of the output
    notes: tuple[str, ...] = ()


def of_working_tree(clone: Clone, base: str | None, out: Path, environ: Mapping[str, str]) -> Change:
    """`out` is the bundle's folder, which may be in the clone and hold an earlier bundle."""
    base, out = base or default_base(clone), out.resolve()
    left_out: defaultdict[str, list[str]] = defaultdict(list)

    @cache
    def has_project(folder: str) -> bool:
        return any(clone.file("HEAD", f"{folder}{name}") is not None for name in _PROJECTS)

    def leave_out(root: Path, path: str) -> bool:
        if is_cache(path) or (root / path).is_relative_to(out):
            return True
        if kind := _unwanted_kind(root, path, has_project):
            left_out[kind].append(path)
        return bool(kind)

    try:
        new_files = NewFiles(leave_out, MAX_FILES, MAX_BYTES)
        changes = changes_since(Source(clone.root, "HEAD", base), base, environ, new_files)
    except PatchTooLarge as error:
        raise BadInput(
            f"The working tree has too much that git neither tracks nor ignores: {error}.",
            "`git status` lists it. Add it to .gitignore, or give `--head HEAD` to judge only the commits.",
        ) from None
    if not changes.diff:
        raise NothingToJudge(
            f"The working tree changes nothing since {_start(base, changes)}.",
            "Edit something, or give an earlier commit, as in `--base HEAD~1`.",
        )
    work = [count(changes.commits, "commit")] if changes.commits else []
    work += ["uncommitted work"] if changes.uncommitted else []
    notes = []
    if _edits_settings(clone, changes.source.trusted):
        notes.append(f"The tests ran by the {FILE} of {base}. Your edits to it count once they are there.")
    notes += (
        f"New files that look like {kind} are left out: {listed(sorted(paths))}. "
        "To have one judged, run `git add` on it."
        for kind, paths in left_out.items()
    )
    job = job_for_diff(changes.source, changes.diff, commit=None if changes.uncommitted else changes.head)
    comparison = f"Comparing the working tree ({' and '.join(work)}) with {_start(base, changes)}."
    return Change(job, base, comparison, tuple(notes))


def _unwanted_kind(root: Path, path: str, has_project: Callable[[str], bool]) -> str:
    """Return what a file that git does not track looks like, if that is seldom part of a change."""
    if is_candidate(os.path.basename(path)) and examine(str(root / path), path):
        return "credentials"
    if not (found := _INSTALLED.fullmatch(path)) or any(map(is_test_folder, ancestors(path))):
        return ""
    return "an install's output" if has_project(found[1]) else ""


def of_commit(clone: Clone, base: str | None, head: str, environ: Mapping[str, str]) -> Change:
    base = base or default_base(clone, head)
    changes = changes_since(Source(clone.root, head, base), base, environ)
    if not changes.diff:
        raise NothingToJudge(
            f"Commit {changes.head[:12]} changes nothing since {_start(base, changes)}.",
            "Commit the change, and name as the base a branch or commit that does not hold it yet.",
        )
    name = changes.head[:12] if changes.head.startswith(head) else head
    what = f"{name} ({count(changes.commits, 'commit')}, and no uncommitted work)"
    job = job_for_diff(changes.source, changes.diff, commit=changes.head)
    return Change(job, base, f"Comparing {what} with {_start(base, changes)}.")


def of_patch(clone: Clone, base: str | None, file: Path, environ: Mapping[str, str]) -> Change:
    base, is_stdin = base or "HEAD", str(file) == "-"
    try:
        content = sys.stdin.buffer.read() if is_stdin else file.expanduser().read_bytes()
    except OSError as error:
        raise BadInput(f"--patch {file} cannot be read: {error.strerror}.", "Give a patch file.") from None
    job = job_for_patch_file(Source(clone.root, base, base), content, environ)
    name = "the patch on stdin" if is_stdin else str(file)
    return Change(job, base, f"Comparing {name} with {base}, at {(clone.resolve(base) or '')[:12]}.")


def _edits_settings(clone: Clone, trusted: str) -> bool:
    theirs, own = clone.file(trusted, FILE), clone.root / FILE
    return theirs is not None and own.is_file() and own.read_bytes().split() != theirs.split()


def _start(base: str, changes: Changes) -> str:
    if changes.merge_base == changes.source.trusted:
        return f"{base}, at {changes.merge_base[:12]}"
    return f"its merge base with {base}, {changes.merge_base[:12]}"
