"""Which variables each provider needs, checked before anything slow or expensive starts."""

from collections.abc import Mapping
from importlib.util import find_spec
from urllib.parse import urlsplit

from bot.settings import Provider, Settings
from sandbox.errors import BadInput

_SECRETS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    "ANTHROPIC_VERTEX_ACCESS_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
)
BASE_URL_VARIABLE: Mapping[Provider, str] = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "bedrock": "ANTHROPIC_BEDROCK_BASE_URL",
    "vertex": "ANTHROPIC_VERTEX_BASE_URL",
    "foundry": "ANTHROPIC_FOUNDRY_BASE_URL",
}
# One variable of each group must be set.
_NEEDS: Mapping[Provider, tuple[tuple[str, ...], ...]] = {
    "bedrock": (
        ("AWS_REGION", "AWS_DEFAULT_REGION"),
        ("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_PROFILE"),
        ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE"),
    ),
    "vertex": (
        ("CLOUD_ML_REGION",),
        ("ANTHROPIC_VERTEX_PROJECT_ID",),
        ("ANTHROPIC_VERTEX_ACCESS_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"),
    ),
    "foundry": (
        ("ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"),
        ("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"),
    ),
}
_EXTRA_PACKAGE: Mapping[Provider, str] = {"bedrock": "botocore", "vertex": "google"}


def variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Strip values and drop empty ones: pasted secrets often end in a newline, and missing ones are ""."""
    return {name: value.strip() for name, value in environ.items() if value.strip()}


def credential_values(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables(environ).items() if name in _SECRETS}


def anthropic_key(given: Mapping[str, str]) -> str | None:
    return given.get("ANTHROPIC_API_KEY") or given.get("ANTHROPIC_AUTH_TOKEN")


def is_keyless(provider: Provider, given: Mapping[str, str]) -> bool:
    return provider == "anthropic" and not anthropic_key(given) and "ANTHROPIC_FEDERATION_RULE_ID" in given


def check_credentials(settings: Settings, environ: Mapping[str, str]) -> None:
    given, provider = variables(environ), settings.provider
    if is_keyless(provider, given):
        _check_keyless(given)
    elif provider == "anthropic" and not anthropic_key(given):
        raise BadInput(
            "There is no key for the model: ANTHROPIC_API_KEY is not set, or is empty.",
            "Set ANTHROPIC_API_KEY. In a workflow, add a repository secret of that name and pass it to the "
            "action. For a local server that checks no key, any word will do.",
        )
    missing = [names for names in _NEEDS.get(provider, ()) if given.keys().isdisjoint(names)]
    if missing:
        raise BadInput(
            f"The provider {provider} lacks a variable that it needs.",
            f"Set {'; and '.join(' or '.join(names) for names in missing)}.",
        )
    if provider in _EXTRA_PACKAGE and not find_spec(_EXTRA_PACKAGE[provider]):
        raise BadInput(
            f"The packages for the provider {provider} are not installed.",
            f"Install Glovebox with its extra: pip install '.[{provider}]' in its folder.",
        )
    _check_address(BASE_URL_VARIABLE[provider], given)
    for name, value in credential_values(environ).items():
        if name.startswith("ANTHROPIC_") and not (value.isascii() and value.isprintable()):
            raise BadInput(
                f"{name} has a line break or another character that no key has.",
                "Copy the key again, with nothing around it.",
            )


def _check_keyless(given: Mapping[str, str]) -> None:
    if "ANTHROPIC_ORGANIZATION_ID" not in given:
        raise BadInput(
            "Keyless access needs the organization that owns the federation rule.",
            "Set ANTHROPIC_ORGANIZATION_ID beside ANTHROPIC_FEDERATION_RULE_ID.",
        )
    if not {"ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"} <= given.keys():
        raise BadInput(
            "Keyless access needs an identity token from GitHub Actions, and this job may not ask for one.",
            "Add `id-token: write` to the job's `permissions`. Outside Actions, set ANTHROPIC_API_KEY.",
        )


def _check_address(name: str, given: Mapping[str, str]) -> None:
    if name not in given:
        return
    try:
        url = urlsplit(given[name])
        valid = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadInput(f"{name} is not an http or https URL.", "Write it like http://localhost:11434.")
