"""The Git Data API, branches and comparisons."""

import base64
import re
from fnmatch import fnmatchcase

from tests.doubles.github.wire import REPO, Refusal, Reply, Route, not_found, require

MAX_BLOB = 40 * 1024 * 1024
MODES = {"100644": "blob", "100755": "blob", "120000": "blob", "160000": "commit"}
WORKFLOWS = ".github/workflows/"
STATUSES = {"A": "added", "M": "modified", "D": "removed", "T": "changed"}


def is_object(github, sha, *kinds):
    return bool(re.fullmatch("[0-9a-f]{40}", sha)) and github.store.kind(sha) in kinds


def resolve(github, ref):
    """The commit that a branch's name or a sha stands for."""
    sha = github.branches.get(ref.removeprefix("refs/").removeprefix("heads/"), ref)
    if not is_object(github, sha, "commit"):
        raise not_found()
    return sha


def link(github, kind, sha):
    return {"sha": sha, "url": f"{github.repo_url}/git/{kind}/{sha}"}


def create_blob(github, request):
    content = request.body["content"]
    data = base64.b64decode(content) if request.body.get("encoding") == "base64" else content.encode()
    if len(data) > MAX_BLOB:
        raise Refusal(422, "Sorry, your input was too large to process.")
    return Reply(201, link(github, "blobs", github.store.blob(data)))


def get_tree(github, request, sha):
    if not is_object(github, sha, "tree", "commit"):
        raise not_found()
    listed = github.store.entries(sha, *(("-r", "-t") if "recursive" in request.query else ()))
    entries = [dict(zip(("mode", "type", "sha", "path"), entry, strict=True)) for entry in listed]
    return link(github, "trees", sha) | {"truncated": False, "tree": entries}


def _entry(github, request, entry, present):
    path, mode = entry.get("path", ""), entry.get("mode")
    if any(part.lower() in ("", ".", "..", ".git") for part in path.split("/")):
        raise Refusal(422, "tree.path contains a malformed path component")
    if mode not in MODES or entry.get("type", MODES[mode]) != MODES[mode]:
        raise Refusal(422, "Must supply a valid tree.mode")
    if ("sha" in entry) == ("content" in entry):
        raise Refusal(
            422, "Must supply either tree.sha or tree.content. Request will fail if both are present."
        )
    if path.startswith(WORKFLOWS):
        require(request.token, "workflows: write")
    if "content" in entry:
        return mode, github.store.blob(entry["content"].encode()), path
    if entry["sha"] is None and path not in present:
        raise Refusal(422, "GitRPC::BadObjectState")
    if entry["sha"] is not None and mode != "160000" and not is_object(github, entry["sha"], "blob"):
        raise Refusal(422, f"tree.sha {entry['sha']} is not a valid blob")
    return mode, entry["sha"], path


def create_tree(github, request):
    base = request.body.get("base_tree")
    if base and not is_object(github, base, "tree", "commit"):
        raise Refusal(422, "base_tree is not a valid tree oid")
    if not request.body["tree"]:
        raise Refusal(422, "Invalid tree info")
    present = {entry[3] for entry in github.store.entries(base, "-r")} if base else set()
    entries = [_entry(github, request, entry, present) for entry in request.body["tree"]]
    return Reply(201, get_tree(github, request, github.store.tree(base, entries)))


def get_commit(github, request, sha):
    if not is_object(github, sha, "commit"):
        raise not_found()
    shown = github.git(
        "show", "--no-patch", "--format=%T%x00%P%x00%an%x00%ae%x00%cn%x00%ce%x00%cI%x00%B", sha
    )
    tree, parents, author, author_email, committer, committer_email, date, message = shown.split("\0")
    signed = sha in github.signed
    return link(github, "commits", sha) | {
        "html_url": f"{github.url}/{github.full_name}/commit/{sha}",
        "message": message,
        "author": {"name": author, "email": author_email, "date": date},
        "committer": {"name": committer, "email": committer_email, "date": date},
        "tree": link(github, "trees", tree),
        "parents": [link(github, "commits", parent) for parent in parents.split()],
        "verification": {"verified": signed, "reason": "valid" if signed else "unsigned"},
    }


def create_commit(github, request):
    fields, login = request.body, request.token.login
    if not is_object(github, fields["tree"], "tree"):
        raise Refusal(422, "Tree SHA does not exist")
    if not all(is_object(github, parent, "commit") for parent in fields.get("parents", [])):
        raise Refusal(422, "Parent SHA does not exist or is not a commit object")
    signed = request.token.kind != "pat" and not {"author", "committer", "signature"} & set(fields)
    author = fields.get("author", {"name": login, "email": f"{login}@users.noreply.github.com"})
    committer = (
        {"name": "GitHub", "email": "noreply@github.com"} if signed else fields.get("committer", author)
    )
    sha = github.store.commit(fields["tree"], fields.get("parents", []), fields["message"], author, committer)
    if signed:
        github.signed.add(sha)
    return Reply(201, get_commit(github, request, sha))


def _ref(github, name, sha):
    target = link(github, "commits", sha) | {"type": "commit"}
    return {"ref": f"refs/{name}", "url": f"{github.repo_url}/git/refs/{name}", "object": target}


def get_ref(github, request, name):
    github.sync_pulls()
    if not (sha := github.store.refs().get(name)):
        raise not_found()
    return _ref(github, name, sha)


def is_protected(github, name):
    return any(fnmatchcase(name, f"heads/{pattern}") for pattern in github.protected)


def _check_workflows(github, token, sha):
    """GitHub counts a workflow file that no branch has as the token's own edit, however old the file is."""

    def files(commit):
        return {entry[2:] for entry in github.store.entries(commit, "-r") if entry[3].startswith(WORKFLOWS)}

    if token.scopes.get("workflows") == "write" or not (new := files(sha)):
        return
    for _, path in new.difference(*map(files, github.branches.values())):
        refusal = f"refusing to allow a GitHub App to create or update workflow `{path}`"
        raise Refusal(403, f"{refusal} without `workflows` permission")


def _move(github, token, name, sha):
    if is_protected(github, name):
        raise Refusal(422, f"Protected branch update failed for refs/{name}.")
    if name.startswith("pull/"):
        raise Refusal(422, f"refs/{name} is read-only.")
    if not is_object(github, sha, "commit"):
        raise Refusal(422, "Object does not exist")
    _check_workflows(github, token, sha)
    # git refuses a name that is, or lies under, the folder of another.
    if not github.store.succeeds("update-ref", f"refs/{name}", sha):
        raise Refusal(422, "Reference update failed")
    return _ref(github, name, sha)


def create_ref(github, request):
    ref = request.body["ref"]
    well_formed = re.fullmatch(r"refs/[^/]+/(?!refs/|[0-9a-f]{40}$).+", ref) and len(ref.encode()) <= 255
    if not (well_formed and github.store.succeeds("check-ref-format", ref)):
        raise Refusal(422, f"{ref} is not a valid ref name.")
    name = ref.removeprefix("refs/")
    if name in github.store.refs():
        raise Refusal(422, "Reference already exists")
    return Reply(201, _move(github, request.token, name, request.body["sha"]))


def _existing(github, name):
    if not (sha := github.store.refs().get(name)):
        raise Refusal(422, "Reference does not exist")
    return sha


def update_ref(github, request, name):
    old, new = _existing(github, name), request.body["sha"]
    if is_object(github, new, "commit") and not (
        request.body.get("force") or github.store.is_ancestor(old, new)
    ):
        raise Refusal(422, "Update is not a fast forward")
    return _move(github, request.token, name, new)


def delete_ref(github, request, name):
    _existing(github, name)
    if is_protected(github, name) or name == f"heads/{github.default_branch}":
        raise Refusal(422, "Cannot delete this protected branch")
    github.git("update-ref", "-d", f"refs/{name}")
    for pull in github.pulls:
        if not pull.fork and name == f"heads/{pull.head}":
            pull.state = "closed"
    return Reply(204)


def _listed(github, request, sha):
    commit = get_commit(github, request, sha)
    inner = {key: commit[key] for key in ("message", "author", "committer", "tree", "verification")}
    return {
        "sha": sha,
        "url": f"{github.repo_url}/commits/{sha}",
        "commit": inner,
        "parents": commit["parents"],
    }


def changed_files(github, base, head, hunks=True):
    """What `head` changes since its merge base with `base`. A binary file has no hunks."""
    fields = github.git("diff", "--raw", "-z", "--no-abbrev", "--no-renames", f"{base}...{head}").split("\0")
    files = []
    for summary, path in zip(fields[::2], fields[1::2], strict=False):
        _, _, old, new, status = summary.split()
        files.append({"filename": path, "status": STATUSES[status], "sha": old if status == "D" else new})
        diff = github.git("diff", f"{base}...{head}", "--", f":(literal){path}") if hunks else ""
        if "\n@@" in diff:
            files[-1]["patch"] = diff[diff.index("\n@@") + 1 :]
    return files


def compare(github, request, basehead):
    base, head = (resolve(github, side) for side in basehead.split("...", 1))
    ahead = github.git("rev-list", "--reverse", f"{base}..{head}").split()
    behind = int(github.git("rev-list", "--count", f"{head}..{base}"))
    return {
        "status": (("identical", "behind"), ("ahead", "diverged"))[bool(ahead)][bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": behind,
        "total_commits": len(ahead),
        "merge_base_commit": _listed(github, request, github.git("merge-base", base, head)),
        "commits": [_listed(github, request, sha) for sha in ahead[-250:]],
        "files": changed_files(github, base, head, hunks=False)[:300],
    }


READ, WRITE = "contents: read", "contents: write"
ROUTES = (
    Route("POST", REPO + "/git/blobs", WRITE, create_blob),
    Route("POST", REPO + "/git/trees", WRITE, create_tree),
    Route("GET", REPO + "/git/trees/{tree_sha}", READ, get_tree),
    Route("POST", REPO + "/git/commits", WRITE, create_commit),
    Route("GET", REPO + "/git/commits/{commit_sha}", READ, get_commit),
    Route("GET", REPO + "/git/ref/{ref}", READ, get_ref),
    Route("POST", REPO + "/git/refs", WRITE, create_ref),
    Route("PATCH", REPO + "/git/refs/{ref}", WRITE, update_ref),
    Route("DELETE", REPO + "/git/refs/{ref}", WRITE, delete_ref),
    Route("GET", REPO + "/compare/{basehead}", READ, compare),
)
