from contextlib import ExitStack

import pytest

from sandbox.config import SandboxConfig
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.support.runs import SANDBOX, base_environ


@pytest.fixture
def open_workspace():
    """Opens a workspace on a repository or a Source. Other keywords are sandbox settings."""
    with ExitStack() as stack:

        def open_one(source, environ=None, screen=lambda spec: None, **config):
            source = source if isinstance(source, Source) else Source(source)
            config.setdefault("backend", "docker" if "image" in config else SANDBOX)
            environ = {**base_environ(), **(environ or {})}
            workspace = stack.enter_context(
                Workspace(source, SandboxConfig(**config), environ, screen=screen)
            )
            workspace.open()
            return workspace

        yield open_one
