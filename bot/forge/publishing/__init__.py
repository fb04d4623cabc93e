"""From a result to a commit, a pull request and comments."""
