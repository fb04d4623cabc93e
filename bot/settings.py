"""Every setting, declared once. Each but `suite` is a flag and an action input of the same name."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bot.typed import Amount, AnyCase, Count, Dollars, Domains, Dotenv, Globs, Items, Lines, Rates, Size
from sandbox.config import BackendName, SandboxConfig
from sandbox.errors import BadInput

PermissionMode = Literal["auto", "accept-edits", "ask", "read-only"]
Provider = Literal["anthropic", "bedrock", "vertex", "foundry"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]


class Inputs(BaseModel):
    """Fields that are read from text, by their hyphenated names."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @classmethod
    def descriptions(cls) -> dict[str, str]:
        """Return those that can be typed as text, as a flag or an input is."""
        return {str(each.alias): each.description for each in cls.model_fields.values() if each.description}

    @classmethod
    def parse(cls, typed: Mapping[str, str | None]) -> Self:
        """Parse this class's settings from `typed`. A blank value means the default, as in any action."""
        given = {name: text for name in cls.descriptions() if (text := (typed.get(name) or "").strip())}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = {str(fault["loc"][0]): fault["msg"] for fault in error.errors()}
            what = (f"`{name}`: {text.removeprefix('Value error, ')}" for name, text in faults.items())
            fixes = (f"`{name}`: {cls.descriptions()[name]}" for name in faults)
            raise BadInput(f"A setting is not valid. {'; '.join(what)}.", " ".join(fixes)) from None


class SandboxSettings(Inputs):
    """Where repository code runs. A replay takes these from the auditor, never from the bundle."""

    sandbox: Annotated[BackendName, AnyCase] = Field(
        default="docker", description="The backend: docker, gvisor, bubblewrap, firejail or nsjail."
    )
    image: str | None = Field(
        default=None, description="A container image to use in place of the runner's own toolchain."
    )
    setup: str | None = Field(
        default=None,
        description="A script that installs dependencies: run once on the checked-out commit, "
        "with network and no secrets.",
    )
    prepare: str | None = Field(
        default=None,
        description="A script that starts the change, such as a dependency bump: run before the model, "
        "with network and no secrets. Its edits join the model's patch.",
    )
    services: Lines = Field(
        default=(),
        description="Sidecars on each sandbox's own loopback, one IMAGE [port=N] [NAME=value ...] a line.",
    )
    mounts: Items = Field(default=(), description="Extra read-only files and folders: PATH or PATH:TARGET.")
    env: Dotenv = Field(
        default={},
        description="Variables for the sandbox, as NAME=value lines. Secrets in them are redacted.",
    )
    network: str = Field(default="none", description="none, or the name of an internal Docker network.")
    memory: Size | None = Field(default=None, description="Each sandbox's memory, such as 4g.")
    cpus: Amount | None = Field(default=None, description="Each sandbox's processors, such as 2.")
    pids: Count | None = Field(default=None, description="Each sandbox's processes and threads.")
    disk: Size | None = Field(default=None, description="How much each sandbox may write, such as 10g.")
    tool_timeout: Amount = Field(
        default=120, description="Seconds for one tool call, unless it asks for more."
    )
    test_timeout: Amount = Field(default=900, description="Seconds for one test command.")

    @property
    def config(self) -> SandboxConfig:
        same = ("image", "services", "mounts", "env", "network", "memory", "cpus", "pids", "disk")
        return SandboxConfig(backend=self.sandbox, **{name: getattr(self, name) for name in same})

    @property
    def texts(self) -> dict[str, str]:
        """Each setting that is text or lines of text, by its name. `env` is not among them."""
        dumped = self.model_dump(exclude={"suite"})
        values = {name: (value,) if isinstance(value, str) else value for name, value in dumped.items()}
        return {
            name: "\n".join(map(str, lines)) for name, lines in values.items() if isinstance(lines, tuple)
        }


class Suite(Inputs):
    """Test commands that a patch needs only if it touches their paths. With no paths, every patch does."""

    paths: Globs = Field(default=(), description="Globs of the files that the suite covers.")
    test_command: Lines = Field(min_length=1, description="The suite's commands.")


class Settings(SandboxSettings):
    suite: tuple[Suite, ...] = ()
    test_command: Lines = Field(
        default=(), description="The commands that test the repository, one a line. Each is judged alone."
    )
    test_report: Globs = Field(
        default=(), description="Globs of the JUnit XML files that the tests write. Common runners need none."
    )
    test_paths: Globs = Field(
        default=(),
        description="Globs of the files that are tests, in place of those that the runner reports.",
    )
    proof_minutes: Amount = Field(
        default=5, description="Minutes for repeating tests and for the advice, in one proof."
    )
    model: str = Field(default="claude-sonnet-5-6", description="The model's id.")
    provider: Annotated[Provider, AnyCase] = Field(
        default="anthropic", description="Who serves the model: anthropic, bedrock, vertex or foundry."
    )
    effort: Annotated[Effort, AnyCase] | None = Field(
        default=None, description="How hard the model thinks: low, medium, high, xhigh or max."
    )
    price: Rates | None = Field(
        default=None,
        description="US dollars per million tokens, for a model that the built-in table lacks: "
        "INPUT,OUTPUT or INPUT,OUTPUT,CACHE_WRITE,CACHE_READ.",
    )
    permission_mode: Annotated[PermissionMode, AnyCase] = Field(
        default="auto", description="auto, read-only, or at a terminal accept-edits or ask."
    )
    protected_paths: Globs = Field(
        default=(), description="Globs that a patch may not change, on top of the built-in list."
    )
    allow_paths: Globs = Field(default=(), description="Globs that a patch may change though protected.")
    web_domains: Domains = Field(
        default=(), description="Domains that the model may fetch pages from. With none, it has no such tool."
    )
    max_turns: Count = Field(default=150, description="Model replies in one run.")
    max_tool_calls: Count = Field(default=400, description="Tool calls in one run.")
    max_cost_usd: Dollars = Field(default=5, description="US dollars for the model in one run.")
    max_minutes: Amount = Field(default=45, description="Minutes for one run.")
    llm_timeout: Amount = Field(
        default=300, description="The longest silence in a model's reply, in seconds."
    )

    @property
    def commands(self) -> tuple[str, ...]:
        """Every test command, each once: those of `test-command`, then those of the suites."""
        of_suites = (command for suite in self.suite for command in suite.test_command)
        return tuple(dict.fromkeys((*self.test_command, *of_suites)))

    @property
    def texts(self) -> dict[str, str]:
        return super().texts | {"test-command": "\n".join(self.commands)}
