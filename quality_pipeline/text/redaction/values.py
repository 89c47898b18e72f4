"""Values that their form or their label gives away. Every pattern reads a bounded stretch."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple


class Found(NamedTuple):
    kind: str
    start: int
    end: int


_IS = r"""["']?[ ]{0,3}(?:[:=#]|\bis\b:?)[ ]{0,3}["']?"""
_MAYBE_IS = rf"(?:{_IS}|[ ])"
_NUMBER_WORD = r"(?:[ _]?(?:number|num|no\.?|id|code))"
_WITH_DIGIT = r"(?P<value>(?=[\w-]{0,40}\d)[A-Za-z0-9][\w-]{2,62}[A-Za-z0-9])"
_NOT_A_QUANTITY = r"(?![\w-]|[.,]\d|%)"

# In order of precedence. A pattern with a group hides the group and leaves its label.
_PATTERNS = [
    (kind, re.compile(pattern, re.ASCII if kind != "EMAIL" else 0))
    for kind, pattern in (
        ("SECRET", r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,45}-----)?"),
        ("SECRET", r"\b[a-z][a-z0-9+]{1,20}://[^\s:/@]{0,100}:(?P<value>[^\s@/]{1,200})@"),
        ("SECRET", r"\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]*"),
        ("SECRET", r"\b(?:[spr]k|gh[pousr]|github_pat|glpat|xox[a-z]|hf|whsec|npm)[-_][\w-]{16,}"),
        ("SECRET", r"\b(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,})"),
        ("SECRET", r"\b(?:Bearer|Basic) (?P<value>(?=[a-zA-Z]{0,60}[\d=._])[\w.~+/=-]{12,})"),
        (
            "SECRET",
            r"(?i)(?:pass(?:word|wd|code|phrase)|secret|token|(?:api|access|secret)[ _-]?key)"
            # After "is", only what is no plain word: "the password is wrong" holds none.
            r"""(?:["']? {0,3}[:=] {0,3}["']?| is:? ["']?(?=[a-z]{0,60}[\d_@#$%^&*+]))"""
            r"""(?P<value>[^\s"',;]{3,500}[^\s"',;.)}])""",
        ),
        ("SECRET", rf"(?i)\b(?:pin|cv[vc]|otp|verification code){_MAYBE_IS}(?P<value>\d{{3,8}})\b"),
        (
            "EMAIL",
            r"(?<![^\W\u0e00-\u9fff])[^\W\u0e00-\u9fff](?:[^\W\u0e00-\u9fff]|[.%+'-]){0,63}"
            r"(?:@|%40)(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}",
        ),
        ("ACCOUNT", r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{0,2}\d)?\b"),
        ("ID", r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
        ("ID", r"(?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)|\b\d{3}-\d{2}-\d{4}\b"),
        ("CARD", rf"(?i)(?:ending(?: in| with)?|last[ _]?(?:4|four)(?: digits)?|[*x]{{4}})"
                 rf"{_MAYBE_IS}?(?P<value>\d{{4}}){_NOT_A_QUANTITY}"),
        ("PHONE", rf"(?i)\b(?:phone|mobile|tel|fax|call(?: me| us)?(?: on| at)?){_NUMBER_WORD}?"
                  rf"{_MAYBE_IS}(?P<value>\d{{3,4}}[ .-]?\d{{4}})(?![ .-]?\d)"),
    )
]  # fmt: skip
_LABELLED = [
    (kind, re.compile(pattern, re.ASCII))
    for kind, pattern in (
        ("ACCOUNT", rf"(?i)\b(?:account|acct|sort code|routing){_NUMBER_WORD}?{_MAYBE_IS}"
                    rf"{_WITH_DIGIT}{_NOT_A_QUANTITY}"),
        ("ID", rf"(?i)(?:\b(?:order|invoice|ticket|booking|reservation|reference|passport|customer"
               rf"|member|user|tracking|policy|case|licen[cs]e){_NUMBER_WORD}?|(?:\b|_)id)"
               rf"{_MAYBE_IS}#?{_WITH_DIGIT}{_NOT_A_QUANTITY}"),
        # FH-20931, cus_9s6XKzkNRiz8i3, a hash: a word with five digits, or a long one with three.
        ("ID", r"(?<![\w-])(?=[\d_-]{0,60}[A-Za-z])(?:(?=[A-Za-z_-]{0,60}\d{5})"
               r"|(?=(?:[A-Za-z_]{0,60}\d){3})(?=\w{16}))[\w-]{6,}"),
    )
]  # fmt: skip
# A booking's code is six capitals or digits, soon after such a word. HAT136 is a flight's number.
_BOOKING = re.compile(r"\b(?:[Rr]eservation|[Bb]ooking|[Cc]onfirmation|PNR)(?=(.{0,50}\w{0,9}))")
_BOOKING_CODE = re.compile(r"\b(?![A-Z]{2,3}\d+\b|\d+\b)[A-Z0-9]{6}\b")
_DIGITS = re.compile(r"(?<![\dA-Za-z$€£¥])(?<!\d[.,:-])\+?\(?\d(?:\)?[ .\xa0-]?\(?\d){8,40}(?!\d)")
_IBAN_START = re.compile(r"\b(?=([A-Za-z]{2}\d{2}(?:[ -]?[A-Za-z0-9]){11,30}))", re.ASCII)
_PHONE_START = re.compile(r"\+\d[\d ()./\xa0-]{5,30}")
_WORD = re.compile(r"[A-Za-z0-9]+")
_DATE = re.compile(r"\b(?:(?:19|20)\d\d[.-]\d\d?[.-]\d\d?|\d\d?[.-]\d\d?[.-](?:19|20)\d\d)(?!\d)")
_QUANTITY = re.compile(r"\d+\.\d+|\d{1,2}(?:[ .\xa0]\d{3})+|\d{1,2}(?:[ -]\d{1,2}){5,}")


def find_values(text: str) -> Iterator[Found]:
    """Spans may overlap; the earlier one in the output is the better guess."""
    yield from _ibans(text)
    for kind, pattern in _PATTERNS:
        yield from matches(kind, pattern, text)
    yield from _international_phones(text)
    undated = _DATE.sub(lambda date: "/" * len(date[0]), text)
    labelled = [found for kind, pattern in _LABELLED for found in matches(kind, pattern, undated)]
    claimed = {found.end: found.start for found in labelled}
    for number in _DIGITS.finditer(undated):
        is_claimed = claimed.get(number.end(), len(text)) <= number.start()
        if not is_claimed and not _QUANTITY.fullmatch(number[0]):
            yield Found(_kind_of_number(number[0]), *number.span())
    yield from labelled
    for label in _BOOKING.finditer(text):
        for code in _BOOKING_CODE.finditer(text, *label.span(1)):
            yield Found("ID", *code.span())


def matches(kind: str, pattern: re.Pattern[str], text: str) -> Iterator[Found]:
    group = "value" if "value" in pattern.groupindex else 0
    return (Found(kind, *found.span(group)) for found in pattern.finditer(text) if found[group])


def _ibans(text: str) -> Iterator[Found]:
    """Those that their check digits give away, in any letter case and with any ending."""
    for start in _IBAN_START.finditer(text):
        from stdnum import iban  # slow to import, and most texts hold no candidate

        ends = (start.start() + word.end() for word in _WORD.finditer(start[1]))
        if end := next((end for end in ends if iban.is_valid(text[start.start() : end])), None):
            yield Found("ACCOUNT", start.start(), end)


def _international_phones(text: str) -> Iterator[Found]:
    """Those with a country's code, however short they are or however they are punctuated."""
    for start in _PHONE_START.finditer(text):
        from phonenumbers import PhoneNumberMatcher

        for found in islice(PhoneNumberMatcher(start[0], None), 1):
            yield Found("PHONE", start.start() + found.start, start.start() + found.end)


def _kind_of_number(number: str) -> str:
    """A mistyped number is private too, so a failed check digit changes only its kind."""
    from stdnum import luhn

    digits = "".join(filter(str.isdecimal, number))
    if number.startswith(("+", "(", "0")) or len(digits) <= 11:
        return "PHONE"
    is_short_card = len(digits) in (13, 14) and luhn.is_valid(digits)
    return "CARD" if is_short_card or 15 <= len(digits) <= 19 else "ACCOUNT"
