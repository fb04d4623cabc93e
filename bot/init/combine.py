"""Makes one plan of CI's jobs and legs. Each test command and linter is either taken, or named as not run."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.init import parts
from bot.init.ci.actions import action_name, python_of
from bot.init.ci.candidate import Candidate, servers, toolchain
from bot.init.ci.names import APART_WEIGHT, says_test
from bot.init.ci.offline import FETCHES
from bot.init.ci.purpose import Purpose
from bot.init.lines import Command, add_lines
from bot.init.plan import Omission, Plan, Step
from bot.init.project import Project
from bot.words import count

_MAX_TESTS = 16  # for one part of the repository: a proof runs every line several times
_PYTHON = re.compile(r"(?:\+py=|\bpython|--python |-p )(3\.\d+)")
_CHANNEL = re.compile(r"(?:cargo \+|rustup (?:default|override set) )(\S+)")
_SUBFOLDER = re.compile(r" (-w|--workdir)[ =]/?[^/\s]+/\S")
# apt starts a server as it installs it.
_SERVER_PACKAGE = re.compile(r"\binstall [^\n#;&]*?(?<!\S)((?:mariadb|mysql|redis)-server)(?![\w-])")
_TOO_MANY = f"would make more than {_MAX_TESTS} test commands"
_OTHER_STEPS = "needs other install steps"
_OTHER_VERSIONS = "needs other versions"


def combine(project: Project, best: Candidate, others: Sequence[Candidate]) -> Plan:
    """Take `best`, and each of the others that can run on the same runner."""
    combined = _Combined(project, best, Plan(runner=best.plan.runner))
    combined.take(best)
    for candidate in others:
        if candidate.has_tests and candidate is not best:
            combined.consider_tests(candidate)
    for candidate in others:
        if not candidate.has_tests:
            combined.consider_linters(candidate)
    for leg in (best, *others):
        is_unread_suite = leg.is_named_for_tests and not (leg.has_tests or _wraps(leg, combined.tests))
        if (leg.job.origin == best.job.origin or is_unread_suite) and leg.unusual <= best.unusual:
            combined.plan.doubts += leg.plan.doubts
    if language := parts.untested_language(project, combined.tests):
        combined.plan.doubts.append(f"Most of the tests are in {language}, and no command runs those.")
    return combined.finish()


def not_run(candidate: Candidate, reason: str) -> list[Omission]:
    """Return all that a leg runs, for a leg that is not taken."""
    commands = [Omission(each.bare, "", reason) for each in (*candidate.tests, *candidate.linters)]
    return [replace(each, origin=candidate.label) for each in (*commands, *candidate.plan.not_run)]


@dataclass
class _Combined:
    project: Project
    best: Candidate
    plan: Plan
    taken: list[Candidate] = field(default_factory=list)
    tests: list[Command] = field(default_factory=list)
    linters: list[Command] = field(default_factory=list)

    def consider_tests(self, candidate: Candidate) -> None:
        sibling = next((each for each in self.taken if each.job.origin == candidate.job.origin), None)
        is_new_part = any(map(self._is_new_part, candidate.tests))
        reason = self._objection(candidate, sibling, is_new_part)
        if not reason:
            self.take(candidate)
            return
        self.plan.not_run += not_run(candidate, reason)
        if self._may_lose_tests(candidate, sibling, reason, is_new_part):
            self.plan.doubts.append(
                "Some of your CI's tests are not run, and they may be no repeat of the others."
            )

    def _may_lose_tests(
        self, candidate: Candidate, sibling: Candidate | None, reason: str, is_new_part: bool
    ) -> bool:
        """Whether a leg that is not taken may hold a share of the suite. A special case only repeats it."""
        if candidate.is_doubtful and not sibling:
            return False
        if candidate.unusual > self.best.unusual:  # unless it alone tests the project at the top
            return not all(map(self._folder, candidate.tests)) and all(map(self._folder, self.tests))
        if reason == _TOO_MANY or (reason == candidate.obstacle and (is_new_part or not candidate.tests)):
            return True
        own = {each.bare for each in candidate.tests}
        if not sibling or own >= {each.bare for each in sibling.tests}:
            return False
        is_new = not own <= {each.bare for each in self.tests}
        return (reason == _OTHER_STEPS and is_new) or self._names_other_files(candidate)

    def _folder(self, command: Command) -> str:
        return parts.folder_of(self.project, command)

    def _objection(self, candidate: Candidate, sibling: Candidate | None, is_new_part: bool) -> str | None:
        if candidate.obstacle:
            return candidate.obstacle
        if not sibling and (
            candidate.is_guess or (candidate.tests and all(map(_may_be_other_work, candidate.tests)))
        ):
            return "was not recognised as tests, but --job takes it"
        if (is_new_part or not sibling) and all(
            _installs_in_sandbox(each.purpose) for each in candidate.tests
        ):
            return "installs or downloads as it runs"
        if not is_new_part and sibling and candidate.versions not in ([], sibling.versions):
            return _OTHER_VERSIONS
        is_only_one = is_new_part and candidate.is_named_for_tests and candidate.unusual < APART_WEIGHT
        has_more = is_only_one or (sibling and self._names_other_files(candidate))
        if candidate.unusual > self.best.unusual and not has_more:
            return "is a special case"
        if not is_new_part:
            steps = [step for step in candidate.plan.steps if not step.is_warm_up]
            actions = [_inputs(step) for step in self.plan.steps if "uses" in step.fields]
            if any("uses" in step.fields and _inputs(step) not in actions for step in steps):
                return _OTHER_VERSIONS
            if not servers(candidate.plan) <= servers(self.plan):
                return "needs another server"
            if not all(map(self._has, steps)):
                return _OTHER_STEPS
        lines = {each.text({}): self._folder(each) for each in (*self.tests, *candidate.tests)}
        return _TOO_MANY if max(Counter(lines.values()).values(), default=0) > _MAX_TESTS else None

    def consider_linters(self, candidate: Candidate) -> None:
        """A linter runs on the tests' version of the language. Rust's linters differ by version."""
        reason = candidate.obstacle
        if not _channels(candidate) <= {"stable"}.union(*map(_channels, self.taken)):
            reason = reason or _OTHER_VERSIONS
        pythons = _versions_in(f"{self.best.job.leg} {python_of(self.plan.steps)}")
        if not _pythons(candidate) <= {*pythons, *_pythons(self.best)}:
            reason = reason or _OTHER_VERSIONS
        if any(step.uninstalls and not self._has(step) for step in candidate.plan.steps):
            reason = reason or _OTHER_STEPS
        if not reason and {each.bare for each in candidate.linters} - {each.bare for each in self.linters}:
            self.take(candidate)
        else:
            self.plan.not_run += not_run(candidate, reason or "")

    def take(self, candidate: Candidate) -> None:
        plan, own, label = self.plan, candidate.plan, candidate.label
        before = len(self.tests) + len(self.linters)
        paths = parts.paths_of(candidate.job)
        for taken, commands in ((self.tests, candidate.tests), (self.linters, candidate.linters)):
            for command in commands:
                self._add(taken, replace(command, origin=f"{label}, {command.origin}", paths=paths))
        plan.not_run += (replace(each, origin=label) for each in own.not_run)
        if self.taken and before == len(self.tests) + len(self.linters):
            if not all(map(self._has, own.steps)):
                plan.not_run += (Omission(each.bare, label, _OTHER_STEPS) for each in candidate.tests)
            return
        earlier = len(plan.steps)
        for step in own.steps:
            if not self._has(step, None if step.is_warm_up else earlier):
                plan.steps.append(self._fitted(step, label))
        self.taken.append(candidate)
        plan.checkout = own.checkout | plan.checkout
        plan.services += (line for line in own.services if line.text not in servers(plan))
        plan.left_out += (
            replace(each, origin=each.origin and f"{label}, {each.origin}") for each in own.left_out
        )
        plan.advice += own.advice

    def _add(self, taken: list[Command], command: Command) -> None:
        for index, each in enumerate(taken):
            if each.text({}) == command.text({}) or (taken is self.linters and each.bare == command.bare):
                paths = dict.fromkeys((*each.paths, *command.paths)) if each.paths and command.paths else ()
                taken[index] = replace(each, paths=tuple(paths))
                return
        part = self._folder(command) or parts.language_of(command)
        taken.append(replace(command, part=part))

    def _is_new_part(self, command: Command) -> bool:
        folder, language = self._folder(command), parts.language_of(command)
        neighbours = [each for each in self.tests if self._folder(each) == folder]
        return all(language and parts.language_of(each) not in ("", language) for each in neighbours)

    def _names_other_files(self, candidate: Candidate) -> bool:
        """Whether its commands name a file or a folder, such as `tests/docs`, that those taken do not."""
        own, taken = (
            {word.strip("'\"").removeprefix("./").rstrip("/") for each in tests for word in each.bare.split()}
            for tests in (candidate.tests, self.tests)
        )
        return any(self.project.matching(path, f"{path}/*") for path in own - taken if "test" in path)

    def _has(self, step: Step, among: int | None = None) -> bool:
        return _identity(step) in map(_identity, self.plan.steps[:among])

    def _fitted(self, step: Step, label: str) -> Step:
        """Return the step, changed so that it does not clash with those of the jobs before it."""
        fields = dict(step.fields)
        if any(each.fields.get("id") == fields.get("id") for each in self.plan.steps):
            fields.pop("id", None)
        if self.taken and "run" in fields:  # or it would uninstall what they installed
            fields["run"] = re.sub(r"\buv sync\b(?!.*--inexact)", "uv sync --inexact", fields["run"])
            fields["run"] = re.sub(
                r"\buv venv\b(?!.*--(allow-existing|clear))", "uv venv --allow-existing", fields["run"]
            )
        return replace(step, fields=fields, origin=f"{label}, {step.origin}")

    def finish(self) -> Plan:
        plan = self.plan
        add_lines(plan, self.tests, self.linters, {name for each in self.taken for name in each.unset})
        for origin in dict.fromkeys(each.job.origin for each in self.taken):
            first, *more = (each.job.leg for each in self.taken if each.job.origin == origin)
            legs = f", with {first}" * bool(first) + f", and {count(len(more), 'more leg')}" * bool(more)
            plan.sources.append(f"Read {origin}{legs}.")
        linters, tests = {each.bare for each in self.linters}, {each.bare for each in self.tests}
        plan.not_run = [
            replace(each, what="the same tests") if each.what in tests else each
            for each in plan.not_run
            if each.what not in linters
        ]
        plan.left_out = [each for each in plan.left_out if each.what.strip() not in linters | tests]
        scripts = "\n".join(step.fields.get("run", "") for step in plan.steps).replace("\\\n", " ")
        installed = _SERVER_PACKAGE.findall(scripts)
        for server in sorted({*servers(plan), *installed} - {line.text for line in plan.services}):
            plan.advice.append(
                f"Your CI starts `{server}`. If the tests need it, name its image in `services`."
            )
        return plan


def _wraps(leg: Candidate, tests: Sequence[Command]) -> bool:
    """Whether all that it runs in Docker is one of these commands, in the same folder."""
    left_out = (" ".join(each.what.split()) for each in leg.plan.left_out)
    runs = [text for text in left_out if text.startswith(("docker run ", "podman run "))]
    endings = tuple(f" {command.bare}" for command in tests)
    return bool(runs) and all(text.endswith(endings) and not _SUBFOLDER.search(text) for text in runs)


def _may_be_other_work(command: Command) -> bool:
    """tox also checks, builds and makes code."""
    return command.purpose.may_not_test and not says_test(command.bare + command.purpose.text)


def _installs_in_sandbox(purpose: Purpose) -> bool:
    """Whether a script fetches something that no earlier step can fetch for it."""
    return purpose.downloads and not (purpose.installs or purpose.runs("tox", "nox", "uv", "rustup"))


def _pythons(candidate: Candidate) -> set[str]:
    """Return the versions that its commands ask for. uv would make the environment again for another."""
    commands = (
        f"{each.bare}\n{each.purpose.text}\n{each.purpose.interpreters}"
        for each in (*candidate.tests, *candidate.linters)
    )
    warm_ups = (step.summary for step in candidate.plan.steps if step.is_warm_up)
    asked = set(_PYTHON.findall("\n".join([*commands, *warm_ups])))
    if any(each.purpose.runs("nox") for each in candidate.linters):  # a session may insist on its job's
        asked.update(_versions_in(python_of(candidate.plan.steps)))
    return asked


def _versions_in(text: str) -> list[str]:
    return re.findall(r"3\.\d+", text)


def _channels(candidate: Candidate) -> set[str]:
    """Return the versions of Rust that it installs or asks for."""
    steps = candidate.plan.steps
    texts = [*(step.summary for step in steps), *(each.bare for each in candidate.linters)]
    return {*map(toolchain, steps), *_CHANNEL.findall("\n".join(texts))} - {""}


def _inputs(step: Step) -> object:
    return _identity(step), toolchain(step) or step.fields.get("with")


def _identity(step: Step) -> object:
    """Return what two steps that do the same work share. One runner has one version of each tool."""
    if toolchain(step):
        return "toolchain"
    if name := action_name(step.fields.get("uses", "")):
        tool = step.fields["uses"] if name == "taiki-e/install-action" else name  # its ref may name one
        return name if "setup" in name else (tool, step.fields.get("with"))
    run = step.fields["run"].replace("uv sync --inexact", "uv sync")
    return (
        run,
        step.fields.get("working-directory"),
        step.is_warm_up and run not in FETCHES.values() and step.fields.get("env"),
    )
