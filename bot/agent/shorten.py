"""Text cut to size for the model."""

# A whole result, with its tags and status line, stays within 30,000 characters.
RESULT_LIMIT = 29_600


def shorten(text: str, limit: int = RESULT_LIMIT, where: str = "", length: int = 0) -> str:
    """Keep the head and the tail, where commands and people put what matters.

    Give the original `length` if the middle of `text` is gone already.
    """
    if len(text) <= limit:
        return text
    half = limit // 2
    left_out = (length or len(text)) - 2 * half
    return f"{text[:half]}\n[... {left_out:,} characters left out{where} ...]\n{text[-half:]}"
