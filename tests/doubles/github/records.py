"""What the double remembers. Tests may read and change every field."""

from dataclasses import dataclass, field


@dataclass
class Token:
    login: str
    kind: str  # "actions", "app" or "pat"
    scopes: dict
    expired: bool = False


@dataclass(eq=False, kw_only=True)
class Post:
    """Anything with an author and a body. An author of None is a deleted account."""

    id: int
    author: str | None
    body: str | None
    created_at: str
    updated_at: str
    published_at: str | None = None  # of a review that was a draft at first
    edited_at: str | None = None
    editor: str | None = None
    minimized: str | None = None  # why a maintainer hid it, such as "spam"
    history: list = field(default_factory=list)  # earlier bodies, oldest first
    reactions: list = field(default_factory=list)  # (login, content)


@dataclass(eq=False, kw_only=True)
class Issue(Post):
    number: int
    title: str
    state: str = "open"
    locked: bool = False
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    head: str
    base: str
    head_sha: str
    fork: str | None = None  # the fork's owner
    fork_deleted: bool = False
    draft: bool = False
    merge_sha: str | None = None
    reviewers: list = field(default_factory=list)  # logins, and teams as ORG/TEAM
    reviews: list = field(default_factory=list)
    threads: list = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Comment(Post):
    issue: Issue = field(repr=False)


@dataclass(eq=False, kw_only=True)
class Review(Comment):
    state: str


@dataclass(eq=False)
class Thread:
    id: int
    path: str
    line: int | None
    resolved: bool = False
    outdated: bool = False
    comments: list = field(default_factory=list)


@dataclass
class IssueEvent:
    id: int
    event: str
    actor: str | None
    created_at: str
    label: str | None = None
    rename: tuple | None = None  # (from, to)


@dataclass
class Run:
    id: int
    event: str
    path: str
    branch: str
    sha: str
    actor: str
    created_at: str
    status: str = "in_progress"
    conclusion: str | None = None
    attempt: int = 1
    fork: str | None = None
    title: str = "A run"


@dataclass
class Check:
    """A check run. One with a workflow run is also an Actions job of the same id."""

    id: int
    sha: str
    name: str
    conclusion: str | None
    run: Run | None
    log: bytes
    summary: str | None
    annotations: list = field(default_factory=list)


@dataclass
class Status:
    id: int
    sha: str
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


@dataclass
class Artifact:
    id: int
    run: Run
    name: str
    data: bytes = field(repr=False)
    created_at: str
    expired: bool = False
