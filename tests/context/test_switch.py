import os
import signal
import threading

import pytest

from bot.context.switch import KillSwitch
from bot.guard.rules import Rule
from bot.outcome import Outcome, RunEnded


@pytest.fixture
def forever():
    release = threading.Event()
    yield release.wait
    release.set()


def test_work_gives_its_result_or_its_error():
    assert KillSwitch(1).wait(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        KillSwitch(1).wait(lambda: 1 / 0)


def test_a_signal_ends_the_wait_and_the_old_handler_comes_back(forever):
    switch, before = KillSwitch(1), signal.getsignal(signal.SIGINT)
    with switch.on_signals(), pytest.raises(RunEnded, match="SIGINT") as ended:
        switch.wait(lambda: os.kill(os.getpid(), signal.SIGINT) or forever())
    assert ended.value.outcome is Outcome.STOPPED
    assert signal.getsignal(signal.SIGINT) is before


def test_the_deadline_ends_the_wait(forever):
    with pytest.raises(RunEnded, match=Rule.LIMIT_MINUTES):
        KillSwitch(0.001).wait(forever)


def test_nothing_new_starts_after_a_stop():
    switch, started = KillSwitch(1), []
    switch.trip("Stop.")
    with pytest.raises(RunEnded):
        switch.wait(lambda: started.append(1))
    assert not started
