"""One spelling for each number, time and date: "#1200", "#-4.5", "#5:30", and "@3" for March.

A code such as a booking's starts with "#.".
"""

import re
from collections.abc import Sequence

FIGURE = (
    r"\d{4}[-/]\d\d?[-/]\d\d?(?:t(?=\d))?|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?:\d\d?(?::\d\d)?|"
    r"\d{1,30}(?:[.,]\d{1,15}){0,6}(?:(?:st|nd|rd|th|s)(?![a-z]))?"
)
SCALES = {"×hundred": 1e2, "×thousand": 1e3, "×million": 1e6, "×billion": 1e9, "×trillion": 1e12}
SPELLED = "×spelled"  # follows a number word that may be the start of "twenty five"

CURRENCIES = frozenset({"dollar", "euro", "pound"})
_UNIT_QUALIFIERS = frozenset({"busi", "work", "calendar", "full", "more", "extra", "consecut"})
_DATE_SEPARATOR = re.compile(r"[-/.]")
_DATE = re.compile(r"\d{4}[-/]|\d\d?[/.]\d\d?[/.]\d{4}$")

# Each unit's dimension and size, under its English stem.
UNITS: dict[str, tuple[str, float]] = {
    unit: (dimension, size)
    for dimension, sizes in {
        "time": {
            "second": 1 / 86400, "minut": 1 / 1440, "hour": 1 / 24,
            "day": 1.0, "week": 7.0, "month": 30.4, "year": 365.0,
        },
        "mass": {
            "microgram": 1e-6, "milligram": 1e-3, "gram": 1.0, "kilogram": 1e3,
            "ounc": 28.35, "pound": 453.6,
        },
        "length": {
            "millimet": 1e-3, "centimet": 0.01, "meter": 1.0, "kilomet": 1e3,
            "inch": 0.0254, "foot": 0.3048, "mile": 1609.3,
        },
        "volume": {
            "millilit": 1.0, "liter": 1e3, "teaspoon": 4.93, "tablespoon": 14.79, "cup": 236.6,
        },
        "data": {"megabyt": 1.0, "gigabyt": 1e3, "terabyt": 1e6},
        "dollars": {"dollar": 1.0},
        "euros": {"euro": 1.0},
        "share": {"percent": 1.0},
    }.items()
    for unit, size in sizes.items()
}  # fmt: skip
UNIT_TERMS = frozenset(UNITS)

_COMMA_DECIMAL = re.compile(r"(?<![\d.,])\d+(?:\.\d{3})*,\d\d?(?![\d.,]?\d)")
_POINT_DECIMAL = re.compile(r"(?<![\d.,])\d+(?:,\d{3})*\.\d\d?(?![\d.,]?\d)")
_SHORT_AFTER_COMMA, _SHORT_AFTER_POINT = re.compile(r",\d\d?\b"), re.compile(r"\.\d\d?\b")


def has_decimal_point(text: str, usually: bool) -> bool:
    """Whether "7.415" in this text is below eight. Its other numbers tell, or its language."""
    if not (_SHORT_AFTER_COMMA if usually else _SHORT_AFTER_POINT).search(text):
        return usually
    commas, points = len(_COMMA_DECIMAL.findall(text)), len(_POINT_DECIMAL.findall(text))
    return usually if commas == points else points > commas


def number_term(value: float) -> str:
    return f"#{value:.15g}"


def value_of(term: str) -> float | None:
    """The value of a plain number; None for any other term."""
    return float(term[1:]) if term[0] == "#" and ":" not in term and "." not in term[1:2] else None


def figure_terms(figure: str, *, decimal_point: bool) -> list[str]:
    """The terms of a match of FIGURE."""
    figure = figure.rstrip("stndrh")
    if ":" in figure:
        return _time_terms(*map(int, figure.split(":")[:2]))
    if _DATE.match(figure):
        return _date_terms(*map(int, _DATE_SEPARATOR.split(figure)))
    if len(figure) > 15 and figure.isdigit():
        return [f"#.{figure}"]  # an identifier: a float would lose its last digits
    groups = figure.replace(",", ".").split(".")
    if len(groups) == 1:
        return [number_term(float(figure))]
    last_separator = figure[-len(groups[-1]) - 1]
    mixed = "." in figure and "," in figure
    if not all(len(group) == 3 for group in groups[1:-1]):
        return [number_term(float(group)) for group in groups] if "," in figure else [f"#.{figure}"]
    groups_thousands = len(groups) > 2 or last_separator == ("," if decimal_point else ".")
    if len(groups[-1]) == 3 and groups_thousands and not mixed and groups[0] != "0":
        return [number_term(float("".join(groups)))]
    return [number_term(float("".join(groups[:-1]) + "." + groups[-1]))]


def _time_terms(hour: int, minute: int) -> list[str]:
    """On the twelve-hour clock, so that 17:00 meets "5 pm"."""
    hour = hour % 12 or 12 if hour <= 24 else hour
    return [f"#{hour}:{minute:02}" if minute else f"#{hour}"]


def _date_terms(first: int, second: int, third: int) -> list[str]:
    if first > 31:
        return [f"#{first}", f"@{second}", f"#{third}"]
    if first > 12 or second > 12:
        return [f"#{third}", f"@{min(first, second)}", f"#{max(first, second)}"]
    return [f"#{third}", f"@{first}", f"#{second}", f"@{second}", f"#{first}"]


def join_numbers(terms: Sequence[str]) -> list[str]:
    """Makes one number of "1.5 million"."""
    joined: list[str] = []
    previous = ""
    for term in terms:
        last = value_of(joined[-1]) if joined else None
        if (
            term in SCALES
            and previous in CURRENCIES
            and len(joined) > 1
            and (amount := value_of(joined[-2]))
        ):
            joined[-2] = number_term(amount * SCALES[term])  # "$2 million"
        elif term in SCALES and last is not None and last < 1e15:
            joined[-1] = number_term(last * SCALES[term])
        elif term in SCALES:
            joined.append(term[1:])
        elif term != SPELLED:
            joined.append(term)
        previous = term
    return joined


def quantities(terms: Sequence[str]) -> list[tuple[str, str]]:
    """Each number that has a known unit, with that unit."""
    return [
        (term, unit)
        for position, term in enumerate(terms)
        if term[0] == "#" and (unit := unit_after(terms, position)) and value_of(term)
    ]


def unit_after(terms: Sequence[str], position: int) -> str | None:
    """The unit of the number at the position. One word may intervene: "10 business days"."""
    for term in terms[position + 1 : position + 3]:
        if term in UNITS:
            return term
        if term not in _UNIT_QUALIFIERS:
            break
    return None


def has_same_role(figure: str, claimed: Sequence[str], known: Sequence[str]) -> bool:
    """False if `known` has the figure only as a measure of something else: days, not dollars."""
    return roles_agree(roles(figure, claimed), roles(figure, known))


def roles(figure: str, terms: Sequence[str]) -> set[str | None]:
    """The unit of each occurrence of the figure, or None where it has no known unit."""
    found: set[str | None] = set()
    position = -1
    for _ in range(terms.count(figure)):
        position = terms.index(figure, position + 1)
        found.add(unit_after(terms, position))
    return found


def roles_agree(claimed: set[str | None], known: set[str | None]) -> bool:
    return None in claimed or None in known or not claimed.isdisjoint(known)


def is_same_temperature(first: str, second: str) -> bool:
    """Whether one number is the other in Celsius, rounded as recipes do."""
    one, other = value_of(first), value_of(second)
    if one is None or other is None:
        return False
    celsius = (max(one, other) - 32) / 1.8
    return abs(celsius - min(one, other)) <= max(1, 0.03 * celsius)


def same_quantity(first: tuple[str, str], second: tuple[str, str]) -> bool:
    """Whether two quantities agree, allowing for the rounding of a conversion."""
    if first[1] == second[1]:
        return first[0] == second[0]
    (dimension, size), (other_dimension, other_size) = UNITS[first[1]], UNITS[second[1]]
    amount, other = float(first[0][1:]) * size, float(second[0][1:]) * other_size
    return dimension == other_dimension and abs(amount - other) <= 0.03 * other


def rounds_to(exact: str, stated: str, *, hedged: bool) -> bool:
    """Whether `stated` is `exact` with fewer digits or, after a word such as "about", near it."""
    value, target = value_of(exact), value_of(stated)
    if not value or not target:
        return False
    is_year = 1500 < value < 2100 and value.is_integer()
    digits = len(stated[1:].replace(".", "").strip("-0"))
    if hedged and not is_year and (target % 5 == 0 or not value.is_integer()):
        return abs(value - target) <= (0.1 if digits == 1 else 0.05) * abs(value)
    is_rounded = target >= 1e6 or not target.is_integer()
    return is_rounded and digits > 1 and float(f"{value:.{digits}g}") == target
