"""Does a linter that fails on the base find anything new? Its output is all that can say."""

import re
from collections import Counter

from bot.proof.runs import Run
from sandbox.worker.output import is_cut

_ABOUT_A_FILE = re.compile(r"\w\.\w+[:(]\d|reformat|^--- ", re.MULTILINE)
_GAVE_UP = re.compile(r"prevented further checking|^Traceback |^\s+at \S.*:\d+|^panic: ", re.MULTILINE)
# As ruff and Rust's tools show a finding. The lines that it marks say which finding it is; the others do not.
_QUOTED_CODE = re.compile(r"^ +\|\n(?:[ \d]+[|+-].*\n)*", re.MULTILINE)
_CONTEXT_OR_FIX = re.compile(r"^ *\d+ \|.*\n(?! +\|.*[-^~])|^[ \d]+[+-].*\n", re.MULTILINE)
# What Cargo says of its own work depends on what was built before, and on which target fails first.
_PROGRESS = re.compile(
    r"(?m)^(?: +(?:Checking|Compiling|Blocking) \S+ |error: could not compile |warning: build failed).*\n?"
)
_MAY_VARY = re.compile(
    r"""(?<=\w)[:(]\d+(?:,\ ?\d+)? | \bline\ \d+ | ^\s*\d+(?::\d+|\s*\|) | ^@@.*  # places
      | \b\d+\ (?:[a-z]+\ )?(?:error|warning|problem|file|fixable|finding|diagnostic)s?  # totals
      | \b\d+\.\d+ | \b\d+\ ?m?s\b | pid=\d+ | PYTHONHASHSEED='\d+  # times and the like""",
    re.VERBOSE,
)


def finds_nothing_new(before: Run, after: Run) -> bool:
    """Whether both runs fail by complaining of files, and the second prints no line that the first lacks.

    A linter that prints only a count, or that crashes, has not said what it found.
    """
    if not before.status or before.status != after.status or before.crash or after.crash:
        return False
    was, now = (run.long_output or run.output for run in (before, after))
    if is_cut(was) or is_cut(now) or _GAVE_UP.search(now):
        return False
    return bool(_ABOUT_A_FILE.search(now)) and _lines(now) <= _lines(was)


def _lines(output: str) -> Counter[str]:
    output = _QUOTED_CODE.sub(lambda quoted: _CONTEXT_OR_FIX.sub("", quoted[0]), _PROGRESS.sub("", output))
    lines = (_MAY_VARY.sub("", line).replace("|", "") for line in output.splitlines())
    return Counter("".join(line.split()) for line in lines)
