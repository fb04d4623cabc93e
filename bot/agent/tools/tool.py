"""What a tool is: a schema, the intent that the call gate judges, and an effect."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema

from bot.agent.conversation import ToolSpec
from bot.audit.events import NotebookChanged
from bot.guard.calls import Intent, Kind
from bot.guard.rules import Rule
from bot.guard.web import WebFault
from bot.proof.runs import Case, Run
from bot.settings import Settings
from sandbox.box import FileFault, Sandbox
from sandbox.workspace.checkout import Checkout

KB = 1024
TIMED_OUT = f"({Rule.LIMIT_TIMEOUT}). Do not repeat this call; try something smaller."


@dataclass
class ToolContext:
    """What the tools work on, and what they remember between calls."""

    settings: Settings
    workspace: str
    checkout: Checkout
    sandbox: Sandbox
    ask: Callable[[str], str] | None = None
    notebook: NotebookChanged = field(default_factory=lambda: NotebookChanged(plan=[], notes=""))
    written: set[str] = field(default_factory=set)  # by an editing tool, so never a by-product
    by_products: set[str] = field(default_factory=set)  # of `run_tests`
    base_runs: Callable[[], Mapping[str, Run]] = dict  # by command; empty until they have all finished
    tests_seen: dict[str, dict[str, Case]] = field(default_factory=dict)  # by command, by `run_tests`
    visited: set[str] = field(default_factory=set)  # the absolute paths that calls have named

    def known_tests(self, command: str) -> dict[str, Case]:
        """Return each test that has been reported so far, so that the model can select it by its id."""
        base = self.base_runs().get(command)
        return {**((base and base.cases) or {}), **self.tests_seen.get(command, {})}

    def relative(self, resolved: str) -> str | None:
        """Return the path within the checkout, or None if it lies outside."""
        prefix = self.workspace.rstrip("/") + "/"
        return resolved[len(prefix) :] if (resolved + "/").startswith(prefix) else None


@dataclass(frozen=True)
class Output:
    text: str
    is_error: bool = False
    status: int | None = None
    timed_out: bool = False
    source: str | None = None  # set when the text is an external document
    maintainer: str = ""  # words typed at the terminal, which instruct


class ToolFault(Exception):
    """The call failed in a way that the model can fix."""


def at_most(size: int, advice: str = "") -> AfterValidator:
    def check(text: str) -> str:
        if len(text.encode()) > size:
            raise ValueError(f"must be at most {size:,} bytes{advice}")
        return text

    return AfterValidator(check)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


Argument = Annotated[str, Field(min_length=1), AfterValidator(_without_nul)]
Short = Annotated[Argument, at_most(4 * KB)]


class _Untitled(GenerateJsonSchema):
    """Omits titles, which repeat the field names and add tokens to every request."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class Tool(Strict):
    """An instance is one call, its arguments checked. A subclass's docstring is written for the model."""

    name: ClassVar[str]
    kind: ClassVar[Kind]

    @classmethod
    def spec(cls) -> ToolSpec:
        schema = cls.model_json_schema(schema_generator=_Untitled)
        del schema["title"], schema["description"]
        return ToolSpec(cls.name, " ".join(inspect.cleandoc(cls.__doc__ or "").split()), schema)

    def intent(self, context: ToolContext) -> Intent:
        return Intent(self.name, self.kind)

    def run(self, context: ToolContext) -> Output:
        raise NotImplementedError

    def perform(self, context: ToolContext) -> Output:
        """Run, turning each failure that the model can recover from into a result."""
        try:
            return self.run(context)
        except (ToolFault, FileFault, WebFault) as fault:
            return failure(str(fault))


def failure(text: str) -> Output:
    if text.startswith("timed out after"):
        return Output(f"Error: {text} {TIMED_OUT}", is_error=True, timed_out=True)
    return Output(f"Error: {text}", is_error=True)
