"""Which commands a patch needs."""

import pytest

from bot.proof.suites import commands_for
from bot.settings import Settings, Suite
from sandbox.patch import Change

BACK, FRONT = (
    Suite(paths=("backend/**",), test_command=("back",)),
    Suite(paths=("web",), test_command=("web",)),
)
ALWAYS = Suite(test_command=("lint",))


class History:
    def files_with(self, commit, word):
        naming = {"GUIDE.md": ["web/lib.rs"], "USE.md": ["Makefile"], "README.md": ["docs/index.md"]}
        return naming.get(word, ())

    def links(self, commit):
        return {"web/shared": "backend/shared"}


def chosen(paths, *suites, **settings):
    changes = [
        Change(path, "modified", "100644", "100644", "0", b"a = 1", b"a = 2") for path in paths.split()
    ]
    return " ".join(commands_for(Settings(suite=suites, **settings), changes, History(), "base"))


@pytest.mark.parametrize(
    ("paths", "commands"),
    [
        ("backend/app.py", "back lint"),
        ("backend/app.py README.md", "back lint"),
        ("web/a/b.js backend/app.py", "back web lint"),
        ("README.md", "lint"),
        ("backend/app.py shared/schema.py", "back web lint"),
        ("docs/api.json", "back web lint"),
        ("docs/GUIDE.md", "back web lint"),
        ("backend/shared/a.py", "back web lint"),
        ("backend/shared.py", "back lint"),
        ("USE.md", "back web lint"),
        ("compose.yml", "back web lint"),
    ],
)
def test_a_suite_runs_for_its_paths_and_all_run_for_code_that_none_covers(paths, commands):
    assert chosen(paths, BACK, FRONT, ALWAYS) == commands


def test_the_top_level_command_always_runs_and_no_patch_goes_untested():
    assert chosen("web/a.js", BACK, FRONT, test_command=("top",)) == "top web"
    assert chosen("README.md", BACK, FRONT) == "back web"


def test_a_document_that_gains_a_doctest_needs_every_suite():
    change = Change("README.md", "modified", "100644", "100644", "0", b"", b">>> 1")
    assert commands_for(Settings(suite=(BACK, ALWAYS)), [change], History(), "base") == ("back", "lint")
