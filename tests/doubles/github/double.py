"""The double's state, and what a test does to it in the place of GitHub's users."""

import io
import itertools
import json
import re
import secrets
import threading
import time
import uuid
import zipfile
from pathlib import Path

from tests.doubles.github import records
from tests.doubles.github.bare import Bare
from tests.doubles.github.server import GitHubHandler, Listener, StorageHandler
from tests.support.repos import git

WORKFLOW = ".github/workflows/agent.yml"
LOGINS = {"actions": "github-actions[bot]", "app": "helper-app[bot]", "pat": "maintainer"}
WRITES = ("contents", "issues", "pull-requests", "statuses")
SCOPES = dict.fromkeys(WRITES, "write") | {"actions": "read", "checks": "write"}


class GitHubDouble:
    """One repository, which starts with the branches of the local repository `source`."""

    repository_id = 4242

    def __init__(self, folder, source, *, full_name="octo/calc", private=True, enterprise=False, tls=None):
        self.tls = tls  # an `ssl.SSLContext`, to serve HTTPS
        self.full_name, self.private, self.enterprise = full_name, private, enterprise
        self.bare = Path(folder, "github.git")
        self.store = Bare(self.bare, source)
        self.default_branch = self.git("symbolic-ref", "--short", "HEAD")
        self.roles, self.associations = {"maintainer": "admin"}, {}
        self.allow_drafts, self.allow_pull_requests, self.protected = True, True, set()
        self.teams, self.unreadable = set(), []  # slugs; records that GraphQL gives as null, with an error
        self.rate_limit = self.rate_remaining = 1000
        self.tokens, self.issues, self.signed = {}, {}, set()
        self.downloads, self.attachments = {}, {}
        self.runs, self.checks, self.statuses, self.artifacts = [], [], [], []
        self.requests, self.violations = [], []
        self.lock = threading.RLock()
        self.next_id = itertools.count(1001).__next__
        self.token = self.add_token()
        self._faults, self._time = [], 0

    def __enter__(self):
        self._listeners = Listener(self, GitHubHandler), Listener(self, StorageHandler)
        self.url, self.storage_url = (listener.url for listener in self._listeners)
        self.api_url = self.url + ("/api/v3" if self.enterprise else "")
        self.graphql_url = self.url + ("/api/graphql" if self.enterprise else "/graphql")
        self.repo_url = f"{self.api_url}/repos/{self.full_name}"
        self.clone_url = f"{self.url}/{self.full_name}.git"
        return self

    def __exit__(self, *error):
        for listener in self._listeners:
            listener.close()
        assert not self.violations, "\n".join(self.violations)

    def now(self):
        """GitHub's times are whole seconds. Each call gives a later one, so that order shows."""
        self._time = max(self._time + 1, int(time.time()))
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._time))

    def rate(self):
        used, reset = self.rate_limit - self.rate_remaining, int(time.time()) + 3600
        return {"limit": self.rate_limit, "remaining": self.rate_remaining, "used": used, "reset": reset}

    def add_token(self, kind="actions", scopes=SCOPES, expired=False):
        value = f"{'ghp' if kind == 'pat' else 'ghs'}_{secrets.token_hex(18)}"
        self.tokens[value] = records.Token(LOGINS[kind], kind, dict(scopes), expired)
        return value

    # Faults

    def fail(self, fault, *, on="", nth=1, times=1):
        """Count the coming requests that match "METHOD path-regex"; fail `times` of them from the nth."""
        method, _, path = on.rpartition(" ")
        count = itertools.count(1)

        def applies(request):
            return (
                method in ("", request.method)
                and re.search(path, request.path)
                and 0 <= next(count) - nth < times
            )

        self._faults.append((applies, fault))

    def before(self, on, callback, *, nth=1):
        """Let something else happen just before a request arrives, such as a person's push."""
        self.fail(lambda work: (callback(), work())[1], on=on, nth=nth)

    def receive(self, request, work):
        self.requests.append(request)
        faults = [fault for applies, fault in self._faults if applies(request)]
        reply = faults[0](work) if faults else work()
        request.status = reply.status
        return reply

    # Git

    def git(self, *args):
        return self.store.text(*args)

    @property
    def branches(self):
        return self.store.refs("refs/heads/")

    def commit(self, parent, files, message="Change", author="maintainer"):
        """A commit on no branch. A file's content is text or bytes; None deletes."""
        encoded = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
        entries = [
            ("100644", None if data is None else self.store.blob(data), path)
            for path, data in encoded.items()
        ]
        person = {"name": author, "email": f"{author}@example.com"}
        return self.store.commit(self.store.tree(parent, entries), [parent], message, person, person)

    def push(self, branch, files, start=None, message="Change", author="maintainer"):
        parent = start or self.branches.get(branch) or self.branches[self.default_branch]
        sha = self.commit(parent, files, message, author)
        self.git("update-ref", f"refs/heads/{branch}", sha)
        return sha

    def sync_pulls(self):
        """Open pull requests follow their branches. Returns the branches."""
        branches = self.branches
        for pull in self.pulls:
            head = branches.get(pull.head, pull.head_sha)
            if pull.state == "open" and not pull.fork and head != pull.head_sha:
                self.move_pull(pull, head)
        return branches

    def move_pull(self, pull, sha):
        pull.head_sha = sha
        self.git("update-ref", f"refs/pull/{pull.number}/head", sha)

    def checkout(self, path, whole=False):
        """What actions/checkout leaves with `persist-credentials: false`."""
        depth = [] if whole else ["--depth=1"]
        git(self.bare, "clone", "--quiet", "--template=", *depth, self.bare.as_uri(), str(path))
        git(path, "remote", "set-url", "origin", self.clone_url.removesuffix(".git"))
        return path

    # Issues and pull requests

    def _post(self, body, author):
        now = self.now()
        return {"id": self.next_id(), "author": author, "body": body, "created_at": now, "updated_at": now}

    def add_issue(
        self, title="add() subtracts", body="add(1, 2) gives -1.", author="reporter", labels=(), number=None
    ):
        number = number or max(self.issues, default=0) + 1
        issue = self.issues[number] = records.Issue(number=number, title=title, **self._post(body, author))
        for name in labels:
            self.add_label(issue, name)
        return issue

    def add_comment(self, issue, body, author="maintainer"):
        issue.comments.append(comment := records.Comment(issue=issue, **self._post(body, author)))
        issue.updated_at = comment.created_at
        return comment

    def edit(self, post, body=None, *, title=None, by=None):
        """As on GitHub, a new title is an event and does not count as an edit."""
        post.updated_at = self.now()
        if body is not None:
            post.history.append(post.body)
            post.body, post.edited_at, post.editor = body, post.updated_at, by or post.author
        if title is not None and title != post.title:
            self._event(post, "renamed", by or post.author, rename=(post.title, title))
            post.title = title

    def _event(self, issue, event, actor, **detail):
        issue.updated_at = self.now()
        issue.events.append(records.IssueEvent(self.next_id(), event, actor, issue.updated_at, **detail))

    def add_label(self, issue, name, by="maintainer"):
        if name not in issue.labels:
            issue.labels.append(name)
            self._event(issue, "labeled", by, label=name)

    def remove_label(self, issue, name, by="maintainer"):
        issue.labels.remove(name)
        self._event(issue, "unlabeled", by, label=name)

    @property
    def pulls(self):
        return [issue for issue in self.issues.values() if isinstance(issue, records.Pull)]

    def add_pull(
        self, head, files=None, *, base=None, title="A change", body="", author="maintainer", **fields
    ):
        """Commit `files`, if any, and open a pull request. A fork's commit is only at refs/pull/N/head."""
        base, number = base or self.default_branch, max(self.issues, default=0) + 1
        if fields.get("fork"):
            sha = self.commit(self.branches[base], files or {}, author=fields["fork"])
        else:
            sha = (
                self.push(head, files, self.branches.get(head, self.branches[base]))
                if files
                else self.branches[head]
            )
        fields |= self._post(body, author)
        pull = self.issues[number] = records.Pull(
            number=number, title=title, head=head, base=base, head_sha=sha, **fields
        )
        self.move_pull(pull, sha)
        return pull

    def merge(self, pull):
        """Squash a pull request whose base has not moved."""
        parent = self.sync_pulls()[pull.base]
        message = self.git("log", "--reverse", "--format=%B", f"{parent}..{pull.head_sha}")
        pull.merge_sha = self.git("commit-tree", "-p", parent, "-m", message, f"{pull.head_sha}^{{tree}}")
        pull.state = "closed"
        self.git("update-ref", f"refs/heads/{pull.base}", pull.merge_sha)
        return pull.merge_sha

    def add_review(self, pull, body, author="maintainer", state="CHANGES_REQUESTED"):
        pull.reviews.append(review := records.Review(issue=pull, state=state, **self._post(body, author)))
        return review

    def add_thread(self, pull, path, line, body, author="maintainer", resolved=False, outdated=False):
        first = records.Comment(issue=pull, **self._post(body, author))
        pull.threads.append(thread := records.Thread(self.next_id(), path, line, resolved, outdated, [first]))
        return thread

    def add_reply(self, thread, body, author="maintainer"):
        thread.comments.append(
            reply := records.Comment(issue=thread.comments[0].issue, **self._post(body, author))
        )
        return reply

    # Actions

    def add_run(
        self, event="issue_comment", path=WORKFLOW, branch=None, sha=None, actor="maintainer", **fields
    ):
        sha, branch = sha or self.branches[self.default_branch], branch or self.default_branch
        self.runs.append(
            run := records.Run(self.next_id(), event, path, branch, sha, actor, self.now(), **fields)
        )
        return run

    def add_check(self, sha, name, conclusion="failure", log=None, summary=None):
        """With a log, an Actions job; without, another service's check."""
        ended = {"status": "completed", "conclusion": conclusion} if conclusion else {}
        run = (
            None
            if log is None
            else self.add_run("pull_request", ".github/workflows/ci.yml", sha=sha, **ended)
        )
        data = log.encode() if isinstance(log, str) else log
        self.checks.append(check := records.Check(self.next_id(), sha, name, conclusion, run, data, summary))
        return check

    def add_status(self, sha, context, state="failure", **fields):
        self.statuses.append(status := records.Status(self.next_id(), sha, context, state, **fields))
        return status

    def add_artifact(self, run, content, name):
        """`content` is a folder, or the bytes of a zip."""
        if not isinstance(content, bytes):
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                for path in sorted(filter(Path.is_file, content.rglob("*"))):
                    archive.write(path, path.relative_to(content))
            content = buffer.getvalue()
        self.artifacts.append(artifact := records.Artifact(self.next_id(), run, name, content, self.now()))
        return artifact

    def add_download(self, data):
        """An address on the storage host that needs no credential and accepts none."""
        path = f"/{secrets.token_hex(8)}"
        self.downloads[path] = data
        return self.storage_url + path

    def add_attachment(self, data, name=None):
        """The address of an image, or with a name of another file, that someone dropped into a comment."""
        path = f"/user-attachments/assets/{uuid.uuid4()}"
        if name:
            path = f"/user-attachments/files/{self.next_id()}/{name}"
        self.attachments[path] = self.add_download(data)
        return self.url + path

    def environ(self, event, folder, run=None):
        """The runner's variables for a job that `event` starts. Its files are made in `folder`."""
        run = run or self.add_run(event.name, actor=event.actor)
        temp = Path(folder, "temp")
        temp.mkdir(parents=True, exist_ok=True)
        files = {name: Path(folder, name.lower()) for name in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")}
        for name, path in files.items():
            path.write_text(json.dumps(event.payload) if name == "EVENT_PATH" else "")
        values = files | {
            "ACTIONS": "true",
            "ACTOR": run.actor,
            "TRIGGERING_ACTOR": run.actor,
            "EVENT_NAME": event.name,
            "SERVER_URL": self.url,
            "API_URL": self.api_url,
            "GRAPHQL_URL": self.graphql_url,
            "REPOSITORY": self.full_name,
            "REPOSITORY_ID": self.repository_id,
            "REF": f"refs/heads/{run.branch}",
            "REF_NAME": run.branch,
            "SHA": run.sha,
            "JOB": "agent",
            "RUN_ID": run.id,
            "RUN_ATTEMPT": run.attempt,
            "WORKFLOW": Path(run.path).stem,
            "WORKFLOW_REF": f"{self.full_name}/{run.path}@refs/heads/{run.branch}",
        }
        return {f"GITHUB_{name}": str(value) for name, value in values.items()} | {"RUNNER_TEMP": str(temp)}
