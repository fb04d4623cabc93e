"""The tests that Glovebox runs itself, and what they show."""
