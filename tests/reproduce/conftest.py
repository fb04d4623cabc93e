import itertools
import json

import pytest

from bot.cli import main
from tests.support.runs import PYTEST, SANDBOX, Run, base_environ, flags


@pytest.fixture
def reproduce(tmp_path, capsys):
    """`glovebox reproduce --json`. The run has what was printed as `.said` and `.err`."""
    numbers = itertools.count(1)

    def run(repo, environ=None, **settings):
        out = tmp_path / f"reproduced-{next(numbers)}"
        given = {"repo": repo, "out": out, "sandbox": SANDBOX, "test_command": PYTEST, **settings}
        done = Run(main(["reproduce", "--json", *flags(given)], base_environ() | (environ or {})), out)
        printed, done.err = capsys.readouterr()
        done.said = json.loads(printed or "{}")
        return done

    return run
