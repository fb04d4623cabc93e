"""Records as GitHub's JSON. A reply holds a part of GitHub's fields, and none of its own."""

import hashlib
import zlib
from datetime import datetime, timedelta

from tests.doubles.github.records import Pull

ASSOCIATIONS = {"admin": "OWNER", "maintain": "MEMBER", "write": "COLLABORATOR"}


def node_id(record):
    return f"{type(record).__name__}_{record.id}"


def user(github, login):
    if login is None:
        return None
    return {
        "login": login,
        "id": zlib.crc32(login.encode()),
        "type": "Bot" if login.endswith("[bot]") else "User",
        "url": f"{github.api_url}/users/{login}",
        "html_url": f"{github.url}/{login}",
    }


def repository(github, fork=None):
    owner, name = github.full_name.split("/")
    full_name = f"{fork or owner}/{name}"
    return {
        "id": zlib.crc32(full_name.encode()) if fork else github.repository_id,
        "name": name,
        "full_name": full_name,
        "owner": user(github, fork or owner),
        "private": github.private,
        "fork": bool(fork),
        "url": f"{github.api_url}/repos/{full_name}",
        "html_url": f"{github.url}/{full_name}",
    }


def full_repository(github, fork=None):
    short = repository(github, fork)
    return short | {"default_branch": github.default_branch, "clone_url": f"{short['html_url']}.git"}


def association(github, login):
    return github.associations.get(login) or ASSOCIATIONS.get(github.roles.get(login), "NONE")


def post(github, record):
    return {
        "id": record.id,
        "node_id": node_id(record),
        "user": user(github, record.author),
        "body": record.body,
        "author_association": association(github, record.author),
        "created_at": record.created_at,
        "updated_at": record.updated_at,
    }


def rendered(github, body):
    """As much of `body_html` as shows images. Each attachment's address is a signed one."""
    images = []
    for path, stored in github.attachments.items():
        if "/assets/" in path and github.url + path in (body or ""):
            signed = f"/1/2-{path.rpartition('/')[2]}.png"
            github.downloads[signed] = github.downloads[stored.removeprefix(github.storage_url)]
            images.append(f'<img alt="Image" src="{github.storage_url}{signed}?jwt=a&amp;b=c">')
    return f"<p>{''.join(images)}</p>"


def label(github, name):
    return {"id": zlib.crc32(name.encode()), "name": name, "color": "ededed"}


def html_url(github, issue):
    return f"{github.url}/{github.full_name}/{'pull' if isinstance(issue, Pull) else 'issues'}/{issue.number}"


def issue(github, record):
    shape = post(github, record) | {
        "number": record.number,
        "title": record.title,
        "state": record.state,
        "locked": record.locked,
        "labels": [label(github, name) for name in record.labels],
        "comments": len(record.comments),
        "url": f"{github.repo_url}/issues/{record.number}",
        "comments_url": f"{github.repo_url}/issues/{record.number}/comments",
        "html_url": html_url(github, record),
    }
    if isinstance(record, Pull):
        page = shape["html_url"]
        links = {"html_url": page, "diff_url": f"{page}.diff", "patch_url": f"{page}.patch"}
        shape["pull_request"] = links | {"url": f"{github.repo_url}/pulls/{record.number}"}
    return shape


def comment(github, record):
    return post(github, record) | {
        "url": f"{github.repo_url}/issues/comments/{record.id}",
        "issue_url": f"{github.repo_url}/issues/{record.issue.number}",
        "html_url": f"{html_url(github, record.issue)}#issuecomment-{record.id}",
        "minimized": record.minimized and {"reason": record.minimized},
    }


def issue_event(github, record):
    shape = {"id": record.id, "event": record.event, "actor": user(github, record.actor)}
    if record.label:
        shape["label"] = {"name": record.label, "color": "ededed"}
    if record.rename:
        shape["rename"] = dict(zip(("from", "to"), record.rename, strict=True))
    return shape | {"created_at": record.created_at}


def pull(github, record):
    def side(branch, sha, fork):
        owner = fork or github.full_name.split("/")[0]
        repo = None if fork and record.fork_deleted else full_repository(github, fork)
        return {
            "label": f"{owner}:{branch}",
            "ref": branch,
            "sha": sha,
            "user": user(github, owner),
            "repo": repo,
        }

    branches = github.sync_pulls()
    return {
        key: value for key, value in issue(github, record).items() if key not in ("pull_request", "comments")
    } | {
        "url": f"{github.repo_url}/pulls/{record.number}",
        "issue_url": f"{github.repo_url}/issues/{record.number}",
        "draft": record.draft,
        "merged_at": record.updated_at if record.merge_sha else None,
        "merge_commit_sha": record.merge_sha,
        "head": side(record.head, record.head_sha, record.fork),
        "base": side(record.base, branches[record.base], None),
    }


def full_pull(github, record):
    return pull(github, record) | {"merged": bool(record.merge_sha), "comments": len(record.comments)}


def review(github, record):
    return {key: value for key, value in post(github, record).items() if not key.endswith("_at")} | {
        "body": record.body or "",
        "state": record.state,
        "submitted_at": record.created_at,
        "html_url": f"{html_url(github, record.issue)}#pullrequestreview-{record.id}",
    }


def review_comment(github, record):
    return post(github, record) | {"html_url": f"{html_url(github, record.issue)}#discussion_r{record.id}"}


def run(github, record):
    return {
        "id": record.id,
        "event": record.event,
        "path": record.path,
        "workflow_id": zlib.crc32(record.path.encode()),
        "display_title": record.title,
        "head_branch": record.branch,
        "head_sha": record.sha,
        "run_attempt": record.attempt,
        "status": record.status,
        "conclusion": record.conclusion,
        "created_at": record.created_at,
        "actor": user(github, record.actor),
        "repository": repository(github),
        "head_repository": repository(github, record.fork),
        "url": f"{github.repo_url}/actions/runs/{record.id}",
        "jobs_url": f"{github.repo_url}/actions/runs/{record.id}/jobs",
        "artifacts_url": f"{github.repo_url}/actions/runs/{record.id}/artifacts",
        "html_url": f"{github.url}/{github.full_name}/actions/runs/{record.id}",
    }


def _check(github, record):
    where = f"actions/runs/{record.run.id}/job" if record.run else "runs"
    return {
        "id": record.id,
        "name": record.name,
        "head_sha": record.sha,
        "status": "completed" if record.conclusion else "in_progress",
        "conclusion": record.conclusion,
        "html_url": f"{github.url}/{github.full_name}/{where}/{record.id}",
    }


def check_run(github, record):
    shape = _check(github, record)
    return shape | {
        "url": f"{github.repo_url}/check-runs/{record.id}",
        "details_url": shape["html_url"],
        "app": {"slug": "github-actions" if record.run else "other-ci"},
        "output": {"title": None, "summary": record.summary, "text": None, "annotations_count": 0},
    }


def job(github, record):
    return _check(github, record) | {
        "run_id": record.run.id,
        "url": f"{github.repo_url}/actions/jobs/{record.id}",
        "check_run_url": f"{github.repo_url}/check-runs/{record.id}",
    }


def status(github, record):
    return {key: getattr(record, key) for key in ("id", "context", "state", "description", "target_url")}


def artifact(github, record):
    expiry = datetime.fromisoformat(record.created_at) + timedelta(days=90)
    return {
        "id": record.id,
        "name": record.name,
        "size_in_bytes": len(record.data),
        "digest": f"sha256:{hashlib.sha256(record.data).hexdigest()}",
        "expired": record.expired,
        "created_at": record.created_at,
        "expires_at": f"{expiry:%Y-%m-%dT%H:%M:%SZ}",
        "url": f"{github.repo_url}/actions/artifacts/{record.id}",
        "archive_download_url": f"{github.repo_url}/actions/artifacts/{record.id}/zip",
        "workflow_run": {
            "id": record.run.id,
            "repository_id": github.repository_id,
            "head_repository_id": repository(github, record.run.fork)["id"],
            "head_branch": record.run.branch,
            "head_sha": record.run.sha,
        },
    }
