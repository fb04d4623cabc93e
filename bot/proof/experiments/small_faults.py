"""What would the tests notice? Puts small faults, one at a time, into changed lines that ran."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import partial
from itertools import chain, zip_longest
from textwrap import dedent

from bot.proof.blocks import Fault, SourceFile
from bot.proof.copies import Copy
from bot.proof.experiments import reach
from bot.proof.findings import BLOCK_RAN, FAULT_NOTICED, LIMIT, Finding, Names, with_id
from bot.proof.results import CommandResults
from bot.proof.scheduler import Experiment, OutOfTime, Scheduler
from bot.proof.seen import Seen
from bot.words import count

_MOST = 10
_FIRST_SHARE = 0.02  # of the suite's time, for the tests that are tried first
_FIRST_SECONDS = 0.5  # and at least this

Placed = tuple[SourceFile, Fault]


class _Answer(Enum):
    NOTICED = auto()
    PASSED = auto()  # the tests that are known to reach it
    UNNOTICED = auto()  # by the whole suite
    VOID = auto()  # it does not compile, or breaks the run as a whole
    NO_TIME = auto()


def run(scheduler: Scheduler) -> Iterator[Finding]:
    functions = _by_function(scheduler) if with_id(scheduler.findings, BLOCK_RAN) else []
    if (total := len(functions)) > _MOST:  # spread over the whole change, not its first functions
        yield Finding(LIMIT, f"Small faults were put in only {_MOST} of {total:,} changed functions.")
        functions = [functions[number * total // _MOST] for number in range(_MOST)]
    faults = _in_turn(functions)[:_MOST]
    answers = scheduler.each([partial(_try, scheduler, each) for each in faults])
    # A cache or a child process can hide the test that notices a fault.
    answers = [
        _try(scheduler, placed, whole=True) if answer is _Answer.PASSED else answer
        for placed, answer in zip(faults, answers, strict=True)
    ]
    for placed, answer in zip(faults, answers, strict=True):
        if answer is _Answer.NOTICED:
            yield Finding(FAULT_NOTICED)
        elif answer is _Answer.UNNOTICED:
            yield _unnoticed(*placed)
    if untried := answers.count(_Answer.NO_TIME):
        yield Finding(LIMIT, f"`proof-minutes` left no time for {count(untried, 'small fault')}.")


def _by_function(scheduler: Scheduler) -> list[list[Placed]]:
    """Return the faults in the blocks that ran, by function, and of each kind in turn."""
    ran = reach.reached(scheduler) - reach.only_in_failing_tests(scheduler.test_commands)
    functions: defaultdict[tuple[str, str], defaultdict[str, list[Placed]]]
    functions = defaultdict(lambda: defaultdict(list))
    for file in scheduler.subject.files:
        for fault in (each for each in file.faults if each.block.key in ran):
            functions[file.path, fault.block.function][fault.kind].append((file, fault))
    return [_in_turn(list(kinds.values())) for kinds in functions.values()]


def _in_turn(queues: Sequence[list[Placed]]) -> list[Placed]:
    return [each for each in chain(*zip_longest(*queues)) if each]


def _try(scheduler: Scheduler, placed: Placed, *, whole: bool = False) -> _Answer:
    """Run the likeliest tests, or the `whole` suite, and stop at the first run that fails."""
    complete = True
    for results in scheduler.test_commands:
        answer = _Answer.PASSED
        for names in [None] if whole else _selections(results, placed[1]):
            if (answer := _answer(scheduler, results, placed, names)) is not _Answer.PASSED:
                break
        if answer not in (_Answer.PASSED, _Answer.UNNOTICED):
            return answer
        complete &= answer is _Answer.UNNOTICED
    return _Answer.UNNOTICED if complete else _Answer.PASSED


def _selections(results: CommandResults, fault: Fault) -> list[Names | None]:
    """Return a few quick tests, and then all that reach the fault. None is the whole suite."""
    full, steady = results.full_runs, reach.steady_tests(results)
    seen = set(reach.tests_by_block(results).get(fault.block.key, ()))
    reaching = [name for name in steady if name in seen]
    if not reaching:
        changed = tuple(name for name in steady if full.tests[name].file in full.parts.tests)
        return [changed, None] if 0 < _seconds(results, changed) < _seconds(results, steady) / 2 else [None]
    reaching.sort(key=lambda name: (not full.touched(full.tests[name]), full.tests[name].seconds))
    quick, room = [], max(_FIRST_SECONDS, _FIRST_SHARE * _seconds(results, steady))
    while reaching and room > 0:
        quick.append(reaching.pop(0))
        room -= full.tests[quick[-1]].seconds
    return [tuple(names) for names in (quick, reaching) if names]


def _seconds(results: CommandResults, names: Names) -> float:
    return sum(results.full_runs.tests[name].seconds for name in names)


def _answer(scheduler: Scheduler, results: CommandResults, placed: Placed, names: Names | None) -> _Answer:
    file, fault = placed
    contents = {file.path: file.edited([fault.edit])}
    try:
        run = scheduler.run("small_fault", results, Copy(contents), names, may_hang=True)
    except OutOfTime:
        return _Answer.NO_TIME
    full, steady = results.full_runs, reach.steady_tests(results)
    due = names if names and run.narrowed else steady
    seen = {full.seen(run, name) for name in due}
    none_started = bool(run.cases) and all(case.group for case in run.tests.values()) and not run.crash
    if run.build_failed or none_started or Seen.LACKS_NAME in seen:
        return _Answer.VOID
    if run.crash or seen & {Seen.FAILED, Seen.CRASHED}:
        return _Answer.NOTICED
    if seen - {Seen.PASSED} or (run.status and not full.after.status):
        return _Answer.VOID
    return _Answer.PASSED if run.narrowed else _Answer.UNNOTICED


def _unnoticed(file: SourceFile, fault: Fault) -> Finding:
    start, end = fault.edit.start, fault.edit.end
    text, code = f"No test fails if {fault.what}.", dedent(file.excerpt(start, end))
    return Finding("unnoticed", text, file.path, file.line_at(start), file.line_at(end), code=code)


EXPERIMENT = Experiment(run)
