"""An experiment switches a coverage threshold off, and the steps after it then run."""

import pytest

from bot.proof.observed import NO_THRESHOLD
from tests.support.needs import program

FILES = {
    "calc.py": "def unused():\n    return 1\n",
    "test_calc.py": "import calc\n\n\ndef test_nothing():\n    pass\n",
    "package.json": '{"jest": {"transform": {}, "coverageProvider": "v8",'
    ' "coverageThreshold": {"global": {"lines": 100}}}}',
    "calc.js": "exports.unused = () => {\n  return 1;\n};\n",
    "calc.test.js": "require('./calc'); test('nothing', () => {});\n",
}


@pytest.mark.parametrize(
    "command",
    [
        "pytest --cov=calc --cov-fail-under=100",
        "python -m coverage run -m pytest && python -m coverage report --fail-under=100",
        pytest.param("jest --coverage", marks=pytest.mark.slow),
    ],
)
def test_a_threshold_holds_unless_the_run_asks_to_switch_it_off(run, command):
    if command.startswith("jest"):
        program("jest")
    assert not run(command, FILES).green
    assert run(command, requests=NO_THRESHOLD).green
