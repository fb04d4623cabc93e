"""Where the manual explains an outcome, a rule or a finding."""

from urllib.parse import quote

_DOCS = "https://github.com/glovebox-dev/glovebox/blob/v1/docs"


def address(id: str) -> str:
    """Return the address of the id's one entry. A test checks that each exists."""
    is_guards = "." in id and not id.startswith("proof.")
    return f"{_DOCS}/{'security' if is_guards else 'verdicts'}.md#{quote(id, safe='')}"
