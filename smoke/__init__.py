"""The whole flow on live GitHub with a live model: `make smoke-live`. docs/testing.md has the steps."""
