"""Makes a git tree of the user's working tree, as `git add -A` would.

git works on a copy of the index, in the harness's own git directory. So nothing of the user's is written,
and none of the clone's filters or hooks is run.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from sandbox.errors import BadInput
from sandbox.patch import PatchTooLarge
from sandbox.repo import attributes
from sandbox.repo.clone import Clone
from sandbox.repo.folder import ancestors
from sandbox.repo.git import joined, split
from sandbox.repo.store import SUBMODULE, Store
from sandbox.repo.survey import survey

_SETTINGS = ("core.autocrlf", "core.filemode", "core.symlinks", "core.excludesfile")


@dataclass(frozen=True)
class NewFiles:
    """Which of the files that git neither tracks nor ignores are taken."""

    leave_out: Callable[[Path, str], bool]  # given the clone's root and the file's path in it
    most_files: int
    most_bytes: int


def snapshot(store: Store, environ: Mapping[str, str], new_files: NewFiles) -> str:
    """Return the tree. A blob that is only staged stays in the clone: read it with `Store.borrowing`."""
    clone, settings = store.clone, _users_settings(store.clone, environ)
    tracked = _tracked(clone)
    submodules = {path for path, mode in tracked.items() if mode == SUBMODULE}
    _add_users_excludes(store, settings.pop("core.excludesfile"))
    found = survey(store, clone.root, tracked.keys() - submodules, submodules, spot_installs=True)
    new = {path: status for path, status in found.new.items() if not new_files.leave_out(clone.root, path)}
    size = sum(status.st_size for status in new.values())
    if len(new) > new_files.most_files or size > new_files.most_bytes:
        raise PatchTooLarge(len(new), size)
    with store.temporary() as folder:
        index = _copy_index(store, clone, folder)
        edited = _edited(store, clone, index, settings)
        _refuse_filtered([*edited, *new], store, index)
        for path in sorted(submodules):
            _refuse_edits_in(store, clone.submodule(path), settings)
        present = {*found.tracked, *submodules}
        gone = [path for path in edited if path not in present or not os.path.lexists(clone.root / path)]
        if unread := [path for path in gone if not {"", *ancestors(path)}.isdisjoint(found.unreadable)]:
            raise BadInput(f"`{unread[0]}` cannot be read.", "Correct the permissions of its folder.")
        for options, paths in (
            (["--force-remove"], gone),
            (["--add", "--replace"], {*edited, *new} - {*gone}),
        ):
            command = ("update-index", *options, "-z", "--stdin")
            store.run(*command, stdin=joined(paths), index=index, work_tree=clone.root, settings=settings)
        return store.run("write-tree", "--missing-ok", index=index).decode().strip()


def _tracked(clone: Clone) -> dict[str, str]:
    """Return the mode of each path in the clone's index."""
    modes = {}
    for row in split(clone.git.run(clone.root, "ls-files", "--stage", "-z")):
        about, _, path = row.partition("\t")
        if not about.endswith(" 0"):
            raise BadInput(f"`{path}` has a conflict that is not resolved.", "Resolve it, and run `git add`.")
        modes[path] = about[:6]
    return modes


def _copy_index(store: Store, clone: Clone, folder: Path) -> Path:
    """The copy keeps the index's time, by which git knows the files that it must read to be sure."""
    for shared in clone.git_dir.glob("sharedindex.*"):
        shutil.copy2(shared, store.git_dir)
    index = folder / "index"
    if (clone.git_dir / "index").exists():
        shutil.copy2(clone.git_dir / "index", index)
    return index


def _edited(store: Store, clone: Clone, index: Path, settings: Mapping[str, str]) -> list[str]:
    """Return the tracked paths that differ from the index, deleted ones too."""

    def modified(index: Path) -> list[str]:
        command = ("ls-files", "--modified", "-z")
        return split(store.run(*command, index=index, work_tree=clone.root, settings=settings))

    paths = modified(index)
    if not (filtered := attributes.filters(store, index, paths)):
        return paths
    # Unfiltered, such a file always differs from its blob. Under an index from the future, its times decide.
    later = shutil.copyfile(index, index.with_name("later"))
    os.utime(later, (time.time() + 60,) * 2)
    touched = set(modified(later))
    return [path for path in paths if path not in filtered or path in touched]


def _refuse_filtered(paths: Collection[str], store: Store, index: Path) -> None:
    existing = [path for path in paths if os.path.isfile(store.clone.root / path)]
    for path, name in attributes.filters(store, index, existing).items():
        raise BadInput(
            f"`{path}` has changes that are not staged, and only git's `{name}` filter can read them.",
            "Stage it with `git add`. Glovebox runs no filter.",
        )


def _refuse_edits_in(store: Store, submodule: Clone | None, settings: Mapping[str, str]) -> None:
    if not submodule:
        return
    staged = submodule.git.run(submodule.root, "diff-index", "--cached", "--name-only", "HEAD", "--")
    with store.temporary() as folder:
        if staged or _edited(store, submodule, _copy_index(store, submodule, folder), settings):
            raise BadInput(
                f"The submodule {submodule.root} has uncommitted changes, which no test run would get.",
                "Commit or stash them there, or give `--head HEAD` to judge only the commits.",
            )


def _users_settings(clone: Clone, environ: Mapping[str, str]) -> dict[str, str]:
    """Return the few settings that decide what `git add` takes, from the user's files and the clone's."""
    home = Path(environ.get("HOME") or Path.home())
    config = Path(environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
    own = [config / "config", home / ".gitconfig"]
    if "GIT_CONFIG_GLOBAL" in environ:
        own = [Path(environ["GIT_CONFIG_GLOBAL"])]
    settings = {"core.excludesfile": str(config / "ignore")}
    for file in filter(os.path.isfile, (*own, clone.common_dir / "config")):
        command = ("config", "--includes", "--file", str(file), "--list", "-z")
        rows = (
            row.partition("\n") for row in split(clone.git.run(clone.root, *command, env={"HOME": str(home)}))
        )
        settings |= {
            key: value if has_value else "true" for key, has_value, value in rows if key in _SETTINGS
        }
    excludes = settings["core.excludesfile"]
    settings["core.excludesfile"] = str(
        home / excludes[2:] if excludes.startswith("~/") else clone.root / excludes
    )
    return settings


def _add_users_excludes(store: Store, file: str) -> None:
    """The clone's own rules come second, so that they win."""
    if os.path.isfile(file):
        rules = store.git_dir / "info/exclude"
        rules.write_bytes(Path(file).read_bytes() + b"\n" + rules.read_bytes())
