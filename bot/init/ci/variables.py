"""How CI's scripts name a variable, and the top of the repository."""

import re
from collections.abc import Mapping

WORKSPACE = "${{ github.workspace }}"
TOP = r"\$(?:\{?GITHUB_WORKSPACE\}?|\{\{ *github\.workspace *\}\})"  # either way to write it

# `$A`, `${A}`, `${A:-default}`, and `${A//./}`, which makes tox's `312` of `3.12`.
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?:(?P<if_empty>:)?-(?P<default>[^}]*)|(?P<dots>//?)\./?)?\})")
_ASSIGNED = re.compile(r"""(?<!echo )(?<!["'\w])(\w+)\+?=""")
MAY_DO_ANYTHING = re.compile(r"(?m)(^|[;&|]\s*|then )\s*(source|\.|eval|read|for|unset|exit)\s")


def unchanged_in(script: str, env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables whose values are known, and that the script leaves as they are."""
    if MAY_DO_ANYTHING.search(script):
        return {}
    assigned = _ASSIGNED.findall(script)
    return {name: value for name, value in env.items() if "${{" not in value and name not in assigned}


def names_in(text: str) -> list[str]:
    """Return the variables that the text reads."""
    return re.findall(r"\$\{?(\w+)", text)


def expand(text: str, known: Mapping[str, str], *, others_are_unset: bool = False) -> str:
    """Fill in each known variable. Any other stays as it is, unless it is taken to be unset."""

    def filled(found: re.Match[str]) -> str:
        value = known.get(found[1] or found[2])
        if value is None:
            return (found["default"] or "") if others_are_unset else found[0]
        if found["dots"]:
            return value.replace(".", "", -1 if found["dots"] == "//" else 1)
        return found["default"] if found["if_empty"] and not value else value

    return _VARIABLE.sub(filled, text)
