"""Which Python environments are this project's, and which of them its tests import from."""

import base64
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sandbox.deps.programs import children
from sandbox.repo.folder import Folder

POETRY = ".cache/pypoetry/virtualenvs"
_PIPENV = ".local/share/virtualenvs"
_HATCH = ".local/share/hatch/env"
_MANIFESTS = ("pyproject.toml", "Pipfile", "hatch.toml")
_TEST_PROGRAMS = ("python", "python3", "pytest")


def project_folders(workspace: Path, tracked: Iterable[str]) -> list[Path]:
    return sorted({(workspace / path).parent for path in tracked if path.endswith(_MANIFESTS)})


def managed_environments(home: Path, projects: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Return the environments that Poetry, Pipenv and Hatch keep for these projects, then all the others.

    Each tool puts a hash of the project's path in the environment's path. Without its `.metadata`, Hatch
    would install the project again.
    """
    hashes = {_short_hash(path) for project in projects for path in (project, project / "Pipfile")}
    places = (f"{POETRY}/*", f"{_PIPENV}/*", f"{_HATCH}/virtual/*/*/*", f"{_HATCH}/.metadata/*")
    found = _folders(home, *places, f"{_HATCH}/.internal/*/.config/*")
    own = [path for path in found if any(each in str(path.relative_to(home)) for each in hashes)]
    if any(path.is_relative_to(home / _HATCH) for path in own):  # its own tools, as for `hatch fmt`
        own += _folders(home, f"{_HATCH}/.internal/*/[!.]*", f"{_HATCH}/.metadata/.internal")
    return own, [path for path in found if path not in own]


def _folders(home: Path, *patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in home.glob(pattern) if os.path.isdir(path))


def session_environments(folder: Path) -> list[Path]:
    """Return the test environments in a `.tox` or `.nox` folder. Those named with a dot are tox's own."""
    return [path for path in children(folder) if not path.name.startswith(".") and is_virtual(path)]


def is_session_folder(path: str) -> bool:
    return path.rpartition("/")[2] in (".tox", ".nox")


def is_virtual(prefix: Path) -> bool:
    return os.path.exists(prefix / "pyvenv.cfg")


def setting(prefix: Path, name: str) -> str:
    """Return a value of a virtual environment's pyvenv.cfg, or ""."""
    for line in Folder(prefix.resolve()).text("pyvenv.cfg").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == name:
            return value.strip()
    return ""


def selected_versions(root: Path, environ: Mapping[str, str], projects: Iterable[Path]) -> list[Path]:
    """Return the interpreters and environments under pyenv's `root` that its shims start for the projects."""
    pinned = " ".join(Folder(project).text(".python-version") for project in projects).strip()
    chosen = environ.get("PYENV_VERSION") or pinned or Folder(root.resolve()).text("version")
    names = chosen.replace(":", " ").split()
    found = [root / "versions" / name for name in names if os.path.isdir(root / "versions" / name)]
    starts = tuple(f"{name}." for name in names)  # `3.12` selects 3.12.1
    found += (path for path in children(root / "versions") if path.name.startswith(starts))
    return [path.resolve() for path in found]


def interpreter_prefixes(
    search_path: Iterable[str], environ: Mapping[str, str], home: Path, workspace: Path
) -> list[Path]:
    """Return the prefixes from which the first `python` and `pytest` on PATH import, in that order."""
    search = os.pathsep.join(search_path)
    programs = [Path(path) for name in _TEST_PROGRAMS if (path := shutil.which(name, path=search))]
    prefixes = [Path(environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if environ.get(name)]
    for program in programs:
        if program.parent.name == "shims":
            prefixes += selected_versions(program.parent.parent, environ, [workspace])
        elif is_virtual(program.parent.parent):
            prefixes.append(program.parent.parent)
        else:
            prefixes.append(program.resolve().parent.parent)
    return list(dict.fromkeys(each.resolve() for prefix in prefixes for each in _imported_from(prefix, home)))


def _imported_from(prefix: Path, home: Path) -> Iterator[Path]:
    if is_virtual(prefix):
        yield prefix
        if setting(prefix, "include-system-site-packages") != "true":
            return
        prefix = Path(setting(prefix, "home")).parent
    yield home / ".local"
    yield Path("/usr/local") if prefix == Path("/usr") else prefix


def _short_hash(path: Path) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]
