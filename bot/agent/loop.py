"""The loop: ask the model, run its calls, and repeat until it replies without one."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import asdict
from typing import Literal

from bot.agent import prompts
from bot.agent.budget import Budget, Repeats
from bot.agent.calls import Dispatcher
from bot.agent.conversation import Conversation, Reply, ToolCall
from bot.agent.documents import Documents
from bot.agent.faults import ContextOverflow, Unaffordable
from bot.agent.guides import FolderGuides
from bot.agent.model import Model
from bot.agent.surroundings import describe_surroundings
from bot.agent.tools.toolbox import Toolbox
from bot.agent.working_copy import WorkingCopy
from bot.audit import events
from bot.context.run_context import RunContext
from bot.guard.calls import CallGate
from bot.guard.untrusted import user_input
from bot.job import Image, Job
from bot.outcome import Outcome, RunEnded

_RESTART_AT = 0.85  # of the context window
_CHARACTERS_A_TOKEN = 3
_MOST_EMPTY_REPLIES = 2  # in a row, that are asked to go on
_SLOW_TESTS_SECONDS = 240  # with the reply that calls for them, they outlast the five-minute cache
_NEVER_FITS = (
    "The first request does not fit the model's context ({}). If the server is your own, "
    "raise its context to 32,000 tokens or more. Otherwise shorten the task."
)


class Declined(RunEnded):
    """The model refused to go on."""


class Agent:
    """One conversation across all attempts. `baseline_summary` returns the base's test results once."""

    def __init__(
        self,
        job: Job,
        context: RunContext,
        connecting: Future[Model],
        documents: Documents,
        baseline_summary: Callable[[], str | None],
        copy: WorkingCopy,
    ) -> None:
        self._started = time.monotonic()
        self._surroundings = context.switch.wait(lambda: describe_surroundings(copy))
        model = context.switch.wait(connecting.result)
        settings, terminal, workspace = context.settings, context.terminal, copy.workspace
        self._budget = Budget(context)
        self._context = context
        self._model = model
        self._copy = copy
        self._baseline_summary = baseline_summary
        self._repeats = Repeats()
        toolbox = Toolbox(read_only=copy.read_only, web=bool(settings.web_domains))
        confirm = terminal.confirm if terminal else None
        gate = CallGate(settings, workspace.path, job.task, confirm, secrets=context.secrets)
        self._dispatcher = Dispatcher(context, copy, toolbox, gate)
        self._system, self._tools = prompts.system_prompt(copy.read_only, job.mode), toolbox.specs()
        context.secrets.screen_prompt(self._system)
        context.log.append(events.ModelInput(kind="system", text=self._system))
        context.log.append(events.ModelInput(kind="tools", text=json.dumps(list(map(asdict, self._tools)))))
        tagged = [*prompts.style_guides(workspace.trusted_file), *documents.tagged(model.context_window)]
        self._task = prompts.task_message(job, settings, workspace.path, tagged, copy.start)
        self._guides = FolderGuides(workspace.trusted_file, copy.tool_context.checkout.base.entries)
        self._images = documents.images
        self._kept: list[str] = []  # what was said after the task and is repeated after a restart
        self._answered = False  # in this conversation
        self._begin("task")
        self._opening = self._conversation.prompt  # no restart is shorter

    @property
    def spent(self) -> bool:
        dollars, sizes = self._budget.dollars_left(), (self._conversation.prompt, self._opening)
        return self._budget.spent or not any(self._model.room(prompt, dollars) for prompt in sizes)

    def work(self, feedback: str | None) -> str:
        """Run until the model is done, and return its summary."""
        if feedback:
            self._tell_and_keep("feedback", feedback)
        while True:
            reply = self._ask_until_answered()
            if reply.stop == "done":
                return reply.text
            if reply.stop == "refused":
                raise Declined(Outcome.STOPPED, reply.detail)
            added = self._answer(reply.calls) if reply.calls else 0
            if reply.detail:
                self._tell("notice", reply.detail)
            tokens = reply.context_tokens + added // _CHARACTERS_A_TOKEN
            if tokens > _RESTART_AT * self._model.context_window:
                self._restart("The conversation came near the model's context limit.")

    def _ask_until_answered(self) -> Reply:
        """Return the next reply. Models sometimes end a turn with nothing, though the work is not done."""
        reply = self._ask()
        for _ in range(_MOST_EMPTY_REPLIES):
            if reply.stop != "done" or reply.text or self.spent:
                break
            self._tell("notice", prompts.EMPTY_REPLY)
            reply = self._ask()
        return reply

    def _ask(self) -> Reply:
        context = self._context
        if baseline_summary := self._baseline_summary():
            self._tell_and_keep("notice", prompts.baseline_message(baseline_summary))
        if warning := self._budget.warning():
            self._tell("notice", warning)
        while True:
            self._budget.check_turn()
            if self._base_seconds() >= _SLOW_TESTS_SECONDS:
                self._conversation.cache_for_an_hour()
            try:
                reply = context.switch.wait(
                    lambda: self._conversation.reply(context.switch.seconds_left, self._budget.dollars_left)
                )
                break
            except Unaffordable:
                if not self._answered:
                    raise
                self._restart("Another request with the whole conversation could pass max-cost-usd.")
            except RunEnded:
                self._model.close()  # or the request would go on, and its cost would never be counted
                raise
            except ContextOverflow as overflow:
                retried = events.ModelRetried(
                    attempt=1, cause=str(overflow), wait_seconds=0, cost_usd=overflow.cost_usd
                )
                context.log.append(retried)
                if not self._answered:
                    raise RunEnded(Outcome.LIMIT, _NEVER_FITS.format(overflow)) from None
                self._restart("The conversation overflowed the model's context.")
        self._answered = True
        context.log.append(
            events.ModelReplied(
                turn=context.progress.turns + 1,
                model=reply.model,
                stop_reason=reply.stop_reason,
                content=reply.content,
                usage=reply.usage,
                cost_usd=reply.cost_usd,
                seconds=reply.seconds,
            )
        )
        return reply

    def _base_seconds(self) -> float:
        """Return how long the tests took on the unchanged code, or have taken so far."""
        if self._context.settings.commands and not (self._copy.read_only or self._copy.base_runs()):
            return time.monotonic() - self._started
        return self._context.progress.base_seconds

    def _answer(self, calls: Sequence[ToolCall]) -> int:
        """Run the calls in order, answer them in one message, and return its length."""
        results, answers, notice = [], [], None
        for call in calls:
            self._budget.check_call()
            result, answer = self._dispatcher.dispatch(call)
            results.append(result)
            if answer:
                answers.append(answer)
            notice = self._repeats.watch(f"{call.name} {call.arguments}", result.text) or notice
        self._conversation.answer(results)
        for answer in answers:
            self._tell_and_keep("notice", user_input(answer))
        guides = self._context.switch.wait(self._new_guides)
        if guides:
            self._tell_and_keep("notice", prompts.folder_guides_message(guides))
        if notice:
            self._tell("notice", notice)
        return sum(len(result.text) for result in results) + sum(map(len, guides))

    def _new_guides(self) -> list[str]:
        tool_context = self._copy.tool_context
        paths = [relative for path in tool_context.visited if (relative := tool_context.relative(path))]
        tool_context.visited.clear()
        return list(self._guides.for_paths(paths))

    def _begin(self, kind: Literal["task", "restart"], *more: str) -> None:
        self._conversation = Conversation(self._model, self._system, self._tools)
        self._answered = False
        # Logged apart from the task, whose words a replay searches for the names of tests and modules.
        self._tell("notice", self._surroundings)
        self._tell(kind, "\n\n".join([self._task, *self._kept, *more]), self._images)

    def _restart(self, cause: str) -> None:
        """Start a new conversation. Editing the old one would invalidate its thinking blocks."""
        self._context.log.append(events.Restarted(what="context", cause=cause))
        self._begin(
            "restart", prompts.restart_message(self._copy.tool_context.notebook, self._copy.diff_so_far())
        )

    def _tell_and_keep(self, kind: Literal["notice", "feedback"], text: str) -> None:
        self._kept.append(text)
        self._tell(kind, text)

    def _tell(
        self, kind: Literal["task", "notice", "feedback", "restart"], text: str, images: Sequence[Image] = ()
    ) -> None:
        text = self._context.secrets.redact(text)
        hashes = [hashlib.sha256(image.data).hexdigest() for image in images]
        self._context.log.append(events.ModelInput(kind=kind, text=text, images=hashes))
        self._conversation.tell(text, images)
