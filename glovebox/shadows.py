"""Finds a caller's own `bot` or `sandbox` that Python would import in place of Glovebox's."""

from importlib.util import find_spec
from pathlib import Path


def refuse_shadows() -> None:
    """Raise ImportError if either name leads outside this installation. Imports neither."""
    home = Path(__file__).resolve().parents[1]
    for name in ("bot", "sandbox"):
        spec = find_spec(name)
        if spec and Path(spec.origin or "").resolve() != home / name / "__init__.py":
            raise ImportError(
                f"Glovebox needs its own `{name}` package, but Python finds {spec.origin or name} first.\n"
                "Fix: run your script with `python -I`, or call the `glovebox` command.",
                name=name,
            )
