"""Removes the folders, containers and volumes that this user's killed runs left behind."""

from collections.abc import Mapping
from pathlib import Path

from sandbox.backends.overlays import clear_work
from sandbox.config import SandboxConfig
from sandbox.repo.folder import remove_tree
from sandbox.repo.scratch import dead_folders, has_ended

_WORK_FOLDERS = ("copy-*/overlay-*/work", "copy-*/sandbox-*/outside-*/work")


def remove_dead_runs(config: SandboxConfig, environ: Mapping[str, str]) -> None:
    if config.backend not in ("docker", "gvisor"):
        for folder in dead_folders(environ):
            remove_tree(folder)
        return
    from sandbox.backends import leftovers  # the Docker SDK is slow to import

    leftovers.remove_containers(environ, lambda path: has_ended(path, environ))
    for folder in dead_folders(environ):
        for work in _work_folders(folder):
            if not clear_work(work):
                leftovers.mount_once(environ, work)
        remove_tree(folder)


def _work_folders(folder: Path) -> list[Path]:
    """Return the overlays' work folders. One `outside-*` was a sandbox's home, and may hold links."""
    found = (work for pattern in _WORK_FOLDERS for work in folder.glob(pattern))
    return [work for work in found if all(map(_is_plain, (work, work.with_name("upper"))))]


def _is_plain(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()
