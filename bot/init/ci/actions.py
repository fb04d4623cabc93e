"""Which of a job's actions set it up, and which must stay behind."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bot.init.ci.expressions import text_of
from bot.init.ci.programs import Kind
from bot.init.plan import Step

NEEDS_AN_ARTIFACT = "needs the output of another job"
OTHER_CHECKOUT = "tests another checkout"

_REFUSED = (
    (r"codecov|coveralls|codeclimate|codacy|sonar|coverage", Kind.COVERAGE.value),
    (r"upload|deploy|publish|release|pages|attest", Kind.PUBLISH.value),
    (r"download-artifact", NEEDS_AN_ARTIFACT),
    (r"login|auth|credentials|ssh|gcloud|app-token", "handles credentials"),
    (
        r"tmate|docker/|compose(?!r)|postgres|mysql|mariadb|redis|mongo|elastic|xvfb",
        Kind.DAEMON.value,
    ),
    (r"^actions/cache|rust-cache|ccache", "is a cache, which another job may have written to"),
)
_SETS_UP = re.compile(
    r"setup|install|toolchain|cache-apt|get-cmake|mise-action|^deadsnakes/|[/-](nox|just|hatch|poetry)$"
)
# Caches that are on unless they are turned off.
_CACHE_OFF = {
    "astral-sh/setup-uv": "enable-cache",
    "actions-rust-lang/setup-rust-toolchain": "cache",
    "jdx/mise-action": "cache",
}
_LINTERS = {
    "pre-commit/action": "pre-commit run --all-files",
    "astral-sh/ruff-action": "ruff check",
    "psf/black": "black --check .",
    "golangci/golangci-lint-action": "golangci-lint run",
    "actions-rs/clippy-check": "cargo clippy",
}


def action_name(uses: str) -> str:
    return uses.partition("@")[0].lower()


def is_checkout(uses: str) -> bool:
    return action_name(uses) in ("actions/checkout", "taiki-e/checkout-action")


def installed_linter(uses: str) -> str:
    """Return the linter that an action both installs and runs, or "". Clippy comes with the toolchain."""
    return "" if "clippy" in uses else _LINTERS.get(action_name(uses), "").partition(" ")[0]


def as_script(uses: str, inputs: Mapping[str, Any]) -> str | None:
    """Return the command of an action that does no more than run one."""
    name = action_name(uses)
    given = {key: text_of(value).strip() for key, value in inputs.items()}
    if name == "actions-rs/cargo":
        toolchain = f"+{given['toolchain']}" if given.get("toolchain") else ""
        return " ".join(
            " ".join(["cargo", toolchain, given.get("command", ""), given.get("args", "")]).split()
        )
    if name == "pavelzw/pytest-action":
        return " ".join([given.get("custom-pytest", "pytest"), *given.get("custom-arguments", "").split()])
    if name.endswith("/retry"):
        return given.get("command")
    if "xvfb" in name and "run" in given:
        return f"xvfb-run -a {given['run']}"
    if name.endswith("-wrap"):
        return given.get("run")
    if name.startswith("gradle/") and "arguments" in given:
        return f"./gradlew {given['arguments']}"
    return _LINTERS.get(name)


def known_outputs(uses: str, inputs: Mapping[str, Any], job: Sequence[str]) -> dict[str, Any]:
    """Return what stands for a step's outputs, also at a terminal. `job` has each step's action."""
    outputs: dict[str, Any] = {"cache-hit": None}  # caches are left out
    is_only_python = [each for each in job if action_name(each) == "actions/setup-python"] == [uses]
    if is_only_python and "update-environment" not in inputs:
        outputs["python-path"] = "python"
    return outputs


def refusal(uses: str) -> str | None:
    """Return why the action is left out, or None for one that sets the job up."""
    name = action_name(uses)
    for pattern, reason in _REFUSED:
        if re.search(pattern, name):
            return reason
    if name.startswith("docker:") or not _SETS_UP.search(name):
        return "is not known to be a set-up action; add it if the tests need it"
    return None


def our_inputs(uses: str, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Return the inputs with the action's cache off, since another job may have written to it."""
    kept = {name: value for name, value in inputs.items() if "cache" not in name or name == "bundler-cache"}
    if action_name(uses) == "dtolnay/rust-toolchain" and uses.endswith(("@master", "@v1")):
        kept.setdefault("toolchain", "stable")  # required, and CI's value may be unknown
    if switch := _CACHE_OFF.get(action_name(uses)):
        kept[switch] = False
    return kept


def python_of(steps: Iterable[Step]) -> str:
    """Return the version of Python that the first set-up action asks for, or ""."""
    inputs = (step.fields.get("with", {}) for step in steps)
    return next((text_of(each["python-version"]) for each in inputs if "python-version" in each), "")
