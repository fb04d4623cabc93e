"""Puts a copy, the toolchain and the user's mounts together into a `SandboxSpec`."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sandbox.box import size_limits
from sandbox.config import SandboxConfig
from sandbox.deps.bytecode import uncompiled_libraries
from sandbox.deps.toolchain import Toolchain, home_of, root_links
from sandbox.deps.variables import variables
from sandbox.repo.folder import Folder, User
from sandbox.repo.store import Store
from sandbox.spec import Bind, Overlay, SandboxSpec
from sandbox.workspace.checkout import HISTORY, Checkout, new_overlay
from sandbox.workspace.host_mounts import toolchain_binds
from sandbox.workspace.redirects import redirects

FILES = "/glovebox/files"
_RESOLVER = ("/etc/hosts", "/etc/resolv.conf")
_SPARE_USER = User(10001, 10001)
_SPARE_HOME = "/home/glovebox"


def sandbox_user(workspace: Path) -> User:
    """Return the user that sandboxes run as: the owner of the installed files if possible, never root."""
    if os.geteuid():
        return User(os.geteuid(), os.getegid() or _SPARE_USER.gid)
    owner = workspace.stat()
    return User(owner.st_uid, owner.st_gid or _SPARE_USER.gid) if owner.st_uid else _SPARE_USER


class Layout:
    def __init__(
        self,
        store: Store,
        config: SandboxConfig,
        environ: Mapping[str, str],
        toolchain: Toolchain,
        extras: Sequence[Bind],
        folder: Path,
    ) -> None:
        self._config, self._environ, self._toolchain = config, environ, toolchain
        self._workspace = store.clone.root
        self._user = sandbox_user(self._workspace)
        self.limits = size_limits(config, environ)
        # An empty home at the runner's own path, which build tools have recorded and look under.
        home = home_of(environ)
        clashes = any(map(home.is_relative_to, (self._workspace, *toolchain.paths)))
        self.home = _SPARE_HOME if config.image or clashes or Path("/tmp").is_relative_to(home) else str(home)
        inside = (Path(bind.target) for bind in extras if Path(bind.target).is_relative_to(self._workspace))
        self.mounted = [str(target.relative_to(self._workspace)) for target in inside]
        tools = toolchain_binds(toolchain, extras, folder)
        (folder / "empty").touch()
        own_files = [Bind(folder / "empty", path) for path in _sockets([*tools, *extras])]
        if toolchain.paths:
            own_files += self._system_files(folder)
        for bind in own_files:
            bind.source.chmod(0o644)
        self._binds = (*tools, *extras, *own_files, Bind(store.history, HISTORY))
        libraries = uncompiled_libraries(toolchain, self._user.uid)
        self._uncompiled = [library for library in libraries if _shows(self._binds, library)]

    @property
    def variables(self) -> dict[str, str]:
        """The variables that an offline sandbox takes from the host."""
        return variables(self._toolchain, self._environ, self.home, False, self._config.network)

    def spec(
        self,
        checkout: Checkout,
        folder: Path,
        *,
        online: bool = False,
        read_only: bool = False,
        bytecode: bool = False,
        env: Mapping[str, str] = {},
        files: Mapping[str, bytes] = {},
    ) -> SandboxSpec:
        """Build the spec of one sandbox. `folder` is a new folder for that sandbox's own files.

        With `bytecode`, Python keeps its .pyc files. That is safe only where nobody edits the copy.
        """
        config, user = self._config, self._user
        outside = {
            self.home: (),
            **{str(cache): (cache.resolve(),) for cache in self._toolchain.caches},
            **{bind.target: (bind.source,) for bind in self._binds if online and self._takes_installs(bind)},
            **checkout.installs.outside,
        }
        if bytecode:
            env = {"PYTHONDONTWRITEBYTECODE": "", **env}
            outside |= self._room_for_bytecode(checkout)
        mounts: dict[str, Bind | Overlay] = {bind.target: bind for bind in self._binds}
        if online:  # on the runner's own network, with its names
            mounts |= {path: Bind(Path(path).resolve(), path) for path in _RESOLVER if os.path.exists(path)}
        for number, (target, lower) in enumerate(outside.items()):
            place = folder / f"outside-{number}"
            if lower:
                mounts[target] = new_overlay(place, lower, target, user)
            else:
                mounts[target] = Bind(user.new_folder(place), target, writable=True)
        mounts[str(self._workspace)] = Bind(checkout.root, str(self._workspace), writable=not read_only)
        for path, overlay in checkout.overlays.items():
            mounts[str(self._workspace / path)] = replace(overlay, target=str(self._workspace / path))
        if not online:  # where tox may delete and remake its environments
            mounts |= {bind.target: bind for bind in self._redirect(mounts, checkout, folder)}
        if files:
            mounts[FILES] = Bind(self._write(folder / "files", files), FILES)
        placed = list(self._place(mounts, checkout))
        overlays = tuple(mount for mount in placed if isinstance(mount, Overlay))
        if online:
            for overlay in overlays:
                self._allow_installs(overlay)
        (folder / "backend").mkdir()
        (folder / "backend").chmod(0o711)
        return SandboxSpec(
            backend=config.backend,
            workspace=str(self._workspace),
            uid=user.uid,
            gid=user.gid,
            limits=self.limits,
            scratch=folder / "backend",
            binds=tuple(mount for mount in placed if isinstance(mount, Bind)),
            overlays=overlays,
            links=root_links() if self._toolchain.paths else {},
            env=self._variables(checkout, online, env),
            image=config.image,
            services=() if online else config.services,
            network="none" if online else config.network,
            online=online,
            copied=tuple(
                Bind(source, str(self._workspace / path))
                for path, source in checkout.installs.carried.copies.items()
            ),
        )

    def _room_for_bytecode(self, checkout: Checkout) -> dict[str, tuple[Path, ...]]:
        """Return an overlay's layer for each uncompiled library, unless `setup` has made one there."""
        installed = [Path(target) for target in checkout.installs.outside if target != self.home]
        return {
            str(library): (library.resolve(),)
            for library in self._uncompiled
            if not any(map(library.is_relative_to, installed))
        }

    def _variables(self, checkout: Checkout, online: bool, added: Mapping[str, str]) -> dict[str, str]:
        usual = variables(self._toolchain, self._environ, self.home, online, self._config.network)
        env = {**usual, **self._config.env, **added}
        if sources := [str(self._workspace / path) for path in checkout.installs.import_folders]:
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *sources]))
        return env

    def _redirect(
        self, mounts: Mapping[str, Bind | Overlay], checkout: Checkout, folder: Path
    ) -> Iterator[Bind]:
        """Write each file in place, so that pip can remove it. Yield a mount where that is read-only."""
        carried = [self._workspace / path for path in checkout.carried]
        for number, (target, text) in enumerate(redirects(checkout, self._workspace)):
            outer = _around(target, mounts)
            if target.is_relative_to(self._workspace) and not any(map(target.is_relative_to, carried)):
                continue
            if outer and (around := _own_folder(outer, checkout)):
                path = os.path.relpath(target, outer.target)
                if around.text(path) != text:  # an earlier sandbox on this copy may be using it
                    with suppress(OSError):
                        around.replace(path, os.fsencode(text), self._user)
            elif _shows(self._binds, target) and target.is_file():
                file = folder / f"redirect-{number}"
                file.write_bytes(os.fsencode(text))
                file.chmod(0o755)
                yield Bind(file, str(target))

    def _place(self, mounts: Mapping[str, Bind | Overlay], checkout: Checkout) -> Iterator[Bind | Overlay]:
        """Yield the mounts, and create the mount points in our folders. Docker would create them as root."""
        for target, mount in sorted(mounts.items()):
            outer = _around(Path(target), mounts)
            if outer and (around := _own_folder(outer, checkout)):
                is_file = isinstance(mount, Bind) and not mount.source.is_dir()
                try:
                    make = around.make_file if is_file else around.make_folder
                    make(os.path.relpath(target, outer.target), self._user)
                except OSError:
                    continue  # the commit, or an earlier sandbox, has put a link in the way
            yield mount

    def _allow_installs(self, overlay: Overlay) -> None:
        """Let an installer replace another owner's files, by giving it their folders in the upper layer."""
        *above, bottom = overlay.lower
        if bottom.stat().st_uid == self._user.uid:
            return
        for path, status in Folder(bottom).walk():
            if stat.S_ISDIR(status.st_mode) and not any(_displaces(f"{layer}/{path}") for layer in above):
                with suppress(OSError):  # it is a mount point already, or its parent was displaced
                    self._user.new_folder(overlay.upper / path)

    def _write(self, folder: Path, files: Mapping[str, bytes]) -> Path:
        folder.mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content)
        self._user.own_all(folder)
        return folder

    def _takes_installs(self, bind: Bind) -> bool:
        """Whether installers write to this mount: a virtual environment, pyenv's shims, or pip's ~/.local."""
        path, local = Path(bind.target), Path(self.home, ".local")
        if bind.named or not bind.source.is_dir():
            return False
        if path in (local / "bin", *local.glob("lib/python3*")) or path.name == "shims":
            return True
        prefix = path.parent if path.name in ("bin", "lib") else path
        return path in self._toolchain.paths and os.path.exists(prefix / "pyvenv.cfg")

    def _system_files(self, folder: Path) -> Iterator[Bind]:
        uid, gid = self._user
        (folder / "passwd").write_text(
            # A rootless engine calls the sandbox's user root.
            f"root:x:0:0::{self.home}:/bin/sh\nglovebox:x:{uid}:{gid}::{self.home}:/bin/sh\n"
            "nobody:x:65534:65534::/nonexistent:/bin/false\n"
        )
        (folder / "group").write_text(f"root:x:0:\nglovebox:x:{gid}:\nnogroup:x:65534:\n")
        (folder / "hosts").write_text("127.0.0.1 localhost glovebox\n::1 localhost\n")
        yield from (Bind(folder / name, f"/etc/{name}") for name in ("passwd", "group", "hosts"))


def _around(target: Path, mounts: Mapping[str, Bind | Overlay]) -> Bind | Overlay | None:
    return next((mounts[str(path)] for path in target.parents if str(path) in mounts), None)


def _own_folder(mount: Bind | Overlay, checkout: Checkout) -> Folder | None:
    """Return the run's own folder behind a mount, or None if the mount shows a folder of the host."""
    if isinstance(mount, Overlay):
        return Folder(mount.upper)
    if mount.writable or mount.source == checkout.root:
        return Folder(mount.source)
    return None


def _displaces(path: str) -> bool:
    """Whether an earlier install deleted this folder, or put something else in its place."""
    return os.path.lexists(path) and not os.path.isdir(path)


def _shows(binds: Sequence[Bind], folder: Path) -> bool:
    """Whether the mounts show the runner's own folder at its path, and not a link, a stand-in or nothing."""
    by_target = {Path(bind.target): bind.source for bind in binds}
    nearest = next((path for path in (folder, *folder.parents) if path in by_target), None)
    return nearest is not None and by_target[nearest] / folder.relative_to(nearest) == folder.resolve()


def _sockets(binds: Sequence[Bind]) -> Iterator[str]:
    """Yield the listening sockets under these mounts. A read-only mount does not stop `connect`."""
    try:
        rows = [row.split(None, 7) for row in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()]
    except OSError:
        return
    for name in {row[7] for row in rows if len(row) == 8 and row[7].startswith("/")}:
        with suppress(OSError):
            socket = Path(name).resolve()
            for bind in binds:
                if str(socket).startswith(f"{bind.source}/") and socket.is_socket():
                    yield str(bind.target / socket.relative_to(bind.source))
