"""Disable phrases that make GitHub, its runner or a bot act. The text still looks the same."""

import re

BREAK = "\u200b"  # a zero-width space

_INSERTED_BREAK = re.compile(rf"(?<=[@/<\[A-Za-z]){BREAK}")
_MENTION = re.compile(r"@(?<![A-Za-z0-9]@)(?=[A-Za-z0-9])")
_SLASH_COMMAND = re.compile(r"^([^\S\n]*+/)(?=[A-Za-z-]++(?:\s|$))", re.MULTILINE)
_REFERENCE = r"[#]\d|gh-\d|[\w.\\-]{1,100}+/[\w.\\-]{1,200}+[#]\d|https?:\S{0,300}?/(?:issues|pull)/\d"
_CLOSING = re.compile(
    r"(?<![a-z0-9])(?:c(?=lose[sd]?GAP)|f(?=ix(?:e[sd])?GAP)|r(?=esolve[sd]?GAP))".replace(
        "GAP", rf"[^a-z0-9#]*+(?:{_REFERENCE})"
    ),
    re.IGNORECASE,
)
_MARKER = re.compile(r"<(?=!--\s*+/?glovebox)", re.IGNORECASE)
_SKIP_CI = re.compile(r"\[(?=(?:skip[ -](?:ci|actions)|(?:ci|actions) skip|no ci)\\?\])", re.IGNORECASE)
_TRAILER = re.compile(
    r"^([^\S\n]*+(?:glovebox-[a-z-]+|[a-z-]+-by|skip-checks|on-behalf-of))(?=[^\S\n]*+:)",
    re.IGNORECASE | re.MULTILINE,
)
_COMMANDS = (
    "error|warning|notice|debug|group|endgroup|echo|stop-commands|save-state|(?:add|set|remove)-[a-z]+"
)
_NAMED_COMMAND = re.compile(rf":(?<![\w>]:)(?=:(?:{_COMMANDS})(?:::| ))", re.IGNORECASE)
_ANY_COMMAND = re.compile(rf"^([^\S\n]*+:)(?=[{BREAK}]*+:)", re.MULTILINE)


def without_breaks(text: str) -> str:
    """Remove the zero-width spaces that the functions below insert, for a place where nothing can act."""
    return _INSERTED_BREAK.sub("", text)


def without_mentions(prose: str) -> str:
    """Disable @mentions. Not for code, where GitHub sees none and `@decorator` must stay copyable."""
    return _MENTION.sub(f"@{BREAK}", prose)


def without_slash_commands(prose: str) -> str:
    """Disable slash commands. In a comment posted with a person's token they would have their rights."""
    return _SLASH_COMMAND.sub(rf"\1{BREAK}", prose)


def without_directives(text: str) -> str:
    """Disable closing keywords, markers, CI skips, trailers and runner commands.

    This applies to code too: a squash merge turns a pull request's body into a plain commit message.
    """
    for pattern in (_CLOSING, _MARKER, _SKIP_CI, _TRAILER):
        text = pattern.sub(rf"\g<0>{BREAK}", text)
    return without_named_commands(text)


def without_named_commands(text: str) -> str:
    """Disable the runner's known commands, wherever they are in a line."""
    # A real space, as a culture-aware comparison in the runner would pass over an invisible one.
    return _NAMED_COMMAND.sub(": ", text).replace("##[", "## [")


def without_log_commands(text: str) -> str:
    """Disable lines that start with `::`, which the runner reads as commands."""
    return _ANY_COMMAND.sub(r"\1 ", text)
