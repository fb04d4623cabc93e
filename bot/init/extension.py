"""A Python package with compiled code, which the test command must build again after a patch."""

from dataclasses import dataclass

from bot.init.project import Project

_REINSTALL = "python -m pip install --quiet --no-build-isolation --no-deps --editable ."
_COMPILING_BACKENDS = {
    "maturin": ("maturin",),
    "mesonpy": ("meson-python", "ninja"),
    "scikit_build_core.build": ("scikit-build-core",),
}
_IGNORING_SETUP_PY = ("flit", "hatchling", "pdm", "poetry", "uv_build")
_IN_SETUP_PY = ("ext_modules", "rust_extensions", "cffi_modules")


@dataclass(frozen=True)
class Extension:
    requires: tuple[str, ...]  # the build tools, which an isolated build throws away
    rebuild: str


def is_package(project: Project) -> bool:
    return "setup.py" in project.files or bool(
        {"project", "build-system"} & project.table("pyproject.toml").keys()
    )


def find_extension(project: Project) -> Extension | None:
    system = project.table("pyproject.toml", "build-system")
    listed = system.get("requires")
    requires = tuple(map(str, listed)) if isinstance(listed, list) else ()
    backend = str(system.get("build-backend", "setuptools"))
    tools = _COMPILING_BACKENDS.get(backend)
    if tools:
        return Extension((*(requires or tools[:1]), *tools[1:], "pip"), _REINSTALL)
    if backend.startswith(_IGNORING_SETUP_PY):
        return None
    if any(word in project.text("setup.py") for word in _IN_SETUP_PY):
        return Extension(requires or ("setuptools",), "python setup.py --quiet build_ext --inplace")
    if "ext-modules" in project.table("pyproject.toml", "tool", "setuptools"):
        return Extension((*(requires or ("setuptools",)), "pip"), _REINSTALL)
    return None
