"""Each agent as a process, timed from outside by a scripted model that answers at once."""

import json
import re
import subprocess
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from bench.rig import ROOT, Rig, must
from tests.doubles.model_stream import Handler, frames, serving, stream_events

Script = Sequence[Sequence[str]]  # the commands of each reply, before the one that ends the run

_TASK = "Read module.py and say what it does."
_KEPT_BYTES = 1_000_000


@dataclass
class Trace:
    arrivals: list[float] = field(default_factory=list)
    bodies: list[bytes] = field(default_factory=list)  # empty where too large to keep
    last_body: bytes = b""
    seconds: float = 0
    peak_bytes: int = 0
    bundle: Path = Path()

    @property
    def steps(self) -> list[float]:
        return [later - earlier for earlier, later in pairwise(self.arrivals)]


def run_glovebox(
    rig: Rig, script: Script, *flags: str, watch_memory: bool = False, environ: dict | None = None
) -> Trace:
    out, program = rig.folder(), rig.glovebox / "bin/glovebox"
    limits = ("--max-turns=1000", "--max-tool-calls=1000", "--max-cost-usd=10000", "--tool-timeout=600")
    command = (program, "fix", f"--repo={rig.repo}", f"--out={out}", f"--task={_TASK}", *limits, *flags)
    replies = [*_calls("run_bash", script), [{"type": "text", "text": "It transforms values."}]]
    trace = _run(rig, command, replies, environ or {}, streams=True, watch_memory=watch_memory)
    trace.bundle = out
    with (out / "audit.jsonl").open("rb") as log:
        events = (json.loads(line)["event"] for line in log)
        statuses = [event["status"] for event in events if event["type"] == "call_finished"]
    if statuses != [0] * sum(map(len, script)):
        raise SystemExit(f"Glovebox did not run every command: their statuses are {statuses}.")
    return trace


def run_mini(rig: Rig, script: Script) -> Trace:
    label = f"glovebox.bench={uuid.uuid4().hex}"
    command = (
        rig.mini / "bin/python",
        "-I",
        ROOT / "bench/mini_driver.py",
        rig.image,
        rig.repo,
        label,
        _TASK,
    )
    replies = _calls("bash", [*script, ["echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]])
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_SILENT_STARTUP": "1"}
    try:
        trace = _run(rig, command, replies, offline, streams=False)
    finally:  # it leaves its container to stop in the background, which is not counted against it
        for container in must("docker", "ps", "--quiet", f"--filter=label={label}").split():
            subprocess.run(["docker", "rm", "--force", container], capture_output=True)
    if len(re.findall(rb'returncode\\": 0', trace.last_body)) != sum(map(len, script)):
        raise SystemExit(f"mini-swe-agent did not run every command: {trace.last_body[-1000:]!r}")
    return trace


def _calls(tool: str, script: Script) -> list[list[dict]]:
    return [
        [
            {"type": "tool_use", "id": f"toolu_{turn}_{index}", "name": tool, "input": {"command": command}}
            for index, command in enumerate(commands)
        ]
        for turn, commands in enumerate(script)
    ]


def _run(
    rig: Rig, command: Sequence, replies: list, environ: dict, *, streams: bool, watch_memory: bool = False
) -> Trace:
    trace, output = Trace(), rig.folder() / "output"
    with scripted_model(replies, trace, streams=streams) as url, output.open("wb") as sink:
        environ = {**rig.environ, **environ, "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": uuid.uuid4().hex}
        started = time.perf_counter()
        process = subprocess.Popen(command, env=environ, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        # `ru_maxrss` would count this process's memory too: it is inherited across exec.
        while watch_memory and process.poll() is None:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                trace.peak_bytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024
            time.sleep(0.01)
        process.wait()
        trace.seconds = time.perf_counter() - started
    if process.returncode or len(trace.arrivals) != len(replies):
        raise SystemExit(f"{command[0]} failed:\n{output.read_text()[-3000:]}")
    return trace


@contextmanager
def scripted_model(replies: list, trace: Trace, *, streams: bool) -> Iterator[str]:
    """Serve the replies. Requests are not parsed, so the server's time does not grow with the history."""

    class Scripted(Handler):
        def do_POST(self) -> None:
            trace.last_body = body = self.read_body()
            content = replies[min(len(trace.arrivals), len(replies) - 1)]
            trace.arrivals.append(time.perf_counter())
            trace.bodies.append(body if len(body) < _KEPT_BYTES else b"")
            message = {
                "id": f"msg_{len(trace.arrivals)}",
                "type": "message",
                "role": "assistant",
                "model": "claude-sonnet-5-5",
                "content": content,
                "stop_reason": "tool_use" if content[0]["type"] == "tool_use" else "end_turn",
                "usage": {"input_tokens": len(body) // 4, "output_tokens": 40},
            }
            if streams:
                self.respond(200, "text/event-stream", frames(stream_events(message)))
            else:
                self.respond(200, "application/json", json.dumps(message).encode())

    with serving(Scripted) as url:
        yield url
