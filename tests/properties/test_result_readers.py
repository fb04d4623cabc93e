"""Whatever a test run leaves, its reader returns results that can be logged and selected."""

from hypothesis import given
from hypothesis import strategies as st

from bot.proof.runners import is_check
from bot.proof.runners.selection import of_cases, selection_files
from tests.proof.runners.samples import SAMPLES, read
from tests.support.seeded import made_of, seeded

NOISE = (
    "",
    "\n",
    "\0",
    "\x1b[31m",
    "\ud800",
    "\\ud800",
    "²",
    "9" * 5_000,
    "-1",
    "nan",
    "../",
    "::",
    '"',
    "'",
    "<",
)


@st.composite
def damaged(draw):
    """A runner's sample, with pieces moved, dropped or replaced by noise."""
    runner = draw(st.sampled_from(sorted(SAMPLES)))
    text = SAMPLES[runner]
    pieces = st.sampled_from([*NOISE, *text.splitlines(keepends=True)])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(pieces) + text[start + draw(st.integers(0, 30)) :]
    return runner, text


@seeded
@given(damaged(), st.sampled_from([0, 1, None]))
def test_damaged_results_are_read_without_an_error(sample, status):
    run = read(*sample, status=status)
    cases = run.cases or {}
    for name, case in cases.items():
        assert len(name.encode() + case.gist.encode()) < 25_000
        assert case.seconds >= 0
        assert not (case.file or "").startswith(("/", "../"))
    assert all(selection_files(of_cases(cases.values())).values())
    assert not run.green or (status == 0 and not any(case.failed for case in cases.values()))


@seeded
@given(made_of("ruff ", "make ", "lint ", "-C ", "cd ", "&& ", "; ", "( ", ") ", "test -z ", "A=b ", "2>&1 "))
def test_a_command_that_ends_with_a_test_runner_is_never_a_check(start):
    assert not is_check(f"{start}&& pytest")
