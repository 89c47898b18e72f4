"""Numbers that are spelled out, and the words that scale a number."""

import re
from decimal import Decimal

from quality_pipeline.scoring.backends.builtin.numbers import CJK_NUMERALS, cjk_number
from quality_pipeline.scoring.checks.figure import Amount, Mention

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

_UP_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = (
    {word: value for value, word in enumerate(_UP_TO_NINETEEN.split())}
    | {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
    | {"once": 1, "twice": 2, "dozen": 12}
)
_SMALL = rf"(?:(?:{_TENS.replace(' ', '|')})[ -])?(?:{'|'.join(_VALUES)})\b"
_LARGE = r"(?:hundred|thousand|million|billion|trillion)\b"
_SPELLED = re.compile(rf"\b{_SMALL}(?:[ -]{_LARGE}(?:(?: and)?[ -]{_SMALL})?){{0,6}}")
_CJK = re.compile(f"[{CJK_NUMERALS}]{{1,12}}")


def spelled_numbers(text: str) -> list[Mention]:
    return [Mention(words, (_amount(words),)) for words in _SPELLED.findall(text.lower())]


def cjk_numbers(text: str) -> list[Mention]:
    return [
        Mention(numerals, (Amount(Decimal(cjk_number(numerals)[1:]), Decimal(1)),))
        for numerals in _CJK.findall(text)
    ]


def _amount(words: str) -> Amount:
    total = group = Decimal(0)
    step = Decimal(1)
    for word in words.replace("-", " ").split():
        step = SCALES.get(word, Decimal(1))
        if word == "hundred":
            group *= step
        elif word in SCALES:
            total, group = total + group * step, Decimal(0)
        else:
            group += _VALUES.get(word, 0)
    return Amount(total + group, step)
