"""What a model costs, and how much it can read and write."""

import math
import re
from dataclasses import dataclass

from bot.audit.events import Usage
from bot.settings import Effort

US_ONLY_FACTOR = 1.1

_LONG_PROMPT_TOKENS = 100_000
_HOUR_CACHE_FACTOR = 2 / 1.25  # against a five-minute write


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens. `cache_write` is the rate of the five-minute cache."""

    input: float
    output: float
    cache_write: float
    cache_read: float
    long_prompt_factor: float = 1

    @classmethod
    def typed(cls, rates: tuple[float, ...]) -> "Price":
        """Build a price from the `price` setting. Missing cache rates get the highest usual ratios."""
        return cls(*rates) if len(rates) == 4 else cls(rates[0], rates[1], rates[0] * 1.25, rates[0] * 0.1)

    def cost(self, usage: Usage) -> float:
        dollars = (
            usage.input_tokens * self.input
            + usage.output_tokens * self.output
            + usage.cache_write_tokens * self.cache_write
            + usage.hour_cache_write_tokens * self.cache_write * (_HOUR_CACHE_FACTOR - 1)
            + usage.cache_read_tokens * self.cache_read
        ) / 1e6
        if prompt_tokens(usage) > _LONG_PROMPT_TOKENS:
            return dollars * self.long_prompt_factor
        return dollars

    def output_within(self, dollars: float, prompt: int, *, hour_cache: bool) -> float:
        """Return how many output tokens `dollars` are sure to buy after `prompt` tokens of input.

        Only the reply tells whether the cache had lapsed, and where the model ran, so both count at their
        worst. The result is negative if the input alone costs too much.
        """
        dollars /= US_ONLY_FACTOR
        if prompt > _LONG_PROMPT_TOKENS:
            dollars /= self.long_prompt_factor
        write = self.cache_write * (_HOUR_CACHE_FACTOR if hour_cache else 1)
        spare = dollars * 1e6 - prompt * max(write, self.input, self.cache_read)
        return spare / self.output if self.output else math.copysign(math.inf, spare)


# As of December 2026. Where sources differ on a rate, this has the higher, so that a budget holds.
PRICES = {
    "claude-opus-5-6": Price(4, 20, 5, 0.20),
    "claude-sonnet-5-6": Price(2, 10, 2.5, 0.20),
    "claude-fable-5-2": Price(8, 40, 10, 0.20),
    "claude-mythos-5-2": Price(8, 40, 10, 0.20),
    "claude-haiku-5-5": Price(0.10, 0.50, 0.125, 0.01, long_prompt_factor=5),
    "claude-opus-5-5": Price(4, 20, 5, 0.20),
    "claude-sonnet-5-5": Price(2, 10, 2.5, 0.20),
    "claude-fable-5-1": Price(10, 50, 12.5, 0.25),
    "claude-mythos-5-1": Price(10, 50, 12.5, 0.25),
    "claude-fable-5": Price(10, 50, 12.5, 1),
    "claude-mythos-5": Price(10, 50, 12.5, 1),
    "claude-sonnet-5": Price(2, 10, 2.5, 0.20),
    "claude-opus-5": Price(5, 25, 6.25, 0.50),
    "claude-opus-4-8": Price(5, 25, 6.25, 0.50),
    "claude-opus-4-7": Price(5, 25, 6.25, 0.50),
    "claude-opus-4-6": Price(5, 25, 6.25, 0.50),
    "claude-opus-4-5": Price(5, 25, 6.25, 0.50),
    "claude-sonnet-4-6": Price(3, 15, 3.75, 0.30),
    "claude-haiku-4-5": Price(1, 5, 1.25, 0.10),
    "claude-opus-4-1": Price(15, 75, 18.75, 1.50),
}
MOST_EXPENSIVE = PRICES["claude-opus-4-1"]
_SMALL_CONTEXT = ("claude-haiku-4-5", "claude-opus-4-5", "claude-opus-4-1")


def prompt_tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.cache_write_tokens + usage.cache_read_tokens


def listed_price(model: str) -> Price | None:
    return PRICES.get(_plain_id(model))


def context_window(model: str) -> int:
    return 1_000_000 if _is_large(model) else 200_000


def max_output_tokens(model: str, effort: Effort | None) -> int:
    """Return `max_tokens`. Thinking counts toward it, and high effort needs 64,000 or more."""
    if effort in ("xhigh", "max") and _is_large(model):
        return 128_000
    if effort in ("high", "xhigh", "max"):
        return 64_000
    if effort is None and _is_large(model):  # the model's own default may be high
        return 64_000
    return 32_000


def _is_large(model: str) -> bool:
    """Return whether the model is known to read a million tokens and to write 128,000."""
    name = _plain_id(model)
    return name in PRICES and name not in _SMALL_CONTEXT


def _plain_id(model: str) -> str:
    """Strip Bedrock's prefix and version (`us.anthropic.ID-v1:0`) and a date (`-20251001`, `@20251001`)."""
    return re.sub(r"^.*anthropic\.|([-@]\d{8})?(-v\d+(:\d+)?)?$", "", model)
