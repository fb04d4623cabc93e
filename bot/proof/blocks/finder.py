"""Finds the statements that a patch changes inside functions, and groups them into blocks."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ast_grep_py import SgNode

from bot.proof.blocks import faults, syntax
from bot.proof.blocks.model import Block, Joint, SourceFile
from bot.proof.blocks.syntax import span
from bot.proof.parts.comments import MAX_BYTES
from bot.proof.parts.lines import changed_lines

_PUNCTUATION = ("{", "}", "else", ";", ",", ":")
_ATTRIBUTES = ("attribute_item", "preproc_call")
_MAY_JUMP = re.compile(r"\b(?:return|raise|throw|break|continue|goto|panic|case)\b|\?;|^\s*\w+:", re.M)
_COMPILE_TIME = re.compile(r"\bconst(?:expr|eval)\b|\bconst\s+(?:unsafe\s+)?fn\b")
_RUST_TEST = re.compile(r"#\[(?:\w+::)*(?:test|bench|rstest|cfg\((?:all\()?test)\b")


@dataclass(frozen=True)
class _Place:
    """A node, and what is around it."""

    node: SgNode
    function: SgNode | None = None  # the outermost
    statement: SgNode | None = None  # the innermost
    joint: Joint = "statement"
    unread: bool = False
    constant: bool = False  # the compiler runs it, so it is part of the statement around it


@lru_cache(maxsize=256)
def source_file(path: str, before: bytes, content: bytes) -> SourceFile:
    if not syntax.language_of(path) or max(len(before), len(content)) > MAX_BYTES:
        return SourceFile(path)
    try:
        old_text, text = before.decode(), content.decode()
    except UnicodeDecodeError:
        return SourceFile(path)
    (_, old_root), (language, root) = syntax.parse(path, old_text), syntax.parse(path, text)
    old, new = _code(old_text, old_root), _code(text, root)
    changed = _changed(old, new)
    places = list(_walk(root, changed, language))
    tokens = [each for each in places if _is_leaf(each.node) and each.node.kind() not in _PUNCTUATION]
    removed = [each for each in _walk(old_root, _changed(new, old), language) if _is_leaf(each.node)]
    leaves = (each for each in places if _is_leaf(each.node))
    in_function = any(each.function or each.unread for each in (*leaves, *removed))
    outside = bool(old.strip()) and any(not each.function for each in removed)
    statements = {span(each.statement): each for each in tokens if each.statement}
    functions = {span(each.function): each.function for each in statements.values() if each.function}
    closed = {place for place, function in functions.items() if not _can_observe(function)}
    kept = [
        each for _, each in sorted(statements.items()) if each.function and span(each.function) not in closed
    ]
    block_of = _blocks(path, text, kept)
    found = (
        fault
        for each in places
        if each.statement and each.function and (block := block_of.get(span(each.statement)))
        for fault in faults.at(each.node, each.statement, each.function, block, language, changed)
    )
    blocks = tuple(dict.fromkeys(block_of.values()))
    return SourceFile(path, language, text, blocks, tuple(found), in_function, outside, bool(closed))


def _code(text: str, root: SgNode) -> bytes:
    """Return the same lines with no comments or trailing space, so that a change to those is no change."""
    characters, stack = list(text), [root]
    while stack:
        node = stack.pop()
        if syntax.is_comment(node):
            start, end = span(node)
            characters[start:end] = (each if each == "\n" else " " for each in text[start:end])
        else:
            stack += node.named_children()
    return "\n".join(map(str.rstrip, "".join(characters).split("\n"))).encode()


def _changed(old: bytes, new: bytes) -> list[int]:
    lines = new.split(b"\n")
    return sorted(number for number in changed_lines(old, new) if lines[number - 1])


def _walk(root: SgNode, changed: list[int], language: str) -> Iterator[_Place]:
    """Yield the nodes that have a changed line, in the order of the text. Rust's tests are no code."""
    stack = [_Place(root)]
    while stack:
        place = stack.pop()
        yield place
        inner = () if "string" in place.node.kind() else place.node.children()
        for node in reversed(inner):
            lines = syntax.lines_of(node)
            touched = bisect_left(changed, lines.start) < bisect_left(changed, lines.stop)
            if touched and not syntax.is_comment(node) and not _RUST_TEST.search(_attributes(node)[1]):
                stack.append(_within(place, node, language))


def _within(outer: _Place, node: SgNode, language: str) -> _Place:
    place, parent, kind = replace(outer, node=node), outer.node, node.kind()
    if not outer.function:
        is_function = kind in syntax.FUNCTIONS and node.is_named()
        return replace(
            place, function=node if is_function else None, unread=outer.unread or kind in syntax.UNREAD
        )
    if outer.constant or _is_constant(parent):
        return replace(place, constant=True)
    if kind == "elif_clause":
        return replace(place, statement=node, joint="elif")
    if parent.kind() == "switch_rule" and kind.endswith("statement"):  # Java's `case 1 -> a();`
        _, switch, around = parent.ancestors()[:3]
        gives_value = kind == "expression_statement" and not syntax.is_listed(switch, around, language)
        return replace(place, statement=node, joint="yield" if gives_value else "body")
    if syntax.is_listed(node, parent, language):
        return replace(place, statement=node, joint=_joint(node, language))
    if syntax.is_bare(node, parent, language):
        return replace(place, statement=node, joint="body")
    body = parent.field("body") if parent.kind() == "arrow_function" and not outer.statement else None
    if body and span(body) == span(node) and kind != "statement_block":
        return replace(place, statement=node, joint="result")
    return place


def _is_constant(node: SgNode) -> bool:
    kind = node.kind()
    if kind in ("declaration", "function_item"):
        return bool(_COMPILE_TIME.search(re.split(r"[=({]", node.text(), maxsplit=1)[0]))
    return kind in ("const_item", "static_item", "const_block")


def _joint(statement: SgNode, language: str) -> Joint:
    if (language == "python" and statement.find(kind="block")) or "#pragma" in _attributes(statement)[1]:
        return "own line"
    return "declaration" if language == "c" and statement.kind() == "declaration" else "statement"


def _is_leaf(node: SgNode) -> bool:
    return "string" in node.kind() or node.is_leaf()


def _attributes(node: SgNode) -> tuple[int, str]:
    """Return where a node starts with its attributes or pragmas, and their text."""
    start, text, previous = span(node)[0], "", node.prev()
    while previous and (previous.kind() in _ATTRIBUTES or previous.kind().endswith("comment")):
        if previous.kind() in _ATTRIBUTES:
            start, text = span(previous)[0], previous.text() + text
        previous = previous.prev()
    return start, text


def _can_observe(function: SgNode) -> bool:
    """A probe cannot run at compile time, or go into text that the grammar misread."""
    body = function.field("body")
    head = function.text()[: span(body)[0] - span(function)[0]] if body else ""
    return body is not None and not body.find(kind="ERROR") and not _COMPILE_TIME.search(head)


def _blocks(path: str, text: str, places: list[_Place]) -> dict[tuple[int, int], Block]:
    """Return the block of each statement. A block ends after a statement that may leave it."""
    runs: list[list[tuple[_Place, SgNode]]] = []
    last_of: dict[tuple[int, int], list[tuple[_Place, SgNode]]] = {}  # by the statements' parent
    for place in places:
        statement = place.statement or place.node
        parent = span(statement.parent() or statement)
        run = last_of.get(parent, []) if place.joint not in ("body", "result", "elif", "yield") else []
        if not run or _MAY_JUMP.search(text[span(run[-1][1])[0] : span(statement)[0]]):
            run = last_of[parent] = []
            runs.append(run)
        run.append((place, statement))
    found: dict[tuple[int, int], Block] = {}
    for run in runs:
        (place, first), (_, last) = run[0], run[-1]
        start = _attributes(first)[0]
        key = f"{zlib.crc32(path.encode(errors='surrogateescape')):08x}_{start}"
        block = Block(key, _name(first), start, span(last)[1], place.joint)
        found |= {span(statement): block for _, statement in run}
    return found


def _name(statement: SgNode) -> str:
    """Return the name of the nearest function that has one."""
    for function in (each for each in statement.ancestors() if each.kind() in syntax.FUNCTIONS):
        name = function.field("name") or function.field("declarator")
        if not name and (parent := function.parent()) and parent.kind() == "variable_declarator":
            name = parent.field("name")
        if name:
            return name.text().partition("(")[0].strip("*& \n")
    return ""
