"""The experiments and the decision, on runs that are given. No sandbox is started."""

from dataclasses import replace

from bot.proof.full_runs import FullRuns
from bot.proof.decision import Findings, decide
from bot.proof.experiments import Experiments
from bot.proof.parts import Parts
from bot.proof.runs import Case, Run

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
            **more,
        }

    def __call__(self, stage, contents=None, select=None, timeout=None):
        self.asked.append((stage, select and tuple(select), timeout))
        answer = self._answers[stage]
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        whole = run(answer(contents) if callable(answer) else answer)
        if select is None or not whole.cases:
            return whole
        cases = {name: case for name, case in whole.cases.items() if name in select or case.group}
        return replace(whole, cases=cases, narrowed=True, status=int(any(c.failed for c in cases.values())))

    def stages(self):
        return sorted(stage for stage, _, _ in self.asked)


def prove(*worlds, parts=BOTH, seconds=300, **facts):
    by_command = {world.command: world for world in worlds}
    wholes = [FullRuns(world.command, parts, world.before, world.with_fix) for world in worlds]
    wholes = [
        replace(each, again=by_command[each.command]("again")) if each.fails else each for each in wholes
    ]
    experiments = Experiments(
        lambda stage, command, *rest: by_command[command](stage, *rest), parts, in_turn=True
    )
    lines = experiments.carry_out(wholes, seconds)
    return decide(
        Findings(lines, parts, unneeded=experiments.unneeded, left_out=experiments.left_out, **facts)
    )
