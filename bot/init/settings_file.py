"""The text of `glovebox.toml`."""

from collections.abc import Mapping, Sequence

from bot.audit.text import one_line
from bot.init.account import not_run_rows
from bot.init.plan import Line, Plan
from bot.toml_text import assignment

_HEADER = "# How Glovebox tests a patch. `glovebox doctor` checks that it works.\n"


def render_settings(plan: Plan) -> str:
    always, suites = _grouped(plan)
    sections = [_HEADER]
    if plan.doubts:
        sections[0] += _comment(["", "These may not be the right tests:", *dict.fromkeys(plan.doubts)])
    if always:
        sections.append(_commands(always))
    elif not suites:
        sections.append('# test-command = "make test"\n')
    if plan.env:
        sections.append("[env]\n" + "".join(assignment(name, value) for name, value in plan.env.items()))
    for (_, paths), lines in suites.items():
        sections.append("[[suite]]\n" + (assignment("paths", paths) if paths else "") + _commands(lines))
    if plan.not_run:
        sections.append(_comment(["Your CI also runs these, and Glovebox does not:", *not_run_rows(plan)]))
    return "\n".join(sections)


def _grouped(plan: Plan) -> tuple[list[Line], Mapping[tuple[str, tuple[str, ...]], list[Line]]]:
    """Return the lines that always run, and a suite for each part if there are several."""
    suites: dict[tuple[str, tuple[str, ...]], list[Line]] = {}
    for line in plan.tests:
        suites.setdefault((line.part, line.paths), []).append(line)
    if len(suites) < 2:
        return [*plan.tests, *plan.linters], {}
    always: list[Line] = []
    for line in plan.linters:
        suites.get((line.part, line.paths), always).append(line)
    return always, suites


def _commands(lines: Sequence[Line]) -> str:
    texts = [line.text for line in lines]
    return assignment("test-command", texts[0] if len(texts) == 1 else texts)


def _comment(lines: Sequence[str]) -> str:
    return "".join(f"# {one_line(line, 1000)}".rstrip() + "\n" for line in lines)
