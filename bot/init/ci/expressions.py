"""GitHub's `${{ }}` expressions, evaluated as far as a workflow file alone allows.

An expression whose value is unknown stays in the text. `obstacle` then says why that text cannot be carried
over, so a secret is found however many variables it has passed through.
"""

import ast
import json
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

Scope = Mapping[str, Any]
FILES = "the files"  # in the scope of a condition, while they are known

EXPRESSION = re.compile(r"\$\{\{((?:'[^']*'|[^'])*?)\}\}", re.DOTALL)
_TOKEN = re.compile(r"'(?:[^']|'')*'|\d[\d.]*|\.?[A-Za-z_][\w-]*|&&|\|\||!(?!=)|\s+")
_PYTHON = {"&&": " and ", "||": " or ", "!": "~"}  # `~` binds as tightly as GitHub's `!`
_CONSTANTS = {"true": True, "false": False, "null": None}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FORBIDDEN = (
    (r"\bsecrets\b", "uses a secret"),
    (r"\bgithub\W+token\b|\(\s*github\s*\)", "uses `github.token`"),
    (r"\bgithub\W+(event|head_ref)\b", "uses `github.event`"),
)
_SAME_IN_OUR_JOB = re.compile(r"github\.workspace|runner\.(temp|tool_cache)|env\.\w+")
_PLAIN_NAME = re.compile(r"[\w.-]+")  # a pattern, or a file in a folder, is more often a step's output
_OUTPUT = re.compile(r"steps\.([\w-]+)\.outputs\.[\w-]+")


class Unknown(Exception):
    """The value is known only when the workflow runs."""


class Partial(dict[str, Any]):
    """A context whose other keys are unknown. In a plain mapping they are null."""


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value)


def fill(value: Any, scope: Scope) -> str:
    """Return the value as text, with each known expression replaced."""

    def replace(match: re.Match[str]) -> str:
        try:
            return text_of(evaluate(match[1], scope))
        except Unknown:
            return f"${{{{ {' '.join(match[1].split())} }}}}"

    return EXPRESSION.sub(replace, text_of(value))


def resolve(value: Any, scope: Scope) -> Any:
    """Fill every string in a YAML value. A string that is one expression keeps that expression's type."""
    if isinstance(value, dict):
        return {key: resolve(item, scope) for key, item in value.items()}
    if isinstance(value, list):
        return [resolve(item, scope) for item in value]
    if not isinstance(value, str):
        return value
    if value.count("${{") == 1 and (whole := EXPRESSION.fullmatch(value.strip())):
        with suppress(Unknown):
            return evaluate(whole[1], scope)
    return fill(value, scope)


def holds(condition: Any, scope: Scope) -> bool | None:
    """Evaluate an `if:`. Return None if its value is unknown."""
    if condition is None:
        return True
    try:
        return bool(_known(evaluate(EXPRESSION.sub(r"(\1)", text_of(condition)), scope)))
    except Unknown:
        return None


def obstacle(text: str, step_ids: Collection[str] = ()) -> str | None:
    """Return why filled text cannot go into our job, whose steps have these ids."""
    left = [expression.strip() for expression in EXPRESSION.findall(text)]
    for pattern, reason in _FORBIDDEN:
        if any(re.search(pattern, expression, re.IGNORECASE) for expression in left):
            return reason
    for expression in left:
        output = _OUTPUT.fullmatch(expression)
        if not (_SAME_IN_OUR_JOB.fullmatch(expression) or (output and output[1] in step_ids)):
            return f"needs `{expression}`, which is known only in CI"
    if text.count("${{") > len(left):
        return "has an expression that is not closed"
    return None


def evaluate(expression: str, scope: Scope) -> Any:
    try:
        return _value(ast.parse(_TOKEN.sub(_as_python, expression).strip(), mode="eval").body, scope)
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError):
        raise Unknown from None


def _as_python(token: re.Match[str]) -> str:
    """Respell one token, so that Python's parser can build the tree. The result is never executed."""
    text = token[0]
    if text.startswith("'"):
        return repr(text[1:-1].replace("''", "'"))
    if text.startswith("."):
        return f"[{text[1:]!r}]"
    if text[0].isalpha():
        return f"_{text.lower()}"
    return _PYTHON.get(text, text.strip() or " ")


def _value(node: ast.expr, scope: Scope) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return _member(Partial({**scope, **_CONSTANTS}), name[1:])
        case ast.Subscript(owner, key):
            return _member(_known(_value(owner, scope)), _known(_value(key, scope)))
        case ast.UnaryOp(ast.Invert(), operand):
            return not _known(_value(operand, scope))
        case ast.BoolOp(joiner, [*leading, last]):
            for operand in leading:
                result = _known(_value(operand, scope))
                if bool(result) == isinstance(joiner, ast.Or):
                    return result
            return _value(last, scope)
        case ast.Compare(left, [comparison], [right]):
            pair = _comparable(_known(_value(left, scope)), _known(_value(right, scope)))
            return _COMPARISONS[type(comparison)](*pair)
        case ast.Call(ast.Name("_hashfiles"), [ast.Constant(str(name))]) if _PLAIN_NAME.fullmatch(name):
            is_there = any(path.partition("/")[0] == name for path in scope[FILES])
            return name if is_there else ""  # only whether there is a hash can be known
        case ast.Call(ast.Name(name), arguments):
            return _FUNCTIONS[name[1:]](*(_known(_value(argument, scope)) for argument in arguments))
    raise Unknown


def _known(value: Any) -> Any:
    if isinstance(value, str) and "${{" in value:
        raise Unknown
    return value


def _member(owner: Any, key: Any) -> Any:
    if isinstance(owner, list):
        return owner[key]
    if not isinstance(owner, Mapping):
        return None
    for name, value in owner.items():
        if text_of(name).lower() == text_of(key).lower():
            return value
    if isinstance(owner, Partial):
        raise Unknown
    return None


def _comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two strings compare without case, and anything else as numbers."""
    if isinstance(left, str) and isinstance(right, str):
        return left.lower(), right.lower()
    return _number(left), _number(right)


def _number(value: Any) -> float:
    try:
        return float(value or 0)
    except (TypeError, ValueError):
        return math.nan


def _folded(value: Any) -> str:
    return text_of(value).lower()


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return _folded(part) in map(_folded, whole)
    return _folded(part) in _folded(whole)


def _format(template: str, *values: Any) -> str:
    def replace(match: re.Match[str]) -> str:
        return text_of(values[int(match[1])]) if match[1] else match[0][0]

    return re.sub(r"\{\{|\}\}|\{(\d+)\}", replace, template)


def _join(items: Any, separator: str = ",") -> str:
    return text_of(separator).join(map(text_of, items)) if isinstance(items, list) else text_of(items)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "contains": _contains,
    "startswith": lambda text, start: _folded(text).startswith(_folded(start)),
    "endswith": lambda text, end: _folded(text).endswith(_folded(end)),
    "format": _format,
    "join": _join,
    "fromjson": lambda text: json.loads(text_of(text)),
    "success": lambda: True,
    "always": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
}
