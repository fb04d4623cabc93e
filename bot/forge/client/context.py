"""What the runner tells a step: the event, the run, and the action's inputs as typed."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bot.forge.client.checkout import checkout_folder
from sandbox.errors import BadInput

INPUTS = "GLOVEBOX_INPUTS"  # a composite action's steps get no INPUT_* variables


@dataclass(frozen=True)
class Context:
    environ: Mapping[str, str] = field(repr=False)
    inputs: Mapping[str, str] = field(repr=False)
    event: str
    payload: Mapping[str, Any] = field(repr=False)
    repository: str
    run_id: str

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "Context":
        try:
            payload = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
            typed = json.loads(environ.get(INPUTS) or "{}")
            return cls(
                environ={name: value for name, value in environ.items() if name != INPUTS},
                inputs={name.lower(): str(text).strip() for name, text in typed.items() if text is not None},
                event=environ["GITHUB_EVENT_NAME"],
                payload=payload if isinstance(payload, dict) else {},
                repository=environ["GITHUB_REPOSITORY"],
                run_id=environ["GITHUB_RUN_ID"],
            )
        except (KeyError, OSError, ValueError) as error:
            raise BadInput(
                f"The workflow's event could not be read ({type(error).__name__}: {error}).",
                "Run this as a step of a GitHub workflow. Anywhere else, use `glovebox fix`.",
            ) from None

    @property
    def token(self) -> str:
        token = self.inputs.get("github-token", "")
        if not re.fullmatch("[!-~]+", token):  # an HTTP library would refuse it and print it in the error
            fault = "has a character that no token has" if token else "is empty"
            raise BadInput(
                f"`github-token` {fault}.",
                "Leave the input out to use the job's own token, or check the secret that it reads.",
            )
        return token

    @property
    def has_job_token(self) -> bool:
        """False for an app's or a person's token, whose pushes start other workflows."""
        return self.environ.get("GLOVEBOX_IS_JOB_TOKEN", "true") == "true"

    def with_job_token(self) -> "Context | None":
        """Return this context with the job's own token in place of another, if the step was given that."""
        token = self.environ.get("GLOVEBOX_JOB_TOKEN")
        if not token or self.has_job_token:
            return None
        environ = {**self.environ, "GLOVEBOX_IS_JOB_TOKEN": "true"}
        return replace(self, environ=environ, inputs={**self.inputs, "github-token": token})

    @property
    def only_works(self) -> bool:
        """Whether this is the work job, which writes nothing to GitHub."""
        return self.inputs.get("publish", "").lower() == "false"

    @property
    def only_publishes(self) -> bool:
        """Whether this is the publishing job, which has no checkout."""
        return self.environ.get("GLOVEBOX_PUBLISHER") == "true"

    @property
    def prefix(self) -> str:
        return self.inputs.get("prefix") or "/agent"

    @property
    def label(self) -> str:
        return self.inputs.get("label") or "agent"

    @property
    def attempt(self) -> int:
        return int(self.environ.get("GITHUB_RUN_ATTEMPT") or 1)

    @property
    def commit(self) -> str:
        """The commit that the workflow checks out. A re-run uses the same one as the first attempt."""
        return self.environ["GITHUB_SHA"]

    @property
    def server_url(self) -> str:
        return (self.environ.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")

    @property
    def api_url(self) -> str:
        return (self.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")

    @property
    def graphql_url(self) -> str:
        return self.environ.get("GITHUB_GRAPHQL_URL") or self.api_url.removesuffix("/v3") + "/graphql"

    @property
    def enterprise_server(self) -> bool:
        return self.api_url.endswith("/api/v3")

    @property
    def repository_url(self) -> str:
        return f"{self.server_url}/{self.repository}"

    @property
    def run_url(self) -> str:
        return f"{self.repository_url}/actions/runs/{self.run_id}"

    @property
    def workflow_path(self) -> str:
        """The workflow's file, such as `.github/workflows/agent.yml`."""
        match = re.search(r"\.github/workflows/[^@]+", self.environ.get("GITHUB_WORKFLOW_REF", ""))
        return match[0] if match else ""

    @property
    def workspace(self) -> Path:
        """The repository's checkout."""
        root = Path(self.environ.get("GITHUB_WORKSPACE") or ".")
        return checkout_folder(root, self.repository, self.inputs.get("repo-path", ""))

    @property
    def folder(self) -> Path:
        """The folder that the steps of one use of the action share."""
        return Path(self.environ.get("GLOVEBOX_FOLDER") or Path(self.environ["RUNNER_TEMP"], "glovebox"))

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle"
