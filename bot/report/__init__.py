"""The report of a run, for a file, a comment or the terminal."""

from bot.outcome import HEADINGS
from bot.report.markdown import render_opening, render_report

__all__ = ["HEADINGS", "render_opening", "render_report"]
