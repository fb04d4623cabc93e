"""Results by test from a project's plain test command. docs/architecture.md says how to add a runner."""

from bot.proof.runners.checks import is_check, linter_in, reaches_every_step
from bot.proof.runners.launch import OUTPUT_FILE, run_fresh, run_live
from bot.proof.runners.recognise import declared_tests, declares_tests, is_runner_config
from bot.proof.runners.script import sandbox_files

__all__ = [
    "OUTPUT_FILE",
    "declared_tests",
    "declares_tests",
    "is_check",
    "is_runner_config",
    "linter_in",
    "reaches_every_step",
    "run_fresh",
    "run_live",
    "sandbox_files",
]
