"""GitHub: triggers, threads, publishing and comments."""
