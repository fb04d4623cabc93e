"""What lasts for a whole run: the run's context, the kill switch, the terminal and the credentials."""
