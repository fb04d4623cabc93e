"""The variables and outputs that steps hand on. A value that is known also works at a terminal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.init.ci.expressions import EXPRESSION, Partial

_ECHO = re.compile(r"""\becho\s+(["']?)([\w-]+)(=|<<)(.*?)\1\s*>>\s*"?\$\{?GITHUB_(ENV|OUTPUT)\}?"?""")
_ASSIGNED = re.compile(r"""(?<!echo )(?<!["'\w])(\w+)=""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(/{1,2}\./?)?\})")
# The usual way to make tox's `py312` of `3.12`.
_WITHOUT_DOTS = re.compile(r"""\$\(echo ["']?([\w.-]+)["']? *\| *tr -d ["']?\.["']?\)""")


@dataclass
class Exports:
    variables: dict[str, str] = field(default_factory=dict)
    steps: dict[str, Any] = field(default_factory=dict)  # GitHub's context of that name

    def add_step(self, step_id: str, outputs: Mapping[str, Any]) -> None:
        self.steps[step_id] = Partial(outputs=Partial(outputs))

    def read(self, statement: str, script: str, step_id: str, env: Mapping[str, str]) -> None:
        """Take what one statement of a script writes. Inside a block, it may not be reached."""
        assigned = _ASSIGNED.findall(script)
        known = {name: value for name, value in env.items() if name not in assigned}
        outputs = self.steps[step_id]["outputs"] if step_id else {}
        for found in _ECHO.finditer(statement):
            quote, name, operator, text, file = found.groups()
            is_reached = found.start() == 0
            is_plain = found[0] == statement and operator == "="
            value = _value(text, {} if quote == "'" else known) if is_plain else None
            if file == "OUTPUT":
                outputs.pop(name, None)
                outputs.update({} if value is None else {name: value})
            elif is_reached or name in self.variables or name not in env:
                self.variables[name] = f"${{{{ env.{name} }}}}" if value is None else value


def _value(text: str, env: Mapping[str, str]) -> str | None:
    def filled(found: re.Match[str]) -> str:
        value, change = env.get(found[1] or found[2]), found[3] or ""
        if value is None:
            return found[0]
        return value.replace(".", "", -1 if "//" in change else 1) if change else value

    text = _WITHOUT_DOTS.sub(lambda found: found[1].replace(".", ""), _VARIABLE.sub(filled, text))
    return None if re.search(r"""[$`"'\\~*]""", EXPRESSION.sub("", text)) else text
