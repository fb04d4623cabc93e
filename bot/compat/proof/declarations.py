"""The tests that a file declares, found by reading it. Nothing here runs it."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

_MAX_BYTES = 2 * 1024**2
_TITLED = re.compile(r"""\s*(?:\w+\.)?[xf]?(?:test|it)(?:\.\w+)*[ (]\s*(["'`])(?P<name>.+?)\1""")
_GO = re.compile(r"func (?:\([^)]*\) )?(?P<name>Test\w*)\(")
_FUNCTION = re.compile(r"\s*(?:\w+ ){0,4}(?:fn|fun|void|Task) (?P<name>\w+)")
_ANNOTATION = re.compile(r"\s*(?:#\[|@\w|\[\w)")
_MARKS_A_TEST = re.compile(r"#\[(?:\w+::)*\w*test\b|@\w*Test\b|\[(?:Fact|Theory|Test)")
_INLINE_MODULE = re.compile(
    rb"^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub )?mod \w+ \{\r?\n(?s:.*?)^\}", re.MULTILINE
)

Span = tuple[str, int, int]  # a name, and the range of its lines


@dataclass(frozen=True)
class Declarations:
    tests: dict[str, str]  # each test's text, by name
    rest: tuple[str, ...]  # the lines outside them, stripped


def declarations(path: str, content: bytes) -> Declarations:
    lines = [line.decode(errors="replace") for line in content.splitlines()]
    if len(content) > _MAX_BYTES:
        spans = []
    else:
        spans = _python(content) if path.endswith(".py") else list(_by_indent(lines))
    tests: dict[str, str] = {}
    for name, start, end in spans:
        tests[name] = tests.get(name, "") + "\n".join(lines[start:end])
    inside = {number for _, start, end in spans for number in range(start, end)}
    rest = (line.strip() for number, line in enumerate(lines) if number not in inside)
    return Declarations(tests, tuple(line for line in rest if line))


def inline_tests(path: str, content: bytes) -> bytes:
    """The `#[cfg(test)]` modules of a Rust source file."""
    if not path.endswith(".rs") or len(content) > _MAX_BYTES:
        return b""
    return b"\n\n".join(_INLINE_MODULE.findall(content))


def with_inline_tests(content: bytes, tests: bytes) -> bytes:
    """A Rust source file with these test modules in place of its own."""
    return _INLINE_MODULE.sub(b"", content).rstrip() + b"\n\n" + tests + b"\n"


def _python(content: bytes) -> list[Span]:
    def walk(body: list[ast.stmt], prefix: str) -> Iterator[Span]:
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from walk(node.body, f"{prefix}{node.name}::")
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
                start = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
                if not any(
                    "fixture" in ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list
                ):
                    yield prefix + node.name, start - 1, node.end_lineno or start

    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return list(walk(ast.parse(content).body, ""))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return list(_python_names(content.decode(errors="replace")))


def _python_names(text: str) -> Iterator[Span]:
    """For a file that is broken, or written for a newer Python than ours."""
    owner = ""
    for indent, keyword, name in re.findall(r"^([ \t]*)(?:async )?(class|def) (\w+)", text, re.MULTILINE):
        if not indent:
            owner = f"{name}::" if keyword == "class" else ""
        if keyword == "def" and name.startswith("test"):
            yield owner + name, 0, 0


def _by_indent(lines: list[str]) -> Iterator[Span]:
    """In formatted code, a test ends where the indentation comes back to its first line's."""
    number = start = 0
    while number < len(lines):
        line = lines[number][:500]
        number += 1
        match = _TITLED.match(line) or _GO.match(line)
        if not match and any(_MARKS_A_TEST.search(above) for above in lines[start : number - 1][-20:]):
            match = _FUNCTION.match(line)
        if match:
            while number < len(lines) and _continues(lines[number], _indent(line)):
                number += 1
            yield match["name"], start, number
        if match or not _ANNOTATION.match(line):
            start = number


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _continues(line: str, indent: int) -> bool:
    closes = _indent(line) == indent and line.lstrip().startswith(("{", "}", ")", "end"))
    return closes or _indent(line) > indent or not line.strip()
