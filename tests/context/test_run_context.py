import pytest

from bot.audit.events import Noted
from bot.context.run_context import open_context
from bot.job import Trigger
from bot.outcome import RunEnded
from bot.settings import Settings


def test_an_abandoned_thread_records_nothing_once_its_work_is_over(tmp_path):
    with open_context(Settings(), Trigger("cli", "test"), "", tmp_path, {}) as context:
        with context.recorder() as record:
            record(Noted(text="in time"))
        with pytest.raises(RunEnded):
            record(Noted(text="too late"))
        assert context.progress.notes == ["in time"]
