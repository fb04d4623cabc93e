import itertools

import pytest

from tests.support.repos import make_repo


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo")


@pytest.fixture
def model():
    from tests.doubles.model import ModelDouble

    with ModelDouble([]) as double:
        yield double
        assert not double.rejected


@pytest.fixture
def fix(request, model, tmp_path):
    """`glovebox fix` with scripted replies. `repo` and `environ` may be given beside the settings."""
    from tests.support.runs import run_fix

    numbers = itertools.count(1)

    def run(*replies, repo=None, environ=None, **settings):
        model.play(*replies)
        out = tmp_path / f"bundle-{next(numbers)}"
        repo = repo or request.getfixturevalue("repo")
        return run_fix(repo, out, {**model.environ, **(environ or {})}, **settings)

    return run
