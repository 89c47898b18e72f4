"""What the checks for contradictions share."""

from typing import NamedTuple

from quality_pipeline.records import Verdict
from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import MARKS

# The share of a claim's other terms that a passage must hold to speak of the same thing.
CLOSE = 0.7


class Conflict(NamedTuple):
    explanation: str
    passage: Passage
    quote: str | None = None
    verdict: Verdict | None = "unsupported"  # None leaves the claim to the fitted model


def verdict_of(claim: Claim, passage: Passage, changed: int = 1) -> Verdict:
    """`contradicted` only if the two are the same sentence but for the changed terms.

    In a longer one, the other figure or the denial often belongs to something else.
    """
    is_all_there = len(claim.terms - passage.terms) <= changed
    is_all_said = len({*passage.sequence} - MARKS - claim.terms) <= changed + len(claim.terms) // 3
    return "contradicted" if is_all_there and is_all_said else "unsupported"


def neighbours(sequence: list[str], term: str) -> set[str]:
    position = sequence.index(term)
    return set(sequence[max(position - 1, 0) : position + 2]) - MARKS - {term}
