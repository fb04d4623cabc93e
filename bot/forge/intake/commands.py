"""Finds a command in a comment: at the start of a line that is not a quotation or code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from bot.forge.intake import mail

USAGE = {
    "fix": ("[instructions]", "Change the code, test the change, and open or update a pull request."),
    "plan": ("[instructions]", "Read the code and answer here. Nothing is changed."),
    "reproduce": (
        "[version]",
        "Show this issue's bug with a test, and find the commit that caused or fixed it. Nothing is pushed.",
    ),
    "prove": ("", "Judge this pull request by its tests, with no model. Nothing is pushed."),
    "continue": (
        "[answer]",
        "Resume from the last run's patch and notes, after a question, a limit or a stop.",
    ),
    "approve": ("HASH", "Test the held patch with that hash, and publish it."),
    "stop": ("", "End the run on this thread."),
    "help": ("", "Show this list."),
}

_BLANKS = " \t\u00a0\u202f\u3000\u200b\ufeff"
_FENCE = re.compile(r"(?:[-*+] +|\d+[.)] +)?(`{3,}(?!`)(?!.*`)|~{3,})")
_HTML_BLOCK = re.compile(r"<(pre|code|blockquote)[\s>]", re.IGNORECASE)
_SPAN_OR_COMMENT = re.compile(
    r"(?<!`)(`+)(?!`)(?:(?!\n\n).){1,2000}?(?<!`)\1(?!`)|<!--.*?(?:-->|\Z)", re.DOTALL
)


@dataclass(frozen=True)
class Command:
    name: str  # in lower case; not in USAGE if it was mistyped
    words: str  # the rest of the comment, without what it quotes
    mail_cut: bool = field(default=False, compare=False)  # an e-mail's history or signature was cut off


def parse(body: str | None, prefix: str) -> Command | None:
    pattern = re.compile(
        rf"^[{_BLANKS}]*{re.escape(prefix)}(?:[:,]?[{_BLANKS}]+|$)([^\s.,:;!?]*)[.,:;!?]*(?=\s|$)[{_BLANKS}]*",
        re.IGNORECASE | re.MULTILINE,
    )
    blocks, mail_cut = _blocks(re.sub(r"\r\n?", "\n", body or "").split("\n"))
    for index, (text, is_prose) in enumerate(blocks):
        searchable = _SPAN_OR_COMMENT.sub(lambda span: "`" * len(span[0]), text) if is_prose else ""
        if match := pattern.search(searchable):
            blocks[index] = (text[: match.start()] + text[match.end() :], True)
            words = "\n".join(_uncommented(text) if prose else text for text, prose in blocks)
            return Command(match[1].lower() or "help", words.strip(_BLANKS + "\n"), mail_cut)
    return None


def help_text(prefix: str) -> str:
    rows = (f"| `{f'{prefix} {name} {takes}'.strip()}` | {does} |" for name, (takes, does) in USAGE.items())
    return "\n".join(["| Command | What it does |", "|---|---|", *rows])


def _uncommented(prose: str) -> str:
    """Remove HTML comments. They hold an issue template's hints, not the writer's words."""
    return _SPAN_OR_COMMENT.sub(lambda match: match[0] if match[1] else "", prose)


def _blocks(lines: list[str]) -> tuple[list[tuple[str, bool]], bool]:
    """Return the unquoted blocks, with True for prose or False for code, and whether a mail's end was cut."""
    blocks: list[tuple[str, bool]] = []
    prose: list[str] = []
    rest = enumerate(lines)
    for number, line in rest:
        text = line.strip(_BLANKS)
        if mail.ends_reply(lines, number):
            return [*blocks, ("\n".join(prose), True)], True
        if text.startswith(">"):
            continue
        in_paragraph = bool(prose and prose[-1].strip())
        if fence := _FENCE.match(text):
            code = _through(rest, line, rf"^\s*{fence[1]}{fence[1][0]}*\s*$", closes_itself=False)
        elif tag := _HTML_BLOCK.match(text):
            code = _through(rest, line, rf"(?i)</{tag[1]}>", closes_itself=True)
            code = "" if tag[1].lower() == "blockquote" else code
        elif text and line.expandtabs(4).startswith("    ") and not in_paragraph:
            code = line
        elif text.startswith("<!--"):
            prose += _through(rest, line, "-->", closes_itself=True).split("\n")
            continue
        else:
            prose.append(line)
            continue
        if prose:
            blocks.append(("\n".join(prose), True))
        blocks.append((code, False))
        prose = []
    return [*blocks, ("\n".join(prose), True)], False


def _through(rest: Iterator[tuple[int, str]], first: str, end: str, closes_itself: bool) -> str:
    """Return `first` and the lines after it, up to and including the one that matches `end`."""
    taken = [first]
    if not (closes_itself and re.search(end, first)):
        for _, line in rest:
            taken.append(line)
            if re.search(end, line):
                break
    return "\n".join(taken)
