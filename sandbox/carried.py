"""The untracked files that come along into a copy. An allowlist picks them: the rest may be credentials."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from sandbox.folder import Folder, User, ancestors, copy_tree
from sandbox.survey import Survey

# Read by the tests and seldom written, so an overlay serves whoever owns them.
_DEPENDENCIES = (
    *("node_modules", "bower_components", ".pnpm-store", "cache", "unplugged", "vendor", "Pods"),
    *(".venv", "venv", ".tox", ".nox", ".pixi", ".eggs", "__pypackages__", "deps", ".dart_tool"),
)
_BUILDS = (
    *("target", "build", "build-*", "_build", "builddir", "cmake-build-*", ".build", "dist", "out", "obj"),
    *("lib", ".libs", ".deps", "generated", "__generated__", ".svelte-kit", "*.egg-info", "*.dist-info"),
)
_FILES = (
    *("*.so", "*.so.[0-9]*", "*.pyd", "*.dylib", "*.node", "*.wasm"),
    *("_version.py", "version.py", "__version__.py", "_version_meson.py", "*_pb2.py", "*_pb2_grpc.py"),
    *(".pnp.cjs", ".pnp.loader.mjs", "install-state.gz", ".python-version"),
    # A library often ignores its lock file, and its tools cannot write a new one offline.
    *("Cargo.lock", "uv.lock", "poetry.lock", "package-lock.json", "Gemfile.lock", "composer.lock"),
)
CREDENTIAL_FILES = (
    *("pip.conf", "uv.toml", ".pypirc", "npmrc", ".npmrc", ".yarnrc", ".yarnrc.yml", ".condarc", "condarc"),
    *(
        ".netrc",
        ".git-credentials",
        "credentials",
        "credentials.toml",
        "credentials.json",
        "auth.json",
        ".env",
    ),
)
# Up to here a copy is quicker than a mount.
_FEW_FILES, _FEW_BYTES = 200, 10_000_000


@dataclass(frozen=True)
class Carried:
    """By path in the workspace."""

    copies: Mapping[str, Path] = field(default_factory=dict)
    layers: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)  # of overlays, the top one first

    @property
    def paths(self) -> list[str]:
        return sorted({*self.copies, *self.layers})

    def sources(self, path: str) -> tuple[Path, ...]:
        return self.layers.get(path) or (self.copies[path],)


@dataclass(frozen=True)
class Installs:
    tree: str  # the code that they were made from
    carried: Carried
    outside: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)  # layers, by absolute path


def allowed(found: Survey) -> list[str]:
    """What may come from the user's clone."""
    paths = set(found.installs)
    for path, status in found.ignored.items():
        names = _FILES if stat.S_ISREG(status.st_mode) else (*_DEPENDENCIES, *_BUILDS, *_FILES)
        # A folder that holds a tracked file, be it only `.gitkeep`, is ignored piece by piece.
        above = (folder for folder in ancestors(path) if _named(folder, ("node_modules", "target", "build")))
        if (_named(path, names) or any(above)) and not _is_private(path):
            paths.add(path)
    return sorted(paths | {path for path in found.new if _named(path, ("*.so", "*.pyd", "*.node"))})


def carry(root: Path, paths: Iterable[str], user: User, spare: Path) -> Carried:
    """Choose how each path under `root` gets into copies. `spare` is a new folder, for stand-ins."""
    copies, layers = {}, {}
    for number, path in enumerate(paths):
        source = root / path
        if _is_small(source):
            copies[path] = source
        elif _serves_as_it_is(source, user):
            layers[path] = (source,)
        else:
            copy_tree(source, spare / str(number), user)
            layers[path] = (spare / str(number),)
    return Carried(copies, layers)


def credential_files(folder: Path) -> Iterator[str]:
    """Where installers keep index passwords: at the top of a prefix, or in its `etc`."""
    for inner in ("", "etc"):
        with suppress(OSError):
            for path, status in Folder(folder).list(inner).items():
                if stat.S_ISREG(status.st_mode) and _named(path, CREDENTIAL_FILES):
                    yield path


def _named(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path.rpartition("/")[2], pattern) for pattern in patterns)


def _is_private(path: str) -> bool:
    other_cache = _named(path, ("cache",)) and not f"/{path}".endswith("/.yarn/cache")
    return other_cache or _named(path, (*CREDENTIAL_FILES, ".env.*", "*.pem", "*.key"))


def _is_small(source: Path) -> bool:
    sizes = [status.st_size for _, status in islice(Folder(source).walk(), _FEW_FILES + 1)]
    return len(sizes) <= _FEW_FILES and sum(sizes) <= _FEW_BYTES


def _serves_as_it_is(source: Path, user: User) -> bool:
    """An overlay keeps each file's owner, and a build must rewrite its files."""
    status = source.stat()
    only_read = _named(source.name, _DEPENDENCIES) or os.path.exists(source / "pyvenv.cfg")
    return status.st_uid == user.uid or (only_read and bool(status.st_mode & stat.S_IXOTH))
