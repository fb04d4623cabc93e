"""Questions and permissions, at a real pseudo-terminal."""

import os
import pty
import select

import pytest

from tests.doubles.model import call, say, together
from tests.support.repos import FIX
from tests.support.runs import Run, spawn_fix


@pytest.fixture
def converse(repo, model, tmp_path):
    """Run at a terminal, typing each answer when its prompt shows."""

    def converse(dialogue, **settings):
        ours, theirs = pty.openpty()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        process = spawn_fix(repo, tmp_path / "out", model.environ, ends, **settings)
        screen, seen = b"", 0
        try:
            while process.poll() is None:
                if select.select([ours], [], [], 0.1)[0]:
                    screen += os.read(ours, 65536)
                if screen[seen:].endswith((b"[y/N] ", b"the run): ")):
                    about, answer = dialogue.pop(0)
                    assert about.encode() in screen[seen:]
                    seen = len(screen)
                    os.write(ours, f"{answer}\n".encode())
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
        assert not dialogue
        return Run(process.returncode, tmp_path / "out"), screen

    return converse


def test_ask_mode_asks_before_edits_and_commands_and_a_question_gets_its_answer(converse, model):
    model.play(
        call("read_file", path="calc.py"),
        call("ask_question", question="Plus or times?\x1b]0;title\x07"),
        together(call("edit_file", **FIX), call("run_bash", command="touch declined")),
        say("Done."),
    )
    run, screen = converse(
        [("Plus or times?", "Plus."), ("calc.py", "y"), ("touch declined", "")], permission_mode="ask"
    )
    assert "<user_input>\nPlus.\n</user_input>" in model.told()
    assert "a + b" in run.patch
    assert "declined" not in run.patch
    assert b"\x1b]0;" not in screen


@pytest.mark.slow
def test_accept_edits_asks_only_before_commands(converse, model):
    model.play(together(call("edit_file", **FIX), call("run_bash", command="touch allowed")), say("Done."))
    run, _ = converse([("touch allowed", "yes")], permission_mode="accept-edits")
    assert "a + b" in run.patch
    assert "allowed" in run.patch
