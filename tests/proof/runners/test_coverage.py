"""What coverage tools print when a threshold is missed, beside what they print otherwise."""

import pytest

from bot.proof.runners.coverage import misses_threshold


@pytest.mark.parametrize(
    "line",
    [
        "Coverage failure: total of 86 is less than fail-under=100",
        "\x1b[31mFAIL Required test coverage of \x1b[1m100%\x1b[0m not reached. Total coverage: 85.71%",
        'Jest: "global" coverage threshold for branches (100%) not met: 75%',
        'Jest: Coverage for lines (75%) does not meet "global" threshold (100%)',
        "ERROR: Coverage for lines (75%) does not meet global threshold (100%)",
        "Error: 75.00% line coverage does not meet threshold of 100%.",
        "Line coverage (75.00%) is below the expected minimum coverage (100.00%).",
        "error : The total line coverage is below the specified 100",
        "Coverage is below the failure threshold 75.00% < 100.00%",
        "Rule violated for bundle calc: lines covered ratio is 0.75, but expected minimum is 1.00",
        "(ERROR) Failed minimum line coverage (got 75.0%, minimum 100.0%)",
    ],
)
def test_a_missed_threshold_is_seen(line):
    assert misses_threshold(f"1 passed\n{line}\n")


@pytest.mark.parametrize(
    "line",
    [
        "________ coverage: platform linux, python 3.11.7-final-0 ________",
        "Required test coverage of 10% reached. Total coverage: 85.71%",
        "ok  \tcalc\t0.002s\tcoverage: 75.0% of statements",
        "tests/test_coverage.py .",
    ],
)
def test_another_mention_of_coverage_is_not(line):
    assert not misses_threshold(f"{line}\nsmoke.sh: failed\n")
