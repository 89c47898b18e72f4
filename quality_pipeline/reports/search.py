"""Finds a phrase as a person reads it, whatever quotation marks, markup or line breaks it has."""

import re
from typing import NamedTuple

from quality_pipeline.errors import FieldError

LONGEST_SEARCH = 500

_BEFORE, _AFTER = 60, 120  # characters around a match
_DECORATION = "\"'`*_~‘’‚‛ʼ´“”„‟«»‹›「」"
_DASHES = "-‐‑‒–—−"
# Spelled out, since DuckDB's \s knows only ASCII.
_SPACES = " \t\r\n\f\v\u00a0\u2002\u2003\u2009\u200b\u202f\u2028\u2029\u3000"


class Snippet(NamedTuple):
    field: str
    before: str
    match: str
    after: str


def phrase_pattern(search: str) -> str:
    """A regular expression that Python, Polars and DuckDB read alike."""
    if len(search) > LONGEST_SEARCH:
        raise FieldError(f"a search takes at most {LONGEST_SEARCH} characters.", "q")
    words = search.translate(dict.fromkeys(map(ord, _DECORATION))).split()
    if not words:
        return re.escape(search)
    within, between = f"[{_DECORATION}]*", f"[{_SPACES}{_DECORATION}]+"
    return between.join(within.join(map(_either_spelling, word)) for word in words)


def _either_spelling(character: str) -> str:
    return f"[{_DASHES}]" if character in _DASHES else re.escape(character)


def snippet(search: str, texts: dict[str, str | None]) -> Snippet | None:
    """The first of the named texts that holds the phrase, cut down to the words around it."""
    pattern = re.compile(phrase_pattern(search), re.IGNORECASE)
    for field, text in texts.items():
        if text and (found := pattern.search(text)):
            start, end = found.span()
            before = ("…" if start > _BEFORE else "") + text[max(0, start - _BEFORE) : start]
            after = text[end : end + _AFTER] + ("…" if len(text) > end + _AFTER else "")
            return Snippet(field, before, found[0], after)
    return None
