"""Rust source: its test items and doctests, and the files that only a test build compiles."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexers.rust import RustLexer
from pygments.token import String, is_token_subtype

from bot.proof.parts.comments import is_comment
from bot.proof.parts.slots import Key, Slot
from bot.proof.runners.crates import without_generics

# In a skeleton, these replace each character of a doc comment. Other comments and strings become spaces.
_OUTER_DOC, _INNER_DOC = "\x01", "\x02"
_BRACKET = re.compile(r"[][(){};]")
_ITEM_START = re.compile(r"\S")
_DOC = re.compile(r"\x01[\x01\s]*|\x02[\x02\s]*")
_EXAMPLE = re.compile(r"```|~~~|//[/!] {5}")  # fenced or indented
_TEST_ATTRIBUTE = re.compile(
    r"#\[\s*(?:cfg\(\s*(?:all\((?:[^()]*,)?\s*)?test\b|(?:\w+::)*(?:\w*test|test_case|quickcheck|bench)\s*[](])"
)
_KEYWORD = re.compile(
    r"\b(fn|mod|impl|trait|struct|enum|union|use|type|static|const(?= \w+ ?:)|macro_rules)\b"
)
# A feature of such a name shares the tests' helpers with other crates' tests.
_ALSO_FOR_OTHERS = re.compile(r'any\(\s*test\s*,\s*feature\s*=\s*"(?:[\w-]*[_-])?test[\w-]*"\s*,?\s*\)')
_MACRO = re.compile(r"\s*(?:macro_rules!\s*(\w+)|(?:\w+::)*(\w+)!)")
_DEFINITION = re.compile(r"(#\[macro_export\]\s*)?macro_rules!\s*(\w+)")
_NAMED_FOR_TESTS = re.compile(r"tests?(_\w+)?|(?!impl_|cfg_)\w+_tests?")
_CODE_ITEM = re.compile(r"\b(pub|impl|trait|struct|enum)\b")
_NAME = re.compile(r"\w+")
_ENDS_AT_SEMICOLON = ("use", "type", "static", "const")
_HOLDS_ITEMS = ("mod", "impl", "trait")
_MAX_DEPTH = 20
_RECENT_FILES = 32  # lexing is slow, and several questions are asked of each file


@dataclass(frozen=True)
class _Item:
    start: int  # of its doc comments and attributes
    head: int  # of what follows them
    body: int | None  # after its opening brace
    end: int
    keyword: str
    name: str
    is_test: bool


def slots(text: str) -> dict[Key, Slot]:
    """The test items of each module, and the doc comments of each other item."""
    skeleton = _skeleton(text)
    return dict(_slots(text, skeleton, 0, len(skeleton), ()))


def helpers(text: str) -> list[str]:
    """The test-only items at the top of a file that other files' tests can use."""
    skeleton = _skeleton(text)
    return [
        text[item.start : item.end]
        for item in _items(skeleton, 0, len(text))
        if item.is_test and _is_shared(item, skeleton)
    ]


def exports(text: str) -> bool:
    """Whether other modules can use an item of the file."""
    skeleton = _skeleton(text)
    items = _items(skeleton, 0, len(text))
    return any(item.keyword == "macro_rules" or _is_public(item, skeleton) for item in items)


def _is_public(item: _Item, skeleton: str) -> bool:
    return skeleton[item.head : item.end].lstrip().startswith("pub")


def _is_shared(item: _Item, skeleton: str) -> bool:
    attributes = skeleton[item.start : item.head]
    if item.keyword in ("mod", "use"):
        return _is_public(item, skeleton) or "macro_use" in attributes
    return "cfg" in attributes  # and not a test function


def is_test_module(path: str, read: Callable[[str], str]) -> bool:
    """Whether the file, or a module above it, is declared as `#[cfg(test)] mod name;`."""
    if "#![cfg(test)]" in read(path):
        return True
    file = PurePosixPath(path)
    module = file.parent if file.name == "mod.rs" else file.with_suffix("")
    while module.name:
        folder = module.parent
        for parent in (f"{folder}.rs", *(str(folder / name) for name in ("mod.rs", "lib.rs", "main.rs"))):
            if module.name in (text := read(parent)) and module.name in _test_modules(text):
                return True
        module = folder
    return False


@lru_cache(maxsize=_RECENT_FILES)
def _test_modules(text: str) -> set[str]:
    items = _items(_skeleton(text), 0, len(text))
    return {item.name for item in items if item.is_test and item.keyword == "mod"}


@lru_cache(maxsize=_RECENT_FILES)
def _skeleton(text: str) -> str:
    pieces, mark = [], _OUTER_DOC
    text = _ALSO_FOR_OTHERS.sub(lambda found: "test".ljust(len(found[0])), text)
    for _, kind, piece in RustLexer().get_tokens_unprocessed(text.replace("\ufeff", " ") + "\n"):
        if kind is String.Doc:
            if piece.startswith(("///", "//!", "/**", "/*!")):
                mark = _INNER_DOC if piece[2] == "!" else _OUTER_DOC
            pieces.append(mark * len(piece))
        elif is_token_subtype(kind, String) or is_comment(kind):
            pieces.append(" " * len(piece))
        else:
            pieces.append(piece)
    return "".join(pieces)[: len(text)]


def _slots(text: str, skeleton: str, start: int, end: int, owner: Key) -> Iterator[tuple[Key, Slot]]:
    items = list(_items(skeleton, start, end))
    # An item takes the space before it along, so that the file stays as rustfmt wants it.
    tests = tuple((_before_space(text, item.start), item.end) for item in items if item.is_test)
    at = tests[-1][1] if tests else _before_space(text, end)
    yield (*owner, "tests"), Slot(tests, at, bool(tests), start="\n")
    yield (*owner, "docs"), _docs(text, skeleton, start, items[0].start if items else end)
    seen = Counter[str]()
    for item in items:
        if item.is_test:
            continue
        name = f"{item.keyword} {item.name}"
        seen[name] += 1
        key = (*owner, name, str(seen[name]))
        yield key, _docs(text, skeleton, item.start, item.head)
        if item.keyword in _HOLDS_ITEMS and item.body and len(key) < 2 * _MAX_DEPTH:
            yield from _slots(text, skeleton, item.body, item.end - 1, key)


def _docs(text: str, skeleton: str, start: int, end: int) -> Slot:
    spans = tuple(found.span() for found in _DOC.finditer(skeleton, start, end))
    has_examples = any(_EXAMPLE.search(text, *span) for span in spans)
    return Slot(spans, spans[0][0] if spans else start, has_examples)


def _before_space(text: str, position: int) -> int:
    while position and text[position - 1].isspace():
        position -= 1
    return position


def _items(skeleton: str, position: int, end: int) -> Iterator[_Item]:
    while found := _ITEM_START.search(skeleton, position, end):
        start = found.start()
        if found[0] == _INNER_DOC:
            position = start + 1
        elif skeleton.startswith("#![", start):
            position = _after_brackets(skeleton, start + 2, end)
        else:
            item = _item(skeleton, start, end)
            position = item.end
            yield replace(item, is_test=item.is_test or _is_macro_of_tests(item, skeleton))


def _is_macro_of_tests(item: _Item, skeleton: str) -> bool:
    """Whether it defines or calls a macro that makes tests and nothing else."""
    if not (found := _MACRO.match(skeleton, item.head)):
        return False
    name, text = found[1] or found[2], skeleton[item.head : item.end]
    if name in (own := _macros(skeleton)):
        return own[name]
    return _has_only_tests(name, text)


@lru_cache(maxsize=_RECENT_FILES)
def _macros(skeleton: str) -> dict[str, bool]:
    """Return whether each macro of the file makes only tests. One that is exported is the crate's code."""
    found = {}
    for each in _DEFINITION.finditer(skeleton):
        body = skeleton[each.end() : _after_brackets(skeleton, each.end(), len(skeleton))]
        found[each[2]] = not each[1] and _has_only_tests(each[2], body)
    return found


def _has_only_tests(name: str, body: str) -> bool:
    """Its name must say so, or each of its functions be a test."""
    tests = sum("cfg" not in attribute for attribute in _TEST_ATTRIBUTE.findall(body))
    has_sign = _NAMED_FOR_TESTS.fullmatch(name) or tests >= max(1, len(re.findall(r"\bfn\b", body)))
    return bool(has_sign) and not _CODE_ITEM.search(body)


def _item(skeleton: str, start: int, end: int) -> _Item:
    head, is_test = start, False
    while (found := _ITEM_START.search(skeleton, head, end)) and found[0] in ("#", _OUTER_DOC):
        is_test = is_test or bool(_TEST_ATTRIBUTE.match(skeleton, found.start()))
        head = _after_brackets(skeleton, found.start(), end) if found[0] == "#" else found.end()
    position = head
    while (bracket := _BRACKET.search(skeleton, position, end)) and bracket[0] in "([":
        position = _after_brackets(skeleton, bracket.start(), end)
    if not bracket:
        return _Item(start, head, None, end, "", "", is_test)
    keyword, name = _declared(" ".join(skeleton[head : bracket.start()].split()))
    if bracket[0] != "{":
        return _Item(start, head, None, bracket.end(), keyword, name, is_test)
    stop = _after_brackets(skeleton, bracket.start(), end)
    while keyword in _ENDS_AT_SEMICOLON and stop < end and skeleton[stop - 1] != ";":
        stop = _after_brackets(skeleton, stop, end)
    return _Item(start, head, bracket.end(), stop, keyword, name, is_test)


def _declared(header: str) -> tuple[str, str]:
    """An item's keyword and name. An `impl` has no name, so its header serves, less its generics."""
    keyword = _KEYWORD.search(header)
    if not keyword:
        return "", header
    name = _NAME.search(header, keyword.end())
    if name and keyword[1] != "impl":
        return keyword[1], name[0]
    return keyword[1], " ".join(without_generics(header).partition(" where ")[0].split())


def _after_brackets(skeleton: str, position: int, end: int) -> int:
    """The position after the next semicolon or group of brackets."""
    depth = 0
    for found in _BRACKET.finditer(skeleton, position, end):
        if found[0] != ";":
            depth += 1 if found[0] in "([{" else -1
        if depth <= 0:
            return found.end()
    return end
