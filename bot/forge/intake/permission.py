"""Who may give commands."""

from bot.forge.client.api import GitHub


def write_permission(github: GitHub, login: str) -> str | None:
    """`author_association` is no guide: it names a relationship, not a right."""
    permission = (github.find(f"collaborators/{login}/permission") or {}).get("permission")
    return permission if permission in ("admin", "write") else None
