"""One run's disposable copies of the repository, and their sandboxes."""
