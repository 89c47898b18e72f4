"""Numbers that are spelled out, and the words that scale a number."""

import re
from decimal import Decimal

from quality_pipeline.scoring.checks.figure import Amount, Mention
from quality_pipeline.text.number_words import CJK_NUMERALS, IN_ENGLISH, cjk_value, spelled_value

SCALES = {
    word: Decimal(10) ** power
    for power, words in {
        2: "hundred",
        3: "thousand k tsd tausend mil mille тыс 千",
        4: "万 萬",
        5: "lakh lakhs",
        6: "million millions m mm mn mio millionen millón millones milhão milhões milioni miljoen "
        "млн 百万",
        7: "crore crores 千万",
        8: "億 亿",
        9: "billion billions b bn mrd milliarde milliarden milliard milliards bilhões млрд",
        12: "trillion trillions t tn 兆",
    }.items()
    for word in words.split()
}

_MULTIPLES = {"once": 1, "twice": 2, "dozen": 12}
_SPELLED = re.compile(rf"{IN_ENGLISH.pattern}|\b(?:{'|'.join(_MULTIPLES)})\b")
_CJK = re.compile(f"[{CJK_NUMERALS}]{{1,12}}")


def spelled_numbers(text: str) -> list[Mention]:
    return [
        Mention(
            words, (Amount(Decimal(value), SCALES.get(re.split("[ -]", words)[-1], Decimal(1))),)
        )
        for words in _SPELLED.findall(text.lower())
        if (value := _MULTIPLES.get(words) or spelled_value(words)) is not None
    ]


def cjk_numbers(text: str) -> list[Mention]:
    return [
        Mention(numerals, (Amount(Decimal(cjk_value(numerals)), Decimal(1)),))
        for numerals in _CJK.findall(text)
    ]
