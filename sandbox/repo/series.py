"""Applies a patch file's steps in turn, and checks each against the file ids that its author had."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sandbox.errors import BadInput
from sandbox.repo.clone import Clone
from sandbox.repo.git import GitFailed
from sandbox.repo.patch_file import WRITE_AGAIN, FileDiff, Step, read_steps
from sandbox.repo.scratch import Scratch
from sandbox.repo.store import Entry, Store
from sandbox.source import Source

_OTHER_BASE = "Give as the base the commit that the patch was made on."
_OLDEST_FIRST = "Its commits must come oldest first, as `git format-patch --stdout` writes them."


def as_one_diff(source: Source, patch_file: bytes, environ: Mapping[str, str]) -> bytes:
    """Return all that the file changes in `source.commit`, as git's own diff. The clone is only read."""
    steps = read_steps(patch_file)
    clone = Clone.at(source.repo, environ)
    with Scratch(environ) as scratch:
        store = Store(clone, scratch.path)
        store.load(source)
        commit = store.commit(source.commit)
        return store.diff(commit, tree_after(store, commit, steps))


def tree_after(store: Store, commit: str, steps: Sequence[Step]) -> str:
    tree = store.tree(commit)
    before = store.entries(tree)
    # A new or deleted file of `diff -u` has one name, which does not show its prefix. The others' do.
    usual = next((step[0].strip for step in steps if step[0].strip is not None), 0)
    with store.temporary() as folder:
        for number, step in enumerate(steps, 1):
            for file in step:
                _check_order(file, steps[number:], before)
                _check_place(file, before)
            try:
                tree = _apply(store, folder / "index", tree, step, usual)
            except GitFailed as error:
                raise _conflict(commit, error.detail, step, number, len(steps)) from None
            after = store.entries(tree)
            for file in step:
                _check_result(file, before, after)
            before = after
    return tree


def _apply(store: Store, index: Path, tree: str, step: Step, usual: int) -> str:
    strip = usual if step[0].strip is None else step[0].strip
    command = ["apply", "--cached", "--whitespace=nowarn", f"-p{strip}"]
    if any(file.lacks_context for file in step):
        command.append("--unidiff-zero")
    diff = b"".join(file.text for file in step)
    store.run("read-tree", tree, index=index)
    try:
        store.run(*command, stdin=diff, index=index)
    except GitFailed as error:
        try:
            store.run(*command, "--3way", stdin=diff, index=index)
        except GitFailed:
            raise error from None
    return store.run("write-tree", index=index).decode().strip()


def _made_on(file: FileDiff, before: Mapping[str, Entry]) -> bool:
    """Whether the patch says that its author started from this very file."""
    if not file.blobs:
        return False
    entry = before.get(file.renamed_from or file.path)
    return entry.blob.startswith(file.blobs[0]) if entry else not file.blobs[0].strip("0")


def _check_order(file: FileDiff, later: Sequence[Step], before: Mapping[str, Entry]) -> None:
    """Refuse a series that is newest first. Its revert of a commit would merge as no change."""
    same = (each for step in later for each in step if each.path == file.path)
    if file.blobs and not _made_on(file, before) and any(_made_on(each, before) for each in same):
        raise BadInput(f"The patch's changes to `{file.path}` are out of order.", _OLDEST_FIRST)


def _check_place(file: FileDiff, before: Mapping[str, Entry]) -> None:
    exists = (file.renamed_from or file.path) in before
    if file.lacks_context and file.blobs and exists and not _made_on(file, before):
        raise BadInput(
            f"The patch does not apply: it was made on another version of `{file.path}`, "
            "and has no lines of context to place its changes by.",
            f"{_OTHER_BASE} Or write it without -U0.",
        )


def _check_result(file: FileDiff, before: Mapping[str, Entry], after: Mapping[str, Entry]) -> None:
    entry = after.get(file.path)
    if file.blobs and entry and _made_on(file, before) and not entry.blob.startswith(file.blobs[1]):
        raise BadInput(
            f"The patch gives another `{file.path}` than its author had, by its `index` line. "
            "It was edited, cut short or saved in another encoding, or made with -w or -b.",
            f"{WRITE_AGAIN} If you edited it on purpose, delete that `index` line.",
        )


def _conflict(commit: str, detail: str, step: Step, number: int, total: int) -> BadInput:
    what, fix = f"The patch does not apply to {commit[:12]}", _OTHER_BASE
    if total > 1:
        what += f", in part {number} of {total}"
        fix += f" {_OLDEST_FIRST}"
    if step[-1].padded:
        return BadInput(f"{what}, and its last hunk is cut short: {detail}", WRITE_AGAIN)
    return BadInput(f"{what}: {detail}", f"{fix} If it was pasted or edited, write it again with `git diff`.")
