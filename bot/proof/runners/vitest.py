"""Vitest. hooks/node.cjs adds `--bail=0`, the selection, and a reporter that writes Jest's JSON."""

from dataclasses import replace

from bot.proof.runners import jest

RUNNER = replace(
    jest.RUNNER,
    name="vitest",
    config=("vitest.config.*", "vitest.*.config.*", "vitest.workspace.*", "vitest.setup.*"),
)
