import pytest

from bot.proof.missing import check_started
from bot.proof.runs import Case, Run
from sandbox.errors import BadInput

NO_YAML = "E   ModuleNotFoundError: No module named 'yaml'"
UNLOADED = Case("error", NO_YAML, group=True)


@pytest.mark.parametrize(
    ("run", "named"),
    [
        (Run(127, output="bash: line 1: pytest: command not found"), "program `pytest`"),
        (Run(1, output="Command not found: pytest"), "program `pytest`"),
        (Run(2, output="error: Failed to spawn: `pytest`\n  Caused by: No such file"), "program `pytest`"),
        (Run(1, output="[PdmUsageError]: Command 'pytest' is not found in your PATH."), "program `pytest`"),
        (Run(127, output="sh: 1: jest: not found"), "program `jest`"),
        (Run(2, output="make: tox: No such file or directory\nmake: *** [test] Error 127"), "program `tox`"),
        (Run(1, output="/usr/bin/python3: No module named pytest"), "module `pytest`"),
        (Run(4, output=f"ImportError while loading conftest\n{NO_YAML}"), "module `yaml`"),
        (Run(1, {"test_a.py": UNLOADED}), "module `yaml`"),
        (Run(4, output="pytest: error: unrecognized arguments: --cov=calc"), "`--cov`"),
        (Run(1, output="Error: Cannot find module 'chai'\n# pass 0"), "package `chai`"),
        (Run(101, output="error: no such command: `nextest`"), "command `nextest`"),
        (Run(101, output="error: no matching package named `serde` found"), "crate `serde`"),
        (Run(2, output="make: *** No rule to make target 'tset'.  Stop."), "target `tset`"),
        (Run(126, output="bash: line 1: ./check: Permission denied"), "Permission denied"),
    ],
)
def test_what_is_missing_is_named(run, named):
    with pytest.raises(BadInput) as raised:
        check_started("make test", run)
    assert named in raised.value.what


@pytest.mark.parametrize(
    "run",
    [
        Run(1, {"test_a.py": UNLOADED, "test_b.py::b": Case("passed")}),
        Run(1, {"test_a.py": Case("error", "ImportError: cannot import name 'mul' from 'calc'", group=True)}),
        Run(4, output="ModuleNotFoundError: No module named 'calc.helpers'"),
        Run(4, output="SyntaxError: invalid syntax"),
        Run(1, output=f".E.\n{NO_YAML}\nRan 3 tests"),
        Run(1, output="Error: Cannot find module './calc'"),
        Run(101, output="error[E0425]: cannot find function `add`"),
        Run(1, output="AssertionError: user: not found"),
        Run(None, fault="times out after 5 s"),
    ],
)
def test_a_base_that_is_merely_red_goes_to_the_model(run):
    assert check_started("make test", run) is None


def test_a_missing_module_that_the_task_names_is_the_bug_but_a_missing_runner_never_is():
    assert check_started("pytest", Run(1, {"test_a.py": UNLOADED}), task="Stop importing yaml.") is None
    with pytest.raises(BadInput):
        check_started("pytest", Run(127, output="sh: 1: pytest: not found"), task="pytest fails.")


def test_a_crate_that_only_root_can_read_gets_the_command_that_opens_it():
    output = (
        "error: couldn't read `/opt/cargo/registry/src/a/fnv-1.0.7/lib.rs`: Permission denied (os error 13)"
    )
    with pytest.raises(BadInput) as raised:
        check_started("cargo test", Run(101, output=output))
    assert "`chmod -R a+rX /opt/cargo/registry/src`" in raised.value.fix


@pytest.mark.parametrize(
    ("file", "advice"),
    [
        ("src/yaml/__init__.py", "If the change moves it"),
        ("api/yaml.py", "cd api &&"),
        ("myyaml.py", "`setup`"),
    ],
)
def test_the_advice_for_a_missing_module_goes_by_where_the_repository_has_it(file, advice):
    with pytest.raises(BadInput) as raised:
        check_started("pytest", Run(1, {"test_a.py": UNLOADED}), files=[file])
    assert advice in raised.value.fix
