"""How a publishing ended."""

from dataclasses import dataclass, replace

from bot.outcome import Outcome
from bot.result import Result
from sandbox.errors import Problem


@dataclass(frozen=True)
class PublishResult:
    result: Result
    advice: str = ""  # Markdown: what the maintainer can do next
    held: str | None = None  # SHA-256 of a patch that waits for approval


def publishing_failed(result: Result, problem: Problem) -> PublishResult:
    reason = f"Publishing failed; the tests' verdict was `{result.outcome}`. {problem.what}"
    return PublishResult(replace(result, outcome=Outcome.ERROR, reason=reason, problem=problem))
