"""A project with modules named like Glovebox's, or like those that it imports."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repos import write
from tests.support.runs import base_environ

MARK = "open('imported', 'w')\n"


def run(folder, *command, **variables):
    return subprocess.run(command, cwd=folder, env=base_environ() | variables, capture_output=True, text=True)


@pytest.mark.parametrize("path", [".", ":elsewhere"])
def test_the_command_imports_nothing_of_the_project(path, tmp_path):
    names = ("bot/__init__.py", "sandbox/__init__.py", "anthropic.py", "pathlib.py", "typing.py")
    write(tmp_path, dict.fromkeys(names, MARK))
    done = run(tmp_path, Path(sys.executable).with_name("glovebox"), "fix", "--help", PYTHONPATH=path)
    assert "--test-command" in done.stdout
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("name", ["bot/__init__.py", "sandbox.py"])
def test_the_api_names_a_module_that_shadows_its_own(name, tmp_path):
    write(tmp_path, {name: MARK, "script.py": "from glovebox import fix"})
    done = run(tmp_path, sys.executable, "script.py")
    assert f"but Python finds {tmp_path / name} first" in done.stderr
    assert not (tmp_path / "imported").exists()


def test_the_fix_that_the_error_gives_works(tmp_path):
    write(tmp_path, {"bot/__init__.py": MARK, "script.py": "from glovebox import fix"})
    assert run(tmp_path, sys.executable, "-I", "script.py", PYTHONPATH=".").returncode == 0
