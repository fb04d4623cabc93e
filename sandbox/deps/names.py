"""Lists of file names, as one test of a path."""

import re


class Names:
    """Globs for the last parts of a path, such as `*.so` and `.yarn/cache`."""

    def __init__(self, globs: str) -> None:
        self._whole = _pattern(globs.split())
        self._last = _pattern([glob.rpartition("/")[2] for glob in globs.split()])

    def match(self, path: str) -> bool:
        # The name alone rules out nearly every path, and is far quicker to check.
        if not self._last.fullmatch(path, path.rfind("/") + 1):
            return False
        parts = path.split("/")
        return any(self._whole.fullmatch("/".join(parts[start:])) for start in range(len(parts)))


def _pattern(globs: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(re.escape(glob).replace(r"\*", "[^/]*") for glob in globs))
