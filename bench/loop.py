"""The agent's loop: its speed beside mini-swe-agent, its use of the cache, and its memory."""

import http.client
import json
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from bench.agents import Script, Trace, run_glovebox, run_mini
from bench.rig import Rig, timed
from bench.table import Row, duration, faster, megabytes
from tests.doubles.model_rules import Cache
from tests.doubles.model_stream import Handler, serving

_MINI = "mini-swe-agent"
_ROUNDS = 3
_CALLS_AT_ONCE = 40
_MEMORY_LIMIT = 200_000_000


def reading(steps: int) -> Script:
    """Each step reads twenty new lines, about 900 bytes. The last step ends the run."""
    return [[f"sed -n {20 * step + 1},{20 * step + 20}p module.py"] for step in range(steps - 1)]


def speed(rig: Rig) -> Iterator[Row]:
    echoes = [[f"echo {turn} {call}" for call in range(_CALLS_AT_ONCE)] for turn in range(2)]
    ours, theirs = (_step(side) / _CALLS_AT_ONCE for side in _alternate(rig, echoes))
    yield faster("One shell call, round trip", ours, _MINI, theirs)

    sides = _alternate(rig, reading(50))
    ours, theirs = map(_step, sides)
    yield faster("One step, request to request", ours, _MINI, theirs, 5)
    ours, theirs = (median(trace.seconds for trace in side) for side in sides)
    yield faster("A 50-step run, start to exit", ours, _MINI, theirs, 3)


def history(rig: Rig) -> Iterator[Row]:
    trace = run_glovebox(rig, reading(500))
    cache = Cache()
    usages = [cache.count(json.loads(body)) for body in trace.bodies[:50]]
    share = sum(usage["cache_read_input_tokens"] for usage in usages) / sum(sum(u.values()) for u in usages)
    yield Row("Input tokens read from the cache, 50 steps", f"{share:.1%}", target="90%", met=share >= 0.9)

    early, late = median(trace.steps[:50]), median(trace.steps[-50:])
    explained = _sending(trace.bodies[-25]) - _sending(trace.bodies[25])
    yield Row(
        "A step's growth from the first 50 of 500 to the last",
        f"{duration(late - early)} ({duration(early)} to {duration(late)})",
        f"encoding and sending the larger request: {duration(explained)}",
        target="no more",
        met=late - early <= explained,
    )


def memory(rig: Rig) -> Iterator[Row]:
    scripts = {
        "1 GB of output from one command": [["yes 'a line of output' | head -c 1000000000"]],
        "400 calls of 2.5 MB each": [[f"yes 'line of call {n}' | head -c 2500000"] for n in range(400)],
    }
    for name, script in scripts.items():
        peak = run_glovebox(rig, script, watch_memory=True).peak_bytes
        yield Row(f"Peak memory, {name}", megabytes(peak), target="200 MB", met=0 < peak < _MEMORY_LIMIT)


def _alternate(rig: Rig, script: Script) -> list[tuple[Trace, ...]]:
    """Run Glovebox and mini-swe-agent alternately, so that both have the same load."""
    rounds = [(run_glovebox(rig, script), run_mini(rig, script)) for _ in range(_ROUNDS)]
    return list(zip(*rounds, strict=True))


def _step(traces: tuple[Trace, ...]) -> float:
    return median(step for trace in traces for step in trace.steps)


def _sending(body: bytes) -> float:
    """Return the time to encode and send this request with only the standard library."""

    class Sink(Handler):
        def do_POST(self) -> None:
            self.read_body()
            self.respond(200, "text/plain", b"")

    def send() -> None:
        connection.request("POST", "/", json.dumps(request).encode())
        connection.getresponse().read()

    request = json.loads(body)
    with serving(Sink) as url, closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:
        return median(timed(send) for _ in range(50))
