"""GitHub's API and the runner's files. Needs only the standard library."""
