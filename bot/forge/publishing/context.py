"""What lasts for one publishing: the request as the event has it, the bundle's claims and the second log."""

from dataclasses import dataclass

from bot.audit import events
from bot.audit.publish_log import PublishLog
from bot.forge.client.api import GitHub
from bot.forge.client.comments import Comments
from bot.forge.intake.run_request import RunRequest
from bot.forge.intake.triggers import Request
from bot.forge.publishing.work import Work
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets


@dataclass(frozen=True)
class PublishContext:
    github: GitHub
    comments: Comments
    run_request: RunRequest
    work: Work
    log: PublishLog
    secrets: Secrets

    @property
    def request(self) -> Request:
        return self.run_request.request

    @property
    def outbound(self) -> Outbound:
        return Outbound(self.secrets)

    @property
    def task(self) -> str:
        """The maintainer's words. Only the bundle has those of the run that this one goes on from."""
        return self.run_request.task if self.request.command == "fix" else self.work.task

    def note(self, text: str) -> None:
        self.log.append(events.Noted(text=text))
