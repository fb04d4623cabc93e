"""Glovebox's benchmark: `python -m bench [PART ...]`. docs/performance.md has the method."""
