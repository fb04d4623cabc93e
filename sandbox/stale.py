"""Tells when tests have run old code in place of the patched code."""

from collections.abc import Iterator

from sandbox.base import Base
from sandbox.checkout import Checkout
from sandbox.git import split
from sandbox.installs import listed
from sandbox.patch import Patch

_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".rs")
_NATIVE_OUTPUT = (".so", ".pyd", ".node", ".o", ".a", ".rlib", ".rmeta")


def stale_code(base: Base, patch: Patch, checkout: Checkout) -> Iterator[str]:
    changed = split(
        base.store.run("diff-tree", "-r", "-z", "--name-only", checkout.installs.tree, patch.tree)
    )
    sources = [path for path in changed if path.endswith(_NATIVE_SOURCES)]
    built = [path for path in checkout.carried if path.endswith(_NATIVE_OUTPUT)]
    if sources and built and not any(path.endswith(_NATIVE_OUTPUT) for path in checkout.written()):
        yield f"{listed(sources)} changed, but the test command did not rebuild {listed(built)}."
