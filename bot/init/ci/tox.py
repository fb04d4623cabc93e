"""The environments that tox-gh-actions or tox-gh selects in CI, by variables that the sandbox lacks."""

import configparser
import re
from collections.abc import Iterator
from itertools import islice

from bot.init.ci.programs import Kind, kind_of_name

_MAX_ENVIRONMENTS = 4


def environments_for(tox_ini: str, python: str) -> str | None:
    """Return the test environments for this version of Python, as the value of `-e`."""
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_string(tox_ini)
    except configparser.Error:
        return None
    versions = config.get("gh-actions", "python", fallback="") or config.get("gh", "python", fallback="")
    factor = re.search(rf"(?m)^{re.escape(python)} *[:=] *(py[\d.]+|[\d.]+)\b", versions)
    if not factor:
        return None
    listed = config.get("tox", "envlist", fallback="") or config.get("tox", "env_list", fallback="")
    names = (name for pattern in re.findall(r"(?:\{[^}]*\}|[^\s,{])+", listed) for name in _expanded(pattern))
    tests = (
        name
        for name in islice(names, 10_000)
        if re.fullmatch(r"[\w.-]+", name)
        and factor[1] in name.split("-")
        and kind_of_name(name) not in (Kind.LINT, Kind.UNNEEDED)
    )
    return ",".join(islice(tests, _MAX_ENVIRONMENTS)) or factor[1]


def _expanded(pattern: str) -> Iterator[str]:
    """Yield `py311` and `py312` for `py{311,312}`."""
    group = re.search(r"\{([^}]*)\}", pattern)
    if not group:
        yield pattern
        return
    for choice in group[1].split(","):
        yield from _expanded(pattern[: group.start()] + choice.strip() + pattern[group.end() :])
