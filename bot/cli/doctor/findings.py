"""What `doctor` finds, as values, and the YAML that goes with a fix."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import yaml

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
class Finding:
    """`id` is stable and is listed in docs/doctor.md. `data` gives a program the figures in `text`."""

    id: str
    mark: Mark
    text: str
    fix: str = ""
    yaml: str = ""  # for the workflow file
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

        return replace(
            self, text=clean(self.text), fix=clean(self.fix), yaml=clean(self.yaml), data=each(self.data)
        )


def exit_code(findings: Sequence[Finding]) -> int:
    return max((finding.exit_code for finding in findings if finding.mark == "FAIL"), default=0)


class _Dumper(yaml.SafeDumper):
    def represent_lines(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_lines)


def as_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000).rstrip("\n")


def inputs(**values: object) -> str:
    """Return the `with:` block of Glovebox's step. A list becomes one item a line."""
    typed = {}
    for name, value in values.items():
        if isinstance(value, list | tuple):
            value = "\n".join(value) + ("\n" if len(value) > 1 else "")
        typed[name.replace("_", "-")] = value
    return as_yaml({"with": typed})


def examples_for(fix: str) -> str:
    """Return a `with:` block for the settings that a fix names, or "" if it names none."""
    named = {name: _EXAMPLES[name] for name in re.findall(r"`([\w-]+)`", fix) if name in _EXAMPLES}
    return inputs(**named) if named else ""


def of_problem(problem: Problem, id: str = "problem") -> Finding:
    yaml = examples_for(problem.fix)
    return Finding(id, "FAIL", problem.what, problem.fix, yaml, exit_code=problem.exit_code)
