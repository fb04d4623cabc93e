"""`glovebox audit replay`: run the recorded calls through the real pipeline, with no model and no key."""

import base64
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import JsonValue, ValidationError

from bot.agent.tools.toolbox import TOOLS_VERSION
from bot.audit.bundle import Bundle
from bot.audit.chain import Chain, Mismatch
from bot.audit.files import PATCH, open_files
from bot.audit.objects import Objects, borrow_objects
from bot.audit.text import escaped, one_line, say
from bot.audit.verify import check_seal, verify
from bot.context.run_context import RunContext, open_context, public_settings
from bot.guard.secrets import Secrets
from bot.job import Inquiry, Job, PreviousRun, Trigger
from bot.proof.rules import RULES
from bot.replay.account import (
    report_difference,
    report_environment,
    report_sameness,
    same_ending,
    warn_of_settings,
)
from bot.replay.agent import ReplayAgent
from bot.replay.divergence import changes, divergences, environment_changes
from bot.replay.releases import cause_of_difference
from bot.replay.segments import Segment, segments_of
from bot.report.console import LiveProgress
from bot.run import run
from bot.settings import SandboxSettings, Settings, Suite
from bot.typed import RECORDED
from sandbox.errors import BadInput
from sandbox.source import Destination, Source

# The only settings taken from a bundle. They say how a patch is judged; the tests run in the offline sandbox.
_FROM_THE_BUNDLE = ("test-command", "suite", "test-report", "test-paths", "protected-paths", "allow-paths")
_SHORTER_FROM_THE_BUNDLE = ("tool-timeout", "test-timeout", "proof-minutes")
_REDACTED = re.compile(r"\[redacted (?!key\])(\w+)\]")


def replay(
    path: Path, repo: Path, own: Callable[[], Settings], flags: SandboxSettings, environ: Mapping[str, str]
) -> int:
    """`own` returns the auditor's settings: the flags over the settings files."""
    with open_files(path) as files, borrow_objects(repo, environ) as objects:
        try:
            bundle = Bundle(files, verify(files))
            segments = _replayable(bundle, objects)
        except Mismatch as mismatch:
            say(f"MISMATCH. {mismatch}")
            return 1
        started = bundle.verified.run.started
        recorded = started.settings if started else {}
        settings, trigger = _with_secrets(_settings(recorded, own(), flags)), Trigger("replay", "auditor")
        now = public_settings(settings, environ, set(SandboxSettings.model_fields))
        differing = list(changes("--", {name: recorded.get(name, now[name]) for name in now}, now))
        warn_of_settings(differing)
        with (
            tempfile.TemporaryDirectory(prefix="glovebox-replay-") as out,
            open_context(
                settings, trigger, "", Path(out), environ, listeners=[LiveProgress(escaped)]
            ) as context,
        ):
            return _replay_segments(segments, objects, context, differing)


def _replayable(bundle: Bundle, objects: Objects) -> list[Segment]:
    check_seal(bundle.verified)
    segments = [segment for segment in segments_of(bundle.records()) if segment.attempts or segment.patches]
    if not segments or not segments[-1].verdict:
        raise BadInput(
            "There is nothing to compare with: the run was killed, or ended before it began to work.",
            "Read what happened with `glovebox audit show`.",
        )
    for segment in segments:
        if segment.rules > RULES or segment.tools_version > TOOLS_VERSION:
            raise BadInput("The run used the rules or tools of a later release.", "Upgrade Glovebox.")
        versions = segment.inquiry.versions if segment.inquiry else []
        for commit in (*segment.commits, *(version.commit for version in versions)):
            if not objects.has(commit):
                raise BadInput(
                    f"{objects.repo} lacks commit {one_line(commit, 64)}, which the run started from.",
                    "Fetch it: `git fetch --unshallow`, or `git fetch origin pull/N/head` "
                    "for a pull request.",
                )
        if segment.compared and segment.compared.merged:
            objects.remake_merge(segment.commits)
    seal = bundle.verified.seal
    if (
        (seal and seal.base_commit and PATCH in bundle.verified.checked)
        and objects.has(seal.base_commit)
        and objects.apply(bundle.diff, seal.base_commit) != seal.tree
    ):
        raise Mismatch(f"{PATCH} does not give the tree that the log records.")
    return segments


def _settings(recorded: Mapping[str, JsonValue], own: Settings, flags: SandboxSettings) -> Settings:
    taken = own.model_dump(include=set(SandboxSettings.model_fields), exclude_unset=True)
    flagged = flags.model_dump(exclude_unset=True)
    taken |= {name: recorded[name] for name in _FROM_THE_BUNDLE if name in recorded}
    for name in _SHORTER_FROM_THE_BUNDLE:
        if name not in flagged and isinstance(seconds := recorded.get(name), int | float):
            taken[name] = min(seconds, own.model_dump()[name])
    if recorded.get("permission-mode") == "read-only":
        taken["permission-mode"] = "read-only"
    try:
        return Settings.model_validate(taken, context=RECORDED)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise BadInput(
            f"The log's setting `{name}` is not valid.", "Give a bundle as its run wrote it."
        ) from None


def _with_secrets(settings: Settings) -> Settings:
    """Fill in the secrets that the log's test commands lack, from the auditor's own settings."""
    untested = settings.model_copy(update={"test_command": (), "suite": ()})
    written = Secrets.scan({}, {}, settings.env, untested.texts)

    def restored(recorded: str) -> str:
        command = _REDACTED.sub(lambda mark: settings.env.get(mark[1], mark[0]), written.restore(recorded))
        if missing := _REDACTED.search(command):
            raise BadInput(
                f"The log's test command had a secret, {missing[1]}, which the log does not hold.",
                f"Give it, or a value that will do for the tests, with --env {missing[1]}=VALUE.",
            )
        return command

    def commands_of(holder: Settings | Suite) -> dict[str, object]:
        return {"test_command": tuple(map(restored, holder.test_command))}

    suites = tuple(suite.model_copy(update=commands_of(suite)) for suite in settings.suite)
    return settings.model_copy(update=commands_of(settings) | {"suite": suites})


def _replay_segments(
    segments: list[Segment], objects: Objects, context: RunContext, differing: list[str]
) -> int:
    """Replay each segment and return the exit code. Later segments test the replay's patch, not the log's."""
    diff, found = _carried(segments[0]), []
    for number, segment in enumerate(segments, 1):
        earlier = PreviousRun(diff)
        if carried := segment.carried:
            earlier = replace(earlier, approved=carried.approved, reproduced_by=carried.reproduced_by)
            earlier = replace(earlier, reproduction_diff=_decoded(carried.reproduction_base64))
        job = _job(segment, objects.repo, segments[0].told, earlier)
        agent = partial(ReplayAgent, segment, context) if job.has_author or segment.cut_short else None
        result = run(job, context, agent)
        if context.switch.tripped:
            raise KeyboardInterrupt
        with context.log.path.open("rb") as stream:
            again = segments_of(Chain(stream))[number - 1 :]
        environment, same = [], False
        if again:
            environment = [*differing, *environment_changes(segment, again[0])]
            same = same_ending(segment, again[0])
            found += divergences(segment, again[0])
        if not same and result.problem:
            report_environment(environment)
            raise result.problem
        if not same:
            cause = cause_of_difference(segment, again[0], objects) if again else ""
            report_difference(segments[:number], result, found, environment, cause)
            return 1
        diff = result.patch.diff if result.patch else b""
    report_sameness(segments, found, environment, [*map(context.secrets.scrub, context.settings.commands)])
    return 0


def _job(segment: Segment, repo: Path, task: str, earlier: PreviousRun) -> Job:
    job = Job(Source(repo, segment.commits[0]), task, mode=segment.opened.mode, earlier=earlier)
    job = replace(job, accepts_changed_tests=bool(segment.carried and segment.carried.accepts_changed_tests))
    job = replace(job, named_tests=_named_tests(segment))
    if asked := segment.inquiry:
        at = tuple(version.commit for version in asked.versions)
        return replace(job, inquiry=Inquiry(at, own_test=asked.own_test, test=asked.test))
    compared = segment.compared
    if job.mode == "prove" and segment.carried:
        return replace(job, uninstalled=tuple(segment.carried.uninstalled))
    if not compared or len(segment.commits) == 1:
        return job
    into = Destination(segment.commits[1], merge=bool(compared.merged))
    source = replace(job.source, into=into)
    return replace(job, source=source, whole=compared.whole, uninstalled=tuple(compared.uninstalled))


def _named_tests(segment: Segment) -> tuple[str, ...] | None:
    """The model's first message holds more than the task, such as a guide that names a failing test.

    A named test that the patch fixed may be why its suite ran.
    """
    if not (segment.verdict and segment.verdict.evidence):
        return None
    lists = (
        each for each in segment.verdict.evidence.tests if each.kind in ("named", "shown", "weakly_shown")
    )
    return tuple(name for each in lists for name in each.names)


def _carried(segment: Segment) -> bytes:
    if not segment.carried or not segment.carried_exactly:
        return b""
    return _decoded(segment.carried.diff_base64)


def _decoded(patch: str) -> bytes:
    try:
        return base64.b64decode(patch)
    except ValueError:
        raise BadInput(
            "The log's carried patch is not base64.", "Give a bundle as its run wrote it."
        ) from None
