"""Classifies a failed model request: retry it, change it, or tell the user."""

import re
from collections.abc import Mapping
from contextlib import suppress

from bot.agent.stream import BrokenReply
from bot.guard.rules import Rule
from bot.outcome import LimitReached
from bot.settings import Settings
from sandbox.errors import BadInput, Unavailable

_OVERFLOW = re.compile(
    r"prompt is too long|input is too long|exceed_context_size|exceeds? .{0,30}context (limit|size|window)"
    r"|maximum context length",
    re.IGNORECASE,
)
_NO_MONEY = ("credit balance", "API usage limits")
_SPEND_CAPS = ("enforced_spend_limit_reached", "contract_spend_limit_reached")
# An error inside a stream arrives with status 200, and only its type says what it is.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
_CREDENTIALS = {
    "anthropic": "ANTHROPIC_API_KEY (or, for keyless access, the federation rule)",
    "bedrock": "the AWS credentials",
    "vertex": "the Google Cloud credentials",
    "foundry": "the Foundry key or token",
}


class Transient(Exception):
    """The same request may succeed later."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Unreachable(Transient):
    """No reply began."""


class Silent(Transient):
    """The request was sent, and then nothing came for too long. The server may have worked, and billed."""


class ContextOverflow(Exception):
    """The conversation no longer fits. `cost_usd` is the cost of the request that overflowed."""

    def __init__(self, cause: str, cost_usd: float = 0) -> None:
        super().__init__(cause)
        self.cost_usd = cost_usd


class Unaffordable(LimitReached):
    """The request was not sent, since it could pass the limit on cost. A shorter one may fit."""

    def __init__(self, limit: float) -> None:
        what = f"The run reached its limit: max-cost-usd is {limit:g}, and another request could pass it"
        super().__init__(Rule.LIMIT_COST, what)


class Rejected(Unavailable):
    """The API rejected something in the conversation, and may accept the request without it."""


class TooLarge(Rejected):
    """The request has too many bytes, whatever its tokens."""


def explain(error: Exception, settings: Settings, *, renewable: bool) -> Exception:
    """Return the exception to raise for an SDK error.

    `renewable` means that the token is short-lived, and the next request will fetch another.
    """
    import anthropic
    import httpx2
    from anthropic.lib.credentials import WorkloadIdentityError

    match error:
        case anthropic.APIStatusError(status_code=401) if renewable:
            return Transient("the access token had expired", retry_after=0)
        case anthropic.APIStatusError():
            status = error.status_code
            if status == 200:
                status = _STATUS_OF_TYPE.get(error.type or "", 500)
            body = error.body if isinstance(error.body, dict) else {}
            said = _brief(error.api_message or body.get("message") or error.body or "no explanation")
            label = f"HTTP {status} {error.type or ''}".strip()
            said = f"{label}: {said}"
            return _from_status(status, said, error.error_code, error.response.headers, settings)
        case anthropic.APITimeoutError(__cause__=httpx2.ReadTimeout()):
            return Silent(f"the model was silent for {settings.llm_timeout:g} s (llm-timeout)")
        case anthropic.APIConnectionError():
            where = error.request.url.netloc.decode()
            return Unreachable(f"the connection to {where} failed: {_brief(error.__cause__ or error)}")
        case WorkloadIdentityError(status_code=int(status)) if not _is_retryable(status):
            return BadInput(
                f"Keyless access was refused. {error}",
                "Check that the federation rule matches this repository, its workflow and the audience.",
            )
        case BrokenReply() | WorkloadIdentityError():
            return Transient(_brief(error))
    return _from_cloud_sdk(error, settings) or Transient(
        f"the reply could not be read: {_brief(repr(error))}"
    )


def _from_cloud_sdk(error: Exception, settings: Settings) -> Exception | None:
    """Classify a cloud SDK's sign-in error. The SDKs are optional, so errors are matched by name."""
    if not type(error).__module__.startswith(("botocore.exceptions", "google.auth")):
        return None
    if getattr(error, "retryable", False) or re.search("Transport|Connect|Timeout", type(error).__name__):
        return Transient(f"signing in failed: {_brief(error)}")
    return BadInput(
        f"Signing in to {settings.provider} failed: {_brief(error)}",
        f"Check {_CREDENTIALS[settings.provider]}.",
    )


def _from_status(
    status: int, said: str, code: str | None, headers: Mapping[str, str], settings: Settings
) -> Exception:
    if _OVERFLOW.search(said):
        return ContextOverflow(said)
    if status == 402 or code in _SPEND_CAPS or any(words in said for words in _NO_MONEY):
        return Unavailable(
            f"The model's account has reached its spend limit or has no credit ({said}).",
            "Raise the limit or add credit in the provider's console, then run again.",
        )
    # llama.cpp answers 500 to an image that its model cannot read.
    if _is_retryable(status) and headers.get("x-should-retry") != "false" and "image input" not in said:
        return Transient(said, _retry_after(headers))
    if status in (400, 403, 404) and re.search("workspace.id|workspace .*not found", said, re.IGNORECASE):
        return BadInput(
            f"The key needs the id of a workspace that it may use ({said}).",
            "Set ANTHROPIC_WORKSPACE_ID to that id (wrkspc_..., under Workspaces in the Claude Console), "
            "or use a key that is tied to one workspace.",
        )
    if status in (401, 403):
        return BadInput(
            f"The model's provider refused the credentials ({said}).",
            f"Check {_CREDENTIALS[settings.provider]}: current, whole, and allowed to use {settings.model}.",
        )
    if status == 404 or 300 <= status < 400 or re.search("model identifier|data retention", said):
        return BadInput(
            f"The provider does not serve the model `{settings.model}` here ({said}).",
            "Set `model` to an id that your account can use, and check the base URL if you set one. "
            "Bedrock's ids look like global.anthropic.claude-sonnet-5-6.",
        )
    if settings.effort and re.search("effort|output_config", said):
        return BadInput(f"The model does not take this `effort` ({said}).", "Leave `effort` out.")
    rejection = TooLarge if status == 413 else Rejected
    return rejection(
        f"The model's provider refused the request ({said}).",
        "If a gateway or a local server is in use, check that it speaks the Messages API, with tools. "
        "Otherwise report this, with the bundle.",
    )


def _is_retryable(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):  # a date falls back to our own waits
            return float(headers[name]) * unit
    return None


def _brief(said: object) -> str:
    return " ".join(str(said).split())[:400].encode(errors="replace").decode()
