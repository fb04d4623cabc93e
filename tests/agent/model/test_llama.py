"""A real server of the Messages API: llama.cpp, with a tiny model. It tests the protocol, not the model."""

import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from bot.agent.conversation import Conversation, ToolResult, ToolSpec
from bot.agent.faults import ContextOverflow
from bot.agent.model import Model
from bot.cli import main
from bot.settings import Settings
from tests.support.needs import ROOT, missing
from tests.support.runs import base_environ, run_fix

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("llama")]

FOLDER = ROOT / ".tools/llama"
READ = ToolSpec("read_file", "Read a file.", {"type": "object", "properties": {"path": {"type": "string"}}})


@pytest.fixture(scope="module")
def environ(tmp_path_factory):
    if not (FOLDER / "model.gguf").exists():
        missing("llama.cpp and its model are not installed (.ci/llama)")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("llama") / "log"
    command = [FOLDER / "bin/llama-server", "--model", FOLDER / "model.gguf", "--host", "127.0.0.1"]
    command += ["--port", str(port), "--ctx-size", "512", "--parallel", "1", "--threads", "1", "--temp", "0"]
    command += ["--jinja", "--chat-template-file", Path(__file__).with_name("llama.jinja")]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        while "server is listening" not in log.read_text():
            assert server.poll() is None, log.read_text()
            time.sleep(0.1)
        yield {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}", "ANTHROPIC_API_KEY": "none"}
        server.terminate()


@pytest.fixture
def ask(environ):
    def start(text, tools=(), max_tokens=60):
        model = Model(Settings(model="smol", price=(1, 2)), environ, lambda event: None, max_tokens)
        conversation = Conversation(model, "Be brief.", tools)
        conversation.tell(text)
        return closing(model), conversation

    return start


def test_a_reply_has_its_text_and_the_servers_own_count(ask):
    model, conversation = ask("What is the capital of France?")
    with model:
        reply = conversation.reply(300)
    assert (reply.stop, reply.model, reply.usage.estimated) == ("done", "model.gguf", False)
    assert reply.text
    assert reply.cost_usd > 0


def test_a_call_is_read_and_its_result_is_taken_with_the_prompt_from_the_cache(ask):
    model, conversation = ask("Read a.txt", [READ])
    with model:
        (call,) = conversation.reply(300).calls
        assert (call.name, call.arguments) == ("read_file", {"path": "a.txt"})
        conversation.answer([ToolResult(call.id, "ready")])
        assert conversation.reply(300).usage.cache_read_tokens > 100


def test_a_call_that_is_cut_off_is_not_run(ask):
    model, conversation = ask("Read a.txt", [READ], max_tokens=23)
    with model:
        reply = conversation.reply(300)
    assert (reply.stop_reason, reply.stop, reply.calls, reply.content) == ("max_tokens", "continue", (), [])


def test_an_overflow_is_known_for_one(ask):
    model, conversation = ask(" ".join(map(str, range(1000))))
    with model, pytest.raises(ContextOverflow, match="512 tokens"):
        conversation.reply(300)


def test_a_run_that_never_fits_quotes_the_server(environ, repo, tmp_path):
    run = run_fix(repo, tmp_path / "out", environ, model="smol", price="0,0", task="Fix add. " * 200)
    assert run.outcome == "limit"
    assert "exceeds the available context size (512 tokens)" in run.result["reason"]


def test_doctor_checks_it(environ, repo, capsys):
    flags = ["--live", f"--repo={repo}", "--model=smol", "--price=0,0", "--sandbox=bubblewrap"]
    assert main(["doctor", *flags], base_environ() | environ) == 0
    assert "Tool call: read_file, with valid arguments." in capsys.readouterr().out
