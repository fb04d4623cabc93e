"""Tools that run in the harness and touch no file."""

from typing import Annotated, Literal

from pydantic import Field

from bot.agent.tools.tool import KB, Argument, Output, Short, Strict, Tool, ToolContext, ToolFault, at_most
from bot.audit.events import PlanItem
from bot.guard.calls import Intent
from bot.guard.web import fetch
from bot.outcome import Outcome, RunEnded

_NOTES_LIMIT = 20 * KB


class WebFetch(Tool):
    """Fetch a web page as text, from the domains that the maintainer listed."""

    name = "webfetch"
    kind = "web"

    url: Short

    def intent(self, context: ToolContext) -> Intent:
        return Intent(self.name, self.kind, url=self.url)

    def run(self, context: ToolContext) -> Output:
        page = fetch(self.url, context.settings.web_domains, context.settings.tool_timeout)
        return Output(page.text, source=page.url)


class Item(Strict):
    text: Annotated[str, Field(min_length=1, max_length=200)]
    status: Literal["pending", "in_progress", "done"] = "pending"


class Todo(Tool):
    """Set your whole plan, which the maintainer watches. Send it again as steps get done."""

    name = "todo"
    kind = "harness"

    items: list[Item] = Field(max_length=20)

    def run(self, context: ToolContext) -> Output:
        plan = [PlanItem(text=item.text, status=item.status) for item in self.items]
        context.notebook = context.notebook.model_copy(update={"plan": plan})
        return Output(f"Plan saved: {sum(item.status == 'done' for item in plan)} of {len(plan)} done.")


class Scratchpad(Tool):
    """Keep short findings that outlast a restart of this conversation. With no `text`, read them."""

    name = "scratchpad"
    kind = "harness"

    text: Annotated[str, at_most(_NOTES_LIMIT)] = Field(default="", description="Added to the notes.")
    replace: bool = Field(default=False, description="Replace the notes instead.")

    def run(self, context: ToolContext) -> Output:
        if not self.text and not self.replace:
            return Output(context.notebook.notes or "The notes are empty.")
        notes = self.text if self.replace else f"{context.notebook.notes}\n{self.text}".strip()
        if len(notes.encode()) > _NOTES_LIMIT:
            raise ToolFault(f"The notes would pass {_NOTES_LIMIT:,} bytes. Shorten them, and set replace.")
        context.notebook = context.notebook.model_copy(update={"notes": notes})
        return Output("Notes saved.")


class QuestionAsked(RunEnded):
    def __init__(self, question: str) -> None:
        super().__init__(Outcome.NEEDS_INPUT, "The model has a question for the maintainer.")
        self.question = question


class AskQuestion(Tool):
    """Ask the maintainer something that you cannot find out and cannot sensibly assume.
    If nobody is at a terminal, this ends the run until they answer."""

    name = "ask_question"
    kind = "harness"

    question: Annotated[Argument, at_most(4 * KB)]

    def run(self, context: ToolContext) -> Output:
        answer = context.ask(self.question) if context.ask else ""
        if not answer:
            raise QuestionAsked(self.question)
        return Output("The maintainer's answer follows.", maintainer=answer)
