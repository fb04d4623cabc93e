from tests.audit.conftest import audit, bundle  # noqa: F401
from tests.forge.conftest import action, github, issue, jobs, patches, repo, verdicts, waits, whole_action  # noqa: F401
