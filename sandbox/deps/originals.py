"""The secrets of the clone that no sandbox gets, and that a build may have copied."""

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sandbox.deps.credentials import examine, small_text
from sandbox.deps.key_shapes import key_lines
from sandbox.deps.names import Names
from sandbox.deps.secret_values import LONG, credentials_in, is_distinctive, looks_random
from sandbox.repo.attributes import filters
from sandbox.repo.base import Base
from sandbox.repo.folder import Folder

_LEAST_BYTES, _MOST_BYTES = 8, 20_000_000
_ENTRIES_OF_A_FOLDER = 200  # an ignored folder may hold a data set; one of secrets is small
_CONFIGURATION = Names("""
    .* *.env *.properties *.yml *.yaml *.json *.toml *.ini *.cfg *.conf *.config *.xml *.tfvars *.sh
    *settings*.* *config*.* *secret*.* *credential*.* *local*.* env*.*
""")
_GENERATED = Names("*cache* .hypothesis .idea .next .nuxt .gradle .terraform coverage htmlcov")
_WORD = re.compile(r"(?<![\w+/.-])[\w+/.-]{12,}+=*")


@dataclass(frozen=True)
class Original:
    path: Path
    content: bytes = field(repr=False)  # empty if a copy is a secret only for the values in it
    values: frozenset[str] = field(repr=False)


def decrypted_files(base: Base, tree: str) -> Iterator[Original]:
    """Yield the tracked files that a filter, such as git-crypt's, shows in the clear in the clone."""
    store = base.store
    entries = base.entries if tree == base.tree else store.entries(tree)
    rules = store.blobs(entry.blob for path, entry in entries.items() if path.endswith(".gitattributes"))
    texts = (*rules.values(), store.clone.read("info/attributes"))
    if not any(re.search(rb"filter=(?!lfs\b)", text) for text in texts):
        return
    with store.temporary() as folder:
        store.run("read-tree", tree, index=folder / "index")
        filtered = [path for path, name in filters(store, folder / "index", entries).items() if name != "lfs"]
    for path in filtered:
        file = store.clone.root / path
        if (content := _content(file)) and store.blob_id(content) != entries[path].blob:
            text = small_text(str(file))
            whole = {text.strip()} if len(text.strip()) >= LONG else set()  # for a build that embeds it
            yield Original(file, content, frozenset({*whole, *_values(text), *_random_words(text)}))


def private_files(paths: Iterable[Path]) -> Iterator[Original]:
    """Yield the credential files among these files and folders, and the settings that hold a credential."""
    for file in (file for path in paths for file in _files(path)):
        if examine(str(file), file.name):
            text = small_text(str(file))
            yield Original(file, _content(file), frozenset({*_values(text), *_random_words(text)}))
        elif _CONFIGURATION.match(file.name) and (values := frozenset(_values(small_text(str(file))))):
            yield Original(file, b"", values)


def _files(path: Path) -> Iterator[Path]:
    if os.path.isfile(path):
        yield path
    elif not _GENERATED.match(path.name):
        for inner, status in islice(Folder(path).walk(), _ENTRIES_OF_A_FOLDER):
            if stat.S_ISREG(status.st_mode):
                yield path / inner


def _content(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file() and _LEAST_BYTES <= file.stat().st_size <= _MOST_BYTES:
            return file.read_bytes()
    return b""


def _values(text: str) -> Iterator[str]:
    """Yield each credential, also as a bundler writes it in a string."""
    for credential in credentials_in(text):
        if is_distinctive(credential.value):
            yield from (credential.value, json.dumps(credential.value)[1:-1])


def _random_words(text: str) -> Iterator[str]:
    """Yield what looks like a generated key. A file of secrets may keep one under any name, or none."""
    lines = {*key_lines(text)} if "-----BEGIN " in text else set()
    for word in _WORD.findall(text.replace("\\n", "\n")):
        if looks_random(word) and word not in lines:
            yield word
