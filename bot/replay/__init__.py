"""Repeat a recorded run through the real pipeline, and compare the result with its log."""
