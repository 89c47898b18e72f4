"""Cuts text into sentences, in linear time.

sentencex finds nearly the same ones, but takes quadratic time on Chinese, and joins all that stands
between two inch marks.
"""

import re

_THEN_SPACE = r"[\"'”’)\]*]{0,3}(?=\s)"
# A pattern for each mark, since one that starts with a single character is found much faster.
_ENDS = {
    # Scraped text loses the space after a stop.
    ".": re.compile(rf"\.(?:{_THEN_SPACE}|(?<=[a-z]{{3}}\.)(?=[A-Z][a-z]{{0,9}} [a-z]))"),
    "\n": re.compile("\n"),
    **{mark: re.compile(rf"\{mark}{_THEN_SPACE}") for mark in "!?؟।"},
    **{mark: re.compile(f"{mark}[」』”）]?") for mark in "。！？"},
}
_ALL_ENDS = [*_ENDS.items()]
_ASCII_ENDS = [(mark, pattern) for mark, pattern in _ALL_ENDS if mark.isascii()]
_SPAN = re.Match.span
_NEVER_FINAL = frozenset(
    "mr mrs ms dr prof sen rep gov gen lt col sgt capt rev mt vs v cf e.g i.e approx ca "  # noqa: SIM905
    "z.b bzw ggf inkl d.h sra mme mlle p.ej т.е".split()
)
_SOMETIMES_FINAL = frozenset(
    "inc ltd co corp jr sr st ave blvd rd dept etc al no nr fig vol art sec min max hr hrs oz lb "  # noqa: SIM905
    "lbs ft tsp tbsp pp est incl ext tel usw jan feb mar apr jun jul aug sep sept oct nov dec "
    "ph.d руб".split()
)
_KNOWN = _NEVER_FINAL | _SOMETIMES_FINAL
_INITIALS = re.compile(r"(?:[^\W\d]\.){0,4}[^\W\d]")
_SENTENCE_OPENER = re.compile(
    r"\s{1,9}(?:The|Th(?:is|at|ese|ere|ey)|It|He|She|We|You|Your|Our|I|An?|In|On|If|For|But|"
    r"However|Please|Der|Die|Das)\b(?!\.)"
)
_CAPITAL = re.compile(r"\s{1,9}[A-Z]")
_GERMAN_ORDINAL = re.compile(
    r" (?:Januar|Februar|März|April|Mai|Ju[nl]i|August|(?:Sept|Nov|Dez)ember|Oktober|Jahrhundert)\b"
)


def split_sentences(text: str) -> list[str]:
    """Sentences and lines, each a verbatim piece of the text."""
    ends: list[tuple[int, int]] = []
    inside = text[:-1]  # a mark at the very end cuts nothing off
    for mark, pattern in _ASCII_ENDS if text.isascii() else _ALL_ENDS:
        if mark in inside:
            ends += map(_SPAN, pattern.finditer(text))
    ends.sort()
    sentences = []
    start = 0
    for stop, end in ends:
        # No abbreviation has so many letters, which settles most stops without a call.
        if (
            text[stop] == "."
            and not text[stop - 7 : stop].isalpha()
            and _continues(text, start, stop)
        ):
            continue
        if sentence := text[start:end].strip():
            sentences.append(sentence)
        start = end
    if rest := text[start:].strip():
        sentences.append(rest)
    return sentences


def _continues(text: str, start: int, stop: int) -> bool:
    """Whether the full stop at `stop` ends an abbreviation or an ordinal, not the sentence."""
    word = text[stop - 9 if stop > 9 else 0 : stop].rpartition(" ")[2]
    if len(word) > 7 or (
        len(word) > 2 and word.islower() and word.isalpha() and word not in _KNOWN
    ):
        return False
    if word == "CA":  # the state, not "circa"
        return False
    word = word.lstrip("(\"'").lower()
    if word in _NEVER_FINAL:
        return True
    if word.isdigit():
        return len(word) < 3 and bool(_GERMAN_ORDINAL.match(text, stop + 1))
    if word in ("no", "a.m", "p.m", "etc", "min", "max", "art"):
        is_reply = word == "no" and stop - start < 4
        return not is_reply and not _CAPITAL.match(text, stop + 1)
    if word in _SOMETIMES_FINAL or (word[-2:-1] in ("", ".") and _INITIALS.fullmatch(word)):
        return not _SENTENCE_OPENER.match(text, stop + 1)
    return False
