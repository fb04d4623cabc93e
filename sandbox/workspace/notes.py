"""What the user should know about how their clone became the copy."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sandbox.deps.installs import Installs
from sandbox.deps.names import Names
from sandbox.repo.base import Base
from sandbox.repo.scratch import is_in_memory

_LOCAL_SETTINGS = Names(".env .env.* .flaskenv *settings*.py instance")


def listed(paths: Sequence[str], most: int = 5) -> str:
    more = f" and {len(paths) - most:,} more" if len(paths) > most else ""
    return ", ".join(paths[:most]) + more


def about_uncommitted(paths: Sequence[str]) -> Iterator[str]:
    if paths:
        yield f"The run starts from the last commit. Uncommitted changes are left out: {listed(paths)}."


def about_local_settings(ignored: Sequence[str], commands: Sequence[str]) -> Iterator[str]:
    """For tests that fail on both sides, though they may pass in the clone. A command may make the file."""
    made = re.findall(r"(?:\bcp \S+ |> ?)([\w./-]+)", "\n".join(commands))
    if paths := [path for path in ignored if _LOCAL_SETTINGS.match(path) and path not in made]:
        yield (
            f"The tests did not get {listed(paths)}, which git ignores. If they need its settings, "
            "give harmless ones in `env`, or name the file in `mounts`."
        )


def about_clone(base: Base) -> Iterator[str]:
    if absent := [path for path, present in base.submodules.items() if not present]:
        yield f"Submodules that the clone has not checked out are empty in the sandbox: {listed(absent)}."
    if pointers := [path for path, content in base.lfs.items() if not content]:
        yield f"Git LFS files that the clone has not fetched are pointers in the sandbox: {listed(pointers)}."


def about_scratch(scratch: Path) -> Iterator[str]:
    if is_in_memory(scratch):
        yield f"{scratch.parent} is in memory, so copies and builds use memory too. Point TMPDIR at a disk."
    if os.statvfs(scratch).f_flag & getattr(os, "ST_NOEXEC", 0):  # only Linux has this flag
        yield (
            f"{scratch.parent} is mounted noexec, so no program or script in the copy can be started. "
            "If the tests need one, point TMPDIR at another disk."
        )


def about_installs(installs: Installs) -> Iterator[str]:
    for package in installs.packages:
        for source in () if package.session else package.sources:
            how = "as a copy" if package.installed.code else "from another checkout"
            yield (
                f"{package.name} is installed {how}, which would hide every edit from the tests, "
                f"so {source or 'the top folder'} was put on PYTHONPATH."
            )
    if leftovers := sorted({path for package in installs.packages for path in package.leftovers}):
        yield (
            f"The install has {listed(leftovers)} as another commit tracks it, so the tests do not get that. "
            "If the build makes such a file, name it in .gitignore."
        )
    if sessions := sorted({package.session for package in installs.packages if package.sources} - {""}):
        yield f"In {listed(sessions)}, the project is imported from the copy, not from its install there."
