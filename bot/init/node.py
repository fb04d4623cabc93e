"""Node projects."""

import re

from bot.init.project import Action, Project, Recipe

MANIFESTS = ("package.json",)

_SETUP_NODE = "actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0"
_SETUP_BUN = "oven-sh/setup-bun@0c5077e51419868618aeaa5fe8019c62421857d6 # v2.2.0"
_REPORT = "junit.xml"
# Flags after the script's own file names would be taken for more file names.
_NODE_REPORTERS = (
    'NODE_OPTIONS="--test-reporter=spec --test-reporter-destination=stdout '
    f'--test-reporter=junit --test-reporter-destination={_REPORT}"'
)


def recipe(project: Project) -> Recipe:
    manager, install = _manager(project)
    script = str(project.table("package.json", "scripts").get("test") or "")
    has_tests = bool(script) and "no test specified" not in script
    plain = f"{manager} run test" if manager == "bun" else f"{manager} test"
    reporting = _reporting(project, plain, script)
    if not has_tests:
        advice = (
            f"{project.path('package.json')} has no `test` script. Add one, and name it in `test-command`."
        )
    else:
        advice = (
            f"For results test by test, make `{plain}` write JUnit XML (jest-junit, mocha-junit-reporter), "
            "and name the file in `test-report`."
        )
    pinned = project.first(".nvmrc", ".node-version")
    version = {"node-version-file": project.path(pinned)} if pinned else {"node-version": "lts/*"}
    node = Action(_SETUP_NODE, {**version, "package-manager-cache": False})
    return Recipe(
        name=f"Node ({manager})",
        actions=(node, Action(_SETUP_BUN, {"no-cache": True})) if manager == "bun" else (node,),
        install=install,
        test=(reporting or plain) if has_tests else None,
        report=_REPORT if reporting else None,
        advice=() if reporting else (advice,),
        has_tests=has_tests,
    )


def _manager(project: Project) -> tuple[str, tuple[str, ...]]:
    named = str(project.table("package.json").get("packageManager", "")).partition("@")[0]
    corepack = "corepack enable"
    if named == "pnpm" or "pnpm-lock.yaml" in project.files:
        return "pnpm", (corepack, "pnpm install")  # in CI, pnpm and Yarn 2 keep to the lock by default
    if named == "yarn" or "yarn.lock" in project.files:
        classic = "yarn lockfile v1" in project.text("yarn.lock")[:200]
        return "yarn", (corepack, "yarn install --frozen-lockfile" if classic else "yarn install")
    if project.first("bun.lock", "bun.lockb"):
        return "bun", ("bun install --frozen-lockfile",)
    return "npm", ("npm ci" if project.first("package-lock.json", "npm-shrinkwrap.json") else "npm install",)


def _reporting(project: Project, plain: str, script: str) -> str | None:
    """Return a test command that writes JUnit XML, or None if the project has no such reporter."""
    last = re.split(r"&&|;|\|", script)[-1]  # only it receives further arguments
    more = f"{plain} --" if plain.startswith("npm") else plain
    if "reporter" in script:
        return None
    if re.search(r"\bvitest\b", last):
        return f"CI=true {more} --reporter=default --reporter=junit --outputFile.junit={_REPORT}"
    if re.search(r"\bjest\b", last) and "jest-junit" in project.table("package.json", "devDependencies"):
        return f"{more} --reporters=default --reporters=jest-junit"
    if re.search(r"\b(node|tsx)\b.* --test\b", last):
        return f"{_NODE_REPORTERS} {plain}"
    return None
