"""What a command runs through make, just, npm, tox and the like. `init` and the proof both ask."""

from bot.tasks.calls import TASK_VARIABLES, Call, call_of
from bot.tasks.files import Files

__all__ = ["TASK_VARIABLES", "Call", "Files", "call_of"]
