"""What the audit log records. Released fields keep their names and meanings."""

from bot.audit.events.ending import (
    CutShort,
    GitHubWrite,
    Noted,
    PatchChecked,
    Published,
    PublishStarted,
    Sealed,
)
from bot.audit.events.handover import HandedOver, NumberedThread
from bot.audit.events.judging import (
    AttemptDropped,
    ChangedFile,
    Evidence,
    Failure,
    Finding,
    GateFinding,
    Hunk,
    NamedTests,
    OutcomeKnown,
    PatchTaken,
    Tally,
    TestsRan,
    VerdictReached,
)
from bot.audit.events.model import (
    CallDecided,
    CallFinished,
    ModelAddressed,
    ModelInput,
    ModelReplied,
    ModelRetried,
    ModelWriting,
    NotebookChanged,
    PlanItem,
    Restarted,
    Usage,
)
from bot.audit.events.reproducing import (
    CommitRange,
    CommitTried,
    FoundCommit,
    InquiryOpened,
    Reproduction,
    Version,
)
from bot.audit.events.start import (
    AttemptStarted,
    CommandRan,
    EarlierRun,
    PatchCarried,
    PullRequestCompared,
    RunStarted,
    SandboxProbed,
    SecretsScanned,
    WorkspaceOpened,
)
from bot.audit.events.value import Value

__all__ = [
    "PUBLISHING",
    "AttemptDropped",
    "AttemptStarted",
    "CallDecided",
    "CallFinished",
    "ChangedFile",
    "CommandRan",
    "CommitRange",
    "CommitTried",
    "CutShort",
    "EarlierRun",
    "Event",
    "Evidence",
    "Failure",
    "Finding",
    "FoundCommit",
    "GateFinding",
    "GitHubWrite",
    "HandedOver",
    "Hunk",
    "InquiryOpened",
    "ModelAddressed",
    "ModelInput",
    "ModelReplied",
    "ModelRetried",
    "ModelWriting",
    "NamedTests",
    "NotebookChanged",
    "Noted",
    "NumberedThread",
    "OutcomeKnown",
    "PatchCarried",
    "PatchChecked",
    "PatchTaken",
    "PlanItem",
    "PublishStarted",
    "Published",
    "PullRequestCompared",
    "Reproduction",
    "Restarted",
    "RunStarted",
    "SandboxProbed",
    "Sealed",
    "SecretsScanned",
    "Tally",
    "TestsRan",
    "Usage",
    "Value",
    "VerdictReached",
    "Version",
    "WorkspaceOpened",
]

Event = (
    RunStarted
    | SecretsScanned
    | EarlierRun
    | WorkspaceOpened
    | SandboxProbed
    | CommandRan
    | PullRequestCompared
    | InquiryOpened
    | PatchCarried
    | AttemptStarted
    | ModelAddressed
    | ModelInput
    | ModelReplied
    | ModelRetried
    | ModelWriting
    | CallDecided
    | CallFinished
    | NotebookChanged
    | Restarted
    | CutShort
    | PatchTaken
    | TestsRan
    | CommitTried
    | Noted
    | OutcomeKnown
    | AttemptDropped
    | VerdictReached
    | HandedOver
    | PublishStarted
    | PatchChecked
    | GitHubWrite
    | Published
    | Sealed
)

# All that may follow a commit's trailer, and all that the second log may hold.
PUBLISHING = (PublishStarted, PatchChecked, GitHubWrite, Published, Noted, Sealed)
