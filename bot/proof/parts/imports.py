"""Whether a source file is imported by others, as far as their import statements say."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from bot.proof.parts.comments import without_comments


def name_of(path: str) -> str:
    """Return the word by which a file is imported. Go imports its folder."""
    file = PurePosixPath(path)
    return file.parent.name if path.endswith(".go") and file.parent.name else file.stem


def is_imported(path: str, texts: Mapping[str, str]) -> bool:
    name = re.escape(name_of(path))
    statement = re.compile(
        rf'"[\w./-]*/{name}"'
        if path.endswith(".go")
        else rf"\b(?:import|from|require(?:_relative)?)\b.*\b{name}\b"
    )
    mentioning = (other for other, text in texts.items() if other != path and statement.search(text))
    return any(statement.search(without_comments(other, texts[other])) for other in mentioning)
