import socket
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from bot.agent.conversation import Conversation, ToolResult, ToolSpec
from bot.agent.model import Model
from bot.audit.events import ModelRetried, Noted
from bot.settings import Settings
from tests.doubles.model import ModelDouble

SYSTEM = "You edit code, and say what you did. " * 80
TOOLS = [ToolSpec("run_bash", "Run a command.", {"type": "object", "properties": {}})]


@dataclass
class Chat:
    double: ModelDouble
    model: Model
    conversation: Conversation
    events: list

    def step(self, seconds_left=600):
        """One reply, answered as the loop would answer it."""
        reply = self.conversation.reply(seconds_left)
        self.conversation.answer([ToolResult(call.id, f"ran {call.arguments}") for call in reply.calls])
        if reply.stop == "continue":
            self.conversation.tell(reply.detail)
        return reply

    @property
    def retries(self):
        return [event for event in self.events if isinstance(event, ModelRetried)]

    @property
    def notes(self):
        return [event.text for event in self.events if isinstance(event, Noted)]


@pytest.fixture
def chat():
    """Open a conversation with a double. `environ` adds variables, and may be a function of the double."""
    with ExitStack() as stack:

        def start(*script, kind=ModelDouble, environ=None, **settings):
            double, events = stack.enter_context(kind(script)), []
            added = environ(double) if callable(environ) else environ or {}
            client = Model(Settings(**settings), double.environ | added, events.append)
            stack.callback(client.close)
            conversation = Conversation(client, SYSTEM, TOOLS)
            conversation.tell("Fix the bug.")
            return Chat(double, client, conversation, events)

        yield start


@pytest.fixture
def no_waiting(monkeypatch):
    """The waits are still chosen and recorded."""
    monkeypatch.setattr(Model, "_sleep", lambda self, seconds: None)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Stop, before it is made, any connection that an SDK's default would make elsewhere."""
    resolve, others = socket.getaddrinfo, []

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            others.append(host)
            raise socket.gaierror(f"{host} is not the test's own listener")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert not others
