"""Large input: time and memory at a usual size and at ten times that, a stop, and a refusal."""

import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.agents import Trace, run_glovebox, scripted_model
from bench.rig import Rig, timed
from bench.table import Row, duration, megabytes
from bot.proof.runs import Case, Run
from bot.textfile import MAX_TEXT_BYTES
from tests.proof.worlds import BOTH, World, prove

_MAX_BYTES = 300 * 10**6
_MAX_SECONDS = 30
_LINEAR = 20  # for ten times the input, with room for the processor's caches; quadratic is 100
_GRACE_SECONDS = 7.5  # from the runner's first signal to its second
# The emoji makes Python store the whole text at four bytes a character.
_OPENING = "It breaks \N{CRYING FACE}\n\n<!-- Describe the bug. -->\n\n"
_SHAPES = {
    "prose": "An ordinary line of some length, in a paragraph that has nothing else in it.\n",
    "fenced code": "~~~ a line of a pasted log..\n",  # the first opens a fence, and none closes it
    "list items": "- item\n",
    "lazy quotations": "> # A heading in a quotation, then a line that might continue it\nbut does not\n",
    "comments": "ab<!-- -->",
    "link definitions": "[a]: b\n",
    "hidden characters": "ab\u202e\U000e0041\n",
}


def issues(rig: Rig) -> Iterator[Row]:
    for name, unit in _SHAPES.items():
        usual, large = (
            run_glovebox(rig, [], f"--issue-file={_issue(rig, unit, size)}", watch_memory=True)
            for size in (MAX_TEXT_BYTES // 10, MAX_TEXT_BYTES)
        )
        yield Row(
            f"A run on a 10 MB issue of {name}",
            _cost(large),
            f"1 MB: {_cost(usual)}",
            f"{large.seconds / usual.seconds:.1f}×",
            f"{_MAX_SECONDS} s, {megabytes(_MAX_BYTES)}",
            large.seconds < _MAX_SECONDS and 0 < large.peak_bytes < _MAX_BYTES,
        )
    issue = _issue(rig, _SHAPES["link definitions"], MAX_TEXT_BYTES)
    stop = max(_stop(rig, issue, after) for after in (0, 0.5, 1, 2, 3, 4))
    name = "SIGTERM to exit on a 10 MB issue, slowest of six moments"
    yield Row(name, duration(stop), target=f"{_GRACE_SECONDS} s", met=stop < _GRACE_SECONDS)
    over, far_over = (_refusal(rig, size) for size in (MAX_TEXT_BYTES + 1, 10 * MAX_TEXT_BYTES))
    yield Row(
        "Refusing a 100 MB issue",
        duration(far_over),
        f"10 MB and a byte: {duration(over)}",
        f"{far_over / over:.1f}×",
    )


def renames(_rig: Rig) -> Iterator[Row]:
    usual, large = (min(_verdict(count) for _ in range(3)) for count in (5_000, 50_000))
    name = "The verdict on 50,000 tests, 5,000 of them moved and renamed"
    beside = f"5,000 and 500: {duration(usual)}"
    yield Row(name, duration(large), beside, f"{large / usual:.1f}×", f"{_LINEAR}×", large / usual <= _LINEAR)


def _verdict(count: int) -> float:
    """Return the time to choose the experiments and decide. Their results are given, so no test runs."""
    before = {f"tests/test_{n // 50}.py::test_{n}": f"tests/test_{n // 50}.py" for n in range(count)}
    moved = {f"tests/test_new.py::test_renamed_{n}": "tests/test_new.py" for n in range(count // 10)}
    after = dict(list(before.items())[len(moved) :]) | moved
    old, new = (
        Run(0, {name: Case("passed", file=file) for name, file in each.items()}) for each in (before, after)
    )
    changed = {"tests/test_new.py", *list(before.values())[: len(moved)]}
    parts = replace(BOTH, tests=frozenset(changed))
    return timed(lambda: prove(World(old, new, new), parts=parts))


def _cost(trace: Trace) -> str:
    return f"{duration(trace.seconds)}, {megabytes(trace.peak_bytes)}"


def _issue(rig: Rig, unit: str, size: int) -> Path:
    path, opening = rig.folder() / "issue.md", _OPENING.encode()
    path.write_bytes(opening + unit.encode() * ((size - len(opening)) // len(unit.encode())))
    return path


def _command(rig: Rig, issue: Path, out: Path) -> list[str | Path]:
    return [
        rig.glovebox / "bin/glovebox",
        "fix",
        f"--repo={rig.repo}",
        f"--issue-file={issue}",
        f"--out={out}",
    ]


def _stop(rig: Rig, issue: Path, after: float) -> float:
    """Return the seconds that a run takes to exit, if it is signalled `after` seconds into its log."""
    out = rig.folder()
    sleep = {"type": "tool_use", "id": "toolu_1", "name": "run_bash", "input": {"command": "sleep 60"}}
    with scripted_model([[sleep]], Trace(), streams=True) as url:
        environ = {**rig.environ, "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "a made-up key"}
        with subprocess.Popen(
            _command(rig, issue, out), env=environ, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            while process.poll() is None and not (out / "audit.jsonl").exists():
                time.sleep(0.01)
            time.sleep(after)
            signalled = time.perf_counter()
            process.send_signal(signal.SIGTERM)
    took = time.perf_counter() - signalled
    if '"stopped"' not in (out / "result.json").read_text():
        raise SystemExit(f"The run did not end as stopped: see {out}.")
    return took


def _refusal(rig: Rig, size: int) -> float:
    issue = rig.folder() / "issue.md"
    issue.write_bytes(b"x" * size)
    began = time.perf_counter()
    done = subprocess.run(_command(rig, issue, rig.folder()), env=rig.environ, capture_output=True, text=True)
    if "over 10 MB" not in done.stderr:
        raise SystemExit(f"The refusal does not name the limit: {done.stderr}")
    return time.perf_counter() - began
