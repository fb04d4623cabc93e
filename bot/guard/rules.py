"""The id of every rule. Its refusal, its audit record, its row in docs/security.md and its test share it."""

from dataclasses import dataclass
from enum import StrEnum


class Rule(StrEnum):
    """Rule ids. A released id never changes."""

    TEXT_FORGED_TAG = "text.forged-tag"
    TEXT_HIDDEN = "text.hidden"
    TEXT_OUTBOUND = "text.outbound"

    SCHEMA = "schema.invalid"

    PATH_OUTSIDE = "policy.outside-checkout"
    GIT_FOLDER = "policy.git-folder"
    DENIED_COMMAND = "policy.denied-command"

    DRIFT_CREDENTIALS = "drift.credentials"
    DRIFT_ENVIRONMENT = "drift.environment"
    DRIFT_PRIVILEGE = "drift.privilege"
    DRIFT_NETWORK = "drift.network"
    DRIFT_METADATA = "drift.metadata"

    CONFIRM_FORCE_PUSH = "confirm.force-push"
    CONFIRM_BLANK_FILE = "confirm.blank-file"
    CONFIRM_MASS_DELETION = "confirm.mass-deletion"

    PERMISSION_FREE = "permission.free"
    PERMISSION_ASK = "permission.ask"
    PERMISSION_READ_ONLY = "permission.read-only"

    WEB_URL = "web.url"
    WEB_DOMAIN = "web.domain"
    WEB_SECRET = "web.secret"
    WEB_ADDRESS = "web.address"
    WEB_LIMIT = "web.limit"
    WEB_FAILED = "web.failed"

    PATCH_PROTECTED = "patch.protected"
    PATCH_SECRET = "patch.secret"
    PATCH_UNPUBLISHABLE = "patch.unpublishable"
    PATCH_TOO_LARGE = "patch.too-large"
    PATCH_CONFLICT_MARKERS = "patch.conflict-markers"
    PATCH_FILTERED = "patch.filtered"
    PATCH_CONFLICT_KEPT = "patch.conflict-kept"
    PATCH_MANIFEST = "patch.manifest"
    PATCH_LOCK_FILE = "patch.lock-file"
    PATCH_TEST_CONFIG = "patch.test-config"
    PATCH_BINARY = "patch.binary"
    PATCH_SYMLINK = "patch.symlink"

    SECRET_PROMPT = "secret.prompt"
    SECRET_SANDBOX = "secret.sandbox"
    SECRET_REDACTED = "secret.redacted"

    SANDBOX_DIED = "sandbox.died"

    LIMIT_TURNS = "limit.turns"
    LIMIT_TOOL_CALLS = "limit.tool-calls"
    LIMIT_COST = "limit.cost"
    LIMIT_MINUTES = "limit.minutes"
    LIMIT_DISK = "limit.disk"
    LIMIT_TIMEOUT = "limit.timeout"
    LIMIT_LOOP = "limit.loop"


@dataclass(frozen=True)
class Finding:
    """The patch gate's result for a file or the whole patch. If it does not block, the PR is a draft."""

    rule: str
    path: str | None
    reason: str
    blocks: bool


@dataclass(frozen=True)
class Objection:
    """The reason why one layer of the call gate objects to a call."""

    rule: Rule
    reason: str


@dataclass(frozen=True)
class Decision:
    """The call gate's result for one call."""

    allowed: bool
    rule: str
    reason: str
    drift: bool = False
    asked: bool = False  # a person at the terminal decided
    observed: tuple[str, ...] = ()  # only logged; it does not affect the decision
