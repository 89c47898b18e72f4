"""Logged text made fit for a document, in which it must stay text."""

import re
from collections.abc import Iterable, Sequence

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# The last two ranges would reverse the text that follows them.
_CONTROLS = re.compile(rf"{NOT_XML.pattern}|[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(
    r"[\\`*\[\]{}<>|&#!~$@]|(?<![^\W_])_|_(?![^\W_])|(?<!\d):(?! )|:(?![ \d])|(?<=www)\."
    r"|^[-+=](?![\d$])|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )",
    re.IGNORECASE,
)
# GitHub finds mentions and numbers of tickets after it has undone the backslashes.
_SPELLINGS = {"<": "&lt;", "@": "@\u200b", "#": "\\#\u200b"}


def one_line(text: str) -> str:
    """Without line breaks and control characters."""
    return " ".join(_CONTROLS.sub(" ", text).split())


def markdown_text(text: str) -> str:
    """It cannot become a link, an image, a mention, a list or another row."""
    return _MARKUP.sub(lambda mark: _SPELLINGS.get(mark[0], f"\\{mark[0]}"), one_line(text))


def markdown_table(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """Of cells that are Markdown already. A heading that starts with > is set to the right."""
    rules = ["---:" if heading.startswith(">") else "---" for heading in headings]
    lines = [[heading.lstrip(">") for heading in headings], rules, *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
