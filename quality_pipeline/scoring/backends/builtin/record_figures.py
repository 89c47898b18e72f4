"""Whether a JSON record backs a figure. A tool's result has so many that any small one is there."""

import re

from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.numbers import CURRENCIES
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import MARKS, is_figure

_MONEY = re.compile(
    r"price|cost|amount|balance|total|fee|pay|fare|charge|refund|value", re.IGNORECASE
)
_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b", re.IGNORECASE)
_LONGEST_SMALL = 4  # characters of a term; a longer figure is seldom there by chance

Date = tuple[str | None, str, str]  # the terms of a year, a month and a day


def dates(sequence: list[str]) -> set[Date]:
    """Days of a month, in any of the orders in which they are written."""
    terms = ["", "", *(term for term in sequence if term not in MARKS), "", ""]
    found: set[Date] = set()
    for at, month in enumerate(terms):
        if month[:1] == "@":
            before, after, later = terms[at - 1], terms[at + 1], terms[at + 2]
            if _is_day(after):
                found.add((next(filter(_is_year, (before, later)), None), month, after))
            elif _is_day(before):
                found.add((after if _is_year(after) else None, month, before))
    return found


def _is_day(term: str) -> bool:
    return term[:1] == "#" and term[1:].isdigit() and len(term) <= 3


def _is_year(term: str) -> bool:
    return term[:3] in ("#19", "#20") and len(term) == 5


def checked_in_records(claim: Claim, ranked: list[Passage], passages: Passages) -> dict[str, bool]:
    """For the figures that records hold, whether one holds them as what the claim means."""
    backed: dict[str, bool] = {}
    for figure in claim.figures & passages.terms:
        holders = passages.holding(figure)
        records = [passage for passage in holders if passage.fields]
        if records and figure[0] == "#" and not any(p.is_prose and p in ranked for p in holders):
            in_prose = any(not p.fields and len(p.terms & claim.terms) > 1 for p in holders)
            backed[figure] = (
                in_prose
                or len(figure) > _LONGEST_SMALL
                or any(_is_meant(figure, claim, record) for record in records)
            )
    for year, month, day in dates(claim.sequence) if backed else ():
        years = {
            y
            for p in passages.holding(day)
            for y, *rest in dates(p.sequence)
            if rest == [month, day]
        }
        backed[day] = bool(years)
        if year and years:
            backed[year] = year in years or None in years
    return backed


def _is_meant(figure: str, claim: Claim, record: Passage) -> bool:
    """The claim names its field, or says what kind of value it is."""
    for quote, terms in record.fields:
        if figure not in terms:
            continue
        if _CLOCK.search(quote) or sum(map(is_figure, terms)) > 2:  # part of a time or a date
            if _CLOCK.search(claim.text) or any(term[0] == "@" for term in claim.figures):
                return True
        elif (
            (terms - {figure}) & claim.terms
            or ((_MONEY.search(quote) or record.sequence[0] == "cost") and CURRENCIES & claim.terms)
            or len(record.terms & claim.terms) > min(2, len(claim.terms) - 1)
            or ":" not in quote
        ):
            return True
    return False
