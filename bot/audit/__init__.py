"""The audit log and the bundle: writing, verifying and reading them."""
