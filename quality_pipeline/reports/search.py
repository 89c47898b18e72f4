"""Finds a phrase as a person reads it, whatever quotation marks, markup or line breaks it has."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import polars as pl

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


def phrase_pattern(search: str, within: str = f"[{_DECORATION}]*") -> str:
    """A regular expression that Python, Polars and DuckDB read alike.

    `within` may stand between the characters of a word.
    """
    if not (words := _words(search)):
        return re.escape(search)
    between = f"[{_SPACES}{_DECORATION}]+"
    return between.join(within.join(map(_either_spelling, word)) for word in words)


def decorations_in(column: str) -> pl.Expr:
    """Each quotation mark or markup in the text, with the characters beside it, such as "n't"."""
    other = f"[^{_DECORATION}]"
    return pl.col(column).str.extract_all(f"{other}(?:[{_DECORATION}]+{other})+").list.join(" ")


def keys_holding(texts: pl.DataFrame, search: str, long: str, short: Sequence[str]) -> pl.Series:
    """The `turn_key` of the rows that have the phrase in one of these columns.

    A pattern that allows for marks inside words is five times as slow as one that does not. So it
    is tried on a `long` text only if that has a mark between two of the phrase's characters,
    according to the column `decorations`.
    """
    whole, plain = (f"(?i){p}" for p in (phrase_pattern(search), phrase_pattern(search, "")))
    holds = pl.any_horizontal(pl.col(short).str.contains(whole), pl.col(long).str.contains(plain))
    rows = texts.with_columns(holds=holds.fill_null(False))
    keys = rows["turn_key"].filter(rows["holds"])
    pairs = {pair for word in _words(search) for pair in pairwise(map(_either_spelling, word))}
    if not pairs:
        return keys
    parted = "(?i)" + "|".join(f"[{_DECORATION}]+".join(pair) for pair in sorted(pairs))
    doubtful = rows.filter(~pl.col("holds"), pl.col("decorations").str.contains(parted))
    return keys.append(doubtful["turn_key"].filter(doubtful[long].str.contains(whole)))


def _words(search: str) -> list[str]:
    if len(search) > LONGEST_SEARCH:
        raise FieldError(f"a search takes at most {LONGEST_SEARCH} characters.", "q")
    return search.translate(dict.fromkeys(map(ord, _DECORATION))).split()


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
