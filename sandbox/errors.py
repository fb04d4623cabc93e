"""Failures that a person must act on. Each says what failed and how to fix it."""


class Problem(Exception):
    exit_code = 3

    def __init__(self, what: str, fix: str) -> None:
        super().__init__(what, fix)
        self.what = what
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.what}\nFix: {self.fix}"


class BadInput(Problem):
    """A setting, a flag or a file is wrong."""

    exit_code = 2


class Unavailable(Problem):
    """A service or the sandbox failed."""


class SandboxDied(Unavailable):
    """The sandbox ended, as opposed to a command in it."""
