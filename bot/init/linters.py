"""Which of CI's linters become lines of `test-command`. `doctor` then checks that they pass."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise

from bot.init.ci.offline import Offline
from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.project import Project
from bot.proof.runners import is_check
from bot.tasks.wrappers import program_name

_PRE_COMMIT = re.compile(r"pre.?commit|\bprek\b")
_PATH = re.compile(r"(?!.*(bin/|\.\.))[\w.][\w.-]*/[\w.*/-]+")  # not an installed program, or Go's `./...`
_GENERAL_TASK = re.compile(r"lint|style|format|fmt")
_FORMATTER = re.compile(r"(ruff format|black|isort|cargo fmt|hatch fmt)( |$)")


def why_not_live(project: Project, script: Script, piece: Piece, offline: Offline, line: str) -> str | None:
    """Return why this linter cannot judge a patch, or None. `line` is all that the sandbox would run."""
    purpose, text = piece.purpose, piece.statement.text
    if script.fields.get("continue-on-error") or re.search(r"\|\| *(true|:)$|--exit-zero", text):
        return "CI does not require it"
    if any(words[0] in script.from_actions for words in piece.statement.commands):
        return "only an action installs it"
    if _PRE_COMMIT.search(text + purpose.text) or purpose.needs_the_network or purpose.fetches_a_repository:
        return "needs the network"
    if purpose.installs and re.search(r" \w+=", text):  # they may choose other packages than the tests' did
        return "needs other install steps"
    if purpose.runs("pyright") and '"pyright"' not in project.text("package.json"):
        return "may download Node or itself as it runs"  # PyPI's package is a launcher
    if path := _made_by_its_step(project, script, piece):
        return f"needs `{path}`, which its step makes"
    is_fetched = any(words[0] in ("npx", "bunx") or "dlx" in words for words in piece.statement.commands)
    if is_fetched and not project.matching("package.json", "*/package.json"):
        return "downloads itself as it runs"
    is_unread = purpose.runs("tox", "nox", "just", "task") and not purpose.text
    if (
        is_unread
        and _GENERAL_TASK.search(text + str(script.env))
        and ".pre-commit-config.yaml" in project.files
    ):
        return "may run pre-commit, which needs the network"
    if offline.runs_on_the_runner and any(map(_rewrites_files, purpose.commands)):
        return "would rewrite your files as it installs"
    if "\n" in text or not is_check(line, project.tracked_text):
        return "is not known to be only a linter"
    return None


def _made_by_its_step(project: Project, script: Script, piece: Piece) -> str:
    """Return a path of the linter's that no fresh copy has, after a test or a download in the same step."""
    earlier = script.pieces[: script.pieces.index(piece)]
    if not any(each.kind in (Kind.TEST, Kind.DOWNLOAD) for each in earlier):
        return ""
    if any(each.purpose.changes_folder for each in earlier):
        return ""
    pairs = (pair for words in piece.statement.commands for pair in pairwise(["", *words]))
    for word in (word for option, word in pairs if _PATH.fullmatch(word) and not option.startswith("-")):
        path = posixpath.normpath(posixpath.join(script.folder, word)).replace("**/", "")
        if not project.matching(path, f"{path}/*"):
            return word
    return ""


def _rewrites_files(words: Sequence[str]) -> bool:
    if any(word.startswith(("--check", "--diff")) for word in words):
        return False
    is_formatter = _FORMATTER.match(" ".join([program_name(words[0]), *words[1:]]))
    return bool(is_formatter or {"--fix", "--write", "--in-place"} & {*words})
