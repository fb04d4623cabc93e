"""Where CI runs one suite on SQLite and on servers, takes SQLite: it works at a terminal with no set-up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.plan import Omission, Plan

_SERVER = re.compile(r"postg|mysql|mariadb|mssql|oracle", re.IGNORECASE)
_CLIENTS = ("psql", "createdb", "createuser", "pg_isready", "mysql", "mysqladmin")
_UNUSED = "the tests use SQLite"


def on_servers(environments: Sequence[str]) -> list[str]:
    """Return the environments of tox that repeat, on a server, one that uses SQLite."""
    on_sqlite = {_apart_from_database(name) for name in environments if _is_on_sqlite(name)}
    return [name for name in environments if _SERVER.search(name) and _apart_from_database(name) in on_sqlite]


def prefer_sqlite(scripts: Sequence[Script], choices: str, plan: Plan) -> None:
    """Drop the runs that repeat another on a server, and then the servers, which CI starts for every leg.

    `choices` are the leg's values, and the environments of tox that it selects.
    """
    shared = set.intersection(*({*script.env.items()} for script in scripts)) if scripts else set()
    runs = [
        _Run(script, piece, " ".join([piece.statement.text, *dict(script.env.items() - shared).values()]))
        for script in scripts
        for piece in script.pieces
        if piece.kind is Kind.TEST
    ]
    on_sqlite = {run.command for run in runs if _is_on_sqlite(run.text)}
    repeats = [run for run in runs if _SERVER.search(run.text) and run.command in on_sqlite]
    for run in repeats:
        plan.not_run.append(run.script.drop(run.piece, "needs a database server, and SQLite was preferred"))
        if not any(piece.kind is Kind.TEST for piece in run.script.pieces):
            prepares = [piece for piece in run.script.pieces if piece.kind is Kind.DATABASE]
            plan.left_out += (run.script.drop(piece, _UNUSED) for piece in prepares)
    kept = [run for run in runs if run not in repeats]
    if (
        kept
        and (repeats or _is_on_sqlite(choices))
        and not any(run.may_use_a_server(choices) for run in kept)
    ):
        _drop_servers(scripts, plan)


@dataclass(frozen=True, eq=False)
class _Run:
    script: Script
    piece: Piece
    text: str  # its command, and the values of the variables that not every step has

    @property
    def command(self) -> tuple[str, str]:
        """What a repeat shares. A path or a package that is named for a database is another suite."""
        text, is_tox = self.piece.statement.text, self.piece.purpose.runs("tox")
        words = (_apart_from_database(word) if is_tox or "=" in word else word for word in text.split())
        return self.script.folder, " ".join(words)

    def may_use_a_server(self, choices: str) -> bool:
        has_address = any(_SERVER.match(value) and "://" in value for value in self.script.env.values())
        return has_address or not _is_on_sqlite(f"{choices} {self.text}")


def _drop_servers(scripts: Sequence[Script], plan: Plan) -> None:
    for script in scripts:
        for piece in [*script.pieces]:
            if piece.kind is Kind.DATABASE and piece.purpose.runs(*_CLIENTS):
                plan.left_out.append(script.drop(piece, _UNUSED))
    for line in [*plan.services]:
        if _SERVER.search(image := line.text.split()[0]):
            plan.services.remove(line)
            plan.left_out.append(Omission(image, line.origin, _UNUSED))


def _is_on_sqlite(text: str) -> bool:
    return "sqlite" in text.lower() and not _SERVER.search(text)


def _apart_from_database(text: str) -> str:
    return re.sub(rf"(?i)({_SERVER.pattern}|sqlite)([\w+]*://\S*|[a-z\d]*)", "", text)
