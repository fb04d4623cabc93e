"""The settings that only a backtest has. Each is a flag, and an input of the backtest action."""

import re
from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, Field

from bot.settings import Inputs
from bot.typed import Count, Dollars

DEFAULT_LIMIT = 20


def _shard(typed: object) -> object:
    if not isinstance(typed, str):
        return typed
    found = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", typed)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError("it is not I/N with I from 1 to N")
    return int(found[1]), int(found[2])


class Options(Inputs):
    limit: Count | None = Field(
        default=None, description=f"How many tasks to take. Default: {DEFAULT_LIMIT}, or all of --tasks."
    )
    since: date | None = Field(default=None, description="The oldest commit's date, such as 2026-01-31.")
    budget_usd: Dollars | None = Field(
        default=None, description="US dollars for the model on all tasks together. A shard gets its part."
    )
    shard: Annotated[tuple[int, int], BeforeValidator(_shard)] | None = Field(
        default=None, description="I/N, such as 2/4: run only the Ith of N equal parts of the tasks."
    )
