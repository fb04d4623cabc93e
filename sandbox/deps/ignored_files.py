"""The untracked files that come along into a copy. An allowlist picks them: the rest may be credentials."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sandbox.repo.folder import Folder, User, copy_tree
from sandbox.repo.globs import matching
from sandbox.repo.survey import Survey


def _names(globs: str) -> re.Pattern[str]:
    """Return a pattern for paths that end in one of these globs."""
    choices = (re.escape(glob).replace(r"\*", "[^/]*") for glob in globs.split())
    return re.compile(rf"(?:\A|/)(?:{'|'.join(choices)})\Z")


# Tests read these and rarely write them, so an overlay works whoever owns the files.
_DEPENDENCIES = _names("""
    node_modules bower_components .pnpm-store .yarn/cache .yarn/unplugged vendor vendor/bundle Pods
    .venv venv .tox .nox .pixi .eggs __pypackages__ deps .dart_tool
""")
_BUILDS = _names("""
    target build build-* _build builddir cmake-build-* .build dist out obj lib .libs .deps
    generated __generated__ .svelte-kit *.egg-info *.dist-info
""")
_EXTENSIONS = _names("*.so *.pyd *.node")
# Lock files are here since a library often ignores its own, and no tool can write a new one offline.
_FILES = _names("""
    *.so *.so.* *.pyd *.node *.dylib *.wasm _version.py version.py __version__.py *_pb2.py *_pb2_grpc.py
    .pnp.cjs .pnp.loader.mjs .yarn/install-state.gz .python-version
    Cargo.lock uv.lock poetry.lock package-lock.json Gemfile.lock composer.lock
""")
_CREDENTIALS = _names("""
    pip.conf uv.toml .pypirc npmrc .npmrc .yarnrc .yarnrc.yml .condarc condarc .netrc .git-credentials
    credentials credentials.toml credentials.json auth.json .env .env.*
""")
_GIT_CONFIGS = (".git/config", "*/.git/config", "*/*/.git/config")
_GIT_TOKEN = re.compile(r"(?i)extraheader|https?://[^/\s]+@")
# Up to this size, copying a folder is faster than mounting it.
_FEW_FILES, _FEW_BYTES = 200, 10_000_000


@dataclass(frozen=True)
class IgnoredFiles:
    """The source of each untracked path that a copy gets, keyed by its path in the workspace."""

    copies: Mapping[str, Path] = field(default_factory=dict)
    layers: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)  # of overlays, the top one first

    @property
    def paths(self) -> list[str]:
        return sorted({*self.copies, *self.layers})

    def sources(self, path: str) -> tuple[Path, ...]:
        return self.layers.get(path) or (self.copies[path],)


def allowed(found: Survey) -> list[str]:
    """Return the untracked paths that may be taken from the user's clone."""
    paths = {*found.installs, *filter(_EXTENSIONS.search, found.new)}
    for path, status in found.ignored.items():
        kinds = (_FILES,) if stat.S_ISREG(status.st_mode) else (_DEPENDENCIES, _BUILDS, _FILES)
        if any(kind.search(path) for kind in kinds):
            paths.add(path)
    return sorted({*paths, *_object_files(found)})


def _object_files(found: Survey) -> Iterator[str]:
    """Yield what a Makefile compiled beside the sources, with the lists of the headers that it read."""
    files = {path for path, status in found.ignored.items() if stat.S_ISREG(status.st_mode)}
    for path in files:
        if path.endswith(".o") or (path.endswith(".d") and f"{path[:-2]}.o" in files):
            yield path


def carry(root: Path, paths: Iterable[str], user: User, spare: Path) -> IgnoredFiles:
    """Choose a copy or an overlay for each path. Folders that need a new owner are copied into `spare`."""
    copies, layers = {}, {}
    for number, path in enumerate(paths):
        source = root / path
        if _is_small(source):
            copies[path] = source
        elif _can_overlay_in_place(source, user):
            layers[path] = (source,)
        else:
            copy_tree(source, spare / str(number), user)
            layers[path] = (spare / str(number),)
    return IgnoredFiles(copies, layers)


def credential_files(folder: Path) -> Iterator[str]:
    """Yield the files in which installers keep index passwords: at the top of a prefix, or in its `etc`."""
    for inner in ("", "etc"):
        with suppress(OSError):
            listing = Folder(folder).list(inner, _CREDENTIALS.search)
            yield from (path for path, status in listing.items() if stat.S_ISREG(status.st_mode))


def stored_tokens(source: Path) -> Iterator[str]:
    """Yield the git configs of cloned dependencies where actions/checkout, pip or Composer left a token."""
    if source.name != "node_modules":  # which is slow to search, and in which npm keeps no clone
        for path, folder, _ in matching(_GIT_CONFIGS, {"": Folder(source)}):
            if _GIT_TOKEN.search(folder.text(path)):
                yield path


def _is_small(source: Path) -> bool:
    sizes = [status.st_size for _, status in islice(Folder(source).walk(), _FEW_FILES + 1)]
    return len(sizes) <= _FEW_FILES and sum(sizes) <= _FEW_BYTES


def _can_overlay_in_place(source: Path, user: User) -> bool:
    """Whether the folder can be a lower layer. Overlays keep owners, and a build must rewrite its files."""
    status = source.stat()
    only_read = bool(_DEPENDENCIES.search(str(source))) or os.path.exists(source / "pyvenv.cfg")
    return status.st_uid == user.uid or (only_read and bool(status.st_mode & stat.S_IXOTH))
