"""How templates spell values and our own messages."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup, escape

ABSENT = "–"

_LONGEST_INDENTED = 5_000  # nesting can make it a thousand times as long
_CODE = re.compile(r"`([^`\n]+)`")
COMMAND = re.compile(r"`(quality [a-z0-9 -]+)`")
_FIRST_WORD = re.compile(r"[a-z]+[,:]? ")
_CELL = re.compile(r"<tr\b|<td\b([^>]*)>")
_SPAN = re.compile(r'colspan="(\d+)"')


def sentence(message: str) -> str:
    """The message with a capital, unless it opens with a name such as a path."""
    return message[0].upper() + message[1:] if _FIRST_WORD.match(message) else message


def prose(message: object) -> Markup:
    """One of our messages as HTML, with what stands between backticks as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(message))))


def _with_commands(message: str) -> Markup:
    """As `prose`, for a message that holds logged names, whose backticks stay as they are."""
    return Markup(COMMAND.sub(r"<code>\1</code>", str(escape(message))))


def plural(number: int, noun: str, many: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else many or noun + 's'}"


def labelled(rows: Markup, headings: Sequence[str]) -> Markup:
    """Gives each cell of a table its column's name, which a narrow screen shows beside it."""
    column = 0

    def label(tag: re.Match[str]) -> str:
        nonlocal column
        if tag[1] is None:
            column = 0
            return tag[0]
        span = _SPAN.search(tag[1])
        name = "" if span or column >= len(headings) else headings[column].lstrip(">")
        column += int(span[1]) if span else 1
        return f'<td{tag[1]} data-label="{escape(name)}">'

    return Markup(_CELL.sub(label, str(rows)))


def _number(value: float | None, spelling: str = ",.0f") -> str:
    return (
        ABSENT if value is None or isinstance(value, jinja2.Undefined) else format(value, spelling)
    )


def _usd(value: float | None) -> str:
    if value is None:
        return ABSENT
    return (
        f"${value:,.2f}" if value >= 1 or not value else f"${value:.{4 if value >= 0.001 else 6}f}"
    )


def _duration(ms: float | None) -> str:
    if ms is None:
        return ABSENT
    return f"{ms / 1000:,.2f} s" if ms >= 1000 else f"{ms:.0f} ms"


def _when(value: datetime | None) -> str:
    return f"{value:%Y-%m-%d %H:%M}" if value else ABSENT


def _indented(text: str) -> str:
    """JSON over several lines, spelt as it was logged. Any other text stays as it is."""
    try:
        return msgspec.json.format(text) if len(text) <= _LONGEST_INDENTED else text
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return text


def _without_examples(detail: str, turn_ids: list[str]) -> str:
    """A detail's last sentence lists the examples, which a page shows as links."""
    if turn_ids and (found := detail.rfind(f": {turn_ids[0]}")) >= 0:
        return detail[: detail.rfind(". ", 0, found) + 1] or detail
    return detail


FILTERS: dict[str, Callable[..., Any]] = {
    "number": _number,
    "score": lambda value: _number(value, ".2f"),
    "percent": lambda value: _number(value, ".0%"),
    "rate": lambda value: _number(value, ".1%"),
    "usd": _usd,
    "duration": _duration,
    "when": _when,
    "day": lambda time: f"{time:%Y-%m-%d}",
    "without_examples": _without_examples,
    "indented": _indented,
    "words": lambda name: name.replace("_", " "),
    "sentence": sentence,
    "prose": prose,
    "with_commands": _with_commands,
    "labelled": labelled,
}
