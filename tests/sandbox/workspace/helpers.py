import os
from pathlib import Path

from tests.support.repos import write

# Enough files for a folder to come as an overlay, not as a copy.
MANY = {f"filler/{number}": "" for number in range(201)}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def programs(folder, *paths):
    """Each prints its own name."""
    write(folder, {path: f"#!/bin/sh\necho {Path(path).name}\n" for path in paths})
    for path in paths:
        (folder / path).chmod(0o755)


def run(workspace, script, checkout=None, **options):
    """The output of a script that must succeed, in a sandbox of its own."""
    with workspace.start(checkout or workspace.copy(), "test", **options) as sandbox:
        done = sandbox.run(f"set -e\n{script}", 60)
    assert done.status == 0, done.output
    return done.output.strip()


def patch_of(workspace, files):
    checkout = workspace.copy()
    write(checkout.root, files)
    return checkout.take_patch()


def statuses(patch):
    return {change.path: change.status for change in patch.changes}


def refusals(patch):
    return {fault.path: fault.reason for fault in patch.left_behind}


def fingerprint(folder):
    """Changes if anything in the folder is written, touched, added or given away."""
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    return {path: (status.st_ctime_ns, status.st_uid) for path in paths if (status := path.lstat())}
