"""The experiments and the decision, on runs that are given. No sandbox is started."""

from dataclasses import replace

from bot.proof.copies import WHOLE_PATCH
from bot.proof.experiments import ADVICE, ROUNDS
from bot.proof.findings import Finding
from bot.proof.full_runs import FullRuns
from bot.proof.parts import Parts
from bot.proof.results import CommandResults, SelectedRun
from bot.proof.rules import TABLE
from bot.proof.runners import is_check, linter_in
from bot.proof.runs import Case, Run
from bot.proof.scheduler import Scheduler
from bot.proof.subject import Subject
from bot.proof.verdict import Proof, decide

MARKS = {
    "+": Case("passed"),
    "-": Case("failed", "assert 1 == 2"),
    "~": Case("skipped", "not on Linux"),
    "x": Case("skipped", expected_failure=True),
    "n": Case("failed", "TypeError: unexpected keyword argument", lacks_name=True),
    "!": Case("error", "ImportError: cannot import name 'mul'", group=True, lacks_name=True),
    "@": Case("failed", "OSError: [Errno 101] Network is unreachable"),
}
TIMEOUT = Run(None, fault="times out after 5 s")
GREEN, RED = Run(0), Run(1, output="it went wrong")

CODE = Parts(code=("calc.py",), only_code={"calc.py": b""}, less_code={"calc.py": None})
TESTS = Parts(tests=frozenset({"t.py"}), only_code={"t.py": None}, less_code={"t.py": b""})
BOTH = replace(TESTS, code=CODE.code)


def run(text, status=None):
    """`+a -b ~c`: a passed, b failed, c was skipped; see MARKS. `u.py::a` is in u.py, others in t.py."""
    if not isinstance(text, str):
        return text
    cases = {
        word[1:]: replace(MARKS[word[0]], file="u.py" if word[1:].startswith("u.py") else "t.py")
        for word in text.split()
    }
    return Run(int(any(case.failed for case in cases.values())) if status is None else status, cases)


class World:
    """What each copy's tests do. A list is one answer for each run, and its last answer repeats."""

    def __init__(
        self, before, without_fix, with_fix, *, old_tests=None, again=None, command="pytest", **more
    ):
        self.command, self.before, self.with_fix = command, run(before), run(with_fix)
        self.asked = []
        self._answers = {
            "again": with_fix if again is None else again,
            "old_tests": before if old_tests is None else old_tests,
            "without_fix": without_fix,
            "alone_with_fix": with_fix,
            "alone_without_fix": without_fix,
            "repeat_with_fix": with_fix if again is None else again,
            "repeat_before": before,
            "repeat_without_fix": without_fix,
            **more,
        }

    def __call__(self, stage, copy=WHOLE_PATCH, select=None, timeout=None):
        self.asked.append((stage, select and tuple(select), timeout))
        answer = self._answers[stage]
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        whole = run(answer(copy.contents) if callable(answer) else answer)
        if select is None or not whole.cases:
            return whole
        cases = {name: case for name, case in whole.cases.items() if name in select or case.group}
        return replace(whole, cases=cases, narrowed=True, status=int(any(c.failed for c in cases.values())))

    def stages(self):
        return sorted(stage for stage, _, _ in self.asked)


def prove(*worlds, parts=BOTH, seconds=300, found=(), rounds=ROUNDS + ADVICE, in_turn=True, **facts):
    """`found` has the ids of the findings that the prover makes before any experiment."""
    checks = frozenset(filter(is_check, (world.command for world in worlds)))
    silent = {world.command for world in worlds if not (world.before.cases or world.with_fix.cases)}
    parts = replace(
        parts, checks=checks, mixed={each: linter_in(each) for each in silent - checks if linter_in(each)}
    )
    by_command = {world.command: world for world in worlds}
    runs = [FullRuns(world.command, parts, world.before, world.with_fix) for world in worlds]
    runs = [each.repeated(by_command[each.command]("again")) if each.fails else each for each in runs]
    subject = Subject(parts, **facts)
    scheduler = Scheduler(
        subject,
        runs,
        lambda stage, command, *rest: by_command[command](stage, *rest),
        seconds=seconds,
        in_turn=in_turn,
    )
    scheduler.findings += [Finding(id, "So it is.") for id in found]
    scheduler.carry_out(rounds)
    return decide(subject, scheduler.commands, scheduler.findings)


def proof_by(rule, *, doubts=(), commands=(), **tests):
    """A proof that this rule decided, or the first with this outcome. `tests` has names by finding."""
    matching = [each for each in TABLE if rule in (each.id, each.outcome)]
    rule = max(matching, key=lambda each: each.ready)
    findings = [Finding(id, test=name) for id, names in tests.items() for name in names]
    return Proof(rule, "So say the tests.", tuple(doubts), tuple(findings), tuple(commands))


def results_of(command, before, without_fix, with_fix):
    full = FullRuns(command, BOTH, run(before), run(with_fix))
    return CommandResults(full, [SelectedRun("without_fix", None, run(without_fix))])
