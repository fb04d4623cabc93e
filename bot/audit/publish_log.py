"""The second log: what a publishing job did with a sealed bundle. It goes on from the run's last record."""

import platform
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from bot import __version__
from bot.audit import events
from bot.audit.bundle import Bundle, prepare_folder, verify_or_refuse
from bot.audit.chain import claims_more
from bot.audit.files import NAMES, PUBLISH_LOG, Files, open_files
from bot.audit.log import AuditLog
from bot.job import Trigger
from bot.outcome import Outcome
from sandbox.errors import BadInput


class PublishLog:
    """Takes only the events in `events.PUBLISHING`."""

    def __init__(self, bundle: Bundle, seal: events.Sealed, log: AuditLog) -> None:
        self.bundle = bundle  # the run's own five files, verified. Their content may still be forged
        self._seal = seal
        self._log = log
        self._published: events.Published | None = None

    @property
    def head(self) -> str:
        return self._log.head

    def append(self, event: events.Event) -> None:
        if not isinstance(event, events.PUBLISHING) or isinstance(event, events.Sealed):
            raise TypeError(f"`{event.type}` cannot be appended to {PUBLISH_LOG}.")
        self._log.append(event)
        if isinstance(event, events.Published):
            self._published = event

    def seal(self, outcome: Outcome, reason: str, exit_code: int, *, ready: bool) -> str:
        """Record how the job ended, and return the head that anchors both logs.

        The outcome is the run's, or one that publishes nothing.
        """
        published = self._published
        ending = self._seal.model_copy(
            update={
                "outcome": outcome,
                "reason": reason,
                "exit_code": exit_code,
                "ready": ready,
                "commit": published and published.commit,
                "pull_request_url": published and published.url,
            }
        )
        if claims_more(ending, self._seal):
            raise ValueError(f"The seal of {PUBLISH_LOG} cannot claim more than the run's.")
        self._log.append(ending)
        return self.head


@contextmanager
def open_publish_log(
    source: Path,
    out: Path,
    trigger: Trigger,
    settings: Mapping[str, JsonValue],
    redact: Callable[[str], str],
    listeners: Sequence[Callable[[events.Event], None]] = (),
) -> Iterator[PublishLog]:
    """Verify the sealed bundle at `source`, put it in the folder `out`, and start the second log beside it.

    `source` is a zip or a folder, and may be `out`. Raises BadInput if it is not sealed and intact.
    """
    with open_files(source) as given:
        run = verify_or_refuse(replace(given, names=given.names & set(NAMES), whole=True))
        if not run.seal:
            raise BadInput("The bundle has no seal: its run was killed.", "Ask again.")
        if source.resolve() != out.resolve():
            prepare_folder(out)
            for name in NAMES:
                with given.open(name) as stream, (out / name).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
    (out / PUBLISH_LOG).unlink(missing_ok=True)  # the job that made the bundle could have planted one
    bundle = Bundle(Files(frozenset(NAMES), lambda name: (out / name).open("rb")), run)
    with closing(AuditLog(out / PUBLISH_LOG, redact, listeners, count=run.count, head=run.head)) as log:
        versions = {"glovebox": __version__, "python": platform.python_version()}
        log.append(
            events.PublishStarted(
                run_head=run.head, trigger=trigger, settings=dict(settings), versions=versions
            )
        )
        yield PublishLog(bundle, run.seal, log)
