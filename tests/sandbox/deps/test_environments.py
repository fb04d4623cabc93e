"""Which of the environments in a user's home a sandbox is given."""

import pytest

from sandbox.deps.environments import _short_hash, managed_environments

HATCH = ".local/share/hatch/env"
LINTER = ".internal/hatch-static-analysis"


@pytest.mark.parametrize("uses_hatch", [True, False])
def test_hatchs_own_tools_go_with_a_project_that_uses_hatch(tmp_path, uses_hatch):
    project = tmp_path / "calc"
    tools = {f"{LINTER}/calc", ".metadata/.internal"}
    foreign = {f"{LINTER}/.config/12345678", "virtual/other/12345678/default"}
    mine = {f"{LINTER}/.config/{_short_hash(project)}"} if uses_hatch else set()
    for folder in tools | foreign | mine:
        (tmp_path / HATCH / folder).mkdir(parents=True)
    own, others = (
        {str(path.relative_to(tmp_path / HATCH)) for path in paths}
        for paths in managed_environments(tmp_path, [project])
    )
    assert own == (mine | tools if uses_hatch else set())
    assert foreign <= others
