"""The SDK's client for each provider. Importing this module imports the SDK, which takes seconds.

Credentials are always passed in. Otherwise the cloud SDKs search the disk and then ask the
machine's metadata service, and a run would spend under whatever identity the runner happens to have.
"""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import anthropic
import httpx2
from anthropic.lib.credentials import WorkloadIdentityCredentials, WorkloadIdentityError

from bot.audit.events import ModelAddressed
from bot.context.credentials import BASE_URL_VARIABLE, anthropic_key
from bot.settings import Provider
from sandbox.errors import BadInput

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex

_ANTHROPIC = "https://api.anthropic.com"


def connect(provider: Provider, given: Mapping[str, str]) -> Client:
    build = {"anthropic": _anthropic, "bedrock": _bedrock, "vertex": _vertex, "foundry": _foundry}[provider]
    options = {
        "base_url": given.get(BASE_URL_VARIABLE[provider]),
        "max_retries": 0,  # the SDK obeys any retry-after, and retries nothing once a stream has begun
        "open_telemetry": False,
        # A redirect would take the conversation, and Foundry's key, to another host.
        "http_client": anthropic.DefaultHttpxClient(follow_redirects=False),
    }
    try:
        return build(given, options)
    except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError) as error:
        raise BadInput(
            f"The client for the provider {provider} could not be set up: {error}",
            "Check the provider's variables against docs/models.md.",
        ) from None


def address_of(client: Client, provider: Provider, given: Mapping[str, str]) -> ModelAddressed:
    """Return where the client sends its requests. A URL's other parts may hold a password or a token."""
    url, variable = client.base_url, BASE_URL_VARIABLE[provider]
    origin = f"{url.scheme}://{url.netloc.decode()}"
    is_named = variable in given and origin != _ANTHROPIC
    return ModelAddressed(provider=provider, origin=origin, named_by=variable if is_named else "")


def _anthropic(given: Mapping[str, str], options: dict[str, Any]) -> Client:
    # The SDK adds /v1 itself, and local servers are often advertised with it.
    options["base_url"] = (options["base_url"] or _ANTHROPIC).rstrip("/").removesuffix("/v1")
    if key := anthropic_key(given):
        if workspace := given.get("ANTHROPIC_WORKSPACE_ID"):  # needed by a key that is not tied to one
            options["default_headers"] = {"anthropic-workspace-id": workspace}
        return anthropic.Anthropic(api_key=key, **options)
    credentials = WorkloadIdentityCredentials(
        # A JWT can be exchanged only once, so each refresh needs a new one.
        identity_token_provider=partial(_identity_token, given, options["http_client"]),
        federation_rule_id=given["ANTHROPIC_FEDERATION_RULE_ID"],
        organization_id=given["ANTHROPIC_ORGANIZATION_ID"],
        service_account_id=given.get("ANTHROPIC_SERVICE_ACCOUNT_ID"),
        workspace_id=given.get("ANTHROPIC_WORKSPACE_ID"),
    )
    return anthropic.Anthropic(credentials=credentials, **options)


def _identity_token(given: Mapping[str, str], http: httpx2.Client) -> str:
    audience = given.get("ANTHROPIC_OIDC_AUDIENCE", _ANTHROPIC)
    response = http.get(
        httpx2.URL(given["ACTIONS_ID_TOKEN_REQUEST_URL"]).copy_merge_params({"audience": audience}),
        headers={"Authorization": f"Bearer {given['ACTIONS_ID_TOKEN_REQUEST_TOKEN']}"},
        timeout=30,
    )
    if not response.is_success:
        status = response.status_code
        raise WorkloadIdentityError(f"GitHub gave no identity token (HTTP {status}).", status_code=status)
    return str(response.json()["value"])


def _bedrock(given: Mapping[str, str], options: dict[str, Any]) -> Client:
    options["aws_region"] = given.get("AWS_REGION") or given["AWS_DEFAULT_REGION"]
    if token := given.get("AWS_BEARER_TOKEN_BEDROCK"):
        return anthropic.AnthropicBedrock(api_key=token, **options)
    if {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} <= given.keys():
        return anthropic.AnthropicBedrock(
            aws_access_key=given["AWS_ACCESS_KEY_ID"],
            aws_secret_key=given["AWS_SECRET_ACCESS_KEY"],
            aws_session_token=given.get("AWS_SESSION_TOKEN"),
            **options,
        )
    return anthropic.AnthropicBedrock(aws_profile=given["AWS_PROFILE"], **options)


def _vertex(given: Mapping[str, str], options: dict[str, Any]) -> Client:
    options |= {"region": given["CLOUD_ML_REGION"], "project_id": given["ANTHROPIC_VERTEX_PROJECT_ID"]}
    if token := given.get("ANTHROPIC_VERTEX_ACCESS_TOKEN"):
        return anthropic.AnthropicVertex(access_token=token, **options)
    credentials = _google_credentials(given["GOOGLE_APPLICATION_CREDENTIALS"])
    return anthropic.AnthropicVertex(credentials=credentials, **options)


def _google_credentials(path: str) -> Any:
    """Load the file by its type. Google's general loader is deprecated: a file can make it run a program."""
    from google.auth import exceptions, identity_pool
    from google.oauth2 import credentials, service_account

    loaders: dict[str, Any] = {
        "service_account": service_account.Credentials.from_service_account_info,
        "external_account": identity_pool.Credentials.from_info,
        "authorized_user": credentials.Credentials.from_authorized_user_info,
    }
    try:
        info = json.loads(Path(path).read_bytes())
        return loaders[info["type"]](info, scopes=["https://www.googleapis.com/auth/cloud-platform"])
    except (OSError, ValueError, KeyError, TypeError, exceptions.GoogleAuthError) as error:
        raise BadInput(
            f"The file in GOOGLE_APPLICATION_CREDENTIALS cannot be used: {error}",
            f"Name a JSON file whose type is one of {', '.join(loaders)}, as google-github-actions/auth and "
            "`gcloud auth application-default login` write.",
        ) from None


def _foundry(given: Mapping[str, str], options: dict[str, Any]) -> Client:
    if not options["base_url"]:
        options["resource"] = given["ANTHROPIC_FOUNDRY_RESOURCE"]
    if key := given.get("ANTHROPIC_FOUNDRY_API_KEY"):
        return anthropic.AnthropicFoundry(api_key=key, **options)
    return anthropic.AnthropicFoundry(
        azure_ad_token_provider=lambda: given["ANTHROPIC_FOUNDRY_AUTH_TOKEN"], **options
    )
