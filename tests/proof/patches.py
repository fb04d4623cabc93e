"""Patches as values, for tests that need no repository."""

from sandbox.patch import Change, Patch


def change(path, before, after):
    status = "added" if before is None else "deleted" if after is None else "modified"
    modes = [None if text is None else "100644" for text in (before, after)]
    return Change(path, status, *modes, None, (before or "").encode(), (after or "").encode())


def patch(files):
    """`files` maps each path to its text before and after; None where there is no file."""
    return Patch("base", "old", "new", tuple(change(path, *texts) for path, texts in files.items()), b"")
