"""Which of CI's linters become lines of `test-command`. `doctor` then checks that they pass."""

import re

from bot.init.ci.pieces import Piece, Script
from bot.init.project import Project
from bot.proof.runners import is_check

_PRE_COMMIT = re.compile(r"pre.?commit|\bprek\b")
_GENERAL_TASK = re.compile(r"lint|style|format|fmt")


def why_not_live(project: Project, script: Script, piece: Piece, command: str) -> str | None:
    """Return why this linter cannot judge a patch, or None. `command` is its form for the sandbox."""
    purpose, text = piece.purpose, piece.statement.text
    if script.fields.get("continue-on-error") or re.search(r"\|\| *(true|:)$|--exit-zero", text):
        return "CI does not require it"
    if any(words[0] in script.from_actions for words in piece.statement.commands):
        return "only an action installs it"
    if _PRE_COMMIT.search(text + purpose.text) or purpose.needs_the_network or purpose.fetches_a_repository:
        return "needs the network"
    if purpose.runs("pyright") and '"pyright"' not in project.text("package.json"):
        return "may download Node or itself as it runs"  # PyPI's package is a launcher
    is_unread = purpose.runs("tox", "nox", "just", "task") and not purpose.text
    if (
        is_unread
        and _GENERAL_TASK.search(text + str(script.env))
        and ".pre-commit-config.yaml" in project.files
    ):
        return "may run pre-commit, which needs the network"
    if "\n" in text or not is_check(command, project.tracked_text):
        return "is not known to be only a linter"
    return None
