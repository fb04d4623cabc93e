"""Find and redact keys that have a recognizable format, whoever they belong to."""

import re

# Each starts with a literal, which lets `re` skip ahead: one alternation would be ten times slower.
_SHAPES = (
    r"gh(?<![A-Za-z0-9]gh)[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_[A-Za-z0-9_]{30,}",
    r"sk-(?<![A-Za-z0-9]sk-)(?:(?:ant|proj|svcacct)-[A-Za-z0-9_-]{20,}|[A-Za-z0-9]{40,})",
    r"sk_live_[A-Za-z0-9]{20,}",
    r"AKIA[A-Z0-9]{16}\b",
    r"ASIA(?<![A-Za-z0-9]ASIA)[A-Z0-9]{16}\b",
    r"AIza[A-Za-z0-9_-]{35}(?![A-Za-z0-9_-])",
    r"xox[abeprs]-[0-9][A-Za-z0-9-]{15,}",
    r"glpat-[A-Za-z0-9_-]{20,}",
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-AgE[A-Za-z0-9_-]{40,}",
    r"hf_(?<![A-Za-z0-9]hf_)[A-Za-z]{34}\b",
    r"eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/=]{16,}",  # "x-access-token:" in base64, as actions/checkout stores it
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[\s>+-]|\\[rn]){0,40}[A-Za-z0-9+/=]{16,}+)+"
    r"(?:(?:[\sA-Za-z0-9+/=]|\\[rn]){0,60}-----END [A-Z ]{0,30}-----)?",
)
_PATTERNS = tuple(re.compile(shape) for shape in _SHAPES)
# Every OpenSSH key begins with the same line, which therefore is nobody's secret.
_KEY_LINE = re.compile(r"^(?!b3BlbnNzaC1r)[A-Za-z0-9+/=]{32,}(?=\r?$)", re.MULTILINE)


def key_shapes_in(text: str) -> list[str]:
    return [key for pattern in _PATTERNS for key in pattern.findall(text)]


def key_lines(text: str) -> list[str]:
    """Return the lines of base64 in a private key, whose line ends may be escaped as in JSON."""
    return _KEY_LINE.findall(text.replace("\\n", "\n"))


def without_key_shapes(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub("[redacted key]", text)
    return text
