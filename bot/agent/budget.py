"""The limits on turns, tool calls and dollars, and detection of a model that repeats itself."""

import re
from collections import deque

from bot.context.run_context import RunContext
from bot.guard.rules import Rule
from bot.outcome import LimitReached

_RULES = {
    "max-turns": Rule.LIMIT_TURNS,
    "max-cost-usd": Rule.LIMIT_COST,
    "max-tool-calls": Rule.LIMIT_TOOL_CALLS,
}
_WARN_AT = 0.8
_LONGEST_CYCLE = 4
_REPEATS_TO_WARN = 3
_REPEATS_TO_END = 10
_TIMING = re.compile(r"\b\d{1,9}(?:\.\d{1,9})? ?m?s\b")


class Budget:
    """Checks the limits against the audit log's totals, so they cannot disagree with the report."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._warned: set[str] = set()

    def _usage(self) -> dict[str, tuple[float, float]]:
        settings, progress = self._context.settings, self._context.progress
        minutes = settings.max_minutes - self._context.switch.seconds_left / 60
        return {
            "max-turns": (progress.turns, settings.max_turns),
            "max-cost-usd": (progress.cost_usd, settings.max_cost_usd),
            "max-tool-calls": (len(progress.steps), settings.max_tool_calls),
            "max-minutes": (minutes, settings.max_minutes),
        }

    def _check(self, *names: str) -> None:
        usage = self._usage()
        for name in names:
            used, allowed = usage[name]
            if used >= allowed:
                raise LimitReached(_RULES[name], f"The run reached its limit: {name} is {allowed:g}")

    def check_turn(self) -> None:
        self._check("max-turns", "max-cost-usd")

    def check_call(self) -> None:
        self._check("max-tool-calls")

    def dollars_left(self) -> float:
        return self._context.settings.max_cost_usd - self._context.progress.cost_usd

    @property
    def spent(self) -> bool:
        return any(used >= allowed for used, allowed in self._usage().values())

    def warning(self) -> str | None:
        """Return a warning for the model when a limit is near, once for each limit."""
        near = {name for name, (used, allowed) in self._usage().items() if used >= _WARN_AT * allowed}
        names = sorted(near - self._warned)
        self._warned |= near
        if not names:
            return None
        return f"The run is near its limit ({', '.join(names)}). Finish what matters most, then summarise."


class Repeats:
    """Detects a short cycle of calls that keep giving the same results."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_LONGEST_CYCLE * _REPEATS_TO_END)

    def watch(self, call: str, result: str) -> str | None:
        """Return a notice when a cycle is first seen. Raise `LimitReached` if it continues."""
        self._recent.appendleft(hash((call, _TIMING.sub("", result))))
        recent = list(self._recent)
        for length in range(1, _LONGEST_CYCLE + 1):
            same = 0
            while same + length < len(recent) and recent[same] == recent[same + length]:
                same += 1
            if same >= length * (_REPEATS_TO_END - 1):
                raise LimitReached(Rule.LIMIT_LOOP, "The model kept repeating the same calls to no effect")
            if same == length * (_REPEATS_TO_WARN - 1):
                return "You are repeating the same calls and getting the same results. Try another way."
            if same > length * (_REPEATS_TO_WARN - 1):
                break
        return None
