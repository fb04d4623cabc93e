"""Options whose first value a build folder keeps, whatever their default becomes."""

import re
from collections.abc import Iterator

from sandbox.workspace.notes import listed
from sandbox.workspace.stale.tested_copy import TestedCopy

_OPTION = re.compile(rb"""(?im)^\s*option\s*\(\s*(\w+)\s+(?:"(?:\\.|[^"\\])*"|[^\s")]+)([^)]*)""")
_CACHED = re.compile(rb"(?im)^\s*set\s*\(\s*(\w+)([^)]*?)\sCACHE\s+(?!INTERNAL)(?!.*\bFORCE\b)")
_MESON_FILES = ("meson.build", "meson.options", "meson_options.txt")
_MESON_VALUE = rb"""('[^']*'|\[[^\]]*\]|\{[^}]*\}|[\w-]+)"""
_MESON_OPTION = re.compile(
    rb"(?s)\boption *\(\s*'([\w-]+)'(?:(?!\boption *\().)*?\bvalue\s*:\s*" + _MESON_VALUE
)
_MESON_DEFAULTS = re.compile(rb"(?s)\bproject *\([^()]*?\bdefault_options\s*:\s*" + _MESON_VALUE)


def reasons(copy: TestedCopy) -> Iterator[str]:
    yield from _of_cmake(copy)
    yield from _of_meson(copy)


def _of_cmake(copy: TestedCopy) -> Iterator[str]:
    """CMake writes CMakeSystem.cmake only when it starts from nothing."""
    for path in copy.changed("", ("CMakeLists.txt", ".cmake")):
        names = _changed(*map(_cmake_defaults, copy.versions(path)))
        for folder in copy.carried if names and not copy.wrote("/CMakeSystem.cmake") else ():
            cache = copy.text(folder, "CMakeCache.txt")
            if kept := [name for name in names if f"\n{name}:" in cache]:
                yield _one_value(path, kept, f"{folder}/CMakeCache.txt", "cmake --fresh")


def _of_meson(copy: TestedCopy) -> Iterator[str]:
    """Meson writes .hgignore only into an empty folder."""
    for path in copy.changed("", _MESON_FILES):
        names = _changed(*map(_meson_defaults, copy.versions(path)))
        for folder in copy.carried if names else ():
            if copy.find(folder, "meson-private/coredata.dat") and f"{folder}/.hgignore" not in copy.written:
                yield _one_value(path, names, folder, "meson setup --wipe")


def _cmake_defaults(text: bytes) -> dict[str, list[bytes]]:
    return {name.decode(): value.split() for name, value in (*_OPTION.findall(text), *_CACHED.findall(text))}


def _meson_defaults(text: bytes) -> dict[str, list[bytes]]:
    own = {name.decode(): value.split() for name, value in _MESON_OPTION.findall(text)}
    return own | ({"default_options": b"".join(_MESON_DEFAULTS.findall(text)).split()} if text else {})


def _changed(old: dict[str, list[bytes]], new: dict[str, list[bytes]]) -> list[str]:
    return sorted(name for name in old.keys() & new.keys() if old[name] != new[name])


def _one_value(path: str, names: list[str], keeper: str, command: str) -> str:
    return (
        f"{path} changes {listed(names)}, but {keeper} keeps one value for both sides. "
        f"Configure with `{command}` in the test command."
    )
