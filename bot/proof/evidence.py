"""Collects what each line's experiments showed into the lists and excerpts of one proof."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from bot.audit import events
from bot.outcome import Outcome
from bot.proof.line import Line
from bot.proof.parts import Parts
from bot.proof.runs import Trial
from bot.proof.seen import Seen, failure_in
from bot.proof.verdict import Names, Proof
from bot.proof.wording import describe_failure

_MOST_WITH_TEXT = 20  # changed expectations that come with their old failure; the rest are only named


def gather(lines: Sequence[Line], parts: Parts, unneeded: Sequence[events.Hunk]) -> Proof:
    """The proof, without its outcome and reason."""
    old = {name: line.whole.tests[name] for line in lines for name in _old_failures(line)}
    lost = {name: line.whole.after.find(name) for line in lines for name in line.lost}
    shown = _unique(line.shown for line in lines)
    failing = [line for line in lines if line.broken or line.whole.failure]
    return Proof(
        outcome=Outcome.UNTESTED,
        reason="",
        trials=tuple(map(_trial, lines)),
        changes_tests=bool(parts.tests or parts.support),
        shown=shown,
        weakly_shown=() if shown else _unique(line.new_names for line in lines),
        broken=_unique(line.broken for line in lines),
        already_failing=tuple(name for name, case in old.items() if not case.wants_network),
        offline=tuple(name for name, case in old.items() if case.wants_network),
        flaky=_unique((*line.whole.flaky, *line.unsteady) for line in lines),
        peoples_lost=_unique((each.test for each in line.peoples_lost) for line in lines),
        removed=tuple(name for name, case in lost.items() if not case),
        skipped=tuple(name for name, case in lost.items() if case),
        setup=parts.setup,
        excerpt=next(map(_first_failure, failing), ""),
        failures=tuple(
            describe_failure(line.whole.command, line.whole.after, line.broken) for line in failing
        ),
        moved=_unique(line.moved for line in lines),
        not_run=_unique([*(line.whole.new_but_skipped for line in lines), parts.uncollected]),
        unrepeated=_unique(line.unrepeated for line in lines),
        without_fix=tuple(islice(_failures_without_fix(lines), 1)),
        expectations=tuple(_expectations(lines)),
        unneeded=tuple(unneeded),
    )


def _unique(groups: Iterable[Iterable[str]]) -> Names:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def _old_failures(line: Line) -> list[str]:
    broken = set(line.broken)
    return [name for name in line.whole.still_failing if name not in broken]


def _trial(line: Line) -> Trial:
    whole = line.whole
    without_fix = line.without_fix[-1].run if line.without_fix else None
    old_tests = line.old_tests[-1].run if line.old_tests else None
    return Trial(whole.command, whole.before, whole.with_fix, without_fix, whole.again, old_tests)


def _first_failure(line: Line) -> str:
    after = line.whole.after
    return after.cause(line.broken[0]) if line.broken else after.output


def _failures_without_fix(lines: Sequence[Line]) -> Iterator[events.Failure]:
    """The evidence first, and then the tests that only lack a name."""
    names = [(line, name) for line in lines for name in line.shown[:1]]
    names += [(line, name) for line in lines for name in line.new_names[:1]]
    for line, name in names:
        run = line.run_without_fix(name)
        if line.whole.seen(run, name) is not Seen.ABSENT:
            yield events.Failure(test=name, text=failure_in(run, name))


def _expectations(lines: Sequence[Line]) -> Iterator[events.Failure]:
    texts = set[str]()
    for line in lines:
        for name in (*line.lost, *line.expectations):
            run, text = line.old_tests[-1].run, ""
            if len(texts) < _MOST_WITH_TEXT:
                gone = line.whole.seen(run, name) in (Seen.ABSENT, Seen.SKIPPED) and run.reported
                text = "The new code keeps it from running." if gone else failure_in(run, name)
            yield events.Failure(test=name, text="" if text in texts else text)
            texts.add(text)
        known = {*line.lost, *line.expectations}
        yield from (each for each in line.peoples_lost if each.test not in known)
