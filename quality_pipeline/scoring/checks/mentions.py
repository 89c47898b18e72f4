"""Finds the figures in a text. Each pattern starts at a digit and is bounded, so time is linear."""

import re
from decimal import Decimal

from quality_pipeline.scoring.checks.dates import clock_keys, read_clock, read_date
from quality_pipeline.scoring.checks.figure import Amount, Hedge, Key, Mention
from quality_pipeline.scoring.checks.number_words import SCALES

MAX_DIGITS = 24  # a longer run is a code, and must match exactly
MIN_CODE_DIGITS = 3  # HAT028 is checked; Q3 and B2B are words
PERCENT = Decimal("0.01")

_SEPARATORS = str.maketrans("−‑٫٬．％’\u00a0\u2009\u202f", "--.,.%'\u202f\u202f\u202f", "*\\")
_CURRENCY = r"(?:[$€£¥₹]|\b(?:US\$|USD|EUR|GBP|CHF|INR|JPY|CAD|AUD|Rs\.?))"
# Whole words, so that a code is met at its first character.
_WORD_WITH_DIGIT = re.compile(r"(?:(?<![A-Za-z])|(?<=\dT))([A-Za-z]*+)(?=\d)")
_CODE = re.compile(r"[A-Za-z][A-Za-z\d]*+|\d++(?:[A-Z]{4}|[A-Za-z]{2,}+\d|[A-Z]\d)[A-Za-z\d]*+")
_NOT_A_CODE = re.compile(rf"{_CURRENCY}|x|v|FY")
_PHONE = re.compile(r"(?:\d{1,2}[-. ]\(?)?(\d{3})(?:\) ?|[-.])(\d{3})[-.](\d{4})(?!\d)")
_NUMBER = re.compile(
    r"(?P<digits>\d{1,3}(?:[ \u202f']\d{3}(?!\d)){1,7}(?:[.,]\d++)?|\d++(?:[.,]\d++)*+)"
    r"(?:e(?P<power>[+-]?\d{1,2})(?!\w))?(?P<ordinal>(?:st|nd|rd|th)\b)?",
    re.IGNORECASE,
)
_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_SUFFIX = rf"[ \u202f-]?(?:(?P<percent>%|per ?cent|pct|prozent)|(?P<scale>{_SCALE})(?![a-zà-ÿ]))"
_OWN_SUFFIX = re.compile(_SUFFIX, re.IGNORECASE)
_RANGE_TO = r"(?: ?[-–—] ?| (?:to|and|or|bis) )"
_SHARED_SUFFIX = re.compile(rf"{_RANGE_TO}[$€£]?[\d.,]{{1,12}}{_SUFFIX}", re.IGNORECASE)
_TO_A_CLOCK = re.compile(rf"{_RANGE_TO}\d\d?(?::\d\d| ?[ap]\.?m\b)", re.IGNORECASE)
_TO_A_DAY = re.compile(rf"{_RANGE_TO}\d\d?(?:st|nd|rd|th)? [A-Z]")
_AFTER_DATE = re.compile(rf"{_RANGE_TO}|, ")
_LEAD = re.compile(
    rf"(?P<sign>(?<![\w%)+-])[-+])?(?P<currency>{_CURRENCY}[ \u202f]?)?(?P<inner>(?<=[$€£])-)?"
    r"(?P<point>(?<![\w.)\]])\.)?\Z"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})")
_SPACING = re.compile(r"[ \u202f']")
_CSV_FIELD = re.compile(r"[^\s\d],\Z|^,[^\s\d]")
_DECIMAL_COMMA = re.compile(
    r"\d,\d\d?(?![\d,])|\d\.\d{3}(?:[.,]\d|[ \u202f]?€)|[äöüßñçãõàèéíóúа-я]"
    r"| (?:der|das|und|ist|sind|el|los|una|les|est|sont|het|een|il|di|são|kostet|de) "
)
_HEDGES: dict[str, Hedge] = {
    **dict.fromkeys(
        "about around roughly approximately approx nearly almost some circa ca estimated etwa "  # noqa: SIM905
        "rund ungefähr knapp environ près aproximadamente unos casi cerca ~ ≈ 约 約".split(),
        "about",
    ),
    **dict.fromkeys(("over", "above", "more than", "at least", "exceeds", "über", ">"), "over"),
    **dict.fromkeys(("under", "below", "less than", "fewer than", "unter", "<"), "under"),
    "close to": "about",
}
_BEFORE_AN_HOUR = frozenset({"at", "from", "to", "until", "till", "by", "um", "à", "las"})
_BEFORE_LAST_DIGITS = frozenset({"ending", "ending in", "ending with", "ends in", "ends with"})


def find_mentions(text: str) -> list[Mention]:
    text = text.translate(_SEPARATORS)
    has_decimal_commas = bool(_DECIMAL_COMMA.search(text))
    mentions: list[Mention] = []
    position, date_end = 0, None
    while found := _WORD_WITH_DIGIT.search(text, position):
        start = found.end() if _NOT_A_CODE.fullmatch(found[1]) else found.start()
        if code := _CODE.match(text, start):
            position = code.end()
            if len(digits := re.sub(r"\D", "", code[0])) >= MIN_CODE_DIGITS:
                mentions.append(Mention(code[0], keys=(("code", code[0].lower()), ("id", digits))))
            continue
        before = text[max(start - 30, 0) : start]
        word = (before.split() or [""])[-1].strip("(.\"'") if before.endswith(" ") else ""
        if date := read_date(text, start, word):
            position = date_end = start + len(date.text)
            is_named_first = word.isalpha() and not read_date(text, start, "")
            mentions.append(date._replace(text=f"{word} {date.text}") if is_named_first else date)
        elif other := read_clock(text, start) or _read_phone(text, start):
            position = start + len(other.text)
            mentions.append(other)
        else:
            follows_date = date_end is not None and _AFTER_DATE.fullmatch(text, date_end, start)
            number, position = _read_number(text, start, has_decimal_commas, bool(follows_date))
            mentions.append(number)
    return mentions


def _read_phone(text: str, start: int) -> Mention | None:
    found = _PHONE.match(text, start)
    return found and Mention(found[0], keys=(("id", "".join(found.groups())),))


def _read_number(
    text: str, start: int, has_decimal_commas: bool, follows_date: bool
) -> tuple[Mention, int]:
    found, lead = _NUMBER.match(text, start), _LEAD.search(text, max(start - 8, 0), start)
    assert found
    assert lead
    digits, end = ("0." if lead["point"] else "") + found["digits"], found.end()
    amounts = _amounts(digits, has_decimal_commas)
    if found["power"]:
        amounts = [amount.times(Decimal(10) ** int(found["power"])) for amount in amounts]
    own = _OWN_SUFFIX.match(text, end)
    if suffix := own or _SHARED_SUFFIX.match(text, end):
        scale = (suffix["scale"] or "").lower()
        scaled = [amount.times(SCALES.get(scale, PERCENT)) for amount in amounts]
        may_be_a_unit = scale.isascii() and len(scale) < 3 and not lead["currency"]  # 5 m, 4K
        amounts = scaled + (amounts if may_be_a_unit or not scale or not own else [])
        end = own.end() if own else end
    words = text[max(lead.start() - 30, 0) : lead.start()].lower().replace("(", " ").split()[-2:]
    last, last_two = "".join(words[-1:]).rstrip(".:"), " ".join(words)
    keys: list[Key] = [] if amounts else [("code", digits)]
    if digits.isdecimal() and not own and not lead["currency"]:
        if len(digits) >= MIN_CODE_DIGITS:
            keys.append(("id", digits))
            if not _BEFORE_LAST_DIGITS.isdisjoint((last, last_two)):
                keys.append(("tail", digits))
        elif found["ordinal"] or follows_date or _TO_A_DAY.match(text, end):
            keys.append(("day", int(digits)))
        elif int(digits) <= 24 and (last in _BEFORE_AN_HOUR or _TO_A_CLOCK.match(text, end)):
            keys += clock_keys(int(digits))
    hedge = _HEDGES.get(last_two) or _HEDGES.get(last) or _HEDGES.get(last[-1:])
    hedge = "over" if text[end : end + 1] == "+" else hedge
    sign = {"-": -1, "+": 1}.get(lead["sign"] or lead["inner"], 0)
    in_csv = _CSV_FIELD.search(text[max(start - 2, 0) : start]) or _CSV_FIELD.match(
        text[end : end + 2]
    )
    pieces = digits.split(" " if " " in digits else "," if in_csv or not amounts else "\n")
    parts = [Mention(p, (*_amounts(p, False),), (("code", p),)) for p in pieces if p != digits]
    return Mention(text[lead.start() : end], (*amounts,), (*keys,), sign, hedge, (*parts,)), end


def _amounts(digits: str, has_decimal_commas: bool) -> list[Amount]:
    """1.234 may be above a thousand, and 1,234 below, only in a text that writes numbers so."""
    digits = _SPACING.sub("", digits)
    if len(digits) > MAX_DIGITS:
        return []
    swapped = digits.translate({ord("."): ",", ord(","): "."})
    readings = [amount for form in dict.fromkeys((digits, swapped)) if (amount := _amount(form))]
    return readings if has_decimal_commas else readings[:1]


def _amount(digits: str) -> Amount | None:
    whole, point, fraction = digits.partition(".")
    if (point and not fraction.isdecimal()) or ("," in whole and not _THOUSANDS.fullmatch(whole)):
        return None
    return Amount(Decimal(digits.replace(",", "")), Decimal(10) ** -len(fraction))
