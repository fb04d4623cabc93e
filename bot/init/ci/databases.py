"""Where CI runs one suite on SQLite and on servers, takes SQLite: it works at a terminal with no set-up."""

import re
from collections.abc import Sequence

from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.plan import Omission, Plan

_SERVER = re.compile(r"postg|mysql|mariadb|mssql|oracle", re.IGNORECASE)
_CLIENTS = ("psql", "createdb", "createuser", "pg_isready", "mysql", "mysqladmin")
_UNUSED = "the tests use SQLite"


def on_servers(runs: Sequence[str]) -> list[str]:
    """Return the runs that name a server, if another names only SQLite."""
    return [*filter(_SERVER.search, runs)] if any(map(_is_on_sqlite, runs)) else []


def prefer_sqlite(scripts: Sequence[Script], choices: str, plan: Plan) -> None:
    """Drop the runs on a server, and then the servers, which CI starts for every leg.

    `choices` are the leg's values, and the environments of tox that it selects.
    """
    shared = set.intersection(*({*script.env.items()} for script in scripts)) if scripts else set()

    def described(script: Script, piece: Piece) -> str:
        return " ".join([piece.statement.text, *(value for _, value in script.env.items() - shared)])

    pieces = [(script, piece) for script in scripts for piece in script.pieces]
    runs = [(*each, described(*each)) for each in pieces if each[1].kind is Kind.TEST]
    dropped = on_servers([text for *_, text in runs])
    for script, piece, text in runs:
        if text in dropped:
            plan.not_run.append(script.drop(piece, "needs a database server, and SQLite was preferred"))
    if not runs or not all(_is_on_sqlite(f"{choices} {text}") for *_, text in runs if text not in dropped):
        return
    for script, piece in pieces:
        if piece.kind is Kind.DATABASE and piece.purpose.runs(*_CLIENTS):
            plan.left_out.append(script.drop(piece, _UNUSED))
    for line in [*plan.services]:
        if _SERVER.search(image := line.text.split()[0]):
            plan.services.remove(line)
            plan.left_out.append(Omission(image, line.origin, _UNUSED))


def _is_on_sqlite(text: str) -> bool:
    return "sqlite" in text.lower() and not _SERVER.search(text)
