"""Runs repository code where it can reach no key and no network. Imports nothing from `bot`."""

from sandbox import old_names

old_names.install()
