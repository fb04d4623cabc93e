"""report.html."""

import html
from collections.abc import Iterable

from bot.audit.events import Sealed
from bot.audit.record import Record


def render_page(records: Iterable[Record], diff: bytes, ending: Sealed | None) -> str:
    text = "\n".join([repr(ending), *(repr(record.event) for record in records), repr(diff)])
    return f'<!doctype html><meta charset="utf-8"><title>Glovebox</title><pre>{html.escape(text)}</pre>'
