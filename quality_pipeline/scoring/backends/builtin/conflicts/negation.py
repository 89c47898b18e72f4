"""Where one of a claim and a passage denies what the other states."""

from collections.abc import Iterator, Sequence
from functools import cache

from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import CLOSE, Conflict, verdict_of
from quality_pipeline.scoring.backends.builtin.languages import ENGLISH
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import (
    CLAUSE,
    COMMA,
    MARKS,
    NEGATIONS,
    NOT,
    vocabulary_for,
)


@cache
def _implied_negations() -> frozenset[str]:
    return frozenset(vocabulary_for("english").terms(ENGLISH["implied_negation"]))


def flipped_negation(claim: Claim, covered: int, ranked: list[Passage]) -> Conflict | None:
    """`covered` counts the claim's terms that the best passage has."""
    best = ranked[0]
    if covered < CLOSE * len(claim.terms) or not _is_flipped(claim, best):
        return None
    for other in ranked[1:]:
        if len(claim.terms & other.terms) == covered and not _is_flipped(claim, other):
            return None
    explanation = "One of the claim and the context denies what the other states."
    if (verdict := verdict_of(claim, best, 0)) == "contradicted":
        return Conflict(explanation, best, verdict=verdict)
    # In a much longer sentence, the negation often belongs to something else.
    is_close = len(best.sequence) <= 2 * covered + 3 and len(claim.terms) - covered <= 1
    return Conflict(explanation, best, verdict=verdict if is_close else None)


def denied_elsewhere(claim: Claim, uncovered: set[str], ranked: list[Passage]) -> Conflict | None:
    """Catches "It covers defects and wear" against "It covers defects. Wear is not covered."."""
    if not NEGATIONS.isdisjoint(claim.sequence):
        return None
    for passage in ranked[1:]:
        if NOT not in passage.terms:
            continue
        own = {*passage.sequence} - MARKS
        is_only_a_denial = len(own - claim.terms) <= 1
        if (
            is_only_a_denial
            and len(own & uncovered) > 1
            and _implied_negations().isdisjoint(uncovered)
        ):
            return Conflict("The context denies a part of the claim.", passage)
    return None


def _is_flipped(claim: Claim, passage: Passage) -> bool:
    if NEGATIONS.isdisjoint(claim.sequence) and NEGATIONS.isdisjoint(passage.terms):
        return False
    denials = [sum(map(NEGATIONS.__contains__, s)) for s in (claim.sequence, passage.sequence)]
    if {*denials} == {0, 2} and " without " in f"{claim.text} {passage.quote}":
        return False  # "not without a receipt" is "with a receipt"
    return (
        _differs_only_in_negation(claim, passage)
        or _denies(claim.sequence, passage.sequence, claim.terms)
        or _denies(passage.sequence, claim.sequence, claim.terms)
    )


def _differs_only_in_negation(claim: Claim, passage: Passage) -> bool:
    """Catches a negation added to, or taken from, a sentence that has another."""
    if abs(len(claim.sequence) - len(passage.sequence)) != 1:
        return False
    if " nor " in claim.text or " nor " in passage.quote:  # two words for one denial
        return False
    first, second = (
        [t for t in s if t not in NEGATIONS] for s in (claim.sequence, passage.sequence)
    )
    return first == second and "onli" not in first and not passage.quote.startswith("No,")


def _denies(denial: list[str], statement: list[str], claimed: set[str]) -> bool:
    """Whether a clause of `denial` negates a term that `statement` has in no negated clause."""
    if NEGATIONS.isdisjoint(denial):
        return False
    if not (set(statement).difference(denial)).isdisjoint(_implied_negations()):
        return False
    stated = list(clauses(statement, (CLAUSE,)))
    phrases = list(clauses(denial, (CLAUSE, COMMA)))
    affirmed = {term for phrase in phrases if NEGATIONS.isdisjoint(phrase) for term in phrase}
    for phrase in phrases:
        head = _negated_term(phrase)
        if head is None or head in affirmed or head not in claimed:
            continue
        holders = [clause for clause in stated if head in clause]
        if holders and all(NEGATIONS.isdisjoint(clause) for clause in holders):
            return True
    return False


def _negated_term(phrase: list[str]) -> str | None:
    for position, term in enumerate(phrase):
        if term in NEGATIONS:
            before = [other for other in phrase[:position] if other not in MARKS]
            after = [other for other in phrase[position:] if other not in MARKS]
            if after and term == NOT:
                return None if after[0] == "onli" else after[0]  # "not only" denies nothing
            return before[-1] if before else None
    return None


def clauses(sequence: Sequence[str], breaks: tuple[str, ...]) -> Iterator[list[str]]:
    clause: list[str] = []
    for term in sequence:
        if term in breaks:
            yield clause
            clause = []
        else:
            clause.append(term)
    yield clause
