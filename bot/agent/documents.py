"""The issue, its thread and other documents, prepared for the model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.agent.shorten import shorten
from bot.context.run_context import RunContext
from bot.guard.blocks import MAX_STEPS
from bot.guard.characters import SURROGATE, without_hidden
from bot.guard.untrusted import external_document, visible
from bot.job import Document, Image

FOLDER = "/glovebox/files"
_LONGEST = 24_000
_SHORTEST = 600
_ALL = 150_000
_LEAST_STEPS = 200


class Documents:
    """Long documents are shortened in the prompt; each is whole in a file that the model can read."""

    def __init__(self, documents: Sequence[Document], context: RunContext) -> None:
        length = sum(len(document.text) for document in documents) or 1
        self.files: dict[str, bytes] = {}
        self._documents: list[Document] = []  # each with only as much of its two ends as a prompt can hold
        self._lengths: dict[int, int] = {}
        for number, document in enumerate(documents, 1):
            # The documents share the parser's steps, so a long thread takes no longer than one long text.
            text = _cleaned(document, context, _LEAST_STEPS + MAX_STEPS * len(document.text) // length)
            self.files[_file(number)], self._lengths[number] = text.encode(), len(text)
            if len(text) > 2 * _LONGEST:
                text = text[:_LONGEST] + text[-_LONGEST:]
            self._documents.append(replace(document, text=text))

    @property
    def images(self) -> list[Image]:
        return [image for document in self._documents for image in document.images]

    def tagged(self, context_window: int) -> Iterator[str]:
        """Yield the documents in tags, within about a sixth of the window at three characters a token."""
        room = min(_ALL, context_window // 2)
        numbered = list(enumerate(self._documents, 1))
        most = max(2, room // _SHORTEST)
        # The first is the issue itself, and the last are the newest comments.
        skipped = []
        if len(numbered) > most and sum(self._lengths.values()) > room:
            skipped = numbered[1 : 1 - most]
        shown = numbered[:1] + numbered[1 + len(skipped) :]
        share = _fair_share([self._lengths[number] for number, _ in shown], room)
        for number, document in shown:
            limit = min(_LONGEST, share)
            if number == 1:
                limit = min(_LONGEST, max(share, room // 4))
            where = f"; the whole text is in {FOLDER}/{_file(number)}"
            text = shorten(document.text, limit, where, self._lengths[number])
            yield external_document(document.source, document.author, text)
            if number == 1 and skipped:
                files = f"{_file(skipped[0][0])} to {_file(skipped[-1][0])}"
                yield f"[{len(skipped)} documents are left out here. Read them in {FOLDER}: {files}.]"


def _file(number: int) -> str:
    return f"document-{number}.txt"


def _cleaned(document: Document, context: RunContext, steps: int) -> str:
    def clean() -> tuple[str, tuple[str, ...]]:
        text, dropped = visible(document.text, steps) if document.markdown else without_hidden(document.text)
        if SURROGATE.search(text):
            text = text.encode(errors="replace").decode()
        return context.secrets.redact(text), dropped

    text, dropped = context.switch.wait(clean)
    if dropped:
        context.note(f"Hidden text in {document.source} was kept from the model: {', '.join(dropped)}.")
    return text


def _fair_share(lengths: list[int], room: int) -> int:
    """Return the largest limit on each text's length at which all of them together fit in `room`."""
    for done, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - done)
        if length > share:
            return share
        room -= length
    return _LONGEST
