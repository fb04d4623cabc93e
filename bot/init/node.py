"""Node projects."""

from bot.init.project import Action, Project, Recipe

MANIFESTS = ("package.json",)

_SETUP_NODE = "actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0"
_SETUP_BUN = "oven-sh/setup-bun@0c5077e51419868618aeaa5fe8019c62421857d6 # v2.2.0"


def recipe(project: Project) -> Recipe:
    manager, install = _manager(project)
    scripts = project.table("package.json", "scripts")
    script = str(scripts.get("test") or "")
    has_tests = bool(script) and "no test specified" not in script
    plain = f"{manager} run test" if manager == "bun" else f"{manager} test"
    advice = f"{project.path('package.json')} has no `test` script. Add one, and name it in `test-command`."
    pinned = project.first(".nvmrc", ".node-version")
    version = {"node-version-file": project.path(pinned)} if pinned else {"node-version": "lts/*"}
    node = Action(_SETUP_NODE, {**version, "package-manager-cache": False})
    return Recipe(
        name=f"Node ({manager})",
        actions=(node, Action(_SETUP_BUN, {"no-cache": True})) if manager == "bun" else (node,),
        install=install,
        test=plain if has_tests else None,
        advice=() if has_tests else (advice,),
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
