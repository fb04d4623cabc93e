"""Git: the user's clone, and the harness's own git directory."""
