"""The harness: it holds the keys and never runs repository code."""

import sandbox  # noqa: F401  it installs the hook for released names

__version__ = "0.1.0"
