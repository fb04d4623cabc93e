"""Follows PATH, variables and links to the folders that the runner's programs need.

An install gives its `bin`, `lib` and the like. Any other folder gives only its programs.
"""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from sandbox.deps.environments import setting
from sandbox.deps.host_view import HeldBack
from sandbox.deps.places import is_too_wide, root_links, wide_folders
from sandbox.deps.programs import (
    children,
    is_compiled,
    is_program,
    link_targets,
    scripts_with_credentials,
    with_credential,
)

APPLICATIONS = Path("/opt")
# The parts of an install prefix, and the further parts of a prefix that has a given marker file.
_LIBRARIES = ("lib", "lib32", "lib64", "libexec", "include", "share")
_PARTS = ("bin", "sbin", "man", *_LIBRARIES)
_FURTHER_PARTS = {
    "pyvenv.cfg": ("pyvenv.cfg", "etc", ".gitignore", ".lock", "CACHEDIR.TAG", "pip.conf"),
    "conda-meta": ("conda-meta", "ssl", "*-conda-linux-gnu"),
    "pkg/tool": ("pkg", "src", "api", "misc", "VERSION", "go.env"),  # Go
    "bin/java": ("release", "conf", "jmods", "jre"),
    "bin/m2.conf": ("boot", "conf"),  # Maven
    "shims": ("shims", "versions", "version", "installs", "plugins", "*env.d"),  # pyenv, rbenv, asdf
    "autoload.php": ("*",),  # Composer's `vendor`
    "Cellar": ("Cellar", "opt"),  # Homebrew
}
# Version managers are clones, and keep interpreters with these inside them.
_RUNTIMES = ("lib/node_modules", "lib/python3*", "lib/pypy3*", "lib/ruby", "lib/rustlib")
_TOOL_CACHE_DEPTH = 3  # tool, version, architecture


class Finder:
    def __init__(self, environ: Mapping[str, str], workspace: Path) -> None:
        self.paths: set[Path] = set()
        self.prefixes: set[Path] = set()
        self.personal: dict[Path, tuple[Path, ...]] = {}  # the programs of folders that hold more
        self.held_back: set[HeldBack] = set()
        self._wide = wide_folders(environ)
        self._mounted = tuple(f"{link}/" for link in root_links())
        self._workspace = workspace
        self._tool_cache = environ.get("RUNNER_TOOL_CACHE")
        self._visited: set[Path] = set()
        self._classified: set[str] = set()

    def admits(self, path: Path) -> bool:
        """Whether a path may be mounted: not the workspace, a clone (which may store a token) or a home."""
        return self._is_narrow(path) and not os.path.lexists(path / ".git")

    def has(self, path: Path | str) -> bool:
        return f"{path}/".startswith(self._mounted)

    def add(self, path: Path) -> None:
        if self.has(path.resolve()) and self.has(path):
            return
        if (os.path.isdir(path) or os.path.isfile(path)) and self.admits(path):
            place = path.resolve() if self.has(path) else path
            self.paths.add(place)
            self._mounted += (f"{place}/",)

    def add_programs(self, folder: Path) -> None:
        """Add a folder that is on PATH, and the install that it belongs to."""
        if folder in self._visited:
            return
        self._visited.add(folder)
        self._add_install_around(folder)
        for above in folder.parents:
            # Its `.bin` only starts the packages beside it, such as pnpm.
            if above.name == "node_modules" and not self._is_project(above.parent):
                self.add(above)
        if self._is_optional(folder) and any(map(is_compiled, children(folder))):
            self.add(folder)
        if not self._is_narrow(folder):
            return
        if not self.has(folder):
            self._add_personal(folder)
        elif not _is_the_systems(folder):
            self.held_back.update(scripts_with_credentials(folder))
        self.follow_links(folder)

    def add_prefix(self, prefix: Path) -> None:
        if prefix in self.prefixes or prefix in (Path("/"), Path("/usr")) or not os.path.isdir(prefix):
            return
        self.prefixes.add(prefix)
        self._add_cached_tool(prefix)
        for part in self._parts(prefix):
            self.add(part)
        self.add_prefix(prefix.resolve())
        self.add_interpreter_of(prefix)
        self.add_programs(prefix / "bin")
        if prefix.is_relative_to(self._workspace):
            self.follow_links(prefix / "bin")

    def add_interpreter_of(self, environment: Path) -> None:
        if os.path.isabs(base := setting(environment, "home")):
            self.add_programs(Path(os.path.normpath(base)))

    def add_program(self, path: Path) -> None:
        """Add a program that a link or a variable names, with its install or its folder under /opt."""
        for program in dict.fromkeys((path, Path(os.path.realpath(path)))):
            if not is_program(program):
                return
            self._add_install_around(program.parent)
            if self._is_optional(program.parent):  # such as Chrome and PowerShell
                self.add(program.parent)
                self.held_back.update(scripts_with_credentials(program.parent))
            if self.has(program) or (program.is_symlink() and program.parent in self.personal):
                continue
            if held := with_credential(program):
                self.held_back.add(held)
            else:
                self.add(program)

    def follow_links(self, folder: Path) -> None:
        """Add the targets of links to programs. pipx, uv and others put only a link on PATH."""
        for target in link_targets(folder):
            # Most of the system's links end at a file in a folder that is known by now.
            if (
                os.path.dirname(target) not in self._classified
                or not self.has(target)
                or os.path.islink(target)
            ):
                self.add_program(Path(target))

    def _add_install_around(self, folder: Path) -> None:
        if str(folder) in self._classified:
            return
        self._classified.add(str(folder))
        self._add_cached_tool(folder)
        if folder.name in ("bin", "sbin", "shims") and self._is_install(folder.parent):
            self.add_prefix(folder.parent)

    def _add_cached_tool(self, path: Path) -> None:
        """Add the one version of a tool that holds `path`. The rest of a runner's cache is other jobs'."""
        if self._tool_cache and path.is_relative_to(self._tool_cache):
            parts = path.relative_to(self._tool_cache).parts
            if len(parts) >= _TOOL_CACHE_DEPTH:
                self.add(Path(self._tool_cache, *parts[:_TOOL_CACHE_DEPTH]))

    def _add_personal(self, folder: Path) -> None:
        entries = children(folder)
        scripts = set(scripts_with_credentials(folder))
        withheld = {Path(script.path) for script in scripts}
        programs = tuple(entry for entry in entries if is_program(entry) and entry not in withheld)
        self.held_back |= scripts
        if programs and len(programs) == len(entries):
            self.add(folder)
        elif programs or scripts:
            self.personal[folder] = programs
            if (store := folder / ".store") in entries:  # where `dotnet tool` keeps what its programs start
                self.add(store)
            if len(programs) + len(scripts) < len(entries):
                self.held_back.add(
                    HeldBack(str(folder), "everything but the programs in this folder on PATH")
                )

    def _is_install(self, prefix: Path) -> bool:
        if prefix in self.prefixes or _further_parts(prefix):
            return True
        if any(any(prefix.glob(runtime)) for runtime in _RUNTIMES):
            return True
        if self.has(prefix) or self._is_project(prefix) or is_too_wide(prefix.resolve(), self._wide):
            return False
        return any(os.path.isdir(prefix / name) for name in _LIBRARIES)

    def _is_project(self, folder: Path) -> bool:
        """Whether the folder is in a clone. A home folder that is kept in git does not count."""
        real = folder.resolve()
        narrow = (each for each in (real, *real.parents) if not is_too_wide(each, self._wide))
        return any(os.path.lexists(each / ".git") for each in narrow)

    def _is_optional(self, folder: Path) -> bool:
        """Whether the folder is under /opt, where a program lies among the files that it needs."""
        return APPLICATIONS in folder.parents and not self.has(folder) and not self._is_project(folder)

    def _is_narrow(self, path: Path) -> bool:
        real = path.resolve()
        near = real.is_relative_to(self._workspace) or path.is_relative_to(self._workspace)
        around = self._workspace.is_relative_to(real) and path != Path("/usr")
        return not (near or around or is_too_wide(real, self._wide))

    def _parts(self, prefix: Path) -> list[Path]:
        if is_too_wide(prefix.resolve(), self._wide):  # such as ~/.local, whose `bin` is a personal folder
            return list(prefix.glob("lib/python3*"))
        names = (*_PARTS, *_further_parts(prefix))
        entries = children(prefix)
        parts = [entry for entry in entries if any(fnmatchcase(entry.name, name) for name in names)]
        return [prefix, *parts] if parts == entries else parts


def _further_parts(prefix: Path) -> Iterable[str]:
    marked = (parts for mark, parts in _FURTHER_PARTS.items() if _has_mark(prefix, mark))
    return [name for parts in marked for name in parts]


def _has_mark(prefix: Path, mark: str) -> bool:
    return os.path.exists(prefix / mark) and (mark != "autoload.php" or prefix.name == "vendor")


def _is_the_systems(folder: Path) -> bool:
    """Whether the system's package manager owns the folder, so that nobody keeps a script there."""
    real = folder.resolve()
    return real.is_relative_to("/nix") or (
        real.is_relative_to("/usr") and not real.is_relative_to("/usr/local")
    )
