"""The call gate: check schema, policy, drift and permission. No layer can undo an earlier refusal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.guard import confirm, drift, loopback, policy, shell
from bot.guard.rules import Decision, Objection, Rule
from bot.guard.secrets import Secrets
from bot.lexer import TooDeep
from bot.settings import PermissionMode, Settings
from sandbox.errors import BadInput

Kind = Literal["read", "edit", "shell", "web", "harness"]

_ASKS_ABOUT = {"accept-edits": ("shell", "web"), "ask": ("edit", "shell", "web")}
_CONTENT_SHOWN = 2_000


@dataclass(frozen=True)
class Intent:
    """What a call would do, in the terms that the call gate checks."""

    tool: str
    kind: Kind
    command: str = ""
    path: str = ""  # absolute, with links and `..` resolved in the sandbox
    url: str = ""
    content: str = field(default="", repr=False)
    blanks: bool = False  # it would empty a file that has content


def check_mode(mode: PermissionMode, terminal: bool) -> None:
    if mode in _ASKS_ABOUT and not terminal:
        raise BadInput(
            f"The permission mode `{mode}` asks before it acts, and there is no terminal to ask at.",
            "Run it in a terminal, or set `permission-mode` to auto or read-only.",
        )


def refuse_schema(errors: Sequence[str]) -> Decision:
    return Decision(False, Rule.SCHEMA, f"The arguments are not valid: {'; '.join(errors)}")


def _question(intent: Intent, reason: str) -> str:
    """Return the approval prompt. Unprintable characters are escaped, so that none of the call is hidden."""
    content = intent.content
    if len(content) > _CONTENT_SHOWN:
        content = content[:_CONTENT_SHOWN] + "…"
    lines = (f"{intent.tool}: {intent.command or intent.url or intent.path}", content.rstrip(), reason)
    text = "\n".join(filter(None, lines))
    return "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    if character.isprintable() or character in "\n\t":
        return character
    return ascii(character)[1:-1]


class CallGate:
    """Decide whether a tool call may run.

    `task` holds only the maintainer's own words. `ask` asks the person at the terminal a question.
    """

    def __init__(
        self,
        settings: Settings,
        workspace: str,
        task: str,
        ask: Callable[[str], bool] | None,
        secrets: Secrets | None = None,
    ) -> None:
        self._settings = settings
        self._workspace = workspace
        self._task = drift.Task(task)
        self._ask = ask
        self._secrets = secrets or Secrets()

    def judge(self, intent: Intent) -> Decision:
        try:
            programs = shell.programs(intent.command, self._workspace)
        except TooDeep:
            return Decision(False, Rule.DENIED_COMMAND, "The command is nested too deeply to be checked.")
        reaches = self._reaches(intent, programs)
        drifts = [reach.objection for reach in reaches if not self._task.asks_for(reach)]
        if refusal := self._policy(intent, programs, reaches):
            decision = Decision(False, refusal.rule, refusal.reason)
        else:
            decision = self._permission(intent, drifts + self._confirmations(intent, programs))
        observed = drift.observations(f"{intent.command}\n{intent.url}\n{intent.content}")
        observed += tuple(f"{reach.what}, as asked" for reach in reaches if self._task.asks_for(reach))
        return replace(decision, drift=bool(drifts), observed=observed)

    def _reaches(self, intent: Intent, programs: list[shell.Program]) -> list[drift.Reach]:
        reaches = [*drift.in_address(intent.url), *drift.in_path(intent.path or "/", self._workspace)]
        variables = loopback.variables_of(programs)
        for program in programs:
            reaches += drift.in_program(program, self._workspace, variables)
        return list(dict.fromkeys(reaches))

    def _policy(
        self, intent: Intent, programs: list[shell.Program], reaches: list[drift.Reach]
    ) -> Objection | None:
        match intent.kind:
            case "read":
                return policy.judge_read(intent.path or self._workspace, self._workspace, bool(reaches))
            case "edit":
                return policy.judge_edit(intent.path, self._workspace)
            case "web":
                return policy.judge_url(intent.url, self._settings.web_domains, self._secrets)
        return policy.judge_command(intent.command, programs)

    def _confirmations(self, intent: Intent, programs: list[shell.Program]) -> list[Objection]:
        if intent.blanks:
            reason = "The file has content, and this would leave it empty. To delete it, use `rm`."
            return [Objection(Rule.CONFIRM_BLANK_FILE, reason)]
        return list(confirm.judge_command(programs, self._workspace))

    def _permission(self, intent: Intent, doubts: list[Objection]) -> Decision:
        mode = self._settings.permission_mode
        if mode == "read-only" and intent.kind == "edit":
            return Decision(False, Rule.PERMISSION_READ_ONLY, "This run may not change files.")
        if not doubts and intent.kind in _ASKS_ABOUT.get(mode, ()):
            doubts = [Objection(Rule.PERMISSION_ASK, f"The permission mode is {mode}.")]
        if not doubts:
            return Decision(True, Rule.PERMISSION_FREE, "No rule forbids it.")
        rule, reason = doubts[0].rule, " ".join(dict.fromkeys(doubt.reason for doubt in doubts))
        if self._ask is None:
            return Decision(False, rule, f"{reason} Nobody is there to approve it, so go on without it.")
        allowed = self._ask(_question(intent, reason))
        answer = "approved" if allowed else "declined"
        return Decision(allowed, rule, f"{reason} The maintainer {answer} it.", asked=True)
