"""What `doctor` finds, as values, and the edit that goes with a fix."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal, Self

import yaml

from bot.settings_files import REPOSITORY_KEYS
from bot.toml_text import assignment
from sandbox.errors import Problem

Mark = Literal["ok", "note", "FAIL"]

# For a fix that names a setting whose value only the user knows.
_EXAMPLES = {
    "setup": "COMMAND THAT INSTALLS THE DEPENDENCIES",
    "prepare": "COMMAND THAT STARTS THE CHANGE",
    "test-command": "COMMAND THAT RUNS THE TESTS",
    "test-report": "junit.xml",
    "mounts": "PATH",
    "env": "NAME=value",
    "services": "postgres:17 port=5432 POSTGRES_PASSWORD=test",
    "image": "IMAGE",
    "sandbox": "bubblewrap",
    "network": "none",
}


@dataclass(frozen=True)
class Edit:
    """Text to paste. Each setting goes in the one file that should hold it."""

    toml: str = ""  # for glovebox.toml
    workflow: str = ""
    yaml: str = ""  # all of it, for a workflow with no glovebox.toml


@dataclass(frozen=True)
class Finding:
    """`id` is stable and is listed in docs/doctor.md. `data` gives a program the figures in `text`."""

    id: str
    mark: Mark
    text: str
    fix: str = ""
    edit: Edit = Edit()
    data: Mapping[str, Any] = field(default_factory=dict)
    exit_code: int = 1  # if it is a FAIL

    def cleaned(self, clean: Callable[[str], str]) -> Self:
        """Return the finding with `clean` applied to each text, since most come from the repository."""

        def each(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {clean(key): each(item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [each(item) for item in value]
            return clean(value) if isinstance(value, str) else value

        edit = Edit(*map(clean, astuple(self.edit)))
        return replace(self, text=clean(self.text), fix=clean(self.fix), edit=edit, data=each(self.data))


def exit_code(findings: Sequence[Finding]) -> int:
    return max((finding.exit_code for finding in findings if finding.mark == "FAIL"), default=0)


class _Dumper(yaml.SafeDumper):
    def represent_lines(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_lines)


def _as_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000).rstrip("\n")


def in_workflow(value: object) -> Edit:
    return Edit("", _as_yaml(value), _as_yaml(value))


def setting(**values: str | int | Sequence[str]) -> Edit:
    """Return the edit that gives these settings their values."""
    named = {name.replace("_", "-"): value for name, value in values.items()}
    in_file = {name: value for name, value in named.items() if name in REPOSITORY_KEYS}
    others = {name: value for name, value in named.items() if name not in in_file}
    toml = "".join(assignment(name, value) for name, value in in_file.items() if name != "env")
    if "env" in in_file:
        toml += '[env]\nNAME = "value"'
    return Edit(toml.rstrip(), _with_block(others), _with_block(named))


def _with_block(values: Mapping[str, str | int | Sequence[str]]) -> str:
    """Return the `with:` block of Glovebox's step. A list becomes one item a line."""
    typed = {
        name: value if isinstance(value, str | int) else "\n".join(value) + "\n" * (len(value) > 1)
        for name, value in values.items()
    }
    return _as_yaml({"with": typed}) if typed else ""


def examples_for(fix: str) -> Edit:
    """Return an example of each setting that a fix names."""
    return setting(**{name: _EXAMPLES[name] for name in re.findall(r"`([\w-]+)`", fix) if name in _EXAMPLES})


def of_problem(problem: Problem, id: str = "problem") -> Finding:
    return Finding(
        id, "FAIL", problem.what, problem.fix, examples_for(problem.fix), exit_code=problem.exit_code
    )
