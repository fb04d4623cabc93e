from tests.audit.conftest import audit, bundle  # noqa: F401
