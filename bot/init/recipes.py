"""Finding a repository's projects, and a recipe for each."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from bot.init import languages, native, node, python
from bot.init.extension import is_package
from bot.init.plan import Line, Plan, Step
from bot.init.project import Project, Recipe

# At most two deep, with names that mean nothing to YAML, to an expression or to a list of globs.
_FOLDER = re.compile(r"(\w[\w .@+-]*(/\w[\w .@+-]*)?)?")
_OTHER_SOURCES = ("*.c", "*.h", "*.cc", "*.cpp", "*.hpp", "*.rs", "*.go", "*.java")
_NOT_PROJECTS = re.compile(
    r"(^|/)(docs?|examples?|samples?|tests?|testdata|fixtures|bench\w*|fuzz|vendor|third_party|node_modules"
    r"|templates?|venv)(/|$)"
)


_LANGUAGES: tuple[tuple[tuple[str, ...], Callable[[Project], Recipe]], ...] = (
    (python.MANIFESTS, python.recipe),
    (node.MANIFESTS, node.recipe),
    (("go.mod", "go.work"), languages.go),
    (("Cargo.toml",), languages.rust),
    (native.MANIFESTS, native.recipe),
    (languages.JVM_MANIFESTS, languages.jvm),
    (("Gemfile",), languages.ruby),
    (("composer.json",), languages.php),
)


MANIFESTS = tuple(name for names, _ in _LANGUAGES for name in names if name not in native.MANIFESTS)


def find_recipes(root: Path, files: Collection[str]) -> list[tuple[Project, Recipe]]:
    """Return each project with its recipe. If some have tests, those without are left out as tooling."""
    found = [
        each
        for manifests, make_recipe in _LANGUAGES
        for each in _outermost(root, files, manifests, make_recipe)
    ]
    found = [(project, recipe) for project, recipe in found if not _is_stray(project, recipe)]
    if not any(recipe.has_tests for _, recipe in found):
        scripts = Project(root, "", frozenset(files))
        recipe = python.recipe(scripts)
        if recipe.has_tests and not _is_stray(scripts, recipe):
            found = [(scripts, recipe)]
    return [(project, recipe) for project, recipe in found if recipe.has_tests] or found


def _is_stray(project: Project, recipe: Recipe) -> bool:
    """Whether these files only serve a project in another language."""
    if recipe.name in native.NAMES:
        return not native.is_native(project)
    if recipe.name == "Rust":  # a Python extension's crate cannot link its tests
        return "extension-module" in project.text("Cargo.toml") and is_package(project)
    if not recipe.name.startswith("Python") or is_package(project):
        return False
    return len(project.matching("*.py")) < len(project.matching(*_OTHER_SOURCES))


def _outermost(
    root: Path, files: Collection[str], manifests: tuple[str, ...], make_recipe: Callable[[Project], Recipe]
) -> Iterator[tuple[Project, Recipe]]:
    """Yield one language's projects, except those inside a project that has tests."""
    folders = {folder for folder, _, name in (path.rpartition("/") for path in files) if name in manifests}
    covered: tuple[str, ...] = ()
    for folder in sorted(folders):
        prefix = f"{folder}/" if folder else ""
        if prefix.startswith(covered) or _NOT_PROJECTS.search(folder) or not _FOLDER.fullmatch(folder):
            continue
        inner = frozenset(path.removeprefix(prefix) for path in files if path.startswith(prefix))
        project = Project(root, folder, inner)
        recipe = make_recipe(project)
        covered += (prefix,) if recipe.has_tests else ()
        yield project, recipe


def plan_of(found: Sequence[tuple[Project, Recipe]]) -> Plan:
    plan = Plan()
    for project, recipe in found:
        origin = f"{recipe.name} in {project.folder or 'the top folder'}"
        plan.sources.append(f"Found {origin}.")
        for action in recipe.actions:
            uses, _, version = action.uses.partition(" # ")
            if all(step.summary != uses for step in plan.steps):
                plan.steps.append(Step({"uses": uses, "with": dict(action.inputs)}, origin, version))
        if recipe.install:
            folder = {"working-directory": project.folder} if project.folder else {}
            plan.steps.append(Step({"run": "\n".join(recipe.install), **folder}, origin))
        if recipe.test:
            plan.tests.append(Line(project.inside(recipe.test), origin, part=origin))
        plan.advice += recipe.advice
    return plan
