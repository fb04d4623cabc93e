"""Reads a repository's GitHub workflows into a plan. Nothing in them is run."""
