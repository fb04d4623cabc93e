"""Events of the model's work: what it was sent, what it replied, and its calls."""

# ruff: noqa: RUF012 (pydantic copies a default)

from typing import Literal

from pydantic import JsonValue, SkipValidation

from bot.audit.events.value import Value


class ModelAddressed(Value):
    """Where the model's requests go, written before the first is sent."""

    type: Literal["model_addressed"] = "model_addressed"
    provider: str
    origin: str  # the scheme, host and port
    named_by: str = ""  # the variable that gave the address, if it is not the provider's default

    def __str__(self) -> str:
        whose = f"named by {self.named_by}" if self.named_by else "the default"
        return f"{self.origin} ({whose}, for the provider {self.provider})"


class ModelInput(Value):
    """Text as the model received it. A call's result is in `call_finished`."""

    type: Literal["model_input"] = "model_input"
    kind: Literal["system", "tools", "task", "notice", "feedback", "restart"]
    text: str
    images: list[str] = []  # SHA-256 of each


class Usage(Value):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    estimated: bool = False
    hour_cache_write_tokens: int = 0  # the part of `cache_write_tokens` that is kept for an hour


class ModelReplied(Value):
    type: Literal["model_replied"] = "model_replied"
    turn: int
    model: str
    stop_reason: str
    content: list[dict[str, SkipValidation[JsonValue]]]
    usage: Usage
    cost_usd: float
    seconds: float


class ModelWriting(Value):
    """A reply is taking long. `characters` have come so far; thinking may come only at its end."""

    type: Literal["model_writing"] = "model_writing"
    seconds: float
    characters: int

    def __str__(self) -> str:
        return f"Waiting for the model's reply: {self.seconds:.0f} s, {self.characters:,} characters so far"


class ModelRetried(Value):
    """A request failed. `cost_usd` is what its broken reply may have been billed."""

    type: Literal["model_retried"] = "model_retried"
    attempt: int
    cause: str
    wait_seconds: float
    cost_usd: float = 0


class CallDecided(Value):
    """A call and the call policy's decision, written before the tool runs."""

    type: Literal["call_decided"] = "call_decided"
    id: str
    tool: str
    arguments: SkipValidation[JsonValue]  # the model's: it may nest deeper than pydantic follows
    errors: list[str]  # against the tool's schema
    allowed: bool
    rule: str
    reason: str
    drift: bool = False
    asked: bool = False  # a person at the terminal decided
    observed: list[str] = []  # recorded, with no bearing on the decision


class CallFinished(Value):
    type: Literal["call_finished"] = "call_finished"
    id: str
    result: str  # as the model received it
    is_error: bool
    status: int | None = None
    timed_out: bool = False
    seconds: float


class PlanItem(Value):
    text: str
    status: Literal["pending", "in_progress", "done"]

    def __str__(self) -> str:
        return f"[{self.status}] {self.text}"


class NotebookChanged(Value):
    """The model's plan and notes, whole."""

    type: Literal["notebook_changed"] = "notebook_changed"
    plan: list[PlanItem]
    notes: str


class Restarted(Value):
    type: Literal["restarted"] = "restarted"
    what: Literal["context", "sandbox"]
    cause: str
