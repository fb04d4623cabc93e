"""The untracked files that come along into a copy. An allowlist picks them: the rest may be credentials."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sandbox.deps.credentials import BUNDLER_CONFIG, LIKELY, SETTINGS
from sandbox.deps.host_view import HeldBack
from sandbox.deps.names import Names
from sandbox.repo.folder import Folder, User, copy_tree
from sandbox.repo.survey import Survey

# Tests read these and rarely write them, so an overlay works whoever owns the files.
DEPENDENCIES = Names("""
    node_modules bower_components .pnpm-store .yarn/cache .yarn/unplugged vendor vendor/bundle Pods
    .venv venv .tox .nox .pixi .eggs __pypackages__ deps .dart_tool
""")
_BUILDS = Names("""
    target build build-* _build builddir cmake-build-* .build dist out obj lib .libs .deps
    generated __generated__ .svelte-kit *.egg-info *.dist-info
""")
_EXTENSIONS = Names("*.so *.pyd *.node")
# Lock files are here since a library often ignores its own, and no tool can write a new one offline.
_FILES = Names("""
    *.so *.so.* *.pyd *.node *.dylib *.wasm _version.py version.py __version__.py *_pb2.py *_pb2_grpc.py
    .pnp.cjs .pnp.loader.mjs .yarn/install-state.gz .python-version
    Cargo.lock uv.lock poetry.lock package-lock.json Gemfile.lock composer.lock
""")
# Small files that a build compiles or generates beside their sources.
_CATALOGUES = Names("*.mo *.qm")
_PRODUCTS = Names("""
    gschemas.compiled *.gresource *_rc.py ui_*.py parsetab.py lextab.py *_pb2.pyi *_pb.js *_pb.d.ts *_pb.rb
    *.pb.go *.pb.cc *.pb.h *.g.dart *.tab.c *.tab.h lex.yy.c _version.pyi _scm_version.py
""")
_CATALOGUE_FOLDERS = Names("locale locales LC_MESSAGES translations i18n mo")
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
    paths = {
        *found.installs,
        *filter(_EXTENSIONS.match, found.new),
        *filter(BUNDLER_CONFIG.match, found.new),
    }
    for path, status in found.ignored.items():
        is_folder = not stat.S_ISREG(status.st_mode)
        if is_well_known(path) or (is_folder and (DEPENDENCIES.match(path) or _BUILDS.match(path))):
            paths.add(path)
    return sorted({*paths, *_object_files(found)})


def is_well_known(path: str) -> bool:
    """Whether a file's name says that a build or an install made it."""
    return any(kind.match(path) for kind in (_FILES, _CATALOGUES, _PRODUCTS, BUNDLER_CONFIG))


def _object_files(found: Survey) -> Iterator[str]:
    """Yield what a Makefile compiled beside the sources, with the lists of the headers that it read."""
    files = {path for path, status in found.ignored.items() if stat.S_ISREG(status.st_mode)}
    for path in files:
        if path.endswith(".o") or (path.endswith(".d") and f"{path[:-2]}.o" in files):
            yield path


def allowed_inside(root: Path, folders: Iterable[str]) -> Iterator[str]:
    """Yield what may be taken from ignored folders which stay out themselves, such as `.direnv`."""
    for folder in folders:
        with suppress(OSError):
            inner = (
                path for path, status in Folder(root).list(folder).items() if stat.S_ISDIR(status.st_mode)
            )
            yield from (path for path in inner if os.path.isfile(root / path / "pyvenv.cfg"))
        if _CATALOGUE_FOLDERS.match(folder) or f"/{folder}".endswith("/.bundle"):
            for path, status in Folder(root).walk(folder):
                if stat.S_ISREG(status.st_mode) and (_CATALOGUES.match(path) or BUNDLER_CONFIG.match(path)):
                    yield path


def carry(
    root: Path, paths: Iterable[str], user: User, spare: Path, held_back: Sequence[HeldBack] = ()
) -> IgnoredFiles:
    """Choose a copy or an overlay for each path, without the files that are held back.

    `spare` takes the folders that need a new owner or lose a file, and the stand-ins.
    """
    copies = {}
    layers: dict[str, tuple[Path, ...]] = {}
    for number, path in enumerate(paths):
        source, own = root / path, spare / str(number)
        stand_ins = {
            Path(held.path).relative_to(source): held
            for held in held_back
            if f"{held.path}/".startswith(f"{source}/")
        }
        if _is_small(source):
            if stand_ins:
                source = _copy_without(source, own, stand_ins, user)
            if os.path.lexists(source):
                copies[path] = source
            continue
        if not _can_overlay_in_place(source, user):
            layers[path] = (_copy_without(source, own, stand_ins, user),)
        elif stand_ins:
            layers[path] = (_cover(own, stand_ins, user), source)
        else:
            layers[path] = (source,)
    return IgnoredFiles(copies, layers)


def _copy_without(source: Path, copy: Path, stand_ins: Mapping[Path, HeldBack], user: User) -> Path:
    copy_tree(source, copy, user)
    for inner, held in stand_ins.items():
        (copy / inner).unlink(missing_ok=True)
        if held.stand_in or held.masked:
            user.own(held.write_stand_in(copy / inner))
    return copy


def _cover(layer: Path, stand_ins: Mapping[Path, HeldBack], user: User) -> Path:
    """Make the overlay layer that hides the held-back files."""
    for inner, held in stand_ins.items():
        (layer / inner).parent.mkdir(parents=True, exist_ok=True)
        held.write_stand_in(layer / inner)
    user.own_all(layer)
    return layer


def credential_files(folder: Path) -> Iterator[str]:
    """Yield the credential files at the top of a folder or in its `etc`: all that a package cache has."""
    for inner in ("", "etc"):
        with suppress(OSError):
            listing = Folder(folder).list(inner, lambda name: SETTINGS.match(name) or LIKELY.match(name))
            yield from (path for path, status in listing.items() if stat.S_ISREG(status.st_mode))


def is_dependencies(source: Path) -> bool:
    return DEPENDENCIES.match(str(source)) or os.path.exists(source / "pyvenv.cfg")


def _is_small(source: Path) -> bool:
    sizes = [status.st_size for _, status in islice(Folder(source).walk(), _FEW_FILES + 1)]
    return len(sizes) <= _FEW_FILES and sum(sizes) <= _FEW_BYTES


def _can_overlay_in_place(source: Path, user: User) -> bool:
    """Whether the folder can be a lower layer. Overlays keep owners, and a build must rewrite its files."""
    status = source.stat()
    if {".tox", ".nox"} & {source.name, source.parent.name}:  # logs and state go into each environment
        return status.st_uid == user.uid
    return status.st_uid == user.uid or (is_dependencies(source) and bool(status.st_mode & stat.S_IXOTH))
