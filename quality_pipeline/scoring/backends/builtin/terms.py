"""Text as terms: stems without function words, numbers, and marks for negation and clauses."""

import re
import unicodedata
from functools import cache, reduce
from operator import iadd

import Stemmer

from quality_pipeline.scoring.backends.builtin import numbers
from quality_pipeline.scoring.backends.builtin.languages import (
    DECIMAL_POINT_LANGUAGES,
    ENGLISH,
    NUMBER_WORD_CODES,
    WORD_LISTS,
)
from quality_pipeline.text.number_words import CJK_NUMERALS, IN_ENGLISH, cjk_value, spelled_value

NOT = "¬"  # negates what follows
NOT_AFTER = "⌐"  # negates what precedes, as in Japanese
CLAUSE = "‖"
COMMA = "‚"
NEGATIONS = frozenset({NOT, NOT_AFTER})
MARKS = NEGATIONS | {CLAUSE, COMMA}

_CACHED_WORDS = 100_000
_LONGEST_CACHED_WORD = 32
_NUMBER_PARTS = frozenset({*numbers.SCALES, numbers.SPELLED})
_SYMBOLS = {"%": "percent", "$": "dollar", "€": "euro", "£": "pound"}
# Scripts with no spaces between words, and Hangul, whose endings no stemmer here removes.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_PIECE = re.compile(
    r"(?P<minus>(?<![^\s(\[:=~*$€£\"])[-−–])?"
    rf"(?P<currency>[$€£])?(?P<figure>{numbers.FIGURE})"
    r"(?P<scale>(?:k|m|bn?)(?![a-z])|万|億|亿)?"
    rf"|(?P<numeral>[{CJK_NUMERALS}]{{2,12}}|[{CJK_NUMERALS}](?=[時时点日天年月个個人円元分週周歳岁回次倍]))"
    r"|(?P<negation>不(?![同过仅断久])|没有?|沒有?|无法?|無法|未(?![来來満])|非(?!常))"
    r"|(?P<negation_after>ません|ない|なかっ|않|없|아니|아닙)"
    r"|(?P<stop>可以|我们|以及|什么|[的了是在和与及或也都就很吗呢吧把被这那您你我它为于有]|[습입합됩]니다)"
    rf"|(?P<character>[{_UNSPACED}])"
    rf"|(?P<word>(?:[^\W\d_{_UNSPACED}\u3040-\u30ff]|[\u0900-\u0963\u0980-\u0dff]){{1,60}}(?:'t\b)?)"
    r"|(?P<symbol>[%$€£])|(?P<comma>[,、:(])|(?P<clause>[;但])"
)
_SCALE_SIZES = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9, "万": 1e4, "億": 1e8, "亿": 1e8}
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ \u00a0\u202f](?=\d{3}\b)")
_SURE_THOUSANDS = re.compile(r"(?<=\d)(?:[\u00a0\u202f](?=\d{3}\b)| (?=0\d\d\b))")
_CODE = re.compile(r"\W*((?=\w*[A-Z]\w*[A-Z]|[A-Z]\w{5})(?=\w*\d)(?!\d+[A-Z]+\b)[A-Z\d]{5,24})\W*")
_POWERS = re.compile("[²³®™]")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Vocabulary(dict[str, tuple[str, ...]]):
    """The terms of each space-separated word in one language, worked out on first sight."""

    def __init__(self, language: str, decimal_point: bool) -> None:
        self.language = language
        self._stem = Stemmer.Stemmer(language, 0).stemWord
        self._decimal_point = decimal_point
        self._number_words = NUMBER_WORD_CODES.get(language)
        self._synonyms: dict[str, str] = {}
        self._distinct: dict[str, str] = {}
        self._listed = self._list_words(WORD_LISTS[language])
        if language == "english":
            self._add_english()

    def of_text(self, text: str) -> "Vocabulary":
        """The vocabulary that reads numbers in the text's own decimal style."""
        usually = self.language in DECIMAL_POINT_LANGUAGES
        return _vocabulary(self.language, numbers.has_decimal_point(text, usually))

    def terms(self, text: str) -> list[str]:
        if not self._decimal_point:
            text = _SPACED_THOUSANDS.sub("", text)
        elif " 0" in text or "\u00a0" in text or "\u202f" in text:
            text = _SURE_THOUSANDS.sub("", text)
        # The judge's hottest line: extending one list is faster than chaining.
        terms: list[str] = reduce(iadd, map(self.__getitem__, text.split()), [])
        if _NUMBER_PARTS.isdisjoint(terms):
            return terms
        in_digits = IN_ENGLISH.sub(_in_digits, text)
        if in_digits != text:
            terms = reduce(iadd, map(self.__getitem__, in_digits.split()), [])
        return numbers.join_numbers(terms)

    def terms_of_each(self, sentences: list[str], text: str) -> list[list[str]]:
        """As `terms`, for the sentences of one text, most of which need none of its checks."""
        if not self._decimal_point or " 0" in text or "\u00a0" in text or "\u202f" in text:
            return [*map(self.terms, sentences)]
        look_up, is_plain = self.__getitem__, _NUMBER_PARTS.isdisjoint
        read: list[list[str]] = [reduce(iadd, map(look_up, s.split()), []) for s in sentences]
        if all(map(is_plain, read)):
            return read
        return [t if is_plain(t) else self.terms(s) for s, t in zip(sentences, read, strict=True)]

    def __missing__(self, word: str) -> tuple[str, ...]:
        letters = word.lower().removesuffix(".")
        if letters.isascii() and letters.isalpha() and len(word) <= _LONGEST_CACHED_WORD:
            terms = ("@5",) if word == "May" else self._word_terms(letters)
        elif len(word) <= _LONGEST_CACHED_WORD and (code := _CODE.fullmatch(word)):
            terms = (f"#.{code[1].lower()}",)
        else:
            terms = self._compound_terms(word)
        if len(word) <= _LONGEST_CACHED_WORD:
            if len(self) >= _CACHED_WORDS:
                self.clear()
                self._distinct.clear()
            # Sets compare equal terms much faster when they are one object.
            self[word] = terms = tuple(map(self._distinct.setdefault, terms, terms))
        return terms

    def _word_terms(self, word: str) -> tuple[str, ...]:
        listed = self._listed.get(word)
        if listed is not None:
            return listed
        if word.endswith("n't"):
            return (NOT,)
        value = spelled_value(word, self._number_words) if self._number_words else None
        if value is not None and value < 1000:
            return (f"#{value}",)
        stem: str = self._stem(word) or word
        if not stem.isascii():
            stem = _ACCENTS.sub("", unicodedata.normalize("NFD", stem)) or word
        return (self._synonyms.get(stem, stem),)

    def _compound_terms(self, word: str) -> tuple[str, ...]:
        """Anything but plain letters: punctuation, figures, or a run of text with no spaces."""
        if not word.isascii():
            word = unicodedata.normalize("NFKC", _POWERS.sub("", word)).replace("’", "'")
        word = (
            word.lower()
            .replace("a.m", "am")
            .replace("p.m", "pm")
            .replace("wi-fi", "wifi")
            .replace("ph.d", "phd")
        )
        terms: list[str] = []
        previous, previous_end = "", -1
        for piece in _PIECE.finditer(word):
            kind, text = piece.lastgroup, piece.group()
            if kind == "word":
                terms += self._word_terms(text)
            elif kind == "character":
                terms += (previous + text, text) if piece.start() == previous_end else (text,)
                previous, previous_end = text, piece.end()
            elif kind in ("figure", "scale"):
                terms += self._figure_terms(piece)
            elif kind == "numeral":
                terms.append(numbers.number_term(cjk_value(text)))
            elif kind == "symbol":
                terms.append(_SYMBOLS[text])
            elif kind in _MARK_OF:
                terms.append(_MARK_OF[kind])
        return tuple(terms)

    def _figure_terms(self, piece: re.Match[str]) -> list[str]:
        terms = numbers.figure_terms(piece["figure"], decimal_point=self._decimal_point)
        currency, scale = piece["currency"], piece["scale"]
        if scale == "m" and not currency:
            terms.append("meter")
        elif scale and (currency or scale != "b") and (value := numbers.value_of(terms[-1])):
            terms[-1] = numbers.number_term(value * _SCALE_SIZES[scale])
        if piece["minus"] and len(terms) == 1 and (value := numbers.value_of(terms[0])):
            terms[0] = numbers.number_term(-value)
        return [*terms, _SYMBOLS[currency]] if currency else terms

    @staticmethod
    def _list_words(lists: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
        listed: dict[str, tuple[str, ...]] = {}
        listed |= {word: (f"#{value}",) for value, word in enumerate(lists.get("numbers", []))}
        listed |= {word: (f"@{month}",) for month, word in enumerate(lists.get("months", []), 1)}
        listed |= dict.fromkeys(lists["stop"] + lists.get("filler", []), ())
        listed |= dict.fromkeys(lists["negation"], (NOT,))
        return listed | dict.fromkeys(lists["contrast"], (CLAUSE,))

    def _add_english(self) -> None:
        for group in ENGLISH["synonyms"]:
            stems = [self._stem(word) for word in group.split()]
            self._synonyms |= dict.fromkeys(stems, stems[0])
        listed = self._listed
        for month, name in enumerate(WORD_LISTS["english"]["months"], 1):
            listed.setdefault(name[:3], (f"@{month}",))
        for tens, word in enumerate(ENGLISH["tens"].split(), 2):
            listed[word] = (f"#{tens * 10}", numbers.SPELLED)
        for value, word in enumerate(ENGLISH["ordinals"].split(), 3):
            listed[word] = (f"#{value}",)
        for word in ENGLISH["negated"].split():
            listed[word] = (NOT, *self._word_terms(word[3 if word.startswith("non") else 2 :]))
        listed |= {scale[1:]: (scale,) for scale in numbers.SCALES}
        listed |= {"sept": ("@9",), "noon": ("#12",), "midnight": ("#12",), "pm": ()}


_MARK_OF = {"negation": NOT, "negation_after": NOT_AFTER, "comma": COMMA, "clause": CLAUSE}


_vocabulary = cache(Vocabulary)


def vocabulary_for(language: str) -> Vocabulary:
    return _vocabulary(language, language in DECIMAL_POINT_LANGUAGES)


def _in_digits(spelled: re.Match[str]) -> str:
    """A word alone stays: "one" is seldom a number, and the others are listed."""
    value = None if spelled[0].isalpha() else spelled_value(spelled[0].lower())
    return spelled[0] if value is None else str(value)


def is_figure(term: str) -> bool:
    return term[0] in "#@"


def is_unspaced(term: str) -> bool:
    """Whether the term is one or two characters of a script without spaces."""
    return term >= "\u0e00" and len(term) <= 2
