"""Turns the toolchain into read-only mounts, with a stand-in over each file that is held back."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sandbox.backends.interpreter import installed_packages
from sandbox.deps.host_view import HostView, not_let_in
from sandbox.deps.installs import Installs
from sandbox.deps.toolchain import Toolchain
from sandbox.spec import Bind

_COPIED_BYTES = 1_000_000  # a smaller program is quicker to copy than to mount


def toolchain_binds(toolchain: Toolchain, extras: Sequence[Bind], folder: Path) -> list[Bind]:
    """Return the mounts that show the toolchain. `folder` takes the files that are made for them."""
    shown = [Bind(path.resolve(), str(path)) for path in toolchain.paths]
    caches = [Bind(path.resolve(), str(path)) for path in toolchain.caches]
    covers = list(_covers(toolchain, [*shown, *caches], extras, folder))
    if packages := installed_packages():
        covers.append(Bind(_new_folder(folder / "no-packages"), packages))
    stages = []
    for number, (place, programs) in enumerate(toolchain.personal.items()):
        stages.append(Bind(folder / f"programs-{number}", str(place)))
        shown += _stage(programs, stages[-1].source)
    for stage in stages:
        _make_mount_points(stage, [*shown, *caches, *stages, *extras])
    return [*stages, *shown, *covers]


def host_view(toolchain: Toolchain, installs: Installs, extras: Sequence[Bind], workspace: Path) -> HostView:
    ignored = (workspace / path for path in installs.carried.paths)
    paths = {
        *toolchain.paths,
        *toolchain.personal,
        *toolchain.caches,
        *ignored,
        *(bind.source for bind in extras),
    }
    held_back = (*not_let_in(toolchain.held_back, extras), *installs.held_back)
    return HostView(tuple(sorted(map(str, paths))), tuple(sorted(held_back)))


def _covers(
    toolchain: Toolchain, shown: Sequence[Bind], extras: Sequence[Bind], folder: Path
) -> Iterator[Bind]:
    """Yield a stand-in for each held-back path, at every place where a mount would show it."""
    hidden = {
        Path(held.path).resolve(): held
        for held in not_let_in(toolchain.held_back, extras)
        if Path(held.path) not in toolchain.personal
    }
    for number, (real, held) in enumerate(hidden.items()):
        around = [bind for bind in shown if real.is_relative_to(bind.source)]
        if not around or not hidden.keys().isdisjoint(real.parents):
            continue
        cover = folder / f"cover-{number}"
        if real.is_dir():
            _new_folder(cover)
        else:
            held.write_stand_in(cover).chmod(0o644)
        for target in (bind.target / real.relative_to(bind.source) for bind in around):
            if not any(target.is_relative_to(bind.target) for bind in extras):
                yield Bind(cover, str(target))


def _stage(programs: Sequence[Path], stage: Path) -> list[Bind]:
    """Fill a new folder with links and small programs. Return mounts for the large ones."""
    _new_folder(stage)
    large = []
    for program in programs:
        if program.is_symlink() or program.stat().st_size <= _COPIED_BYTES:
            with suppress(PermissionError):
                shutil.copy2(program, stage, follow_symlinks=False)
                if os.geteuid() == 0:
                    owner = program.lstat()
                    os.lchown(stage / program.name, owner.st_uid, owner.st_gid)
        else:
            large.append(Bind(program.resolve(), str(program)))
    return large


def _make_mount_points(stage: Bind, binds: Sequence[Bind]) -> None:
    """Make a place in a staged folder for each mount below it. Once it is mounted, it is read-only."""
    for bind in binds:
        if not bind.target.startswith(f"{stage.target}/"):
            continue
        *folders, name = Path(bind.target).relative_to(stage.target).parts
        point = stage.source
        for each in folders:
            point = _new_folder(point / each)
        if (point / name).is_symlink():
            (point / name).unlink()
        if bind.source.is_dir():
            _new_folder(point / name)
        else:
            (point / name).touch()


def _new_folder(path: Path) -> Path:
    path.mkdir(exist_ok=True)
    path.chmod(0o755)
    return path
