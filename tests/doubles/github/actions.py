"""Statuses, check runs, workflow runs, jobs, logs and artifacts."""

from tests.doubles.github import shapes
from tests.doubles.github.gitdata import is_object, resolve
from tests.doubles.github.records import Check, Status
from tests.doubles.github.wire import REPO, Refusal, Reply, Route, find, invalid, not_found, page

STATES = ("error", "failure", "pending", "success")


def create_status(github, request, sha):
    fields = request.body
    if not is_object(github, sha, "commit"):
        raise Refusal(422, f"No commit found for SHA: {sha}")
    if fields.get("state") not in STATES:
        raise invalid("Status", "state is not included in the list", field="state")
    if len(fields.get("description") or "") > 140:
        raise invalid("Status", "description is too long (maximum is 140 characters)", field="description")
    if any(ord(character) > 0xFFFF for character in fields.get("description") or ""):
        raise invalid("Status", "description doesn't accept 4-byte Unicode", field="description")
    status = Status(github.next_id(), sha, **({"context": "default"} | fields))
    github.statuses.append(status)
    return Reply(201, shapes.status(github, status))


def combined_status(github, request, ref):
    sha = resolve(github, ref)
    latest = list({one.context: one for one in github.statuses if one.sha == sha}.values())
    states = {one.state for one in latest}
    state = "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending"
    reply = page(github, request, latest, shapes.status, "statuses")
    reply.body |= {"state": state, "sha": sha}
    return reply


def create_check(github, request):
    fields, output = request.body, request.body.get("output", {})
    if not is_object(github, fields["head_sha"], "commit"):
        raise Refusal(422, f"No commit found for SHA: {fields['head_sha']}")
    annotations = output.get("annotations", [])
    if len(annotations) > 50:
        raise invalid("CheckRun", "No more than 50 items are allowed", field="annotations")
    named = (fields["head_sha"], fields["name"], fields["conclusion"])
    check = Check(github.next_id(), *named, None, b"", output.get("summary"), annotations)
    github.checks.append(check)
    return Reply(201, shapes.check_run(github, check))


def list_checks(github, request, ref):
    sha = resolve(github, ref)
    found = [check for check in github.checks if check.sha == sha]
    if request.query.get("filter", "latest") == "latest":
        found = list({check.name: check for check in found}.values())
    found = [check for check in found if request.query.get("status") != "completed" or check.conclusion]
    return page(github, request, found, shapes.check_run, "check_runs")


def get_run(github, request, run_id):
    return shapes.run(github, find(github.runs, run_id))


def list_jobs(github, request, run_id):
    run = find(github.runs, run_id)
    return page(github, request, [check for check in github.checks if check.run is run], shapes.job, "jobs")


def _job(github, job_id):
    return find([check for check in github.checks if check.run], job_id)


def get_log(github, request, job_id):
    job = _job(github, job_id)
    if job.conclusion is None:
        raise not_found()
    return Reply(302, headers={"Location": github.add_download(job.log)})


def list_artifacts(github, request, run_id=None):
    run = run_id and find(github.runs, run_id)
    found = [
        artifact
        for artifact in github.artifacts[::-1]
        if run in (None, artifact.run) and request.query.get("name", artifact.name) == artifact.name
    ]
    return page(github, request, found, shapes.artifact, "artifacts")


def get_artifact(github, request, artifact_id):
    return shapes.artifact(github, find(github.artifacts, artifact_id))


def download_artifact(github, request, artifact_id, archive_format):
    artifact = find(github.artifacts, artifact_id)
    if archive_format != "zip":
        raise not_found()
    if artifact.expired:
        raise Refusal(410, "Artifact has expired")
    return Reply(302, headers={"Location": github.add_download(artifact.data)})


ACTIONS, READ = REPO + "/actions", "actions: read"
ROUTES = (
    Route("POST", REPO + "/statuses/{sha}", "statuses: write", create_status),
    Route("GET", REPO + "/commits/{ref}/status", "statuses: read", combined_status),
    Route("GET", REPO + "/commits/{ref}/check-runs", "checks: read", list_checks),
    Route("POST", REPO + "/check-runs", "checks: write", create_check),
    Route("GET", ACTIONS + "/runs/{run_id}", READ, get_run),
    Route("GET", ACTIONS + "/runs/{run_id}/jobs", READ, list_jobs),
    Route("GET", ACTIONS + "/runs/{run_id}/artifacts", READ, list_artifacts),
    Route("GET", ACTIONS + "/jobs/{job_id}/logs", READ, get_log),
    Route("GET", ACTIONS + "/artifacts", READ, list_artifacts),
    Route("GET", ACTIONS + "/artifacts/{artifact_id}", READ, get_artifact),
    Route("GET", ACTIONS + "/artifacts/{artifact_id}/{archive_format}", READ, download_artifact),
)
