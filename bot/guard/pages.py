"""Extract a web page's text. `html.parser` is avoided: in older Pythons it is quadratic on broken markup."""

import html
import re

_UNSHOWN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|template|svg|noscript)(?=[\s>]).*?(?:</\1\s*+>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_LINK = re.compile(r"""<a\s[^<>]*?\bhref=["']([^"'<>#]{1,300}+)[^<>]*+>([^<]{1,200}+)</a>""", re.IGNORECASE)
_BLOCK = re.compile(r"</?(?:p|div|br|li|tr|h[1-6]|pre|dt|dd|title|section|table)\b[^<>]*+>", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]>", re.IGNORECASE)
_TAG = re.compile(r"<[A-Za-z/!?][^<>]*+>")
_HUGE_NUMBER = re.compile(r"&#\d{9,}+;?")  # `html.unescape` raises on one that is long enough


def text_of(markup: str) -> str:
    """Return the visible text, with each link's address beside it and the indentation of code kept."""
    text = _LINK.sub(r"\2 (\1)", _UNSHOWN.sub("", markup))
    text = _TAG.sub("", _CELL_END.sub("\t", _BLOCK.sub("\n", text)))
    lines = (line.rstrip() for line in html.unescape(_HUGE_NUMBER.sub("", text)).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
