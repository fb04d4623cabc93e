"""A `run` step as pieces, one for each statement, and why a piece must stay behind."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bot.init.ci.branches import branches
from bot.init.ci.checkouts import cloned
from bot.init.ci.expressions import obstacle
from bot.init.ci.programs import REFUSED, Kind, kind_of_program
from bot.init.ci.purpose import Purpose, Reader
from bot.init.ci.splitting import split
from bot.init.ci.statements import Statement, statements
from bot.init.ci.variables import names_in, unchanged_in
from bot.init.plan import Omission

_SHELL = re.compile(r"""(^|[ /"'])(ba|z|pw)?sh\b""")  # also behind a wrapper, such as `script -c`
_RUNNER_ONLY = {
    **dict.fromkeys(("GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN"), "uses `github.token`"),
    **dict.fromkeys(("GITHUB_EVENT_PATH", "GITHUB_HEAD_REF"), "uses `github.event`"),
}


@dataclass(frozen=True)
class Piece:
    statement: Statement
    purpose: Purpose

    @property
    def kind(self) -> Kind:
        return self.purpose.kind


@dataclass
class Script:
    """A `run` step, with the statements that may be carried over."""

    origin: str
    text: str | None  # the whole script, if none of it was left out
    fields: dict[str, Any]  # `name`, `id`, `shell` and the like
    folder: str
    env: dict[str, str]
    from_actions: frozenset[str] = frozenset()  # the linters that actions have installed, up to this step
    pieces: list[Piece] = field(default_factory=list)

    def take_as(self, piece: Piece, kind: Kind, purpose: Purpose | None = None) -> None:
        """Correct what a piece is for, from what the rest of its job shows."""
        self.pieces[self.pieces.index(piece)] = Piece(
            piece.statement, replace(purpose or piece.purpose, kind=kind)
        )

    def drop(self, piece: Piece, reason: str) -> Omission:
        self.pieces.remove(piece)
        self.text = None
        return Omission(piece.statement.text, self.origin, reason)


@dataclass
class Reading:
    """What one script holds."""

    pieces: list[Piece] = field(default_factory=list)
    skipped: list[Piece] = field(default_factory=list)  # the tests in branches that the leg does not take
    clones: set[str] = field(default_factory=set)  # the folders that it clones into


def read_script(text: str, shell: str, reader: Reader, unsure: Collection[str]) -> Reading:
    """`unsure` are the variables that an earlier step may have changed."""
    if shell and not _SHELL.search(shell):
        return Reading([Piece(Statement(text.strip()), Purpose(Kind.OTHER))])
    env = {"RUNNER_OS": "Linux", **reader.env}
    known, reading = unchanged_in(text, {name: env[name] for name in env if name not in unsure}), Reading()
    for block in statements(text):
        taken, others = branches(block, known)
        skipped = (Piece(each, reader.purpose(each)) for each in others)
        reading.skipped += (piece for piece in skipped if piece.kind is Kind.TEST)
        for whole in taken:
            reading.clones.update(map(reader.files.path, filter(None, map(cloned, whole.commands))))
            reading.pieces += (Piece(each, reader.purpose(each)) for each in split(whole, reader))
            reader = reader.after(whole)
    if all(piece.kind in (Kind.STATE, Kind.PRINT) for piece in reading.pieces):
        reading.pieces = [Piece(each.statement, reader.of_sourced(each.purpose)) for each in reading.pieces]
    return reading


def refusal(
    piece: Piece, later: Sequence[Piece], dropped: Mapping[str, str | None], step_ids: Collection[str]
) -> str | None:
    """Return why a piece cannot be carried over. `dropped` has the variables that cannot, each with why."""
    text = piece.statement.text
    if reason := obstacle(text, step_ids):
        return reason
    if piece.kind in REFUSED and not _serves_the_tests(piece, later):
        return piece.kind.value
    if re.search(r"\bRUSTC_WRAPPER=.*GITHUB_ENV", text):
        return "starts a cache, which is left out"
    if piece.kind is Kind.TEST:  # it runs in the sandbox, where a dropped variable is simply empty
        return "cannot be written on one line" if "\n" in text else None
    unset = {**_RUNNER_ONLY, **dropped}
    return next((f"needs `{name}`, which {unset[name]}" for name in names_in(text) if name in unset), None)


def _serves_the_tests(piece: Piece, later: Sequence[Piece]) -> bool:
    """Whether the tests' own step starts it with `&`. Their line can then start it too, in the sandbox."""
    text, purpose = piece.statement.text, piece.purpose
    if not text.endswith(" &") or "\n" in text or piece.statement.needs_root or purpose.downloads:
        return False
    is_other_work = any(kind_of_program(words) not in (None, Kind.DAEMON) for words in purpose.commands[:1])
    is_awaited = any(each.purpose.runs("wait") for each in later)
    return not (is_other_work or is_awaited) and any(each.kind is Kind.TEST for each in later)
