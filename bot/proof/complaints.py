"""Does a linter that fails on the base find anything new? Its output is all that can say."""

import re
from collections import Counter

from bot.proof.runs import Run
from sandbox.worker.output import is_cut

_ABOUT_A_FILE = re.compile(r"\w\.\w+[:(]\d|reformat|^--- ", re.MULTILINE)
_NUMBER = re.compile(r"\b\d[\d.]*(?:m?s)?\b")  # a line, a count or a time, and not the code `E501`


def finds_nothing_new(before: Run, after: Run) -> bool:
    """Whether both runs fail by complaining of files, and the second prints no line that the first lacks.

    A linter that prints only a count, or stops on its own settings, has not said what it found.
    """
    if not before.status or before.status != after.status or before.crash or after.crash:
        return False
    if is_cut(before.output) or is_cut(after.output) or not _ABOUT_A_FILE.search(after.output):
        return False
    return _lines(after) <= _lines(before)


def _lines(run: Run) -> Counter[str]:
    return Counter("".join(_NUMBER.sub("", line).split()) for line in run.output.splitlines())
