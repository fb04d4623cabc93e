"""Python projects. Each install is editable, or the tests would run the code as it was before the patch."""

import re
import shlex

from bot.init.extension import find_extension, is_package
from bot.init.project import Action, Project, Recipe
from bot.tasks import Files
from bot.tasks.tox import NOTHING, commands_of

MANIFESTS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "Pipfile",
    "pytest.ini",
    "tox.ini",
    "tox.toml",
)

_SETUP_PYTHON = "actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0"
_SETUP_UV = "astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1"
_SCRIPTS = {  # a script for the tests knows the settings that they need
    "runtests.py": "python runtests.py",
    "run_tests.py": "python run_tests.py",
    "manage.py": "python manage.py test",
}
_FOR_TESTS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(
    r"(requirements/(base|common|NAME)|tests?/requirements|requirements([-_.](NAME))?|(NAME)[-_]requirements)"
    r"\.txt".replace("NAME", "|".join(_FOR_TESTS))
)


def recipe(project: Project) -> Recipe:
    actions = [Action(_SETUP_PYTHON, _version(project))]
    requirements = sorted(filter(_REQUIREMENTS.fullmatch, project.files))
    declared = "".join(map(project.text, (*MANIFESTS, *requirements)))
    script = None if "pytest" in declared else project.first(*_SCRIPTS)
    runner = [] if script else ["pytest"]
    tool, install = _with_manager(project) or ("pip", _with_pip(project, requirements, runner))
    has_tox = commands_of(Files(project.tracked_text), "py") not in ("", NOTHING)
    if tool == "pip" and has_tox and not find_extension(project):
        return _tox(project, actions[0])  # with no command, `tox -e py` would run nothing and pass
    if tool == "uv":
        actions.append(Action(_SETUP_UV, {"enable-cache": False}))
    if tool != "pip" and runner and "pytest" not in declared:
        install.append("python -m pip --python .venv install pytest")
    activate = "" if tool == "pip" else ". .venv/bin/activate && "
    if extension := find_extension(project):
        if (
            tool == "pip"
        ):  # the sandbox can write to an environment in the repository, and not to the runner's
            activate = ". .venv/bin/activate && "
            install[:0] = ["python -m venv .venv", ". .venv/bin/activate"]
        install.append(f"python -m pip --python .venv install {shlex.join(extension.requires)}")
        activate += f"{extension.rebuild} && "
    return Recipe(
        name=f"Python ({tool})",
        actions=tuple(actions),
        install=tuple(install),
        test=activate + (_SCRIPTS[script] if script else _pytest(project)),
        has_tests=_has_tests(project),
    )


def _pytest(project: Project) -> str:
    """A submodule's tests are another project's, unless it is named for them or this one has none."""
    submodules = re.findall(r"(?m)^\s*path *= *(.*\S)", project.text(".gitmodules"))
    ignored = (f"--ignore={path}" for path in submodules if _has_tests(project) and path not in _FOR_TESTS)
    return shlex.join(["python", "-m", "pytest", *ignored])


def _has_tests(project: Project) -> bool:
    return bool(project.matching("test*.py", "*/test*.py", "*_test.py"))


def _tox(project: Project, setup: Action) -> Recipe:
    plugin = " tox-uv" if any("uv-venv" in project.text(name) for name in MANIFESTS) else ""
    return Recipe(
        name="Python (tox)",
        actions=(setup,),
        install=(f"python -m pip install tox{plugin}", "tox -e py --notest"),
        test="tox -e py",
        has_tests=_has_tests(project),
    )


def _version(project: Project) -> dict[str, str]:
    if ".python-version" in project.files:
        return {"python-version-file": project.path(".python-version")}
    if "requires-python" in project.table("pyproject.toml", "project"):
        return {"python-version-file": project.path("pyproject.toml")}
    return {"python-version": "3.13"}


def _with_manager(project: Project) -> tuple[str, list[str]] | None:
    """Return the package manager and its install commands, which all create `.venv`. None means pip."""
    extras = "".join(f" --extra {name}" for name in _extras(project))
    groups = "".join(f" --group {name}" for name in _groups(project))
    if "uv.lock" in project.files:
        members = " --all-packages" if project.table("pyproject.toml", "tool", "uv", "workspace") else ""
        return "uv", [f"uv sync --frozen{members}{extras}{groups}"]
    if "poetry.lock" in project.files or project.table("pyproject.toml", "tool", "poetry"):
        install = f"POETRY_VIRTUALENVS_IN_PROJECT=true poetry install{extras.replace('--extra', '--extras')}"
        return "Poetry", ["pipx install poetry", install]
    if "pdm.lock" in project.files:
        return "PDM", ["pipx install pdm", f"pdm install{extras.replace('--extra', '--group')}"]
    if "Pipfile" in project.files:
        return "Pipenv", ["pipx install pipenv", "PIPENV_VENV_IN_PROJECT=1 pipenv install --dev"]
    return None


def _with_pip(project: Project, requirements: list[str], runner: list[str]) -> list[str]:
    """Return pip commands, one a requirements file: a hash in one would make pip require them in all."""
    itself = []
    if is_package(project):
        extras = ",".join(_extras(project))
        itself = ["-e", f".[{extras}]" if extras else "."]
    groups = [word for name in _groups(project) for word in ("--group", name)]
    upgrade = ["--upgrade", "pip"] if groups else []  # --group came with pip 25.1
    installs = (upgrade, *(["-r", name] for name in requirements), [*itself, *groups, *runner])
    return [f"python -m pip install {shlex.join(words)}" for words in installs if words]


def _extras(project: Project) -> list[str]:
    declared = project.table("pyproject.toml", "project", "optional-dependencies")
    older = (project.text("setup.cfg") + project.text("setup.py")).partition("extras_require")[2]
    return [
        name
        for name in _FOR_TESTS
        if name in declared or re.search(rf"""^{name} *=|["']{name}["'] *:""", older, re.MULTILINE)
    ]


def _groups(project: Project) -> list[str]:
    return [name for name in _FOR_TESTS if name in project.table("pyproject.toml", "dependency-groups")]
