"""Reasons and explanations, cut to a length that can be stored and shown."""

MAX_SHOWN_CHARACTERS = 500


def shortened(text: str) -> str:
    cut = text if len(text) <= MAX_SHOWN_CHARACTERS else text[: MAX_SHOWN_CHARACTERS - 1] + "…"
    return cut.replace("\0", "").encode(errors="replace").decode()
