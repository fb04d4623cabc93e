"""Groups a script's steps into statements, so that each can be taken or left out by itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.lexer import Step, steps

_CONDITIONS = {"[", "[[", "test", "command", "which", "type", "hash", "grep"}


@dataclass(frozen=True)
class Statement:
    """A command, a pipeline, or a whole block such as `if ... fi`."""

    text: str
    commands: list[list[str]] = field(default_factory=list)  # each simple command's words, outermost first
    background: bool = False
    alternatives: bool = False  # has `||` outside any block
    simple: bool = False

    @property
    def is_one_command(self) -> bool:
        """Like `simple`, but its words may hold substitutions, as in `tox -e py$(echo 3.12 | tr -d .)`."""
        plain = steps(re.sub(r"\$\([^()]*\)", "_", self.text))
        return self.simple or (len(plain) == 1 and plain[0].simple)

    @property
    def needs_root(self) -> bool:
        return any(words[0] == "sudo" for words in self.commands)

    @property
    def chainable(self) -> str:
        """Return text that can follow `&&`: in `a && b || c`, a failure of `a` would run `c`."""
        return f"{{ {self.text}; }}" if self.alternatives else self.text


def statements(script: str) -> list[Statement]:
    """Split at each line end, `;` and `&&` outside a block. A list with `||` or a condition stays whole."""
    found, chain = [], []
    for step in steps(script):
        chain.append(step)
        if step.separator not in ("&&", "||"):
            whole = _joined(chain)
            if whole.alternatives or any(words[0] in _CONDITIONS for words in whole.commands[:1]):
                found.append(whole)
            else:
                found += (_joined([each]) for each in chain)
            chain = []
    return found


def _joined(chain: Sequence[Step]) -> Statement:
    *leading, last = chain
    background = last.separator == "&"
    text = "".join(f"{step.text} {step.separator} " for step in leading) + last.text + " &" * background
    commands = [each for step in chain for each in sorted(step.commands, key=lambda each: each.subshells)]
    return Statement(
        text,
        [each.words for each in commands if each.words],
        background=background or any(each.separator == "&" for each in commands),
        alternatives=any(step.separator == "||" for step in leading),
        simple=last.simple and not leading,
    )
