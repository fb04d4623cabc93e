"""Cuts test files down to one test and what it uses, so that they load on code that lacks later names.

Every line keeps its number. Python, Go and Rust are cut; a file in another language stays whole.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode

from bot.proof.blocks import syntax
from bot.proof.parts.comments import MAX_BYTES

_CALLED_BY_RUNNER = {
    ".py": re.compile(r"pytest.*|(?i:(?:set_?up|tear_?down)(?:_?(?:module|function))?)|load_tests|__\w+__"),
    ".go": re.compile(r"init|TestMain"),
}
_RUST_TEST = re.compile(r"#\[(?:\w+::)*\w*test")
_RUST_NAMED = ("function_item", "const_item", "static_item", "struct_item", "enum_item", "macro_definition")
_GO_VERSION = re.compile(r"[./]v\d+$")

Edit = tuple[int, int, str]


@dataclass(frozen=True)
class _Item:
    """A statement of a test file. It is kept if one of its `names` is used, or if it has none."""

    path: str
    node: SgNode
    names: frozenset[str] = frozenset()
    start: int | None = None  # of the attributes before the node
    inner: tuple["_Item", ...] = ()  # the tests of a class
    stand_in: str = ""

    @property
    def span(self) -> tuple[int, int]:
        start, end = syntax.span(self.node)
        return start if self.start is None else self.start, end

    @cached_property
    def uses(self) -> set[str]:
        return set(_names_in(self.node, {syntax.span(each.node) for each in self.inner}))


@dataclass(frozen=True)
class Pruned:
    texts: Mapping[str, str]
    test: str  # the code of the test itself; empty if it was not found
    used: tuple[str, ...]  # the code of all that is kept, but for imports


def prune(texts: Mapping[str, str], names: Collection[str], *, inline: bool = False) -> Pruned:
    """Keep the items with these names, and what they use. `texts` share one namespace, as in a Go package.

    `inline`: the file holds code too, of which nothing is cut.
    """
    cuttable = (
        path for path in texts if _can_cut(path, texts[path]) and (path.endswith(".rs") or not inline)
    )
    roots = {path: syntax.parse(path, texts[path])[1] for path in cuttable}
    items = [item for path, root in roots.items() for item in _items(path, root, inline)]
    items += [each for item in items for each in item.inner]
    used, kept, dropped = set(names), list[_Item](), items
    while found := [item for item in dropped if not item.names or item.names & used]:
        kept += found
        dropped = [item for item in dropped if item.names and not item.names & used]
        used.update(*(item.uses - {"_"} for item in found))
    cut = dict(texts)
    for path in roots:
        edits = [(*item.span, item.stand_in) for item in dropped if item.path == path]
        cut[path] = _without_idle_imports(path, texts[path], _edited(texts[path], edits), inline)
    tests = [item for item in kept if not item.names.isdisjoint(names) and not item.inner]
    return Pruned(
        cut,
        "\n\n".join(_code(texts[item.path], item) for item in tests),
        tuple(" ".join(cut[item.path][slice(*item.span)].split()) for item in kept if not item.inner),
    )


def _can_cut(path: str, text: str) -> bool:
    is_utf8 = text.encode(errors="replace").decode() == text
    return path.endswith((".py", ".go", ".rs")) and is_utf8 and len(text) <= MAX_BYTES


def _items(path: str, root: SgNode, inline: bool) -> Iterator[_Item]:
    if path.endswith(".rs"):
        yield from _rust_items(path, root, in_tests=not inline)
        return
    called = _CALLED_BY_RUNNER[path[-3:]]
    for node in root.named_children():
        if "import" in node.kind() or syntax.is_comment(node):
            continue
        names = _python_names(node) if path.endswith(".py") else _go_names(node)
        is_unasked = "autouse" in node.text().partition("def ")[0] or any(map(called.fullmatch, names))
        yield _Item(path, node, frozenset(() if is_unasked else names), inner=tuple(_methods(path, node)))


def _python_names(node: SgNode) -> list[str]:
    node = node.field("definition") or node
    if node.kind() in ("function_definition", "class_definition"):
        return [_field(node, "name")]
    first = node.child(0)
    is_assignment = node.kind() == "expression_statement" and first and first.kind() == "assignment"
    return list(filter(str.isidentifier, [_field(first, "left")])) if first and is_assignment else []


def _methods(path: str, node: SgNode) -> Iterator[_Item]:
    node = node.field("definition") or node
    body = node.field("body") if node.kind() == "class_definition" else None
    for each in body.named_children() if body else ():
        names = frozenset(name for name in _python_names(each) if name.startswith("test"))
        if names and each.kind().endswith("definition"):
            yield _Item(path, each, names, stand_in="pass")


def _go_names(node: SgNode) -> list[str]:
    if receiver := node.field("receiver"):  # a method stays with its type
        return [each.text() for each in receiver.find_all(kind="type_identifier")]
    if node.kind() == "function_declaration":
        return [_field(node, "name")]
    groups = [each for each in node.named_children() if each.kind().endswith("_list")] or [node]
    specs = (spec for group in groups for spec in group.named_children())
    return [name.text() for spec in specs for name in spec.field_children("name")]


def _rust_items(path: str, holder: SgNode, *, in_tests: bool) -> Iterator[_Item]:
    attributes: list[SgNode] = []
    for node in holder.named_children():
        if node.kind() == "attribute_item" or syntax.is_comment(node):
            attributes.append(node)
            continue
        above = "".join(each.text() for each in attributes if each.kind() == "attribute_item")
        start, attributes = syntax.span((attributes or [node])[0])[0], []
        if node.kind() == "mod_item" and (body := node.field("body")):
            yield from _rust_items(path, body, in_tests=in_tests or "cfg(test)" in above)
        elif _RUST_TEST.search(above):
            yield _Item(path, node, frozenset([_field(node, "name")]), start)
        elif in_tests and node.kind() != "use_declaration":
            yield _Item(path, node, frozenset(_rust_names(node, holder)), start)


def _rust_names(node: SgNode, holder: SgNode) -> list[str]:
    """An `impl` stays with its type, if that is the tests' own. Another file may use what is `pub`."""
    if node.kind() == "impl_item":
        types = (each for each in holder.named_children() if each.kind() in ("struct_item", "enum_item"))
        own = _field(node, "type").partition("<")[0]
        return [own] if any(own in _rust_names(each, holder) for each in types) else []
    name = _field(node, "name") if node.kind() in _RUST_NAMED else ""
    return [name] if name not in ("", "main") and not node.text().startswith("pub") else []


def _without_idle_imports(path: str, whole: str, cut: str, inline: bool) -> str:
    """Drop the imports that only the dropped items used. One that nothing names may act by itself."""
    before, after = (_test_scopes(path, text, inline) for text in (whole, cut))
    idle = {name for scope in before for name in _names_outside_imports(path, scope)}
    idle -= {name for scope in after for name in _names_outside_imports(path, scope)}
    edits: list[Edit] = []
    for statement in (each for scope in after for each in _imports(path, scope)):
        entries = _imported(path, statement)
        unwanted = [entry for entry in entries if not idle.isdisjoint(_bound_by(path, entry))]
        if unwanted and len(unwanted) == len(entries) and "*" not in statement.text():
            edits.append((*syntax.span(statement), ""))
        elif unwanted and path.endswith(".py"):
            start = statement.text()[: syntax.span(entries[0])[0] - syntax.span(statement)[0]]
            names = ", ".join(entry.text() for entry in entries if entry not in unwanted)
            edits.append((*syntax.span(statement), f"{start.partition('(')[0].strip()} {names}"))
        else:
            edits += [(syntax.span(entry)[0], _after_comma(entry), "") for entry in unwanted]
    return _edited(cut, edits)


def _test_scopes(path: str, text: str, inline: bool) -> list[SgNode]:
    root = syntax.parse(path, text)[1]
    if not inline:
        return [root]
    modules = root.find_all(kind="mod_item")
    return [each for each in modules if "cfg(test)" in "".join(_attributes(each))]


def _attributes(node: SgNode) -> Iterator[str]:
    while (above := node.prev()) and (above.kind() == "attribute_item" or syntax.is_comment(above)):
        yield (node := above).text()


def _imports(path: str, root: SgNode) -> list[SgNode]:
    if path.endswith(".rs"):
        return [each for each in root.find_all(kind="use_declaration") if not each.text().startswith("pub")]
    return [each for each in root.named_children() if each.kind().startswith("import_")]


def _imported(path: str, statement: SgNode) -> list[SgNode]:
    if path.endswith(".py"):
        return statement.field_children("name")
    if path.endswith(".go"):
        return statement.find_all(kind="import_spec")
    lists = statement.find_all(kind="use_list")
    entries = [each for one in lists for each in one.named_children() if "{" not in each.text()]
    return entries or statement.field_children("argument")


def _bound_by(path: str, entry: SgNode) -> list[str]:
    """Return the name that an import gives. That of a Go package is one of the words that end its path."""
    if alias := entry.field("name" if path.endswith(".go") else "alias"):
        return [alias.text()]
    if path.endswith(".go"):
        last = _GO_VERSION.sub("", entry.text().strip('"`')).rpartition("/")[2]
        return [last.replace("-", ""), *re.split(r"[.-]", last)]
    return [entry.text().partition(".")[0].rpartition("::")[2]]


def _after_comma(entry: SgNode) -> int:
    following = entry.next()
    return syntax.span(following if following and following.kind() == "," else entry)[1]


def _names_outside_imports(path: str, root: SgNode) -> set[str]:
    if path.endswith(".go"):  # a variable often has a package's name
        operands = (_field(each, "operand") for each in root.find_all(kind="selector_expression"))
        return {*operands, *(_field(each, "package") for each in root.find_all(kind="qualified_type"))}
    return set(_names_in(root, {syntax.span(each) for each in _imports(path, root)}))


def _names_in(node: SgNode, skipped: Collection[tuple[int, int]]) -> Iterator[str]:
    """Yield identifiers, and strings that are one: a fixture can be asked for by its name."""
    pending = [node]
    while pending:
        each = pending.pop()
        if skipped and syntax.span(each) in skipped:
            continue
        if each.kind() == "string_content" or (each.kind().endswith("identifier") and each.is_leaf()):
            yield each.text()
        else:
            pending += each.named_children()


def _field(node: SgNode, name: str) -> str:
    found = node.field(name)
    return found.text() if found else ""


def _code(text: str, item: _Item) -> str:
    start, end = item.span
    return text[text.rfind("\n", 0, start) + 1 : end]


def _edited(text: str, edits: list[Edit]) -> str:
    """Replace each span by text of the same length and lines. A span inside another goes with it."""
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        if start >= done:
            line_ends = "".join(re.findall(r"\r?\n", text[start:end])[new.count("\n") :])
            pieces += [text[done:start], new.ljust(end - start - len(line_ends)), line_ends]
            done = end
    return "".join(pieces) + text[done:]
