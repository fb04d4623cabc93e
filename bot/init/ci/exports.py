"""The variables and outputs that steps hand on. A value that is known also works at a terminal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.init.ci.expressions import EXPRESSION
from bot.init.ci.variables import MAY_DO_ANYTHING, expand, unchanged_in

_WRITES = r"""echo\s+(?P<quote>["']?)(?P<name>[\w-]+)(=|<<)"""
_PLAIN = re.compile(rf"""{_WRITES}(?<==)(?P<text>.*?)(?P=quote)\s*>>\s*"?\$\{{?GITHUB_(ENV|OUTPUT)\}}?"?""")
_ASSIGNMENT = re.compile(r"""(?P<name>\w+)=(?P<quote>["']?)(?P<text>.*)(?P=quote)""")
_NOT_ONLY_READ = re.compile(r"(?<![$\w])(?<!\$\{(?=\w+\}))\w+")  # any word but `$NAME` and `${NAME}`
# The usual way to make tox's `py312` of `3.12`.
_WITHOUT_DOTS = re.compile(r"""\$\(echo ["']?([\w.-]+)["']? *\| *tr -d ["']?\.["']?\)""")


@dataclass(frozen=True)
class Exports:
    """Takes what the statements of one step write."""

    script: str
    env: Mapping[str, str]  # as the step starts
    variables: dict[str, str]  # those that the job's steps have written
    outputs: dict[str, Any]  # the step's own
    unsure: set[str]  # variables that keep the job's value, though a block may replace it
    assigned: dict[str, str] = field(default_factory=dict)  # the script's own variables, where they are known

    def read(self, statement: str) -> None:
        assignment = _ASSIGNMENT.fullmatch(statement)
        own = self._value(assignment) if assignment else None
        self.forget(statement)
        if assignment and own is not None:
            self.assigned[assignment["name"]] = own
        plain = _PLAIN.fullmatch(statement)
        value = self._value(plain) if plain else None
        if "GITHUB_ENV" in statement:
            for found in re.finditer(_WRITES, statement):
                name, is_in_a_block = found["name"], found.start() > 0
                if is_in_a_block and name in self.env and name not in self.variables:
                    self.unsure.add(name)
                else:
                    self.variables[name] = _from_the_runner(name) if value is None else value
        elif plain and value is not None:
            self.outputs[plain["name"]] = value

    def forget(self, statement: str) -> None:
        """Make unknown each value that the statement may replace."""
        for name in self.assigned.keys() & set(_NOT_ONLY_READ.findall(statement)):
            del self.assigned[name]
        may_be_any = len(_PLAIN.findall(statement)) < len(re.findall("GITHUB_(?:ENV|OUTPUT)", statement))
        for name in self.variables if "GITHUB_ENV" in statement else ():
            if may_be_any or f"{name}=" in statement:
                self.variables[name] = _from_the_runner(name)
        for name in [*self.outputs] if "GITHUB_OUTPUT" in statement else ():
            if may_be_any or f"{name}=" in statement:
                del self.outputs[name]

    def _value(self, plain: re.Match[str]) -> str | None:
        """Return what it writes, or None if only a run can tell."""
        if plain["name"] == "PATH" or MAY_DO_ANYTHING.search(self.script):
            return None
        text = plain["text"]
        if plain["quote"] != "'":
            text = expand(text, unchanged_in(self.script, self.env) | self.assigned)
            text = _WITHOUT_DOTS.sub(lambda found: found[1].replace(".", ""), text)
        special = r"""[$`"'\\]""" if plain["quote"] else r"[^\w.,:/=+@-]"
        return None if re.search(special, EXPRESSION.sub("", text)) else text


def _from_the_runner(name: str) -> str:
    return f"${{{{ env.{name} }}}}"
