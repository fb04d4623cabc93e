"""A program written against the first release. Do not update its names: it shows that they still work."""
# ruff: noqa: I001  ruff finds no file at the old paths

import os
import sys
from pathlib import Path

from bot.finish import finish
from bot.harness import Harness, open_harness
from bot.job import Earlier, Job, Trigger
from bot.run import run
from bot.settings import Settings
from sandbox.source import Source
from sandbox.workshop import Workshop

repo, out, diff = map(Path, sys.argv[1:])
settings = Settings(test_command="grep -q 'a + b' calc.py")

with Workshop(Source(repo), settings.config, os.environ) as workshop:
    workshop.open()
    print(workshop.workspace, *workshop.patch_from(diff.read_bytes()).paths)

job = Job(Source(repo), "", mode="test", earlier=Earlier(diff.read_bytes()))
with open_harness(settings, Trigger("cli", "someone"), job.task, out, os.environ) as harness:
    assert isinstance(harness, Harness)
    result = run(job, harness=harness)
    head = finish(harness=harness, result=result)
print(result.outcome.passed, head)
