"""The harness: it holds the keys and never runs repository code."""

__version__ = "0.3.0"
