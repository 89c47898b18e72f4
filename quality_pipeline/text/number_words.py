"""Numbers that are spelled out."""

import re
from contextlib import suppress

from text_to_num import text2num

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_SMALL = rf"(?:(?:(?:{_TENS})[ -])?(?:{_SMALL_WORDS.replace(' ', '|')})|{_TENS})\b"
_LARGE = r"(?:hundred|thousand|million|billion|trillion)\b"
IN_ENGLISH = re.compile(
    rf"\b{_SMALL}(?:[ -]{_LARGE}(?:(?: and)?[ -]{_SMALL})?){{0,6}}", re.IGNORECASE
)

_CJK_DIGITS = {character: value for value, character in enumerate("〇一二三四五六七八九")} | {
    "零": 0,
    "两": 2,
}
_CJK_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "億": 10**8, "亿": 10**8}
CJK_NUMERALS = "".join([*_CJK_DIGITS, *_CJK_POWERS])


def spelled_value(words: str, language: str = "en") -> int | None:
    """The number that the words spell; None if they spell none, or the language is unknown."""
    with suppress(ValueError):
        return int(text2num(words, language))
    return None


def cjk_value(numerals: str) -> int:
    total = section = digits = 0
    for character in numerals:
        power = _CJK_POWERS.get(character)
        if power is None:
            digits = digits * 10 + _CJK_DIGITS[character]
        elif power < 10**4:
            section, digits = section + (digits or 1) * power, 0
        else:
            total, section, digits = total + (section + digits or 1) * power, 0, 0
    return total + section + digits
