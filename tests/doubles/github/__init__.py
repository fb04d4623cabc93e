"""GitHub on loopback, over a real bare repository. It refuses what GitHub refuses."""

from tests.doubles.github import events, faults
from tests.doubles.github.double import GitHubDouble

__all__ = ["GitHubDouble", "events", "faults"]
