"""The runner's own toolchain, picked by an allowlist: never a whole home or temp folder."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from sandbox.deps import environments
from sandbox.deps.credential_search import find_credentials
from sandbox.deps.finder import Finder
from sandbox.deps.host_view import HeldBack
from sandbox.deps.places import TOP, home_of, root_links, rustup_home

__all__ = ["Toolchain", "find_toolchain", "home_of", "root_links"]

_ETC = (
    *("alternatives", "ld.so.cache", "ld-musl-*.path", "os-release", "debian_version"),
    *("localtime", "timezone", "services", "protocols", "mime.types", "fonts"),
    *("ssl/certs", "ssl/openssl.cnf", "ssl/cert.pem", "pki/ca-trust", "pki/tls/certs", "crypto-policies"),
    *("java-*", "maven/m2.conf", "maven/logging", "R", "python3*"),
    *("php/*/cli", "php/*/mods-available"),  # they load the extensions; a web server's pools hold secrets
)
PREFIX_VARIABLES = ("JAVA_HOME", "JAVA_HOME_*", "GOROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT")
FOLDER_VARIABLES = (
    *("DOTNET_ROOT", "UV_PYTHON_INSTALL_DIR", "GEM_HOME", "PLAYWRIGHT_BROWSERS_PATH"),
    *("ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_NDK", "ANDROID_NDK_HOME", "ANDROID_NDK_ROOT"),
    *("CHROMEWEBDRIVER", "GECKOWEBDRIVER", "EDGEWEBDRIVER"),
)
PROGRAM_VARIABLES = ("CC", "CXX", "CHROME_BIN", "CHROME_PATH", "FIREFOX_BIN", "PUPPETEER_EXECUTABLE_PATH")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin")  # on every sandbox's PATH
_LOCAL = Path("/usr/local")


@dataclass(frozen=True)
class Toolchain:
    paths: tuple[Path, ...] = ()  # each mounted read-only where it is
    caches: tuple[Path, ...] = ()  # package caches, in which builds take locks and unpack
    prefixes: tuple[Path, ...] = ()  # every install prefix found, including those in the workspace
    search_path: tuple[str, ...] = ()
    personal: Mapping[Path, tuple[Path, ...]] = field(default_factory=dict)  # folders that give only these
    environments: tuple[Path, ...] = ()  # those of `caches` that Poetry, Pipenv or Hatch made for the project
    interpreter: tuple[Path, ...] = ()  # the prefixes from which the `python` on PATH imports
    held_back: tuple[HeldBack, ...] = ()

    @property
    def roots(self) -> set[Path]:
        """The folders in which packages may be installed."""
        return {*self.paths, *self.caches, *(path for path in self.prefixes if path.is_relative_to("/usr"))}

    def without(self, more: Iterable[HeldBack]) -> Self:
        return replace(self, held_back=tuple(sorted({*self.held_back, *more})))


def find_toolchain(
    environ: Mapping[str, str], workspace: Path, carried: Iterable[Path] = (), tracked: Iterable[str] = ()
) -> Toolchain:
    """Find the folders to mount. `carried` may hold virtual environments with interpreters outside PATH."""
    finder, home = Finder(environ, workspace), home_of(environ)
    projects = [workspace, *environments.project_folders(workspace, tracked)]
    own, others = environments.managed_environments(home, projects)
    search_path = [
        _path_in_sandbox(folder, workspace) for folder in os.get_exec_path(environ) if os.path.isabs(folder)
    ]
    _add_fixed_places(finder, environ)
    for path in carried:
        if environments.is_virtual(path):
            finder.add_prefix(path)
        elif environments.is_session_folder(path.name):
            for environment in environments.session_environments(path):
                finder.add_interpreter_of(environment)
    for environment in own:
        finder.add_interpreter_of(environment)
    if own:
        finder.add(home / environments.POETRY / "envs.toml")  # which of its environments a project uses
    for entry in (*search_path, *_SYSTEM_PATH):
        finder.add_programs(Path(entry))
    for program in _named(environ, PROGRAM_VARIABLES):
        finder.add_program(program)

    paths = tuple(path for path in sorted(finder.paths) if finder.paths.isdisjoint(path.parents))
    own = [path for path in own if finder.admits(path)]
    others += _unselected(finder.prefixes, environ, projects)
    others = [path for path in others if path not in finder.prefixes]
    held_back = {
        *finder.held_back,
        *(HeldBack(str(path), "another project's environment") for path in others),
        *_credentials([*paths, *own], finder.prefixes, skip={*map(str, others)}),
    }
    return Toolchain(
        paths=paths,
        caches=(*filter(finder.admits, filter(os.path.isdir, _caches(environ, workspace))), *own),
        prefixes=tuple(sorted(finder.prefixes)),
        search_path=tuple(dict.fromkeys(search_path)),
        personal={folder: files for folder, files in finder.personal.items() if not finder.has(folder)},
        environments=tuple(own),
        interpreter=tuple(environments.interpreter_prefixes(search_path, environ, home, workspace)),
        held_back=tuple(sorted(held_back)),
    )


def selected(environ: Mapping[str, str], patterns: Sequence[str]) -> dict[str, str]:
    """Return the variables that are set and whose names match one of the patterns."""
    return {
        name: value
        for name, value in sorted(environ.items())
        if value and any(fnmatchcase(name, pattern) for pattern in patterns)
    }


def _add_fixed_places(finder: Finder, environ: Mapping[str, str]) -> None:
    """Add the system, and the tools that are found by a variable or at a usual place, not on PATH."""
    for path in (*TOP, *(path for name in _ETC for path in glob.glob(f"/etc/{name}"))):
        if not (path in TOP and os.path.islink(path)):
            finder.add(Path(path))
    browsers = home_of(environ) / ".cache/ms-playwright"
    for folder in (*_named(environ, FOLDER_VARIABLES), rustup_home(environ), browsers):
        finder.add(folder)
    for prefix in (*_named(environ, PREFIX_VARIABLES), _LOCAL):
        finder.add_prefix(prefix)


def _unselected(prefixes: Iterable[Path], environ: Mapping[str, str], projects: list[Path]) -> Iterator[Path]:
    """Yield the environments of pyenv-virtualenv that the project does not select."""
    for root in prefixes:
        if found := sorted(root.glob("versions/*/envs/*")):
            chosen = environments.selected_versions(root, environ, projects)
            yield from (path for path in found if path.resolve() not in chosen)


def _credentials(mounted: Sequence[Path], prefixes: Iterable[Path], skip: set[str]) -> Iterator[HeldBack]:
    """Yield the credential files of the mounted installs. Of the system, only known installs are searched."""
    folders = [path for path in mounted if str(path) not in TOP and not path.is_relative_to("/etc")]
    if Path("/usr") in mounted:
        inside = {prefix.resolve() for prefix in prefixes} - {_LOCAL}
        folders += (
            *(path for path in inside if path.is_relative_to("/usr")),
            _LOCAL / "etc",
            Path("/usr/etc"),
        )
        for folder in (_LOCAL, _LOCAL / "bin"):
            yield from find_credentials(folder, deep=False)
    for folder in folders:
        yield from find_credentials(folder, skip)


def _path_in_sandbox(folder: str, workspace: Path) -> str:
    """Resolve links into the workspace: the copy is at the clone's real path, and the links are absent."""
    real = os.path.realpath(folder)
    return real if Path(real).is_relative_to(workspace) else os.path.normpath(folder)


def _named(environ: Mapping[str, str], patterns: Sequence[str]) -> list[Path]:
    values = selected(environ, patterns).values()
    return [Path(os.path.normpath(value)) for value in values if os.path.isabs(value)]


def _caches(environ: Mapping[str, str], workspace: Path) -> Iterator[Path]:
    home = home_of(environ)
    cargo = Path(environ.get("CARGO_HOME") or home / ".cargo")
    gopath = Path(environ.get("GOPATH", "").partition(os.pathsep)[0] or home / "go")
    gradle = Path(environ.get("GRADLE_USER_HOME") or home / ".gradle")
    yield from (cargo / "registry", cargo / "git", Path(environ.get("GOMODCACHE") or gopath / "pkg/mod"))
    yield from (home / ".m2/repository", home / ".m2/wrapper", gradle / "caches", gradle / "wrapper")
    yield from (home / ".nuget/packages", home / ".cache/node/corepack", home / ".yarn/berry/cache")
    # Without it, each test run compiles the standard library. But Go fails on a cache that it cannot write.
    with suppress(OSError):
        if (home / ".cache/go-build").stat().st_uid == workspace.stat().st_uid != 0:
            yield home / ".cache/go-build"
