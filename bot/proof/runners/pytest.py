"""pytest. A plugin on PYTHONPATH (hooks/glovebox_pytest.py) reports, selects, and turns off `-x`."""

from collections.abc import Iterator
from dataclasses import replace

from bot.proof import junit
from bot.proof.runners import names
from bot.proof.runners.records import read_records
from bot.proof.runners.runner import Call, Runner, Written
from bot.proof.runs import Case

_FALLBACK = "pytest-fallback.xml"
# The options are for a pytest that has lost PYTHONPATH. The plugin takes them out again.
_SETUP = """
export PYTHONPATH="$GLOVEBOX_HOOKS/python.zip${PYTHONPATH:+:$PYTHONPATH}"
PYTEST_ADDOPTS="${PYTEST_ADDOPTS:-} --continue-on-collection-errors"
export PYTEST_ADDOPTS="$PYTEST_ADDOPTS"' --junitxml=${GLOVEBOX_RESULTS}/pytest-fallback.xml'
[ ! -e "$GLOVEBOX_RESULTS/watch.json" ] || export GLOVEBOX_WATCH="$GLOVEBOX_RESULTS/watch.json"
"""


def read(written: Written) -> Iterator[Call]:
    results = dict(written.results)
    fallback = results.pop(_FALLBACK, None)
    yield from read_records(replace(written, results=results), names.in_python)
    if fallback is not None:
        entries = [_with_path(*entry, written) for entry in junit.parse(fallback, written.sources.path)]
        yield Call(entries, incomplete="!! stopping after" in written.output)


def _with_path(name: str, case: Case, written: Written) -> junit.Entry:
    """Give an entry of pytest's own JUnit report the id that the plugin would have given it."""
    dotted, separator, test = name.partition("::")
    parts = dotted.split(".")
    for end in range(len(parts), 0, -1):
        if files := written.sources.named("/".join(parts[:end]) + ".py"):
            name = "::".join([files[0], *parts[end:]]) + separator + test
            case = replace(case, file=files[0])
            break
    errors = "\n".join(line for line in case.detail.splitlines() if line.startswith("E "))
    group = not separator
    lacks_name = names.in_python(errors, written.sources.text(case.file), group)
    return name, replace(case, group=group, lacks_name=lacks_name)


RUNNER = Runner(
    "pytest",
    read,
    suffixes=(".py",),
    declaration=r"^[ \t]*(?:async )?def test\w*\(",
    config=(
        "conftest.py",
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "tox.ini",
        "tox.toml",
        "noxfile.py",
    ),
    setup=_SETUP,
    shims=dict.fromkeys(("python", "python3", "pytest", "coverage"), "python.sh"),
)
