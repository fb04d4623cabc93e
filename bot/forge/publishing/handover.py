"""What the run leaves for the step after the upload. All text in it has passed the outbound filter."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

_NAME = "handover.json"


@dataclass(frozen=True)
class Handover:
    """The run's state. It is saved during the run, so that a killed run is still reported."""

    artifact_name: str
    number: int | None  # the thread that asked
    comment: int | None = None  # the progress comment there
    attempt: int | None = None  # the attempt whose comment it is, if only the publishing job was run again
    login: str | None = None  # the bot's
    outcome: str = "error"  # kept if the run never reports
    verdict: str = ""  # one paragraph
    report: str = ""
    patch: str = ""  # as a collapsed block, if it is on no branch
    pull: int | None = None
    head: str | None = None
    held: str | None = None
    resumable: bool = False
    outputs: dict[str, str | None] = field(default_factory=dict)
    asker: str | None = None  # the login to mention; None if no person asked
    alert: str = "This run did not succeed."  # why the asker must act; "" if they need not
    earlier: dict[str, str] = field(default_factory=dict)  # the bundles that it went on from: ids, by head

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{_NAME}.new"
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(folder / _NAME)

    @classmethod
    def load(cls, folder: Path) -> "Handover | None":
        path = folder / _NAME
        return cls(**json.loads(path.read_text())) if path.exists() else None
