"""The pipeline, from a Job to a Result. Start reading at `pipeline.py`."""

from bot.run.pipeline import Author, run

__all__ = ["Author", "run"]
