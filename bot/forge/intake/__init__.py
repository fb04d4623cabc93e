"""From an event and its thread to a job."""
