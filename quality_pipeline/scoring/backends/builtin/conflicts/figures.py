"""Where a claim says what a passage says, but with another number, unit or time of day."""

import re
from collections.abc import Set

from quality_pipeline.records import Verdict
from quality_pipeline.scoring.backends.builtin import numbers
from quality_pipeline.scoring.backends.builtin.claim import Claim, word_for
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import (
    CLOSE,
    Conflict,
    neighbours,
    verdict_of,
)
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import is_figure

_CLOCK = re.compile(r"([0-9][0-9]?)(?::\d\d)? ?([ap])\.?m\b")
_LIST_BREAK = re.compile(r"[,;] | (?:and|or|but|while) ")


def figure_conflict(
    claim: Claim, ranked: list[Passage], passages: Passages, backed: Set[str]
) -> Conflict | None:
    return (
        _changed_figure(claim, ranked, passages, backed)
        or _changed_unit(claim, ranked)
        or _figure_of_another_item(claim, ranked[0], passages)
        or _changed_half_of_day(claim, ranked)
    )


def _changed_figure(
    claim: Claim, ranked: list[Passage], passages: Passages, backed: Set[str]
) -> Conflict | None:
    # Words choose the passage: the figure would lead to wherever it happens to occur.
    words = claim.terms - claim.figures
    if claim.terms <= ranked[0].terms:
        return None
    shared = [len(words & passage.terms) for passage in ranked]
    best = ranked[shared.index(max(shared))]
    stray = claim.figures - best.terms
    if not stray:
        return None
    # A JSON record is worded too tersely to expect the claim's verbs in it.
    expected = words & passages.terms if best.fields else words
    matched = words & best.terms
    if not expected or len(matched) < CLOSE * len(expected):
        return None
    for figure in sorted(stray):
        if _is_stated_elsewhere(figure, claim, matched, ranked, passages):
            continue
        verdict = _verdict(figure, claim, best)
        if figure in backed and passages.has_records and verdict != "contradicted":
            continue
        beside = neighbours(claim.sequence, figure)
        if any(
            term[0] == figure[0]
            and term not in claim.terms
            and (best.fields or beside & neighbours(best.sequence, term))
            for term in best.sequence
        ):
            stated = word_for(figure, claim.text, passages.vocabulary)
            explanation = f"The claim has {stated} where the context has another figure."
            return Conflict(explanation, best, verdict=verdict)
    return None


def _verdict(figure: str, claim: Claim, passage: Passage) -> Verdict:
    """A record contradicts a figure if the claim names one field, and that has another."""
    if not passage.fields:
        return verdict_of(claim, passage)
    words = claim.terms - claim.figures - numbers.UNIT_TERMS
    named = [terms for _, terms in passage.fields if any(map(is_figure, terms)) and terms & words]
    is_plain = len(named) == 1 and claim.figures == {figure} and words <= passage.terms
    return "contradicted" if is_plain else "unsupported"


def _is_stated_elsewhere(
    figure: str, claim: Claim, matched: set[str], ranked: list[Passage], passages: Passages
) -> bool:
    """Whether another passage has the figure in its role, as when a claim joins two sentences."""
    if figure not in passages.terms:
        return False
    words = claim.terms - claim.figures
    rest = (words - matched) & passages.terms
    holders = [passage for passage in ranked if figure in passage.terms]
    if not holders:
        return bool(rest) and passages.has_figure(figure, claim.sequence)
    return any(
        (rest or matched <= passage.terms)
        and numbers.has_same_role(figure, claim.sequence, passage.sequence)
        for passage in holders
    )


def _changed_unit(claim: Claim, ranked: list[Passage]) -> Conflict | None:
    best = ranked[0]
    units = (claim.terms & numbers.UNIT_TERMS) - best.terms
    if not units or len((claim.terms - units) & best.terms) < CLOSE * len(claim.terms - units):
        return None
    known = [pair for passage in ranked for pair in numbers.quantities(passage.sequence)]
    for stated in numbers.quantities(claim.sequence):
        if any(numbers.same_quantity(stated, other) for other in known):
            continue
        if any(stated[0] == number for number, _ in numbers.quantities(best.sequence)):
            return Conflict(
                f"The context gives {stated[0][1:]} in another unit.",
                best,
                verdict=verdict_of(claim, best),
            )
    return None


def _figure_of_another_item(claim: Claim, best: Passage, passages: Passages) -> Conflict | None:
    """Catches "Premium costs $10" against "Basic costs $10 and Premium costs $25"."""
    if len(claim.figures) != 1 or not claim.terms <= best.terms:
        return None
    (figure,) = claim.figures
    words = (claim.terms - claim.figures).intersection(best.sequence)
    if not words or len(parts := _LIST_BREAK.split(best.quote)) == 1:
        return None
    items = [*map(passages.vocabulary.terms, parts)]
    own = [item for item in items if figure in item]
    if len(own) != 1 or words <= set(own[0]) or claim.terms.issuperset(own[0]):
        return None
    units = {unit for _, unit in numbers.quantities(own[0])}
    for item in items:
        if words <= set(item) and any(unit in units for _, unit in numbers.quantities(item)):
            return Conflict(
                f"The context gives {figure[1:]} for something else.", best, verdict="contradicted"
            )
    return None


def _changed_half_of_day(claim: Claim, ranked: list[Passage]) -> Conflict | None:
    stated = _CLOCK.findall(claim.text.lower()) if claim.figures <= ranked[0].terms else []
    if not stated:
        return None
    known = {time for passage in ranked for time in _CLOCK.findall(passage.quote.lower())}
    in_best = _CLOCK.findall(ranked[0].quote.lower())
    for hour, half in stated:
        other = "a" if half == "p" else "p"
        if (hour, half) not in known and (hour, other) in in_best and (hour, other) not in stated:
            explanation = f"The context has {hour} {other}m, not {hour} {half}m."
            return Conflict(explanation, ranked[0], verdict=verdict_of(claim, ranked[0]))
    return None
