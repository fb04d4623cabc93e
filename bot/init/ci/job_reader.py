"""Walks a job's steps, and gives a `Step` for each action that sets it up and a `Script` for each script."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.init.ci import actions
from bot.init.ci.checkouts import Checkouts
from bot.init.ci.documents import Document, Unreadable, load
from bot.init.ci.exports import Exports
from bot.init.ci.expressions import FILES, Partial, Scope, fill, holds, obstacle, resolve, text_of
from bot.init.ci.jobs import Job, with_defaults
from bot.init.ci.pieces import Piece, Script, read_script, refusal
from bot.init.ci.programs import Kind
from bot.init.ci.purpose import Reader
from bot.init.ci.services import add_services
from bot.init.ci.statements import statements
from bot.init.ci.variables import WORKSPACE
from bot.init.plan import Omission, Plan, Step
from bot.init.project import Project
from bot.tables import mapping, sequence

_FROM_CHECKOUT = ("submodules", "lfs", "fetch-depth")
_UNWANTED = re.compile(
    r".*COLOU?RS?(_FORCE)?"  # colour codes would hide the tests' results
    r"|WORKON_HOME|POETRY_(VIRTUALENVS_PATH|CACHE_DIR)"  # these move an environment to where no sandbox looks
    r"|RUSTC_WRAPPER|SCCACHE_.*|CMAKE_\w+_COMPILER_LAUNCHER"  # caches are left out
)
_BUILT = re.compile(r"\b(s?dists?|wheel\w*|whl|packages?|tar|build|node_modules|venv)\b", re.IGNORECASE)
_OTHER_LEG = "does not run in this leg"
_MAX_DEPTH = 4


class JobReader:
    """What may not be carried over goes to `plan.left_out`."""

    def __init__(self, project: Project, job: Job, plan: Plan) -> None:
        self.lost_tests: list[Omission] = []
        self.obstacle: str | None = None  # why the job as a whole cannot be carried over
        self.checkouts = Checkouts()
        self.dropped: set[str] = set()  # variables
        self.unsure: set[str] = set()  # variables that a step may change
        self.names: dict[str, str] = {}  # of the steps that may run in this leg, by origin
        self._project, self._job, self._plan = project, job, plan
        self._ids: list[str] = []
        self._fresh = {FILES: project.files}  # until a script runs, which may make a file
        self._from_actions: frozenset[str] = frozenset()
        self._exported: dict[str, str] = {}  # the variables that steps have written
        self._env: dict[str, str] = {}
        for level in (job.document.content, job.fields):
            self._env |= _variables(level, {**job.scope, "env": self._env})
        self._ports = add_services(job, {**job.scope, "env": self._env}, plan)
        services = Partial(services=self._ports.context)
        self._scope = {**job.scope, "job": services, "steps": {}}
        self._env |= _variables(job.fields, {**self._scope, "env": self._env})

    def read(self) -> list[Step | Script]:
        return list(self._steps(self._job.document, self._job.fields.get("steps"), self._scope, {}, ""))

    def _steps(
        self, document: Document, steps: Any, outer: Scope, outer_env: Mapping[str, str], caller: str
    ) -> Iterator[Step | Script]:
        steps = [*map(mapping, sequence(steps))]
        of_tests = [
            step["if"] for step in steps if "if" in step and self._runs_tests(fill(step.get("run"), outer))
        ]
        for number, step in enumerate(steps, 1):
            env = self._env | self._exported | dict(outer_env)
            own = _variables(step, {**outer, "env": env})
            scope = {**outer, "env": env | own}
            origin = f"{caller}step {number}"
            uses = fill(step.get("uses"), scope)
            inputs = resolve(mapping(step, "with"), scope)
            if "download-artifact" in uses and holds(step.get("if"), scope) is not False:
                self._note_artifact(inputs, resolve(steps[number:], scope), is_inner=bool(caller))
            script = actions.as_script(uses, inputs) if uses else fill(step.get("run"), scope)
            condition = holds(step.get("if"), {**scope, **self._fresh})
            if condition is None and step["if"] in of_tests:  # whenever the tests run, so does this step
                condition = True
            if "id" in step:
                outputs = actions.known_outputs(uses, inputs, [text_of(each.get("uses")) for each in steps])
                scope["steps"][text_of(step["id"])] = Partial(outputs=Partial(outputs))
            left_out = len(self._plan.left_out)
            if condition is not False:
                self.names[origin] = fill(step.get("name"), scope)
            if condition is False:
                self._omit(uses or script or "", origin, _OTHER_LEG)
            elif script is not None:
                self._fresh = {}
                yield self._script(step, script, scope, origin, condition, is_inner=bool(caller))
            elif condition is None and not actions.is_checkout(uses):
                self._omit(uses, origin, _why_unknown(step["if"]))
            elif uses.startswith("./"):
                yield from self._composite(uses, inputs, scope, {**outer_env, **own}, origin)
            elif taken := self._action(document, step, uses, inputs, scope, origin):
                yield taken
            if "id" in step:
                scope["steps"][text_of(step["id"])] |= _ending(condition, len(self._plan.left_out) > left_out)

    def _runs_tests(self, script: str) -> bool:
        reader = Reader(self._project, "", {})
        return any(reader.purpose(each).kind is Kind.TEST for each in statements(script))

    def _note_artifact(self, inputs: Mapping[str, Any], later: Sequence[Any], *, is_inner: bool) -> None:
        """A job can do without another's files if it has the code, and nothing is seen to use them."""
        folder = self.checkouts.from_the_top(text_of(inputs.get("path")))
        rest = text_of([later, self._env, self._job.default("working-directory")])
        is_used = folder in rest or _BUILT.search(f"{text_of(inputs)} {rest}")
        if self.checkouts.own is None or is_inner or is_used:
            self.obstacle = actions.NEEDS_AN_ARTIFACT

    def _composite(
        self, uses: str, inputs: Mapping[str, Any], scope: Scope, env: Mapping[str, str], origin: str
    ) -> Iterator[Step | Script]:
        """Read a local action's steps in its place, so that the same rules apply to them."""
        folder = posixpath.normpath(uses)
        path = self._project.first(*(posixpath.normpath(f"{folder}/action.{end}") for end in ("yml", "yaml")))
        try:
            if not path or origin.count(">") == _MAX_DEPTH:
                raise Unreadable("is missing, or calls itself")
            document = load(self._project.root, path)
            if "steps" not in mapping(document.content, "runs"):
                raise Unreadable("is a local action that is not made of steps")
        except Unreadable as error:
            self._omit(uses, origin, str(error))
            return
        given = with_defaults(mapping(document.content, "inputs"), inputs, scope)
        inner = {
            **scope,
            "steps": {},
            "inputs": {name: text_of(value) for name, value in given.items()},
            "github": Partial(scope["github"], action_path=f"{WORKSPACE}/{folder}"),
        }
        yield from self._steps(
            document, document.content["runs"]["steps"], inner, env, f"{origin} > {path}, "
        )

    def _action(
        self,
        document: Document,
        step: Mapping[str, Any],
        uses: str,
        inputs: Mapping[str, Any],
        scope: Scope,
        origin: str,
    ) -> Step | None:
        if actions.is_checkout(uses):
            self._take_checkout(uses, inputs, origin)
            return None
        if reason := obstacle(uses) or actions.refusal(uses):
            self._omit(uses, origin, reason)
            return None
        fields = {
            **self._common(step, scope),
            "uses": uses,
            "with": actions.our_inputs(uses, self._plain(inputs, origin, "the input")),
            "env": self._plain(_variables(step, scope), origin, "the variable"),
        }
        return Step({key: value for key, value in fields.items() if value}, origin, document.version_of(uses))

    def _take_checkout(self, uses: str, inputs: Mapping[str, Any], origin: str) -> None:
        is_other = inputs.get("repository") and "${{" not in text_of(inputs["repository"])
        if is_other or self.checkouts.own is not None:
            self._omit(uses, origin, Kind.FETCH.value)
            if self.checkouts.own is None and not inputs.get("path"):
                self.obstacle = actions.OTHER_CHECKOUT
            self.checkouts.others |= {self.checkouts.from_the_top(text_of(inputs.get("path")))} - {""}
            return
        self.checkouts.own = text_of(inputs.get("path"))
        wanted = {name: inputs[name] for name in _FROM_CHECKOUT if name in inputs}
        self._plan.checkout |= self._plain(wanted, origin, "the input")
        for name in sorted(inputs.keys() - {*_FROM_CHECKOUT, "persist-credentials"}):
            self._omit(f"the input `{name}`", origin, "Glovebox needs a plain checkout")

    def _script(
        self, step: Mapping[str, Any], text: str, scope: Scope, origin: str, runs: bool | None, is_inner: bool
    ) -> Script:
        defaults = {} if is_inner else {key: self._job.default(key) for key in ("shell", "working-directory")}
        shell, folder = (
            fill(step.get(key, defaults.get(key)), scope) for key in ("shell", "working-directory")
        )
        folder = self.checkouts.from_the_top(folder)
        variables = {name: value for name, value in scope["env"].items() if not _UNWANTED.fullmatch(name)}
        env = self._plain(variables, "", "the variable")
        dropped = {name: obstacle(variables[name], self._ids) for name in variables.keys() - env.keys()}
        env = {name: self._ports.rewritten(name, value) for name, value in env.items()}
        self.dropped |= dropped.keys()
        script = Script(origin, text, {}, folder, env, self._note_linters(text_of(step.get("uses")), text))
        outputs = scope["steps"][text_of(step["id"])]["outputs"] if "id" in step else {}
        exports = Exports(text, env, self._exported, outputs, self.unsure)
        blocked = obstacle(folder + shell, self._ids)
        reading = read_script(text, shell, Reader(self._project, folder, env), self.unsure)
        self.checkouts.others |= reading.clones
        for piece in reading.skipped:
            self._omit(piece.statement.text, origin, _OTHER_LEG)
        for index, piece in enumerate(reading.pieces):
            reason = blocked or refusal(piece, reading.pieces[index:], dropped, self._ids)
            if runs is None and piece.kind is not Kind.TEST:
                reason = reason or _why_unknown(step["if"])
            if reason:
                self._leave_out(piece, origin, reason)
                script.text = None
                exports.forget(piece.statement.text)
            else:
                script.pieces.append(piece)
                exports.read(piece.statement.text)
        if obstacle(text, self._ids):  # GitHub fills in an expression even in a comment
            script.text = None
        if script.pieces:
            script.fields = self._common(step, scope) | ({"shell": shell} if shell else {})
        return script

    def _leave_out(self, piece: Piece, origin: str, reason: str) -> None:
        text = piece.statement.text
        if piece.kind is Kind.TEST:
            self.lost_tests.append(Omission(text, origin, reason))
        else:
            self._omit(text, origin, reason)
        if re.match(r"git fetch .*--(tags|unshallow)", text):
            self._plan.checkout["fetch-depth"] = "0"  # the same history, with no token left behind

    def _note_linters(self, uses: str, script: str) -> frozenset[str]:
        """Return the linters that only actions have installed, up to this step."""
        installed = " ".join(re.findall(r"\binstall .*", script))
        names = filter(None, [*self._from_actions, actions.installed_linter(uses)])
        self._from_actions = frozenset(name for name in names if name not in installed)
        return self._from_actions

    def _common(self, step: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
        fields = {}
        name, step_id = fill(step.get("name"), scope), text_of(step.get("id"))
        if name and "${{" not in name:
            fields["name"] = name
        if step_id and step_id not in self._ids and "${{" not in step_id:
            self._ids.append(step_id)
            fields["id"] = step_id
        if resolve(step.get("continue-on-error"), scope) is True:
            return {**fields, "continue-on-error": True}
        return fields

    def _plain(self, values: Mapping[str, Any], origin: str, label: str) -> dict[str, Any]:
        """Return the values that can be carried over, and record the others."""
        kept = {}
        for name, value in values.items():
            if reason := obstacle(f"{name} {text_of(value)}", self._ids):
                self._omit(f"{label} `{name}`", origin, reason)
            else:
                kept[name] = "" if value is None else value
        return kept

    def _omit(self, what: str, origin: str, reason: str) -> None:
        omission = Omission(what, origin, reason)
        if omission not in self._plan.left_out:
            self._plan.left_out.append(omission)


def _variables(level: Mapping[str, Any], scope: Scope) -> dict[str, str]:
    """Return the `env` of a workflow, a job or a step. It may be one expression, such as `matrix.env`."""
    return {name: text_of(value) for name, value in mapping(resolve(level.get("env"), scope)).items()}


def _ending(runs: bool | None, is_left_out: bool) -> dict[str, str]:
    """Return how a step ends in a run that passes, for the conditions of later steps."""
    if runs is None or (runs and is_left_out):
        return {}
    return dict.fromkeys(("outcome", "conclusion"), "success" if runs else "skipped")


def _why_unknown(condition: Any) -> str:
    text = " ".join(text_of(condition).replace("${{", "").replace("}}", "").split())
    return f"runs only if `{text}`, which is known only in CI"
