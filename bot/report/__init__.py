"""What a run tells people: the report, the terminal's output and the sealed bundle."""

from bot.report.markdown import HEADINGS, render_report

__all__ = ["HEADINGS", "render_report"]
