"""What a replay must match: the image, the tools and the lock files."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from sandbox.deps.places import rustup_home
from sandbox.deps.toolchain import Toolchain
from sandbox.repo.base import Base
from sandbox.repo.folder import Folder
from sandbox.repo.store import FILE

_TOOLS = ("python3", "node", "go", "rustc", "java", "ruby", "cc")
_LOCK_FILES = ("*.lock", "package-lock.json", "pnpm-lock.yaml", "go.sum", "requirements*.txt", "pylock*.toml")
# The file that states each tool's version. Tools are not run, because one on PATH may be repository code.
_VERSION_FILES = {
    "python3": ("pyvenv.cfg", r"(?m)^version(?:_info)? = (\S+)"),
    "node": (
        "include/node/node_version.h",
        r"MAJOR_VERSION (\d+)\s.*MINOR_VERSION (\d+)\s.*PATCH_VERSION (\d+)",
    ),
    "go": ("VERSION", r"go(\S+)"),
    "java": ("release", r'JAVA_VERSION="([^"]+)"'),
}


@dataclass(frozen=True)
class Environment:
    image: str | None
    tools: Mapping[str, str]  # a version, or the program's path where none is stated
    lock_files: Mapping[str, str]  # SHA-256 by path


def take_inventory(
    base: Base, toolchain: Toolchain, image: str | None, environ: Mapping[str, str]
) -> Environment:
    search = os.pathsep.join(toolchain.search_path)
    programs = {name: Path(path) for name in _TOOLS if search and (path := shutil.which(name, path=search))}
    locks = {
        path: entry.blob
        for path, entry in base.entries.items()
        if entry.mode == FILE and path.endswith(("lock", "json", "yaml", "sum", "txt", "toml"))
        if any(fnmatchcase(path.rpartition("/")[2], pattern) for pattern in _LOCK_FILES)
    }
    blobs = base.store.blobs(locks.values())
    return Environment(
        image=image,
        tools={
            name: _managed_version(program, base, environ) or _version(name, program)
            for name, program in programs.items()
        },
        lock_files={path: hashlib.sha256(blobs[blob]).hexdigest() for path, blob in locks.items()},
    )


def _managed_version(program: Path, base: Base, environ: Mapping[str, str]) -> str:
    """Return the version that pyenv or rustup selects, or "" if neither manages the program."""
    if program.match("shims/python3"):
        pinned = os.fsdecode(base.store.file(base.commit, ".python-version") or b"")
        chosen = environ.get("PYENV_VERSION") or pinned or Folder(program.parent.parent).text("version")
        return " ".join(re.findall(r"\d[\w.]*", chosen)[:3])
    if program.name == "rustc" and program.with_name("rustup").exists():
        rustup = Folder(rustup_home(environ))
        default = "".join(re.findall(r'default_toolchain = "(.+)"', rustup.text("settings.toml")))
        manifest = rustup.text(f"toolchains/{default}/lib/rustlib/multirust-channel-manifest.toml")
        return "".join(re.findall(r'\[pkg\.rustc\]\nversion = "(\S+)', manifest))
    return ""


def _version(name: str, program: Path) -> str:
    if name in _VERSION_FILES:
        file, pattern = _VERSION_FILES[name]
        for place in (program, program.resolve()):
            if stated := re.search(pattern, Folder(place.parent.parent).text(file)):
                return ".".join(stated.groups())
    numbers = re.findall(r"\d+(?:\.\d+)+|(?<=-)\d+$", str(program.resolve()))
    return max(numbers, key=len, default=str(program.resolve()))
