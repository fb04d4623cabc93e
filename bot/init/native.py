"""C and C++ projects. Each test command builds first, so that it tests the patched code."""

import re

from bot.init.extension import find_extension
from bot.init.project import Project, Recipe

MANIFESTS = ("CMakeLists.txt", "meson.build", "configure.ac", "Makefile")
NAMES = ("CMake", "Meson", "Autotools", "Make")

_APT = "sudo apt-get update && sudo apt-get install -y"
# A test framework as CMake or Meson asks for it, and its package.
_FRAMEWORKS = {
    "cmocka": "libcmocka-dev",
    "check": "check",
    "cunit": "libcunit1-dev",
    "criterion": "libcriterion-dev",
    "g(test|mock)": "libgmock-dev",
    "catch2": "catch2",
    "doctest": "doctest-dev",
}


def recipe(project: Project) -> Recipe:
    """Return the recipe of the first build system that has tests, or else of the first that is there."""
    systems = dict(zip(MANIFESTS, (_cmake, _meson, _autotools, _make), strict=True))
    recipes = [make(project) for manifest, make in systems.items() if manifest in project.files]
    return next((each for each in recipes if each.has_tests), recipes[0])


def is_native(project: Project) -> bool:
    """A Makefile may only list tasks, and a Python extension's build is driven by pip."""
    has_sources = project.matching("*.c", "*.cc", "*.cpp", "*.cxx") or project.first(*MANIFESTS[:2])
    return bool(has_sources) and not find_extension(project)


def _mentions(project: Project, name: str, pattern: str) -> bool:
    return any(re.search(pattern, project.text(path)) for path in project.matching(name, f"*/{name}"))


def _frameworks(project: Project, manifest: str, call: str) -> list[str]:
    return [
        package
        for name, package in _FRAMEWORKS.items()
        if _mentions(project, manifest, rf"(?i)\b{call}\s*\(\s*'?{name}\b")
    ]


def _cmake(project: Project) -> Recipe:
    switches = re.findall(r"(?im)^\s*option\s*\(\s*(\w*TEST(?:S|ING)?)\s", project.text("CMakeLists.txt"))
    wanted = [name for name in switches if re.search(r"(?i)(^|BUILD_|ENABLE_|WITH_|^[a-z0-9]+_)TEST", name)]
    options = "".join(f" -D{name}=ON" for name in wanted if not re.search(r"(?i)(DISABLE|NO|SKIP)_", name))
    build = (f"cmake -B build{options}", "cmake --build build --parallel 4")
    packages = " ".join(_frameworks(project, "CMakeLists.txt", "find_package"))
    return Recipe(
        name="CMake",
        actions=(),
        install=(f"{_APT} {packages}", *build) if packages else build,
        test=" && ".join([*build, "ctest --test-dir build --output-on-failure"]),
        has_tests=_mentions(project, "CMakeLists.txt", r"(?i)enable_testing|include\s*\(\s*CTest|add_test"),
    )


def _meson(project: Project) -> Recipe:
    packages = " ".join(["meson", *_frameworks(project, "meson.build", "dependency")])
    return Recipe(
        name="Meson",
        actions=(),
        install=(f"{_APT} {packages}", "meson setup build", "meson compile -C build"),
        test="meson setup build && meson test -C build --print-errorlogs",
        has_tests=_mentions(project, "meson.build", r"\btest\s*\("),
    )


def _autotools(project: Project) -> Recipe:
    return Recipe(
        name="Autotools",
        actions=(),
        install=(f"{_APT} autoconf automake libtool",),
        test="autoreconf --install && ./configure && make -j4 check",
        has_tests=_mentions(project, "Makefile.am", r"\bTESTS\b|check-local"),
    )


def _make(project: Project) -> Recipe:
    target = re.search(r"(?m)^(tests?|check) *:(?!=)", project.text("Makefile"))
    return Recipe(
        name="Make",
        actions=(),
        install=(),
        test=f"make {target[1]}" if target else None,
        has_tests=bool(target),
    )
