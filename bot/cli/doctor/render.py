"""Findings as text for a person, and as JSON for a program."""

import json
from collections.abc import Sequence
from textwrap import indent

from bot.cli.doctor.findings import Finding, exit_code

_COUNTS = ("passed", "failed", "skipped")
_FIELDS = ("id", "mark", "text", "fix", "yaml", "data")


def as_text(finding: Finding) -> str:
    parts = [finding.text]
    if finding.fix:
        parts.append(f"Fix: {finding.fix}")
    if finding.yaml:
        parts.append(indent(finding.yaml, "  "))
    return f"{finding.mark:6}" + "\n".join(parts).replace("\n", "\n      ")


def conclusion(findings: Sequence[Finding]) -> str:
    return "\nNot ready." if exit_code(findings) else "\nReady."


def as_json(findings: Sequence[Finding]) -> str:
    runs = [finding.data for finding in findings if finding.id == "tests"]
    whole = {
        "ready": not exit_code(findings),
        "exit_code": exit_code(findings),
        "tests": {name: sum(run[name] for run in runs) for name in _COUNTS},
        "findings": [{name: getattr(finding, name) for name in _FIELDS} for finding in findings],
    }
    return json.dumps(whole, indent=2)
