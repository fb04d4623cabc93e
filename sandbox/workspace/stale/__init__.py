"""Detects that tests ran old code instead of the patched code.

Nothing says whether a build or an install was made before the change or after it, and either is wrong for
one side. Every changed file in a copy is newer than all that came along, so any build tool will rebuild.
These checks find a test command that runs no such tool. Their guesses only hold a patch back. Breaking the
code, as `doctor` does, cannot replace them: it costs a run, and cannot tell stale from unused code.
"""

from sandbox.patch import Patch
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.stale import compiled, forgotten, generated, node, options, python
from sandbox.workspace.stale.compiled import extension_sources
from sandbox.workspace.stale.tested_copy import TestedCopy

__all__ = ["extension_sources", "stale_code"]


def stale_code(patch: Patch, checkout: Checkout, how_it_ran: str) -> tuple[str, ...]:
    """Return the reasons why the tests that ran in `checkout` may have run old code."""
    copy = TestedCopy(patch, checkout, how_it_ran)
    kinds = (compiled, options, python, node, generated, forgotten)
    return tuple(dict.fromkeys(reason for kind in kinds for reason in kind.reasons(copy)))
