"""Turn an unexpected exception into a `Problem`, so that users get a message instead of a traceback."""

import traceback
from pathlib import Path

from sandbox.errors import Problem, Unavailable


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    where = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return Unavailable(
        f"Glovebox failed unexpectedly: {type(error).__name__}: {error} (at {where}).",
        "Run it again. If it fails the same way, report this message to Glovebox's maintainers.",
    )
