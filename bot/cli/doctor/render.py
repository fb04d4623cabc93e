"""Findings as text for a person, and as JSON for a program."""

import json
from collections.abc import Sequence
from textwrap import indent

from bot.cli.doctor.findings import Finding, exit_code
from bot.settings_files import FILE

_COUNTS = ("passed", "failed", "skipped")


def as_text(finding: Finding) -> str:
    parts = [finding.text if finding.mark == "ok" else f"[{finding.id}] {finding.text}"]
    if finding.fix:
        parts.append(f"Fix: {finding.fix}")
    for place, text in ((FILE, finding.edit.toml), ("the workflow", finding.edit.workflow)):
        if text:
            parts += [f"In {place}:", indent(text, "  ")]
    return f"{finding.mark:6}" + "\n".join(parts).replace("\n", "\n      ")


def conclusion(findings: Sequence[Finding]) -> str:
    verdict = "Not ready." if exit_code(findings) else "Ready."
    if all(finding.mark == "ok" for finding in findings):
        return f"\n{verdict}"
    return f"\ndocs/doctor.md has an entry for each id in brackets.\n{verdict}"


def as_json(findings: Sequence[Finding]) -> str:
    runs = [finding.data for finding in findings if finding.id == "tests"]
    whole = {
        "ready": not exit_code(findings),
        "exit_code": exit_code(findings),
        "tests": {name: sum(run[name] for run in runs) for name in _COUNTS},
        "findings": list(map(_fields, findings)),
    }
    return json.dumps(whole, indent=2)


def _fields(finding: Finding) -> dict[str, object]:
    same = {name: getattr(finding, name) for name in ("id", "mark", "text", "fix", "data")}
    return {**same, "toml": finding.edit.toml, "yaml": finding.edit.yaml}
