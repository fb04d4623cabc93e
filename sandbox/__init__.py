"""Runs repository code where it can reach no key and no network. Imports nothing from `bot`."""
