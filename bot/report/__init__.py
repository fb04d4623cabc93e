"""The report of a run, for a file, a comment or the terminal."""
