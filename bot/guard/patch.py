"""The patch gate: it judges the final diff, whichever tool made it."""

import os
import posixpath
from collections.abc import Iterator
from itertools import dropwhile

from bot.guard import kinds
from bot.guard.markers import conflict_findings
from bot.guard.protected import fold, protection
from bot.guard.rules import Finding, Rule
from bot.guard.secrets import Secrets
from bot.settings import Settings
from sandbox.patch import Change, Patch, PatchTooLarge

MAX_FILES = 1_000
MAX_BYTES = 20_000_000

_LINK, _SUBMODULE = "120000", "160000"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def judge_patch(
    patch: Patch, settings: Settings, secrets: Secrets, *, approved: bool = False
) -> tuple[Finding, ...]:
    """Return the patch's findings, blocking ones first. `approved` allows protected paths, and no more."""
    findings = []
    size = sum(len(change.content) for change in patch.changes)
    if len(patch.changes) > MAX_FILES or size > MAX_BYTES:
        findings.append(too_large(PatchTooLarge(len(patch.changes), size)))
    for change in patch.changes:
        refusals = _refusals(change, settings, secrets, approved)
        findings += [Finding(rule, change.path, reason, blocks=True) for rule, reason in refusals]
        if why := _unpublishable(change):
            findings.append(_cannot_publish(change.path, why))
    findings += [*conflict_findings(patch), *flags(patch)]
    findings += [_cannot_publish(left.path, left.reason) for left in patch.left_behind]
    return tuple(sorted(findings, key=lambda finding: not finding.blocks))


def flags(patch: Patch) -> list[Finding]:
    """Return the findings that ask for a close look at a file, and block nothing."""
    return [
        Finding(rule, change.path, reason, blocks=False)
        for change in patch.changes
        for rule, reason in _flags(change)
    ]


def too_large(error: PatchTooLarge) -> Finding:
    reason = (
        f"The patch is too large to review: {error.files:,} files and {error.size / 1e6:,.1f} MB, "
        f"where the limits are {MAX_FILES:,} files and {MAX_BYTES / 1e6:.0f} MB."
    )
    return Finding(Rule.PATCH_TOO_LARGE, None, reason, blocks=True)


def secrets_in(change: Change, secrets: Secrets) -> tuple[str, ...]:
    """Return the names of the secrets in a change. The old content counts too, since a diff quotes it."""
    return secrets.found_in(b"\0".join((os.fsencode(change.path), change.content, change.before)))


def is_filtered(change: Change) -> bool:
    """Return whether a filter, which may encrypt, should have stored this file. Git LFS hides nothing."""
    return change.filter not in (None, "lfs")


def _refusals(
    change: Change, settings: Settings, secrets: Secrets, approved: bool
) -> Iterator[tuple[Rule, str]]:
    if names := secrets_in(change, secrets):
        yield Rule.PATCH_SECRET, f"It holds the value of {', '.join(names)}."
    if is_filtered(change):
        reason = f"It is under the git filter `{change.filter}`, which Glovebox never runs."
        yield Rule.PATCH_FILTERED, f"{reason} Published as it is, it could be in the clear."
    if not approved and (why := protection(change.path, settings.protected_paths, settings.allow_paths)):
        yield Rule.PATCH_PROTECTED, f"It is protected: {why}."


def _cannot_publish(path: str, why: str) -> Finding:
    return Finding(
        Rule.PATCH_UNPUBLISHABLE, path, f"It {why}, so the change cannot be published.", blocks=True
    )


def _unpublishable(change: Change) -> str | None:
    if _SUBMODULE in (change.mode, change.old_mode):
        return "is a submodule or a nested repository"
    if change.status != "deleted" and (change.lfs or change.before.startswith(_LFS_POINTER)):
        return "is stored in Git LFS"
    if any("\ud800" <= character <= "\udfff" for character in change.path):
        return "has a name that is not UTF-8"
    return None


def _flags(change: Change) -> Iterator[tuple[Rule, str]]:
    if kinds.is_lock_file(change.path):
        yield Rule.PATCH_LOCK_FILE, "It is a lock file: check what will be installed, and from where."
    elif kinds.is_manifest(change.path) and not kinds.changes_only_checks(change):
        yield Rule.PATCH_MANIFEST, "It is a package manifest: check its dependencies and install scripts."
    if kinds.changes_test_config(change):
        yield Rule.PATCH_TEST_CONFIG, "It configures the tests: check that they still run and can still fail."
    if _is_binary(change.content) and not _is_binary(change.before):
        yield Rule.PATCH_BINARY, "It is a new binary file, which a diff cannot show."
    if change.mode == _LINK and _leads_out(change.path, os.fsdecode(change.content)):
        yield Rule.PATCH_SYMLINK, "It is a symbolic link that may lead out of the repository's files."


def _is_binary(content: bytes) -> bool:
    return b"\0" in content[:8000]  # git's own test


def _leads_out(link: str, target: str) -> bool:
    reached = posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
    # A `..` after a name may come after another link, and then it can lead anywhere.
    parent_after_name = ".." in dropwhile(lambda name: name in ("..", "."), target.split("/"))
    return parent_after_name or reached.split("/")[0] in ("", "..") or ".git" in fold(reached).split("/")
