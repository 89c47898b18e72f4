"""One claim as terms, and the way back from a term to the word that a person wrote."""

import re

import msgspec

from quality_pipeline.scoring.backends.builtin.terms import (
    MARKS,
    Vocabulary,
    is_figure,
    is_unspaced,
)
from quality_pipeline.text.wording.patterns import has_any

# Words about the answer's own making, whose numbers and negations state no fact.
_OPENING_REPLY = re.compile(r"(?:no|nein|non|não|нет)[,!:;] ", re.IGNORECASE)
_REFERENCE = re.compile(
    r"\b(?=[DEFILMOPRSTdmops])(?:"  # the first letters rule out most places at once
    r"(?:[Pp]assage|[Dd]ocument|[Ss]ource|[Ss]tep|[Oo]ption|[Mm]ethod)s? #?\d\d?\b"
    r"(?:(?:, |,? and |,? & |-)\d\d?\b){0,5}|out of (?:5(?:\.0)?|five)\b"
    r"|^(?:Flight|Leg|Segment|Passenger|Item|Tip|Reason|Example) \d(?=:))"
)

_REFERENCE_HINTS = ("assage", "ocument", "ource", "tep", "ption", "ethod", "out of")


class Claim(msgspec.Struct, gc=False):
    text: str
    sequence: list[str]
    terms: set[str]
    figures: set[str]


def read_claim(text: str, vocabulary: Vocabulary) -> Claim:
    if reply := _OPENING_REPLY.match(text):
        text = text[reply.end() :]
    if text.startswith("May ") and text[4:5].islower():  # the verb
        text = text[4:]
    sequence = vocabulary.terms(text)
    terms = set(sequence)
    terms -= MARKS
    joined = "".join(sequence)  # spares most claims a look at each term
    figures = {t for t in terms if t[0] in "#@"} if "#" in joined or "@" in joined else set()
    may_refer = figures and (
        (":" in text[:13] and _REFERENCE.match(text)) or has_any(text, _REFERENCE_HINTS)
    )
    if may_refer and (rest := _REFERENCE.sub("", text)) != text:
        sequence = vocabulary.terms(rest)
        terms = set(sequence) - MARKS
        figures = set(filter(is_figure, terms))
    return Claim(text, sequence, terms, figures)


def names_in(text: str, vocabulary: Vocabulary, *, with_first: bool = False) -> set[str]:
    """The terms of capitalised words. A short label before a colon is styling, not a name."""
    if vocabulary.language == "german":  # capitalises every noun
        return set()
    label, colon, rest = text.partition(": ")
    words = (rest if colon and len(label) < 50 else text).split()
    return {
        term
        for word in words[0 if with_first else 1 :]
        if not word.islower() and word.lstrip("\"'(“")[:1].isupper()
        for term in vocabulary[word]
    }


def word_for(term: str, text: str, vocabulary: Vocabulary) -> str:
    """The word of the text that gave the term, in quotation marks."""
    for word in [] if is_unspaced(term) else text.split():
        if len(word) <= 40 and term in vocabulary[word]:
            return '"' + word.strip("\"'“”()[].,;:!?") + '"'
    return '"' + term.lstrip("#@.") + '"'
