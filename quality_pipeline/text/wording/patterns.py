"""Building blocks of the patterns, each of which reads one lower-case clause."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

ADVERBS = (
    r"(?:(?:\w{2,15}ly|so|very|just|also|always|still|now|first|quite|more than|too|most|ever so"
    r"|both|all|do|then|indeed|rather|sure|super) ){0,3}"
)
FEW_WORDS = r"(?:[\w'-]+ ){0,4}"


class LazyPattern:
    """Compiled on first use: together they take 0.1 s, which most commands need not pay."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def match(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self._source).match

    @cached_property
    def search(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self._source).search

    @cached_property
    def finditer(self) -> Callable[..., Iterator[re.Match[str]]]:
        return re.compile(self._source).finditer


def any_of(*patterns: str) -> LazyPattern:
    return LazyPattern("|".join(patterns))


def at_word_start(*patterns: str) -> LazyPattern:
    return LazyPattern(rf"\b(?:{'|'.join(patterns)})")


def either(words: str) -> str:
    """A pattern for any of the words. An underscore stands for a space within one."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def has_any(text: str, pieces: Iterable[str]) -> bool:
    for piece in pieces:  # noqa: SIM110 (a plain loop takes half the time of `any`)
        if piece in text:
            return True
    return False


def with_plain_apostrophes(text: str) -> str:
    """As the patterns spell them."""
    return text if text.isascii() else text.replace("’", "'").replace("‘", "'").replace("ʼ", "'")


def folded(text: str) -> str:
    """As the patterns read it: in lower case, and at its own length, so that offsets hold."""
    if text.isascii():
        return text.lower()
    return with_plain_apostrophes(text.replace("İ", "i").lower())
