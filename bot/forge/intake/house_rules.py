"""Checks the inputs that name and label a pull request, before any money is spent."""

import re
from typing import Annotated

from pydantic import AfterValidator

from bot.typed import Items, Lines

_BRANCH_PREFIX = re.compile(r"(?!refs/)(?:\w[\w.-]*(?<!\.lock)/)*(?:\w[\w.-]*)?", re.ASCII)
_TRAILER = re.compile(r"[A-Za-z][A-Za-z0-9-]*: +\S.*")
_REVIEWER = re.compile(r"[\w-]+(?:/[\w.-]+|\[bot\])?", re.ASCII)
_MAX_PREFIX = 50


def _branch_prefix(prefix: str) -> str:
    if not _BRANCH_PREFIX.fullmatch(prefix) or ".." in prefix or len(prefix) > _MAX_PREFIX:
        raise ValueError(f"expected up to {_MAX_PREFIX} characters that start a branch's name, such as bot/")
    return f"{prefix}-" if prefix[-1:].isalnum() else prefix


def _title_prefix(prefix: str) -> str:
    if not prefix.isprintable() or len(prefix) > _MAX_PREFIX:
        raise ValueError(f"expected one line of up to {_MAX_PREFIX} characters")
    return f"{prefix} "  # inputs arrive without their outer blanks


def _trailers(lines: tuple[str, ...]) -> tuple[str, ...]:
    for line in lines:
        if not _TRAILER.fullmatch(line):
            raise ValueError("expected `Name: value` on each line")
        if line.lower().startswith("glovebox-"):
            raise ValueError("names that start with Glovebox- are Glovebox's own")
    return lines


def _reviewers(typed: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.removeprefix("@") for item in typed for name in item.split()))
    if not all(map(_REVIEWER.fullmatch, names)):
        raise ValueError("expected logins, or teams as ORG/TEAM")
    return names


BranchPrefix = Annotated[str, AfterValidator(_branch_prefix)]
TitlePrefix = Annotated[str, AfterValidator(_title_prefix)]
Trailers = Annotated[Lines, AfterValidator(_trailers)]
Reviewers = Annotated[Items, AfterValidator(_reviewers)]
