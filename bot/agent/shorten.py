"""Text cut to size for the model."""

# A whole result, with its tags and status line, stays within 30,000 characters.
RESULT_LIMIT = 29_600


def shorten(text: str, limit: int = RESULT_LIMIT, where: str = "") -> str:
    """Keep the head and the tail, where commands and people put what matters."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out{where} ...]\n{text[-half:]}"
