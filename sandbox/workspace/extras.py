"""The `mounts` setting."""

import os
from collections.abc import Mapping
from pathlib import Path

from sandbox.deps.places import home_of, is_too_wide, wide_folders
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone
from sandbox.spec import Bind

_RESERVED = ("/proc", "/sys", "/dev", "/glovebox")


def parse_mount(text: str, clone: Clone, environ: Mapping[str, str]) -> Bind:
    """Parse PATH or PATH:TARGET. Each is absolute, under `~`, or relative to the workspace."""

    def place(typed: str) -> Path:
        expanded = f"{home_of(environ)}{typed[1:]}" if typed.partition("/")[0] == "~" else typed
        return Path(os.path.normpath(clone.root / expanded))

    def refuse(why: str, fix: str) -> BadInput:
        return BadInput(f"`mounts`: {text} {why}.", fix)

    first, _, second = text.removesuffix(":ro").partition(":")
    if second == "rw" or ":" in second:
        raise refuse("has an option, but mounts are always read-only", "Write PATH or PATH:TARGET.")
    source, target = Path(os.path.realpath(place(first))), place(second or first)
    if not os.path.exists(source):
        raise refuse(f"does not exist (looked for {source})", "Create it in an earlier step, or drop it.")
    if not (source.is_dir() or source.is_file()):
        raise refuse(
            "is a socket or a device, which would be a way out of the sandbox",
            "Mount data only. For a server, use `services`.",
        )
    if is_too_wide(source, wide_folders(environ)):
        raise refuse("is a home, temp or system folder", "Name the files or folders that the tests need.")
    if clone.common_dir.is_relative_to(source) or source.is_relative_to(clone.common_dir):
        raise refuse("would bring in the clone's .git, where tokens are stored", "Name a folder beside it.")
    reserved = (*_RESERVED, str(clone.root / ".git"))
    hides = clone.root.is_relative_to(target) or home_of(environ).is_relative_to(target)
    if hides or target == Path("/tmp") or any(map(target.is_relative_to, reserved)):
        raise refuse(f"would hide {target}, which the sandbox needs", "Choose another TARGET.")
    return Bind(source, str(target), named=True)
