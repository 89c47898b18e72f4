"""Where one of a claim and a passage denies what the other states."""

from collections.abc import Iterator, Sequence
from functools import cache

from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import CLOSE, Conflict
from quality_pipeline.scoring.backends.builtin.languages import ENGLISH
from quality_pipeline.scoring.backends.builtin.passages import Passage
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
    # In a much longer sentence, the negation often belongs to something else.
    is_certain = len(best.sequence) <= 3 * covered + 4
    explanation = "One of the claim and the context denies what the other states."
    return Conflict(explanation, best, is_certain=is_certain)


def _is_flipped(claim: Claim, passage: Passage) -> bool:
    if NEGATIONS.isdisjoint(claim.sequence) and NEGATIONS.isdisjoint(passage.terms):
        return False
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
