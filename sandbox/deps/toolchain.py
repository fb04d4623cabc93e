"""The runner's own toolchain, picked by an allowlist: never a whole home or temp folder."""

import glob
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from sandbox.repo.folder import Folder

_TOP = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
_ETC = (
    *("alternatives", "ld.so.cache", "ld-musl-*.path", "os-release", "debian_version"),
    *("localtime", "timezone", "services", "protocols", "mime.types", "fonts"),
    *("ssl/certs", "ssl/openssl.cnf", "ssl/cert.pem", "pki/ca-trust", "pki/tls/certs", "crypto-policies"),
    *("java-*", "maven/m2.conf", "maven/logging", "R", "python3*"),
    *("php/*/cli", "php/*/mods-available"),  # they load the extensions; a web server's pools hold secrets
)
_SHARED = ("/tmp", "/var/tmp", "/home", "/root", "/Users", "/opt", "/var/lib", "/mnt", "/srv", "/etc")
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/run/")
# The parts of an install prefix, and the further parts of a prefix that has a given marker file.
_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "man")
_FURTHER_PARTS = {
    "pyvenv.cfg": ("pyvenv.cfg", "etc", ".gitignore", ".lock", "CACHEDIR.TAG", "pip.conf"),
    "conda-meta": ("conda-meta", "ssl", "*-conda-linux-gnu"),
    "pkg/tool": ("pkg", "src", "api", "misc", "VERSION", "go.env"),  # Go
    "release": ("release", "conf", "jmods", "jre"),  # a JDK
    "bin/m2.conf": ("boot", "conf"),  # Maven
    "shims": ("shims", "versions", "version", "installs", "plugins", "*env.d"),  # pyenv, rbenv, asdf
    "autoload.php": ("*",),  # Composer's `vendor`
    "Cellar": ("Cellar", "opt"),  # Homebrew
}
_PREFIX_VARIABLES = ("JAVA_HOME", "GOROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT")
_FOLDER_VARIABLES = ("RUNNER_TOOL_CACHE", "DOTNET_ROOT", "UV_PYTHON_INSTALL_DIR", "GEM_HOME")


@dataclass(frozen=True)
class Toolchain:
    paths: tuple[Path, ...] = ()  # each mounted read-only where it is
    caches: tuple[Path, ...] = ()  # package caches, in which builds take locks and unpack
    prefixes: tuple[Path, ...] = ()  # every install prefix found, including those in the workspace
    search_path: tuple[str, ...] = ()


def home_of(environ: Mapping[str, str]) -> Path:
    return Path(os.path.abspath(environ.get("HOME") or os.path.expanduser("~")))


def rustup_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("RUSTUP_HOME") or home_of(environ) / ".rustup")


def wide_folders(environ: Mapping[str, str]) -> frozenset[Path]:
    """Return the folders that are too general to mount, such as home and temp folders, and their parents."""
    temps = filter(None, (tempfile.gettempdir(), environ.get("TMPDIR"), environ.get("RUNNER_TEMP")))
    personal = (home_of(environ) / name for name in (".config", ".cache", ".local/share"))
    places = (Path(place).resolve() for place in (*_SHARED, *temps, *map(str, personal)))
    return frozenset(folder for place in places for folder in (place, *place.parents))


def is_too_wide(real: Path, wide: frozenset[Path]) -> bool:
    return real in wide or str(real.parent) == "/home" or f"{real}/".startswith(_SYSTEM)


def find_toolchain(environ: Mapping[str, str], workspace: Path, carried: Iterable[Path] = ()) -> Toolchain:
    """Find the folders to mount. `carried` may hold virtual environments with interpreters outside PATH."""
    finder = _Finder(environ, workspace)
    for path in (*_TOP, *(path for name in _ETC for path in glob.glob(f"/etc/{name}"))):
        if not (path in _TOP and os.path.islink(path)):
            finder.add(Path(path))
    home = home_of(environ)
    for folder in (*_named(environ, _FOLDER_VARIABLES), rustup_home(environ), home / ".cache/ms-playwright"):
        finder.add(folder)
    venvs = (path for path in carried if os.path.exists(path / "pyvenv.cfg"))
    for prefix in (*_named(environ, _PREFIX_VARIABLES), *venvs, Path("/usr/local")):
        finder.add_prefix(prefix)
    search_path = [
        _path_in_sandbox(folder, workspace) for folder in os.get_exec_path(environ) if os.path.isabs(folder)
    ]
    for entry in search_path:
        finder.add_programs(Path(entry))
    caches = filter(finder.admits, filter(os.path.isdir, _caches(environ, workspace)))
    return Toolchain(
        paths=tuple(path for path in sorted(finder.paths) if finder.paths.isdisjoint(path.parents)),
        caches=tuple(caches),
        prefixes=tuple(sorted(finder.prefixes)),
        search_path=tuple(dict.fromkeys(search_path)),
    )


def root_links() -> dict[str, str]:
    return {path: os.readlink(path) for path in _TOP if os.path.islink(path)}


def _path_in_sandbox(folder: str, workspace: Path) -> str:
    """Resolve links into the workspace: the copy is at the clone's real path, and the links are absent."""
    real = os.path.realpath(folder)
    return real if Path(real).is_relative_to(workspace) else os.path.normpath(folder)


def _named(environ: Mapping[str, str], names: Iterable[str]) -> list[Path]:
    return [Path(os.path.normpath(environ[name])) for name in names if os.path.isabs(environ.get(name, ""))]


def _caches(environ: Mapping[str, str], workspace: Path) -> Iterator[Path]:
    home = home_of(environ)
    cargo = Path(environ.get("CARGO_HOME") or home / ".cargo")
    gopath = Path(environ.get("GOPATH", "").partition(os.pathsep)[0] or home / "go")
    gradle = Path(environ.get("GRADLE_USER_HOME") or home / ".gradle")
    yield from (cargo / "registry", cargo / "git", Path(environ.get("GOMODCACHE") or gopath / "pkg/mod"))
    yield from (home / ".m2/repository", home / ".m2/wrapper", gradle / "caches", gradle / "wrapper")
    yield from (home / ".nuget/packages", home / ".cache/node/corepack", home / ".yarn/berry/cache")
    yield from (home / ".cache/pypoetry/virtualenvs", home / ".local/share/virtualenvs")
    # Without it, each test run compiles the standard library. But Go fails on a cache that it cannot write.
    with suppress(OSError):
        if (home / ".cache/go-build").stat().st_uid == workspace.stat().st_uid != 0:
            yield home / ".cache/go-build"


class _Finder:
    def __init__(self, environ: Mapping[str, str], workspace: Path) -> None:
        self.paths: set[Path] = set()
        self.prefixes: set[Path] = set()
        self._wide = wide_folders(environ)
        self._mounted = tuple(f"{link}/" for link in root_links())
        self._workspace = workspace

    def admits(self, path: Path) -> bool:
        """Whether a path may be mounted: not the workspace, a clone (which may store a token) or a home."""
        real = path.resolve()
        near = real.is_relative_to(self._workspace) or path.is_relative_to(self._workspace)
        around = self._workspace.is_relative_to(real) and path != Path("/usr")
        return not (near or around or os.path.lexists(path / ".git") or is_too_wide(real, self._wide))

    def add(self, path: Path) -> None:
        if self._has(path.resolve()) and self._has(path):
            return
        if (os.path.isdir(path) or os.path.isfile(path)) and self.admits(path):
            place = path.resolve() if self._has(path) else path
            self.paths.add(place)
            self._mounted += (f"{place}/",)

    def add_programs(self, folder: Path) -> None:
        """Add a folder that is on PATH, and the install that it belongs to."""
        if folder.name in ("bin", "sbin", "shims"):
            self.add_prefix(folder.parent)
        for above in folder.parents:
            if above.name == "node_modules":  # its `.bin` only starts the packages beside it, such as pnpm
                self.add(above)
        if not self._has(folder) and any(map(_is_program, _children(folder))):
            self.add(folder)
            if self._has(folder):
                self._follow_links(folder)

    def add_prefix(self, prefix: Path) -> None:
        if prefix in self.prefixes or prefix in (Path("/"), Path("/usr")) or not os.path.isdir(prefix):
            return
        self.prefixes.add(prefix)
        for part in self._parts(prefix):
            self.add(part)
        self.add_prefix(prefix.resolve())
        for line in Folder(prefix.resolve()).text("pyvenv.cfg").splitlines():
            key, _, value = line.partition("=")
            if key.strip() == "home" and os.path.isabs(value.strip()):
                self.add_programs(Path(os.path.normpath(value.strip())))
        self._follow_links(prefix / "bin")

    def _parts(self, prefix: Path) -> list[Path]:
        if is_too_wide(prefix.resolve(), self._wide):  # such as ~/.local
            return [prefix / "bin", *prefix.glob("lib/python3*")]
        further = (parts for mark, parts in _FURTHER_PARTS.items() if os.path.exists(prefix / mark))
        names = (*_PARTS, *(name for parts in further for name in parts))
        children = _children(prefix)
        parts = [child for child in children if any(fnmatchcase(child.name, name) for name in names)]
        return [prefix, *parts] if parts == children else parts

    def _follow_links(self, folder: Path) -> None:
        """Add the targets of links to programs. pipx, uv and others put only a link on PATH."""
        for link in filter(os.path.islink, _children(folder)):
            step = Path(os.path.normpath(folder / link.readlink()))
            for program in (step, Path(os.path.realpath(link))):
                if not self._has(program) and _is_program(program):
                    if program.parent.name == "bin":
                        self.add_prefix(program.parent.parent)
                    self.add(program)

    def _has(self, path: Path) -> bool:
        return f"{path}/".startswith(self._mounted)


def _children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
