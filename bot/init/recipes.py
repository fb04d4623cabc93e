"""Finding a repository's projects, and a recipe for each."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from bot.init import node, python
from bot.init.project import Action, Project, Recipe

_SETUP_GO = "actions/setup-go@44694675825211faa026b3c33043df3e48a5fa00 # v6.0.0"
# At most two deep, with names that mean nothing to YAML, to an expression or to a list of globs.
_FOLDER = re.compile(r"(\w[\w .@+-]*(/\w[\w .@+-]*)?)?")
_NOT_PROJECTS = re.compile(
    r"(^|/)(docs?|examples?|samples?|tests?|testdata|fixtures|bench\w*|fuzz|vendor|third_party|node_modules"
    r"|templates?|venv)(/|$)"
)


def _go(project: Project) -> Recipe:
    modules = "$(go list -m -f '{{.Dir}}/...')" if "go.work" in project.files else "./..."
    return Recipe(
        name="Go",
        actions=(Action(_SETUP_GO, {"go-version": "stable", "cache": False}),),
        install=("go mod download", "go install gotest.tools/gotestsum@v1.13.0"),
        test=f"gotestsum --junitfile junit.xml -- {modules}",
        report="junit.xml",
    )


def _rust(project: Project) -> Recipe:
    """Return a recipe with no set-up action: the runner's rustup installs the project's toolchain."""
    locked = " --locked" if "Cargo.lock" in project.files else ""
    return Recipe(
        name="Rust",
        actions=(),
        install=(f"cargo test --workspace --no-run{locked}",),
        test="cargo test --workspace --offline --no-fail-fast",
        advice=("For results test by test, use cargo-nextest and name its JUnit file in `test-report`.",),
    )


_LANGUAGES: tuple[tuple[tuple[str, ...], Callable[[Project], Recipe]], ...] = (
    (python.MANIFESTS, python.recipe),
    (node.MANIFESTS, node.recipe),
    (("go.mod", "go.work"), _go),
    (("Cargo.toml",), _rust),
)


def find_recipes(root: Path, files: Collection[str]) -> list[tuple[Project, Recipe]]:
    """Return each project with its recipe. If some have tests, those without are left out as tooling."""
    found = [
        each
        for manifests, make_recipe in _LANGUAGES
        for each in _outermost(root, files, manifests, make_recipe)
    ]
    if not found and any(name.endswith(".py") for name in files):
        scripts = Project(root, "", frozenset(files))
        found = [(scripts, recipe)] if (recipe := python.recipe(scripts)).has_tests else []
    return [(project, recipe) for project, recipe in found if recipe.has_tests] or found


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
