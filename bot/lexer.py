"""Reads shell text: enough of Bash's grammar to find its commands, their words, and its top-level steps.

`shlex` knows neither substitutions nor here-documents, and a full parser rejects what it does not know.
This one reads any text in one pass and expands nothing: a substitution becomes `$_` in its word.
"""

import re
from dataclasses import dataclass, field

MAX_DEPTH = 20

_BLANK = re.compile(r"(?:[ \t\r]|\\\n|#[^\n]*+)+")
_REDIRECTION = re.compile(r"\d{0,3}(<<<|<<-?|[<>]&|<>|>[>|]?|<)(?!\()|&(>>?)")
_SEPARATOR = re.compile(r";;&?|;&|&&|\|\||\|&|[;&|()\n]")
_LITERAL = re.compile(r"""[^ \t\r\n;&|()<>'"\\$`]++""")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*)'?", re.DOTALL)
_PARAMETER = re.compile(r"\$\{[^{}`(]*+\}|\$\{\{(?>'[^'\n]*+'|[^{}\n])*+\}\}")  # or a workflow's expression
# Parentheses and bars that start no command: arithmetic, a conditional, an array.
_ARITHMETIC = re.compile(r"\$?\(\((?:[^()`]|(?<!\$)\([^()`]*+\))*\)\)")
_CONDITIONAL = re.compile(r"\[\[\s(?:(?!\$\(|`|\[\[\s).)*?\s\]\]")
_ARRAY = re.compile(r"(?<==)\([^()`]*+\)")
_FUNCTION = re.compile(r"\(\s*+\)")
_KEYWORDS = frozenset(("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}"))
_OPENERS = frozenset(("if", "while", "until", "for", "select", "case", "{"))
_CLOSERS = frozenset(("fi", "done", "esac", "}"))


class TooDeep(Exception):
    """Commands are nested beyond any ordinary use."""


@dataclass
class Simple:
    """One simple command, its quotes removed."""

    words: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # the targets of its redirections
    stdin: str = ""  # a here-document or a here-string
    separator: str = ""  # what follows it, such as `&&` or `|`
    subshells: int = 0  # how many enclose it
    keywords: list[str] = field(default_factory=list)  # those before it, such as `then`


@dataclass(frozen=True)
class Step:
    """A command, a pipeline or a whole block, at the top level of a script."""

    text: str  # without comments; on one line, unless it holds a here-document or a quoted line break
    commands: list[Simple]  # without those in quoted substitutions
    separator: str

    @property
    def simple(self) -> bool:
        """Whether it is one command, outside any block."""
        return [(each.subshells, each.keywords) for each in self.commands] == [(0, [])]


def split(script: str, depth: int = 0) -> list[Simple]:
    """Return every simple command in the script, including those in substitutions."""
    lexer = _Lexer(script)
    lexer.script(depth)
    return lexer.found


def steps(script: str) -> list[Step]:
    """Split at each line end, `;`, `&`, `&&` and `||` outside a block. Too deep a script is one step."""
    lexer = _Lexer(script)
    try:
        lexer.script(0)
    except TooDeep:
        return [Step(script.strip(), [], "")]
    lexer.end_step(len(script), "")
    return lexer.steps


def commands(script: str) -> list[Simple]:
    """Return the commands of the script's steps."""
    return [command for step in steps(script) for command in step.commands]


class _Lexer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.found: list[Simple] = []
        self.steps: list[Step] = []
        self._documents: list[tuple[Simple, str, bool]] = []  # unread: command, delimiter, expands
        self._commands: list[Simple] = []  # of the current step
        self._pieces: list[str] = []  # of its text, as far as `_copied`
        self._copied = 0

    def end_step(self, end: int, separator: str) -> None:
        self._rewrite(end, "")
        if text := "".join(self._pieces).strip():
            self.steps.append(Step(text, self._commands, separator))
        self._commands, self._pieces = [], []

    def _rewrite(self, start: int, new: str) -> None:
        """In the step's text, replace what was read since `start`."""
        if kept := self.text[self._copied : start]:
            self._pieces.append(kept)
        if new.strip() or (new and self._pieces[-1:] not in ([" "], ["; "])):
            self._pieces.append(new)
        self._copied = self.position

    def _blank(self) -> bool:
        if blank := self._take(_BLANK):
            self._rewrite(blank.start(), " ")
        return bool(blank)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def _skip(self, literal: str) -> bool:
        if found := self.text.startswith(literal, self.position):
            self.position += len(literal)
        return found

    def _until(self, end: str) -> str:
        stop = self.text.find(end, self.position)
        if stop < 0:
            stop = len(self.text)
        taken, self.position = self.text[self.position : stop], stop + len(end)
        return taken

    def script(self, depth: int, enclosed: bool = False) -> None:
        """Read to the end of the text or, if `enclosed`, to the closing parenthesis."""
        if depth > MAX_DEPTH:
            raise TooDeep
        in_array = self.text.endswith("=(", 0, self.position)
        in_pattern = False  # of a `case`
        blocks, separator = 0, ""
        while self.position < len(self.text):
            after_subshell, command = separator == "(", self._command(depth)
            separator, end = command.separator, self.position - len(command.separator)
            leading = [*command.keywords, *command.words[:1]]
            if not in_pattern or leading == ["esac"]:
                blocks += sum((word in _OPENERS) - (word in _CLOSERS) for word in leading)
            is_whole = any((command.words, command.files, after_subshell, _CLOSERS.intersection(leading)))
            in_pattern = (in_pattern or command.words[:1] == ["case"]) and command.words != ["esac"]
            if in_pattern:
                in_pattern, is_whole = separator != ")", False
            else:
                self._record(command)
                if separator == ")" and enclosed:
                    return
                if separator == "(":
                    self.script(depth + 1, enclosed=True)
                in_pattern = separator.startswith((";;", ";&"))
            if separator == "\n" and self._documents:
                self._read_documents(depth)
                end = self.position
            elif separator == "\n":
                self._rewrite(end, "; " if is_whole and not in_array and (enclosed or blocks > 0) else " ")
            ends = separator in ("\n", ";", "&", "&&", "||") and is_whole
            if ends and not (enclosed or blocks > 0 or self._documents):
                self.end_step(end, separator)

    def _record(self, command: Simple) -> None:
        if command.words or command.files:
            self.found.append(command)
            self._commands.append(command)
        elif command.separator == "&&" and self.found:  # it follows the block that this one closes
            self.found[-1].separator = "&&"

    def _command(self, depth: int) -> Simple:
        command = Simple(subshells=depth)
        while self._blank() or self.position < len(self.text):
            if self._take(_FUNCTION):
                self._define(command)
            elif opaque := self._take(_ARITHMETIC) or self._take(_CONDITIONAL):
                command.words.append(opaque[0][:2])
            elif redirection := self._take(_REDIRECTION):
                self._redirect(command, redirection[1] or redirection[2], depth)
            elif separator := self._take(_SEPARATOR):
                command.separator = separator[0]
                break
            elif self.position < len(self.text):
                word = self._word(depth)
                if command.words[:1] == ["function"]:
                    self._define(command)
                elif command.words or word not in _KEYWORDS:
                    command.words.append(word)
                else:
                    command.keywords.append(word)
        return command

    def _define(self, command: Simple) -> None:
        """A function's name is no command, but a step that defines one does more than its body would."""
        command.words.clear()
        self._commands.append(Simple(["function"]))

    def _redirect(self, command: Simple, operator: str, depth: int) -> None:
        self._blank()
        start = self.position
        target = self._word(depth)
        if operator == "<<<":
            command.stdin = target
        elif operator.startswith("<<"):
            self._documents.append((command, target, target == self.text[start : self.position]))
        else:
            command.files.append(target)

    def _read_documents(self, depth: int) -> None:
        for command, delimiter, expands in self._documents:
            end = re.compile(rf"^\t*{re.escape(delimiter)}$\n?|\Z", re.MULTILINE).search(
                self.text, self.position
            )
            assert end
            command.stdin, self.position = self.text[self.position : end.start()], end.end()
            if expands:
                inner = _Lexer(command.stdin)
                inner._quoted(depth, end="")
                self.found += inner.found
        self._documents.clear()

    def _word(self, depth: int) -> str:
        parts = []
        while self.position < len(self.text):
            if literal := self._take(_LITERAL):
                parts.append(literal[0])
            elif array := self._take(_ARRAY):
                lines = (re.sub(r"(^|\s)#.*", "", line).strip(" \t\\") for line in array[0].splitlines())
                self._rewrite(array.start(), " ".join(lines))
                parts.append(array[0])
            elif self._skip("'"):
                parts.append(self._until("'"))
            elif ansi := self._take(_ANSI_QUOTED):
                parts.append(ansi[1])
            elif self._skip('"'):
                outside = len(self._commands)
                parts.append(self._quoted(depth, end='"'))
                del self._commands[outside:]
            elif self._skip("<(") or self._skip(">("):
                self.script(depth + 1, enclosed=True)
                parts.append("$_")
            elif self.text[self.position] in "\\$`":
                parts.append(self._character(depth))
            else:
                break
        return "".join(parts)

    def _quoted(self, depth: int, end: str) -> str:
        parts = []
        while self.position < len(self.text) and not (end and self._skip(end)):
            parts.append(self._character(depth))
        return "".join(parts)

    def _character(self, depth: int) -> str:
        """Read the next character, or the escape or expansion that it starts."""
        if self.text[self.position] in "$`":
            if opaque := self._take(_PARAMETER) or self._take(_ARITHMETIC):
                return opaque[0]
            if self._skip("$("):
                self.script(depth + 1, enclosed=True)
                return "$_"
            if self._skip("`"):
                self.found += split(self._until("`"), depth + 1)
                return "$_"
        if self._skip("\\\n"):
            self._rewrite(self.position - 2, "")
            return ""
        self._skip("\\")
        self.position += 1
        return self.text[self.position - 1 : self.position]
