"""The jobs of a repository's workflows, each with one Linux leg of its matrix filled in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.init.ci import matrix
from bot.init.ci.documents import Document, Unreadable, load
from bot.init.ci.expressions import Partial, Scope, fill, holds, resolve, text_of
from bot.init.ci.variables import WORKSPACE
from bot.init.plan import Omission
from bot.init.project import Project
from bot.tables import mapping, sequence

# Conditions are read as they would be for a pull request on a Linux runner.
_CONTEXTS = {
    "github": Partial(event_name="pull_request", sha="HEAD", run_id="1", run_number="1", run_attempt="1"),
    "runner": Partial(os="Linux", arch="X64", debug="", workspace=WORKSPACE),
    "vars": Partial(),
    "inputs": {},
}
_NOT_LINUX = re.compile(r"windows|macos|\bwin\b|\bmac\b|osx", re.IGNORECASE)


@dataclass(frozen=True)
class Job:
    document: Document
    name: str
    fields: Mapping[str, Any]
    scope: Scope
    starter: Document  # its workflow, or the one that calls it
    choices: Mapping[str, Any]  # the values of its leg, after those of the legs that call it

    @property
    def events(self) -> dict[str, Any]:
        return _events(self.starter)

    @property
    def origin(self) -> str:
        return f"{self.document.path}, job `{self.name}`"

    @property
    def label(self) -> str:
        return f"{self.document.path.rpartition('/')[2]}:{self.name}"

    @property
    def runner(self) -> str:
        return text_of(resolve(self.fields.get("runs-on"), self.scope))

    @property
    def leg(self) -> str:
        return ", ".join(f"{name}={text_of(value)}" for name, value in self.choices.items() if text_of(value))

    @property
    def values(self) -> str:
        """The leg's values, without their names."""
        return " ".join(map(text_of, self.choices.values()))

    def default(self, key: str) -> Any:
        """Return the `shell` or `working-directory` of a step that names none."""
        levels = (self.fields, self.document.content)
        return next(filter(None, (mapping(level, "defaults", "run").get(key) for level in levels)), None)


def find_jobs(project: Project, left_out: list[Omission]) -> list[list[Job]]:
    """Return each job's Linux legs, the most ordinary first. Add what cannot be read to `left_out`."""
    documents = {}
    for path in sorted(project.files):
        if re.fullmatch(r"\.github/workflows/[^/]+\.ya?ml", path):
            try:
                documents[path] = load(project.root, path)
                if not _jobs(documents[path]):
                    raise Unreadable("has no `jobs`")
            except Unreadable as error:
                left_out.append(Omission(path, "", str(error)))
    finder = _Finder(documents, left_out)
    called = {text_of(job.get("uses"))[2:] for each in documents.values() for job in _jobs(each).values()}
    return [
        legs
        for path, document in documents.items()
        if not (path in called and _events(document).keys() == {"workflow_call"})
        for legs in finder.jobs(document, ())
    ]


def _jobs(document: Document) -> dict[str, dict[str, Any]]:
    return {name: mapping(job) for name, job in mapping(document.content, "jobs").items()}


def _events(document: Document) -> dict[str, Any]:
    """Return each event's filters. A push of tags alone is a release, and is left out."""
    on = document.content.get("on")
    events = mapping(on) or dict.fromkeys(map(text_of, sequence(on)))
    if "tags" in (push := mapping(events, "push")) and not push.keys() & {"branches", "branches-ignore"}:
        del events["push"]
    return events


def with_defaults(declared: Mapping[str, Any], given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    """Return the `inputs` context of a called workflow or a composite action."""
    return {name: resolve(mapping(each).get("default"), scope) for name, each in declared.items()} | dict(
        given
    )


@dataclass(frozen=True)
class _Finder:
    documents: Mapping[str, Document]
    left_out: list[Omission]

    def jobs(self, document: Document, callers: Sequence[Job]) -> Iterator[list[Job]]:
        caller = callers[-1] if callers else None
        given = resolve(mapping(caller.fields, "with"), caller.scope) if caller else {}
        starter, outer = (caller.starter, caller.choices) if caller else (document, {})
        declared = mapping(document.content, "on", "workflow_call", "inputs")
        scope = {**_CONTEXTS, "inputs": with_defaults(declared, given, _CONTEXTS)}
        for name, fields in _jobs(document).items():
            if _is_glovebox(fields):
                continue
            legs = matrix.legs(resolve(mapping(fields, "strategy").get("matrix"), scope))
            linux = [leg for leg in legs if _on_linux(fields, {**scope, "matrix": leg})]
            ordered = [
                Job(document, name, fields, {**scope, "matrix": leg}, starter, {**outer, **leg})
                for leg in matrix.by_preference(linux)
            ]
            if "uses" in fields:
                yield from (legs for job in ordered for legs in self._called([*callers, job]))
            elif ordered:
                yield ordered

    def _called(self, callers: Sequence[Job]) -> Iterator[list[Job]]:
        job = callers[-1]
        uses = text_of(job.fields["uses"])
        document = self.documents.get(uses.removeprefix("./"))
        if document and all(each.document is not document for each in callers):
            yield from self.jobs(document, callers)
        elif not uses.startswith("./"):
            self.left_out.append(Omission(uses, job.label, "is a reusable workflow in another repository"))
        else:
            self.left_out.append(Omission(uses, job.label, "is missing, unreadable or calls itself"))


def _on_linux(fields: Mapping[str, Any], scope: Scope) -> bool:
    if holds(fields.get("if"), {"matrix": scope["matrix"], "inputs": scope["inputs"]}) is False:
        return False
    where = text_of(resolve(fields.get("runs-on"), scope))
    if "uses" in fields:
        where = " ".join(fill(value, scope) for value in mapping(fields, "with").values())
    return not _NOT_LINUX.search(where)


def _is_glovebox(fields: Mapping[str, Any]) -> bool:
    """Whether this is a job that `init` wrote, which must not be read back."""
    return any(
        bool({"job-status", "anthropic-api-key"} & mapping(step, "with").keys())
        or mapping(step, "with").get("command") == "prove"
        or "/glovebox" in text_of(mapping(step).get("uses"))
        for step in sequence(fields.get("steps"))
    )
