"""unittest and Django. hooks/glovebox_unittest.py wraps `TextTestRunner.run`, which both use."""

from functools import partial

from bot.proof.runners import names
from bot.proof.runners.records import read_records
from bot.proof.runners.runner import Runner

# The set-up in pytest.py puts this runner's hook on PYTHONPATH too.
RUNNER = Runner(
    "unittest",
    partial(read_records, lacks_name=names.in_python),
    suffixes=(".py",),
    declaration=r"^[ \t]*(?:async )?def test\w*\(",
    config=("runtests.py",),
)
