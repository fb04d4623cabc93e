"""A shipped workflow, filled in. It is edited as text, so that its comments stay."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from bot.init.plan import Plan, Step

DEFAULT_ACTION = "glovebox-dev/glovebox@v1"

_RUNNER = "runs-on: ubuntu-latest"
_INSTALL_HERE = re.compile(r"^( *)# Install your project's dependencies here.*\n", re.MULTILINE)
_LAST_INPUT = re.compile(r"^( *)(anthropic-api-key:|command: prove).*\n", re.MULTILINE)
_CHECKOUT = re.compile(r"^( *)persist-credentials: false.*\n", re.MULTILINE)
_OUR_ACTIONS = re.compile(r"(?<=uses: )glovebox-dev/glovebox(/\w+)?@\S+")


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, and no anchors."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def shipped(name: str = "agent.yml") -> str:
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "workflows"
    return ((in_wheel if in_wheel.is_dir() else package.parent / "workflows") / name).read_text("utf-8")


def render_plan(plan: Plan, action: str, name: str = "agent.yml") -> str:
    """Each marker is replaced from the last to the first, so that no inserted text is taken for one."""
    repository, _, ref = action.partition("@")
    text = _OUR_ACTIONS.sub(lambda match: f"{repository}{match[1] or ''}@{ref}", shipped(name))
    if plan.runner:
        start = text.rindex(_RUNNER, 0, text.index("uses: actions/checkout"))  # only the project's job
        text = text[:start] + text[start:].replace(_RUNNER, f"runs-on: {plan.runner}", 1)
    text = _LAST_INPUT.sub(lambda match: match[0] + textwrap.indent(_inputs(plan), match[1]), text, count=1)
    if plan.steps or plan.tests:
        steps = "".join(map(_step, plan.steps))
        text = _INSTALL_HERE.sub(lambda match: textwrap.indent(steps, match[1]), text, count=1)
    checkout = {key: _typed(value) for key, value in plan.checkout.items()}
    return _CHECKOUT.sub(lambda match: match[0] + textwrap.indent(_dump(checkout), match[1]), text, count=1)


def _env_lines(env: Mapping[str, str]) -> list[str]:
    """Return variables as the lines of a dotenv file."""
    lines = []
    for name, value in env.items():
        is_plain = value == value.strip() and not set(value) & set("\n#'\"\\")
        lines.append(f"{name}={value if is_plain else json.dumps(value, ensure_ascii=False)}")
    return lines


def _step(step: Step) -> str:
    fields = dict(step.fields)
    if "\n" in fields.get("run", ""):
        fields["run"] = _block(fields["run"].splitlines())
    text = _dump([fields])
    if step.version:
        uses = f"uses: {fields['uses']}"
        text = text.replace(f"{uses}\n", f"{uses} # {step.version}\n", 1)
    return text


def _inputs(plan: Plan) -> str:
    """Return the inputs that `glovebox.toml` cannot hold."""
    lines = {"services": [line.text for line in plan.services], "env": _env_lines(plan.runner_env)}
    return _dump({name: _block(each) for name, each in lines.items() if each})


def _block(lines: Sequence[str]) -> str:
    """YAML writes no block whose lines end in spaces."""
    if len(lines) == 1 and not set(lines[0]) & set("'\"#:"):
        return lines[0]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _typed(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def _dump(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20) if value else ""
