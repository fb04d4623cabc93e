"""Who may give commands."""

from bot.forge.client.api import GitHub


def write_permission(github: GitHub, login: str) -> str | None:
    """Return "admin", "write" or None. `author_association` names a relationship, not a permission."""
    permission = (github.find(f"collaborators/{login}/permission") or {}).get("permission")
    return permission if permission in ("admin", "write") else None
