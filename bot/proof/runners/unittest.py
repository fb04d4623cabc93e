"""unittest and Django. hooks/glovebox_unittest.py wraps `TextTestRunner.run`, which both use."""

from functools import partial

from bot.proof.runners import names
from bot.proof.runners.records import read_records
from bot.proof.runners.runner import Runner
from bot.proof.runners.sources import Sources


def locate(name: str, file: str, sources: Sources) -> list[str]:
    """Select by a file's id, or by unittest's own dotted name, such as `tests.test_sum.Sums.test_zero`."""
    if file:
        return [name]
    parts = name.split(".")
    for end in range(len(parts), 0, -1):
        if files := sources.named("/".join(parts[:end]) + ".py"):
            return ["::".join([path, *parts[end:]]) for path in files]
    return []


# The set-up in pytest.py puts this runner's hook on PYTHONPATH too.
RUNNER = Runner(
    "unittest",
    partial(read_records, lacks_name=names.in_python),
    suffixes=(".py",),
    declaration=r"^[ \t]*(?:async )?def test\w*\(",
    config=("runtests.py",),
    locate=locate,
)
