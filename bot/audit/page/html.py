"""Renders a page that works offline, and in which all that comes from a run stays text."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, Template
from markupsafe import Markup

from bot.audit.text import one_line, revealed
from bot.words import count


def render_html(template: str, style: str, script: str, **values: object) -> str:
    return _compiled(template).render(
        # Should escaping ever fail, the browser still runs and loads nothing but these two.
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"style-src {_allow(style)}; script-src {_allow(script)}",
        style=Markup(style),
        script=Markup(script),
        **values,
    )


@cache
def _compiled(template: str) -> Template:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_shown)
    environment.filters |= {"clock": _clock, "counted": count, "one_line": one_line}
    return environment.from_string(template)


def asset(name: str) -> str:
    return files("bot.audit.page").joinpath(name).read_text(encoding="utf-8")


def _allow(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _shown(value: object) -> object:
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return revealed(str(value).replace("\r\n", "\n")) if is_text else value


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(max(0, round(seconds)), 60))
