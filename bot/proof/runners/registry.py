"""The supported runners."""

from bot.proof.runners import pytest

RUNNERS = {module.RUNNER.name: module.RUNNER for module in (pytest,)}
