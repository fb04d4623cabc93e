"""What lasts for a whole run: the settings, the secrets, the log and the kill switch."""

import platform
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bot import __version__
from bot.audit import events
from bot.audit.bundle import prepare_folder
from bot.audit.files import LOG
from bot.audit.log import AuditLog
from bot.audit.progress import Progress
from bot.audit.redaction import redacted
from bot.context.credentials import credential_values
from bot.context.switch import KillSwitch
from bot.context.terminal import Terminal
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.job import Trigger
from bot.outcome import Outcome, RunEnded
from bot.settings import Settings

Record = Callable[[events.Event], None]


@dataclass(frozen=True)
class RunContext:
    settings: Settings
    environ: Mapping[str, str]
    out: Path
    log: AuditLog
    secrets: Secrets
    outbound: Outbound
    progress: Progress
    switch: KillSwitch
    terminal: Terminal | None  # set only when a person is there to ask

    def note(self, text: str) -> None:
        self.log.append(events.Noted(text=text))

    @contextmanager
    def recorder(self) -> Iterator[Record]:
        """Yield a function that logs events. After the block it raises, which ends an abandoned thread."""
        lock, is_open = threading.Lock(), True

        def record(event: events.Event) -> None:
            with lock:
                if not is_open:
                    raise RunEnded(Outcome.STOPPED, "The run is over.")
                self.log.append(event)

        try:
            yield record
        finally:
            with lock:
                is_open = False


def find_secrets(settings: Settings, environ: Mapping[str, str], given: Mapping[str, str] = {}) -> Secrets:
    return Secrets.scan(environ, {**credential_values(environ), **given}, settings.env, settings.texts)


def public_settings(settings: Settings, environ: Mapping[str, str], fields: set[str]) -> dict[str, Any]:
    """Return some of the settings as a log records them, without their secrets."""
    values = settings.model_dump(mode="json", include=fields)
    return redacted(values, find_secrets(settings, environ).scrub)


@contextmanager
def open_context(
    settings: Settings,
    trigger: Trigger,
    task: str,
    out: Path,
    environ: Mapping[str, str],
    *,
    credentials: Mapping[str, str] | None = None,
    listeners: Sequence[Record] = (),
    terminal: Terminal | None = None,
) -> Iterator[RunContext]:
    secrets = find_secrets(settings, environ, credentials or {})
    progress, switch = Progress(), KillSwitch(settings.max_minutes)
    versions = {
        "glovebox": __version__,
        "python": platform.python_version(),
        "anthropic": version("anthropic"),
    }
    with switch.on_signals():
        moved = prepare_folder(out)
        with closing(AuditLog(out / LOG, secrets.scrub, [progress, *listeners])) as log:
            recorded = settings.model_dump(mode="json")
            log.append(events.RunStarted(trigger=trigger, task=task, settings=recorded, versions=versions))
            log.append(events.SecretsScanned(names=list(secrets.names)))
            if moved:
                log.append(events.Noted(text=f"The folder's earlier bundle is now in {moved}."))
            yield RunContext(
                settings, environ, out, log, secrets, Outbound(secrets), progress, switch, terminal
            )
