import re
from pathlib import Path

from sandbox.spec import Overlay


def overlay_options(overlay: Overlay) -> str:
    def escaped(path: Path) -> str:
        return re.sub(r"([\\:,])", r"\\\1", str(path))

    lower = ":".join(map(escaped, overlay.lower))
    return f"lowerdir={lower},upperdir={escaped(overlay.upper)},workdir={escaped(overlay.work)}"
