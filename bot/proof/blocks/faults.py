"""The small faults: negate a condition, move a boundary, drop a statement.

Constants, messages, logging and the release of resources are left alone: tests rarely need to notice those.
"""

import re
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from bot.proof.blocks import syntax
from bot.proof.blocks.model import Block, Edit, Fault
from bot.proof.blocks.syntax import span

_BRANCHES = ("if_statement", "if_expression", "elif_clause", "ternary_expression", "conditional_expression")
_COMPARISONS = ("binary_expression", "comparison_operator")
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_DROPPED = (
    *("expression_statement", "assignment_statement", "inc_statement", "dec_statement", "delete_statement"),
    *("raise_statement", "throw_statement", "break_statement", "continue_statement"),
)
_QUIET = re.compile(
    r"[{\s]*(?:\w+(?:\.|::|->))*?_?(?:log|logger|logging|console|warnings|tracing|System\.(?:out|err))\b"
    r"|[{\s]*(?:\w+(?:\.|::|->))*(?:e?print\w*|perror|debug\w*|trace|warn\w*|\w*assert\w*|unreachable"
    r"|\w*free|close|flush|reserve|grow|drop|\(void\))(?![\w.])(?!\s*=)",
    re.IGNORECASE,
)
_NEW_VARIABLE = re.compile(r"([\w, ()]+?)\s*(?::[^=]+)?=(?!=)")
_SHOWN = 60  # characters of code in a sentence


def at(
    node: SgNode, statement: SgNode, function: SgNode, block: Block, language: str, changed: Sequence[int]
) -> Iterator[Fault]:
    """Yield the faults at one changed node of a statement."""
    kind, parent = node.kind(), node.parent()
    is_boundary = kind in _BOUNDARIES and parent is not None and parent.kind() in _COMPARISONS
    is_statement = kind in _DROPPED and span(node) == span(statement)
    if not (kind in _BRANCHES or is_boundary or is_statement) or _is_quiet(statement):
        return
    if is_boundary and parent and not _is_clamp(parent, statement):
        (start, end), first = span(node), span(parent)[0]
        moved = parent.text()[: start - first] + _BOUNDARIES[kind] + parent.text()[end - first :]
        what = f"{quoted(parent.text())} becomes {quoted(moved)}"
        yield Fault(block, "boundary", Edit(start, end, _BOUNDARIES[kind]), what)
    condition = node.field("condition") if kind in _BRANCHES else None
    if (
        condition
        and "let_" not in condition.kind()
        and not set(syntax.lines_of(condition)).isdisjoint(changed)
    ):
        negated = f"not ({condition.text()})" if language == "python" else f"(!({condition.text()}))"
        if language == "rust":  # which warns of the outer brackets
            negated = negated[1:-1]
        what = f"the condition {quoted(condition.text())} is negated"
        yield Fault(block, "negate", Edit(*span(condition), negated), what)
    if is_statement and _can_drop(node, function, language):
        edit = Edit(*span(node), _dropped(node.text(), language))
        yield Fault(block, "drop", edit, f"{quoted(node.text())} is dropped")


def quoted(code: str) -> str:
    words = " ".join(code.replace("`", "'").split())
    return f"`{words if len(words) <= _SHOWN else words[: _SHOWN - 1] + '…'}`"


def _is_quiet(statement: SgNode) -> bool:
    """Whether the statement, or all that it guards, only logs, asserts or releases."""
    body = None if statement.field("alternative") else statement.field("consequence")
    while body and body.kind().endswith(("block", "list", "compound_statement")):
        inner = [each for each in body.named_children() if not syntax.is_comment(each)]
        body = inner[0] if len(inner) == 1 else None
    return bool(_QUIET.match((body or statement).text()))


def _is_clamp(comparison: SgNode, statement: SgNode) -> bool:
    """Whether it picks the larger or the smaller of two values, so that equal ones give the same result."""
    sides = [re.escape(each.text()) for each in comparison.named_children()]
    one, other = sides[0], sides[-1]
    either = rf"(?:{one}|{other})"
    picks = rf"{one}\s*=\s*{other}(?![\w.])|{other}\s*=\s*{one}(?![\w.])|\?\s*{either}\s*:\s*{either}"
    return bool(re.search(rf"{picks}|\breturn {either}\s*(?:[;}}]|$)", statement.text(), re.MULTILINE))


def _can_drop(statement: SgNode, function: SgNode, language: str) -> bool:
    text = statement.text()
    if language == "rust":  # where a branch, a loop and `return` are expressions too
        return text.endswith(";") and not re.match(r"(?:return|if|match|for|while|loop|unsafe)\b", text)
    if language == "python" and (assigned := _NEW_VARIABLE.match(text)):  # any use would fail at once
        earlier = function.text()[: span(statement)[0] - span(function)[0]]
        return all(re.search(rf"\b{name}\b", earlier) for name in re.findall(r"\w+", assigned[1]))
    return not text.startswith("super(") or language == "python"


def _dropped(text: str, language: str) -> str:
    """The statement stays in the text, so that no compiler finds an unused variable or import."""
    if language == "python":
        return "pass"
    if language in ("go", "rust"):
        return f"if false {{ {text} }}"
    return f"{{ if ({'false' if language == 'java' else 0}) {{ {text} }} }}"
