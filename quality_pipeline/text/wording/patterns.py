"""Building blocks of the patterns, each of which reads one lower-case clause."""

import re

ADVERBS = (
    r"(?:(?:\w{2,15}ly|so|very|just|also|always|still|now|first|quite|more than|too|most|ever so"
    r"|both|all|do|then|indeed|rather|sure|super) ){0,3}"
)
FEW_WORDS = r"(?:[\w'-]+ ){0,4}"


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def at_word_start(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})")


def either(words: str) -> str:
    """A pattern for any of the words. An underscore stands for a space within one."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
