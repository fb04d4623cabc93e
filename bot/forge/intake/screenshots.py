"""Images in a thread: fetched only from GitHub's own attachment addresses, and typed by their bytes."""

import html
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.forge.client.api import GitHub, GitHubError
from bot.forge.client.context import Context
from bot.forge.client.transport import fetch
from bot.guard.untrusted import visible
from bot.job import Document, Image

MAX_IMAGES = 6
MAX_BYTES = 3_500_000  # the model's limit of 5 MB counts the base64
_MAX_SIDE = 8000  # likewise the model's, in pixels

_IMAGE = re.compile(
    r"""!\[[^\]\n]{0,300}\]\(\s*<?(https?://[^\s)>]+)|<img\s[^>]{0,500}?\bsrc=["']?(https?://[^\s"'>]+)""",
    re.I,
)
_IMAGE_HOSTS = (
    "https://user-images.githubusercontent.com/",
    "https://private-user-images.githubusercontent.com/",
)
_STORAGE = (
    "https://github-production-user-asset-6210df.s3.amazonaws.com/",
    "https://objects.githubusercontent.com/github-production-repository-file-",
    *_IMAGE_HOSTS,
)
_RENDERED_IMAGE = re.compile(r'<img\s[^>]*?\bsrc="([^"]+)"')
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def with_screenshots(
    documents: Iterable[Document],
    context: Context,
    note: Callable[[str], None],
    signed: Callable[[], Sequence[str]] = tuple,
) -> Iterator[Document]:
    """Yield each document with its images. `signed` is called only if an image's own address fails."""
    seen: set[str] = set()
    fetched = 0
    for document in documents:
        images, causes = [], set()
        shown = visible(document.text)[0] if document.markdown and _IMAGE.search(document.text) else ""
        for match in _IMAGE.finditer(shown):
            if (url := match[1] or match[2]) in seen:
                continue
            seen.add(url)
            try:
                if not is_attachment(url, context):
                    raise OSError("it is not one of GitHub's attachments")
                if (fetched := fetched + 1) > MAX_IMAGES:
                    raise OSError(f"only the first {MAX_IMAGES} are read")
                images.append(_image_at(url, context, signed))
            except OSError as error:
                causes.add(str(error))
        for cause in sorted(causes):
            note(f"An image in {document.source} is left out: {cause}.")
        yield replace(document, images=tuple(images))


def signed_addresses(github: GitHub, numbers: Sequence[int], pull: int | None) -> list[str]:
    """Return the images' addresses as GitHub renders them. They are signed, and need no token."""
    rendering = replace(github, media_type="application/vnd.github.full+json")
    lists = [f"issues/{number}/comments" for number in numbers]
    if pull:
        lists += [f"pulls/{pull}/reviews", f"pulls/{pull}/comments"]
    posts = []
    with suppress(GitHubError):  # each image that stays unread gets a note
        posts += [rendering.get(f"issues/{number}") for number in numbers]
        for path in lists:
            posts += rendering.pages(path)
    pages = (post.get("body_html") or "" for post in posts)
    return [html.unescape(address) for page in pages for address in _RENDERED_IMAGE.findall(page)]


def is_attachment(url: str, context: Context) -> bool:
    folders = ("user-attachments/assets", "storage/user", f"{context.repository}/assets")
    roots = (*(f"{context.server_url}/{folder}/" for folder in folders), *_IMAGE_HOSTS)
    return any(re.fullmatch(re.escape(root) + r"(?:[\w-]+/)*[\w-][\w.-]*(?:\?\S*)?", url) for root in roots)


def is_storage(url: str, context: Context) -> bool:
    """Return whether an attachment's address may redirect to `url`."""
    isolated = context.server_url.replace("://", "://media.")  # Enterprise Server's subdomain for files
    return url.startswith((f"{context.server_url}/", f"{isolated}/", *_STORAGE))


def image_of(data: bytes) -> Image:
    """Return the image, or raise `OSError` if the model would refuse it and so fail every request."""
    try:
        if data.startswith(b"\x89PNG\r\n\x1a\n") and b"IEND" in data:
            kind, sides = "png", struct.unpack_from(">II", data, 16)
        elif data.startswith((b"GIF87a", b"GIF89a")):
            kind, sides = "gif", struct.unpack_from("<HH", data, 6)
        elif data.startswith(b"\xff\xd8\xff"):
            kind, sides = "jpeg", _jpeg_sides(data)
        elif data.startswith(b"RIFF") and data[8:12] == b"WEBP":
            kind, sides = "webp", _webp_sides(data)
        else:
            raise OSError("it is not a whole PNG, JPEG, GIF or WebP file")
    except struct.error:
        raise OSError("it is damaged") from None
    if max(sides) > _MAX_SIDE:
        raise OSError(f"it is over {_MAX_SIDE:,} pixels wide or high")
    return Image(f"image/{kind}", data)


def download(url: str, context: Context, limit: int) -> bytes:
    """Return an attachment's bytes, or raise `OSError` with the cause."""
    data = bytearray()
    for piece in fetch(url, lambda hop: is_storage(hop, context)):
        data += piece
        if len(data) > limit:
            raise OSError(f"it is over {limit / 1e6:g} MB")
    return bytes(data)


def _image_at(url: str, context: Context, signed: Callable[[], Sequence[str]]) -> Image:
    try:
        data = download(url, context, MAX_BYTES)
    except OSError:
        # A private repository's image opens only at a signed address, which ends in the same name.
        name = _file_name(url)
        twins = (each for each in signed() if each != url and name in _file_name(each))
        if not (twin := next(twins, None)):
            raise
        data = download(twin, context, MAX_BYTES)
    return image_of(data)


def _file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]


def _jpeg_sides(data: bytes) -> tuple[int, ...]:
    at = 2
    while True:
        kind, length = struct.unpack_from(">xBH", data, at)
        if kind in _JPEG_FRAMES:
            return struct.unpack_from(">HH", data, at + 5)
        at += 2 + length


def _webp_sides(data: bytes) -> tuple[int, ...]:
    if data[12:16] == b"VP8X":
        return tuple(int.from_bytes(side, "little") + 1 for side in struct.unpack_from("3s3s", data, 24))
    if data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
