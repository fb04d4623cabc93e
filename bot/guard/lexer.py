"""Enough of Bash's grammar to tell a command's words from quoted text, comments and here-documents.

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
_PARAMETER = re.compile(r"\$\{[^{}`(]*+\}")
# Parentheses and bars that start no command: arithmetic, a conditional, an array.
_ARITHMETIC = re.compile(r"\$?\(\((?:[^()`]|(?<!\$)\([^()`]*+\))*\)\)")
_CONDITIONAL = re.compile(r"\[\[\s(?:(?!\$\(|`|\[\[\s).)*?\s\]\]")
_ARRAY = re.compile(r"(?<==)\([^()`]*+\)")
_FUNCTION = re.compile(r"\(\s*+\)")
_KEYWORDS = frozenset(("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}"))


class TooDeep(Exception):
    """Commands are nested beyond any ordinary use."""


@dataclass
class Simple:
    """One simple command, its quotes removed."""

    words: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # the targets of its redirections
    stdin: str = ""  # a here-document or a here-string
    piped: bool = False  # into the next command
    subshells: int = 0  # how many enclose it


def split(script: str, depth: int = 0) -> list[Simple]:
    """Return every simple command in the script, including those in substitutions."""
    lexer = _Lexer(script)
    lexer.script(depth)
    return lexer.found


class _Lexer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.found: list[Simple] = []
        self._documents: list[tuple[Simple, str, bool]] = []  # unread: command, delimiter, expands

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
        in_pattern = False  # of a `case`
        while self.position < len(self.text):
            command, separator = self._command(depth)
            in_pattern = (in_pattern or command.words[:1] == ["case"]) and command.words != ["esac"]
            if in_pattern:
                in_pattern = separator != ")"
            else:
                if command.words or command.files:
                    self.found.append(command)
                if separator == ")" and enclosed:
                    return
                if separator == "(":
                    self.script(depth + 1, enclosed=True)
                in_pattern = separator.startswith((";;", ";&"))
            if separator == "\n":
                self._read_documents(depth)

    def _command(self, depth: int) -> tuple[Simple, str]:
        command = Simple(subshells=depth)
        while self._take(_BLANK) or self.position < len(self.text):
            if self._take(_FUNCTION):
                command.words.clear()
            elif opaque := self._take(_ARITHMETIC) or self._take(_CONDITIONAL):
                command.words.append(opaque[0][:2])
            elif redirection := self._take(_REDIRECTION):
                self._redirect(command, redirection[1] or redirection[2], depth)
            elif separator := self._take(_SEPARATOR):
                command.piped = separator[0] in ("|", "|&")
                return command, separator[0]
            elif self.position < len(self.text):
                word = self._word(depth)
                if command.words[:1] == ["function"]:
                    command.words.clear()
                elif command.words or word not in _KEYWORDS:
                    command.words.append(word)
        return command, ""

    def _redirect(self, command: Simple, operator: str, depth: int) -> None:
        self._take(_BLANK)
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
            end = re.compile(rf"^\t*{re.escape(delimiter)}$|\Z", re.MULTILINE).search(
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
            if literal := self._take(_LITERAL) or self._take(_ARRAY):
                parts.append(literal[0])
            elif self._skip("'"):
                parts.append(self._until("'"))
            elif ansi := self._take(_ANSI_QUOTED):
                parts.append(ansi[1])
            elif self._skip('"'):
                parts.append(self._quoted(depth, end='"'))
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
        escaped = self._skip("\\")
        self.position += 1
        character = self.text[self.position - 1 : self.position]
        return "" if escaped and character == "\n" else character
