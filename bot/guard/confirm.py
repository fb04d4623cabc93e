"""Commands that destroy work, which a person must confirm in every mode."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from bot.guard.rules import Objection, Rule
from bot.guard.shell import FIND_RUNS, Program, is_within, resolve, unwrapped

MASS_DELETION = 50  # paths named in one command

_EVERYTHING = re.compile(r"(?:/(?:\*\*?|\.\*|\*\.\*)){1,4}$")
_FIND_FILTER = re.compile(r"-(?:i?name|i?path|i?regex|i?wholename|empty|newer|[acm](?:min|time)|size|xtype)")
_FORCE = ("--force", "--force-with-lease", "--mirror", "--delete")


def judge_command(programs: list[Program], workspace: str) -> Iterator[Objection]:
    for program in programs:
        if _force_pushes(program):
            yield Objection(Rule.CONFIRM_FORCE_PUSH, "A forced push overwrites a branch's history.")
        if _deletes_many(program, workspace):
            reason = f"`{program.name}` would delete many files at once. Name the files to delete."
            yield Objection(Rule.CONFIRM_MASS_DELETION, reason)


def _git_command(program: Program) -> list[str]:
    """Return git's subcommand and its operands, or an empty list for another program."""
    words = program.arguments if program.name == "git" else ()
    pairs = pairwise(("", *words))
    return [word for before, word in pairs if not word.startswith("-") and before not in ("-C", "-c")]


def _force_pushes(program: Program) -> bool:
    words = _git_command(program)
    forced = program.has_option("fd", *_FORCE) or any(word.startswith(("+", ":")) for word in words)
    return words[:1] == ["push"] and forced


def _deletes_many(program: Program, workspace: str) -> bool:
    def is_all(word: str) -> bool:
        path = _EVERYTHING.sub("", resolve(word, program.folder))
        return bool(word) and (is_within(workspace, path) or path == f"{workspace}/.git")

    git = _git_command(program)
    piped_to_rm = program.piped_to[:1] == ("xargs",) and _removes(program.piped_to)
    if program.name == "rm":
        return len(program.operands) > MASS_DELETION or any(map(is_all, program.operands))
    if program.name == "find" and (piped_to_rm or _find_removes(program.arguments)):
        roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), program.arguments))
        return any(map(is_all, roots or ["."])) and not any(map(_FIND_FILTER.match, program.arguments))
    if git[:1] == ["rm"] and not program.has_option("n", "--cached"):
        return any(map(is_all, git[1:]))
    if git[:1] == ["clean"] and program.has_option("xX") and not program.has_option("n", "--dry-run"):
        return any(map(is_all, git[1:] or ["."]))  # ignored files include the installed dependencies
    lists_tracked = git == ["ls-files"] and not program.has_option("d", "--deleted", "--exclude-standard")
    lists_all = lists_tracked or (program.name == "ls" and not program.operands)
    return piped_to_rm and lists_all and is_all(".")


def _removes(words: tuple[str, ...]) -> bool:
    command = unwrapped(words)
    return command[0] == "rm" or command[:2] == ["git", "rm"]


def _find_removes(words: tuple[str, ...]) -> bool:
    commands = (words[index + 1 :] for index, word in enumerate(words) if word in FIND_RUNS)
    return "-delete" in words or any(map(_removes, commands))
