"""Finds the files that mention a name, without reading them all again for each name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from bot.proof.runners.text import mentions

_WORD = re.compile(r"\w+")


class Mentions:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self._paths: defaultdict[str, list[str]] = defaultdict(list)
        for path, text in texts.items():
            for word in set(_WORD.findall(text)):
                self._paths[word].append(path)

    def of(self, name: str) -> Iterator[str]:
        rarest = min((self._paths.get(word, []) for word in _WORD.findall(name)), key=len, default=[])
        return (path for path in rarest if mentions(self.texts[path], name))
