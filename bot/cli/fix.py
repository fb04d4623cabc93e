"""`glovebox fix`: the job on a local repository, without GitHub."""

import argparse
import io
import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dotenv import dotenv_values

from bot.audit.bundle import open_bundle
from bot.audit.files import RESULT
from bot.cli.flags import add_settings, choose_settings
from bot.context.local import local_trigger
from bot.context.run_context import RunContext, open_context
from bot.context.terminal import Terminal
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.job import Document, Job
from bot.outcome import Outcome
from bot.report.console import LiveProgress, print_report
from bot.report.finish import finish
from bot.report.markdown import render_report
from bot.reproduce.jobs import start_of_fix
from bot.result import Result
from bot.run import run
from bot.settings import Settings
from bot.textfile import UTF_8, read_with_encoding
from bot.xdg import state_folder
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone
from sandbox.repo.git import Git
from sandbox.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_request(parser)
    about = "Start from the test in this bundle of `glovebox reproduce`."
    parser.add_argument("--after", type=Path, metavar="BUNDLE", help=about)
    parser.set_defaults(handler=_handle)


def add_request(parser: argparse.ArgumentParser) -> None:
    """Add the flags of a command that gives the model a task."""
    add = parser.add_argument
    add("--repo", type=Path, default=Path(), metavar="DIR", help="The git repository, which is only read.")
    add("--task", default="", metavar="TEXT", help="Your instructions.")
    add("--issue-file", type=Path, metavar="FILE", help="An issue's text: the model gets it as data.")
    add("--out", type=Path, metavar="DIR", help="Where the bundle goes. Default: ~/.local/state/glovebox/.")
    add("--env-file", type=Path, metavar="FILE", help="A dotenv file for Glovebox itself, with the key.")
    add_json(parser)
    add_settings(parser, Settings)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result alone on stdout, as JSON.")


@dataclass(frozen=True)
class Request:
    """What the flags of `add_request` say."""

    job: Job
    settings: Settings
    environ: Mapping[str, str]
    notes: Sequence[str]

    @property
    def has_task(self) -> bool:
        return bool(self.job.all_text.strip())

    def carry_out(self, job: Job, args: argparse.Namespace) -> int:
        out = bundle_folder(args.out, self.environ)
        return fix(job, self.settings, out, self.environ, self.notes, as_json=args.json)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    request = read_request(args, environ)
    earlier = start_of_fix(open_bundle(args.after.expanduser())) if args.after else None
    if not (request.has_task or earlier or request.settings.prepare):
        raise BadInput(
            "There is nothing to work on.", "Give --task TEXT, or --issue-file FILE with some text."
        )
    return request.carry_out(replace(request.job, earlier=earlier), args)


def read_request(args: argparse.Namespace, environ: Mapping[str, str]) -> Request:
    chosen = choose_settings(args, environ)
    settings, notes = chosen.settings, list(chosen.notes)

    def read(path: Path, flag: str) -> str:
        content, encoding = read_with_encoding(path, flag)
        if encoding != UTF_8:
            notes.append(f"`{path.name}` ({flag}) was read as {encoding}, not as UTF-8.")
        return content

    if args.env_file:
        environ = with_variables(environ, read(args.env_file, "--env-file"))
    file = args.issue_file
    issue = read(file, "--issue-file") if file else ""
    # In Markdown, a log's `[ERROR]: failed` would be a hidden link definition.
    documents = (Document(file.name, None, issue, markdown=file.suffix != ".log"),) if issue else ()
    job = Job(Source(args.repo.expanduser()), args.task, documents)
    return Request(job, settings, environ, notes)


def with_variables(environ: Mapping[str, str], dotenv: str) -> Mapping[str, str]:
    values = dotenv_values(stream=io.StringIO(dotenv), interpolate=False)
    return {**environ, **{name: value for name, value in values.items() if value}}


def bundle_folder(given: Path | None, environ: Mapping[str, str]) -> Path:
    """--out, or a new folder among the user's state."""
    return given.expanduser() if given else new_folder(state_folder(environ))


def new_folder(parent: Path) -> Path:
    return parent / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"


def fix(
    job: Job,
    settings: Settings,
    out: Path,
    environ: Mapping[str, str],
    notes: Sequence[str] = (),
    *,
    pipeline: Callable[[Job, RunContext], Result] = run,
    as_json: bool = False,
) -> int:
    out = out.absolute()
    clean = Outbound(Secrets.scan(environ, {}, settings.env)).exact
    terminal = Terminal(clean) if Terminal.attended() else None
    trigger = local_trigger("cli", job.mode, job.source.repo, environ)
    with open_context(
        settings, trigger, job.task, out, environ, listeners=[LiveProgress(clean)], terminal=terminal
    ) as context:
        for note in notes:
            context.note(note)
        result = pipeline(job, context)
        head = finish(context, result)
    if result.problem:
        print(f"glovebox: {context.outbound.exact(str(result.problem))}", file=sys.stderr)
    if as_json:
        print(_as_json(result, out / RESULT, context))
    if as_json or (result.problem and not context.progress.turns):
        return result.exit_code
    if not result.problem:
        report = render_report(result, context.progress, context.outbound, terminal=True)
        print_report(context.outbound.for_terminal(report))
    print(f"Bundle: {out}")
    if result.patch and not job.has_own_patch:
        repo = job.source.repo.absolute()
        repo = Clone.find(Git(environ, repo), repo).root  # in a subfolder, git skips the other files
        print(f"Apply:  {shlex.join(['git', '-C', str(repo), 'apply', str(out / 'changes.patch')])}")
    program = "glovebox" if shutil.which("glovebox") else str(Path(sys.executable).with_name("glovebox"))
    if result.patch and result.outcome is Outcome.REPRODUCED:
        words = [program, "fix", "--repo", str(job.source.repo.absolute()), "--after", str(out)]
        print(f"Fix:    {shlex.join(words)}")
    print(f"Verify: {shlex.join([program, 'audit', 'verify', str(out), '--head', head])}")
    return result.exit_code


def _as_json(result: Result, sealed: Path, context: RunContext) -> str:
    """The fields of result.json, with the headline and the findings. No secret is in either."""
    verdict = context.log.redacted(result.verdict)
    found = verdict.evidence.findings if verdict.evidence else []
    findings = [each.model_dump(include={"id", "path", "line", "text"}) for each in found]
    fields = json.loads(sealed.read_bytes()) | {"headline": verdict.headline, "findings": findings}
    if shown := verdict.reproduction:
        fields |= {"test": shown.test, "commit": shown.commit and shown.commit.id}
        fields |= {"range": shown.range and shown.range.model_dump()}
    return json.dumps(fields, indent=2)
