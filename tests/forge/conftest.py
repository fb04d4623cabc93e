import pytest

from tests.doubles.github import GitHubDouble
from tests.support.action import Action, ThreeJobs, Verdicts
from tests.support.repos import make_repo


@pytest.fixture(scope="session")
def repo(tmp_path_factory):
    """Shared, since each double works on a clone of it."""
    return make_repo(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="session")
def patches():
    return {}


@pytest.fixture
def github(tmp_path, repo):
    with GitHubDouble(tmp_path, repo) as double:
        yield double


@pytest.fixture
def issue(github):
    return github.add_issue()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    slept = []
    monkeypatch.setattr("bot.forge.client.api.sleep", slept.append)
    return slept


@pytest.fixture
def verdicts(github, monkeypatch, patches):
    stand_in = Verdicts(github, patches)
    monkeypatch.setattr("bot.steps.action.run", stand_in)
    monkeypatch.setattr("bot.steps.retest.run", stand_in)
    return stand_in


@pytest.fixture
def action(github, tmp_path, verdicts, waits):
    """Everything but the sandbox and the model, which `verdicts` replaces."""
    return Action(github, tmp_path)


@pytest.fixture
def jobs(github, tmp_path, verdicts, waits):
    """The same, in three jobs with a token each."""
    return ThreeJobs(github, tmp_path)


@pytest.fixture
def whole_action(github, tmp_path, model, waits):
    return Action(github, tmp_path, model.environ)
