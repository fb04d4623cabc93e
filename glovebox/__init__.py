"""Glovebox from Python. docs/api.md describes these names; any other is internal."""

TYPE_CHECKING = False  # importing `typing` here could load a project's own file: see glovebox.command

if TYPE_CHECKING:
    from glovebox.api import (
        BadInput,
        Bundle,
        Document,
        Event,
        Job,
        Outcome,
        Patch,
        Problem,
        Result,
        Settings,
        Source,
        Verdict,
        fix,
        open_bundle,
        prove,
        reproduce,
    )
else:

    def __getattr__(name):
        """Load the API on first use, so that the command can clean `sys.path` before `bot` is imported."""
        if name not in __all__:
            raise AttributeError(f"module 'glovebox' has no attribute {name!r}")
        from glovebox.shadows import refuse_shadows

        refuse_shadows()
        from glovebox import api

        return getattr(api, name)


__all__ = [
    "BadInput",
    "Bundle",
    "Document",
    "Event",
    "Job",
    "Outcome",
    "Patch",
    "Problem",
    "Result",
    "Settings",
    "Source",
    "Verdict",
    "fix",
    "open_bundle",
    "prove",
    "reproduce",
]
