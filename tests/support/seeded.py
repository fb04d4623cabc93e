"""Settings for property tests: the same few examples in CI, and many more under `make fuzz`."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def made_of(*fragments, most=20):
    """Text joined from fragments of a parser's syntax, which reaches further than random characters."""
    return st.lists(st.sampled_from(fragments), max_size=most).map("".join)
