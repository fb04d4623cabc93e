"""Text files that people attached to a thread, such as logs. Fetched only from GitHub's own addresses."""

import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from bot.forge.client.context import Context
from bot.forge.intake.screenshots import download
from bot.guard.untrusted import visible
from bot.job import Document
from bot.textfile import decode

MAX_FILES = 5
MAX_BYTES = 2_000_000

_NAME_LENGTH = 80


def with_attachments(
    documents: Iterable[Document], context: Context, note: Callable[[str], None]
) -> Iterator[Document]:
    """Yield each document, and after it the files that it links to."""
    seen: set[str] = set()
    for document in documents:
        yield document
        for url in attached(document, context):
            if url in seen:
                continue
            seen.add(url)
            if len(seen) > MAX_FILES:
                note(f"Attached files after the first {MAX_FILES} are left out.")
                break
            name = unquote(url.rpartition("/")[2])[:_NAME_LENGTH]
            try:
                text = _text_at(url, context)
            except OSError as error:
                note(f"The file `{name}` in {document.source} is left out: {error}. Paste its text instead.")
            else:
                yield Document(
                    f"{name}, attached to {document.source}", document.author, text, markdown=False
                )


def attached(document: Document, context: Context) -> list[str]:
    """Return the addresses of the attached files that a reader of the document can see."""
    folders = f"(?:user-attachments|{re.escape(context.repository)})"
    link = re.compile(rf"{re.escape(context.server_url)}/{folders}/files/\d+/[\w+~-][\w.%+~-]*", re.ASCII)
    if not (document.markdown and link.search(document.text)):
        return []
    urls = (url.rstrip(".") for url in link.findall(visible(document.text)[0]))
    return [url for url in urls if "%2f" not in url.lower()]


def _text_at(url: str, context: Context) -> str:
    decoded = decode(download(url, context, MAX_BYTES))
    if not decoded:
        raise OSError("it is not a text file")
    return decoded[0]
