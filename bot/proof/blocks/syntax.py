"""What the grammars of the supported languages call a function and a statement."""

from pathlib import PurePosixPath

from ast_grep_py import SgNode, SgRoot

SUPPORTED = "Python, Go, Rust, JavaScript, TypeScript, Java, C and C++"

_LANGUAGES = {
    "python": ".py .pyi",
    "go": ".go",
    "rust": ".rs",
    "javascript": ".js .cjs .mjs .jsx",
    "typescript": ".ts .cts .mts",
    "tsx": ".tsx",
    "java": ".java",
    "c": ".c .h",
    "cpp": ".cc .cpp .cxx .hh .hpp .hxx .inl .ipp .tcc",
}


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = _kinds(
    """function_definition lambda function_declaration method_declaration func_literal function_item
    closure_expression function_expression arrow_function method_definition generator_function
    generator_function_declaration constructor_declaration compact_constructor_declaration
    lambda_expression"""
)
# These may hold a function, in text that the grammar does not read.
UNREAD = _kinds("ERROR macro_definition macro_invocation preproc_function_def")

_LISTS = _kinds("block statement_list statement_block compound_statement constructor_body")
# These hold statements after a label or a directive.
_SECTIONS = _kinds(
    """case_statement switch_case switch_default switch_block_statement_group labeled_statement
    preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef"""
)
_NO_STATEMENTS = _kinds(
    """empty_statement label case_clause explicit_constructor_invocation decorated_definition
    class_definition class_declaration use_declaration extern_crate_declaration type_declaration
    const_declaration type_alias_declaration interface_declaration
    type_definition static_assert_declaration"""
)
_CONTROL = _kinds(
    "if_statement while_statement for_statement for_in_statement enhanced_for_statement for_range_loop"
)
_LOOPS = ("for", "while", "do", "switch", "select")


def language_of(path: str) -> str:
    """Return the name of the file's grammar, or "" if it is not supported."""
    suffix = PurePosixPath(path).suffix
    return next((name for name, suffixes in _LANGUAGES.items() if suffix in suffixes.split()), "")


def parse(path: str, text: str) -> tuple[str, SgNode]:
    language = language_of(path)
    root = SgRoot(text, language).root()
    if path.endswith(".h") and any(sign in text for sign in ("namespace ", "template", "class ")):
        return "cpp", SgRoot(text, "cpp").root()
    return language, root


def span(node: SgNode) -> tuple[int, int]:
    """Return where the node starts and ends, in characters."""
    place = node.range()
    return place.start.index, place.end.index


def lines_of(node: SgNode) -> range:
    """Return the node's lines, counted from 1."""
    place = node.range()
    return range(place.start.line + 1, place.end.line + 2)


def is_comment(node: SgNode) -> bool:
    """A string that stands alone is a docstring or a directive, and `...` is a stub."""
    if node.kind() == "expression_statement":
        return [each.kind() for each in node.named_children()] in (["string"], ["ellipsis"])
    return node.kind().endswith("comment")


def is_listed(node: SgNode, parent: SgNode, language: str) -> bool:
    """Whether the node is a statement before which another one can be put."""
    kind, outer = node.kind(), parent.kind()
    if not node.is_named() or kind in _NO_STATEMENTS or kind.endswith("_item") or _holds(node, language):
        return False
    if outer in _LISTS:
        return not kind.startswith("preproc") and (kind not in FUNCTIONS or kind == "closure_expression")
    return outer in _SECTIONS and _holds(parent, language) and kind.endswith(("statement", "declaration"))


def is_bare(node: SgNode, parent: SgNode, language: str) -> bool:
    """Whether the node is the body of a branch, a loop or a match arm, with no braces of its own."""
    outer = parent.kind()
    if language == "python" or not node.is_named() or _holds(node, language):
        return False
    if outer == "else_clause":
        return True
    fields = (
        ("consequence", "alternative", "body") if outer in _CONTROL else ("value",) * (outer == "match_arm")
    )
    bodies = (body for field in fields if (body := parent.field(field)))
    return node.kind() != "else_clause" and any(span(body) == span(node) for body in bodies)


def _holds(node: SgNode, language: str) -> bool:
    """Whether the node only holds statements. Outside C, a loop must stay next to its label."""
    if node.kind() == "labeled_statement" and language not in ("c", "cpp"):
        return not node.text().partition(":")[2].lstrip().startswith(_LOOPS)
    return node.kind() in _LISTS or node.kind() in _SECTIONS
