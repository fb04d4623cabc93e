"""glovebox.toml, the user's own file, and which of them wins."""

import pytest

from bot.guard.protected import protection
from bot.settings import Settings
from bot.settings_files import at_terminal, in_workflow, repository_layer
from sandbox.errors import BadInput
from tests.support.repos import commit, git, make_repo, write

FILE = """\
# The tests.
test-command = ["pytest", "ruff check ."]
test-timeout = 60
protected-paths = ["db/"]

[env]
WORKERS = 2
TZ = "UTC"

[[suite]]
paths = ["web/**"]
test-command = "cd web && npm test"
"""


@pytest.fixture
def choose(tmp_path):
    def run(repo, user="", trusted="HEAD", **flags):
        write(tmp_path, {".config/glovebox/config.toml": user})
        return at_terminal(Settings(**flags), repo, {"HOME": str(tmp_path)}, trusted)

    return run


@pytest.mark.parametrize(
    "saved",
    [FILE.encode(), FILE.encode("utf-8-sig"), FILE.encode("utf-16"), FILE.replace("\n", "\r\n").encode()],
    ids=["clean", "bom", "utf-16", "crlf"],
)
def test_the_file_is_read_however_it_was_saved(saved):
    settings = repository_layer(saved).settings
    assert settings.commands == ("pytest", "ruff check .", "cd web && npm test")
    assert (settings.env, settings.test_timeout) == ({"WORKERS": "2", "TZ": "UTC"}, 60)
    assert settings.suite[0].paths == ("web/**",)


@pytest.mark.parametrize(
    ("text", "what", "fix"),
    [
        (
            '# test-comand\n\ntest-comand = """\na\n"""',
            "line 3: there is no setting `test-comand`",
            "`test-command`",
        ),
        ("test_timeout = 3", "line 1: there is no setting `test_timeout`", "`test-timeout`"),
        ('[[suites]]\ntest-command = "a"', "line 1: there is no setting `suites`", "`suite`"),
        (FILE + '[[suite]]\npath = "a"', "line 14: there is no setting `path`", "`paths`"),
        (FILE + "test-timeout = 5", "line 13: a suite has no `test-timeout`", "above the first"),
        ('[env]\ntest-command = "a"', "line 2: `test-command` is a setting", "above [env]"),
        (FILE + '[[suite]]\npaths = "a"', "`test-command` is not valid", ""),
        (FILE.replace("web/**", "../web"), "line 11: `paths` is not valid", "Globs"),
        ('[suite]\ntest-command = "a"', "line 1: `suite` is a list of tables", "[[suite]]"),
        ('\ntest-timeout = "soon"', "line 2: `test-timeout` is not valid", "Seconds"),
        ("test-command: pytest", "not valid TOML", 'name = "text"'),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_gets_its_line_and_its_fix(text, what, fix):
    with pytest.raises(BadInput) as caught:
        repository_layer(text.encode())
    assert what in caught.value.what
    assert fix in caught.value.fix


@pytest.mark.parametrize(
    "name", ["setup", "prepare", "mounts", "network", "sandbox", "image", "services", "allow-paths", "model"]
)
def test_a_repository_cannot_open_anything(name):
    with pytest.raises(BadInput, match=f"line 2: `{name}` cannot be set by a repository"):
        repository_layer(f'test-command = "true"\n{name} = "docker"'.encode())


def test_a_flag_beats_the_repository_which_beats_the_user(choose, tmp_path):
    repo = make_repo(tmp_path / "repo", {"glovebox.toml": FILE})
    user = 'test-timeout = 5\nproof-minutes = 1\nsandbox = "gvisor"\nprotected-paths = ["keys/"]'
    chosen = choose(repo, user, sandbox="bubblewrap", env={"TZ": "CET"}, protected_paths=("sql/",))
    settings = chosen.settings
    assert (settings.sandbox, settings.test_timeout, settings.proof_minutes) == ("bubblewrap", 60, 1)
    assert (settings.env, settings.protected_paths) == (
        {"WORKERS": "2", "TZ": "CET"},
        ("keys/", "db/", "sql/"),
    )
    assert chosen.sources["env"] == ("glovebox.toml in HEAD", "a flag")
    assert chosen.sources["proof-minutes"] == (f"{tmp_path}/.config/glovebox/config.toml",)


def test_a_command_that_is_given_replaces_the_suites_too(choose, tmp_path):
    repo = make_repo(tmp_path / "repo", {"glovebox.toml": FILE})
    assert choose(repo, test_command=("make",)).settings.commands == ("make",)


def test_the_file_is_the_trusted_commits_and_never_the_patchs(choose, tmp_path):
    repo = make_repo(tmp_path / "repo", {"glovebox.toml": 'test-command = "trusted"'})
    git(repo, "checkout", "--quiet", "-b", "change")
    commit(repo, {"glovebox.toml": 'test-command = "committed"'})
    write(repo, {"glovebox.toml": 'test-command = "edited"'})
    chosen = choose(repo, trusted="main")
    assert (chosen.settings.commands, chosen.notes) == (("trusted",), ())
    assert protection("glovebox.toml", (), ())
    assert not protection("tests/data/glovebox.toml", (), ())


def test_only_a_terminal_takes_the_working_trees_file_and_it_says_so(choose, repo):
    write(repo, {"glovebox.toml": FILE})
    chosen = choose(repo, trusted="main")
    assert (chosen.settings.test_timeout, "working tree's is used" in chosen.notes[0]) == (60, True)
    assert in_workflow(Settings(), repo, {}) == Settings()


def test_an_untrusted_files_variables_never_reach_a_script_with_the_network(choose, repo):
    write(repo, {"glovebox.toml": FILE})
    with pytest.raises(BadInput, match="would reach a script that has the network"):
        choose(repo, setup="make")
    commit(repo, {})
    assert choose(repo, setup="make").settings.env["TZ"] == "UTC"


def test_a_link_cannot_move_the_settings_to_a_file_that_is_not_protected(repo):
    (repo / "glovebox.toml").symlink_to("calc.py")
    commit(repo, {})
    with pytest.raises(BadInput, match="is a link"):
        in_workflow(Settings(), repo, {})


def test_what_opens_something_applies_to_a_named_clone_and_its_worktrees_alone(choose, repo, tmp_path):
    git(repo, "worktree", "add", "--quiet", str(tmp_path / "side"))
    inside = make_repo(repo / "vendor")
    # A folder from a stranger's archive can claim to be a worktree.
    write(tmp_path, {"claims/.git": f"gitdir: {repo}/.git/worktrees/side\n"})
    user = '[repository."~/repo"]\nsetup = "make"'
    folders = (repo, tmp_path / "side", inside, tmp_path / "claims")
    assert [choose(each, user).settings.setup for each in folders] == ["make", "make", None, None]


@pytest.mark.parametrize(
    ("user", "what"),
    [
        ('mounts = ["~/data"]', "line 1: `mounts` opens something"),
        ('[repository."octo/calc"]\nsetup = "make"', "line 1: `octo/calc` is not the path"),
        ('[repository."/elsewhere"]\nsetpu = "make"', "line 2: there is no setting `setpu`"),
    ],
)
def test_a_mistake_in_the_users_file_is_named(choose, repo, user, what):
    with pytest.raises(BadInput, match=what):
        choose(repo, user)
