"""Splitting a shell script into statements, so that each can be taken or left out by itself."""

import re
import shlex
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""(?P<blank>(?:[ \t]|\\\n)+)
    | (?P<comment>\#.*)
    | (?P<document><<-?[ \t]*['"]?(?P<end>\w+)['"]?(?P<rest>.*)\n(?:.*\n)*?[ \t]*(?P=end)[ \t]*$)
    | (?P<array>\w+\+?=\((?:'[^']*' | "[^"]*" | [^()'"])*\))
    | (?P<word>(?:\$\{\{.*?\}\} | '[^']*' | "(?:\\[\s\S]|[^"\\])*" | `[^`]*` | \\[\s\S]
        | [<>]& | &> | <<< | (?!<<)[^\s;&|()])+)
    | (?P<operator>&& | \|\| | ;; | \|& | [\s\S])""",
    re.VERBOSE | re.MULTILINE,
)
_CLOSERS = {"if": "fi", "for": "done", "while": "done", "until": "done", "case": "esac", "{": "}"}
_BEFORE_A_COMMAND = {"if", "while", "until", "then", "do", "else", "elif", "{", "!"}
_CONTINUED = {"&&", "||", "|", "|&"}
_NO_SEMICOLON_AFTER = {*_CONTINUED, *_BEFORE_A_COMMAND, "in", ";", ";;", "(", "&"}
_CONDITIONS = {"[", "[[", "test", "command", "which", "type", "hash", "grep"}


@dataclass
class Statement:
    """A command, a pipeline, or a whole block such as `if ... fi`."""

    text: str = ""  # without comments; on one line, unless it holds a here-document or a quoted line break
    commands: list[list[str]] = field(default_factory=list)  # each simple command's words, unquoted
    background: bool = False
    alternatives: bool = False  # has `||` outside any block

    @property
    def chainable(self) -> str:
        """Return text that can follow `&&`: in `a && b || c`, a failure of `a` would run `c`."""
        return f"{{ {self.text}; }}" if self.alternatives else self.text

    @property
    def simple(self) -> bool:
        return len(self.commands) == 1 and not self.text.startswith(("(", *(f"{w} " for w in _CLOSERS)))


def statements(script: str) -> list[Statement]:
    """Split at each line end, `;` and `&&` outside a block. A list with `||` or a condition stays whole."""
    splitter = _Splitter()
    for token in _TOKEN.finditer(f"{script}\n"):
        match token.lastgroup:
            case "blank":
                splitter.current.text += " "
            case "word":
                splitter.word(token[0])
            case "array":
                lines = (re.sub(r"(^|\s)#.*", "", line).strip(" \t\\") for line in token[0].splitlines())
                splitter.word(" ".join(lines))
            case "document":
                splitter.current.text += token[0] + "\n"
            case "operator":
                splitter.operator(token[0])
    splitter.end_list()
    return splitter.done


class _Splitter:
    def __init__(self) -> None:
        self.done: list[Statement] = []
        self.current = Statement()
        self._list: list[Statement] = []  # joined by `&&`, and not yet ended
        self._open: list[str] = []  # the word that closes each open block
        self._at_command, self._has_or, self._last = True, False, ";"

    def word(self, text: str) -> None:
        self.current.text += text.replace("\\\n", "")
        self._last = text if self._at_command or text == "in" else ""
        if not self._at_command:
            self.current.commands[-1].append(_unquoted(text))
            return
        if text in _CLOSERS:
            self._open.append(_CLOSERS[text])
        if self._open[-1:] == [text]:
            self._open.pop()
        elif text not in _BEFORE_A_COMMAND:
            self.current.commands.append([_unquoted(text)])
            self._at_command = False

    def operator(self, text: str) -> None:
        last, self._last, self._at_command = self._last, text, True
        self.current.background |= text == "&"
        if text == "\n" and last in _NO_SEMICOLON_AFTER:
            self._last = last
            self.current.text += " "
        elif self._open or text not in ("\n", ";", "&&", "&"):
            self._inner_operator(text)
        elif text == "&&":
            self._list.append(self.current)
            self.current = Statement()
        else:
            self.current.text += text.strip("\n;")
            self.end_list()

    def _inner_operator(self, text: str) -> None:
        self._has_or |= text == "||" and not self._open
        if text == "(":
            self._open.append(")")
        elif self._open[-1:] == [text]:
            self._open.pop()
        elif text == ")":  # a pattern of `case`, after which a command starts
            self._last = "("
        if text == "\n" and self.current.text.endswith("\n"):  # after a here-document
            return
        if text == ";;":
            self.current.text = self.current.text.rstrip("; ")
        if text == "\n":
            self._last = ";"
        self.current.text += text.replace("\n", "; ")

    def end_list(self) -> None:
        parts = [part for part in (*self._list, self.current) if part.commands]
        for part in parts:
            part.text = part.text.strip()
        if parts and (self._has_or or parts[0].commands[0][0] in _CONDITIONS):
            text = " && ".join(part.text for part in parts)
            commands = [command for part in parts for command in part.commands]
            parts = [Statement(text, commands, self.current.background, self._has_or)]
        self.done += parts
        self.current, self._list, self._has_or, self._last = Statement(), [], False, ";"


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word.replace("\\\n", "")))
    except ValueError:
        return word
