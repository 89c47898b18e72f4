"""What the checks for contradictions share."""

from typing import NamedTuple

from quality_pipeline.scoring.backends.builtin.passages import Passage
from quality_pipeline.scoring.backends.builtin.terms import MARKS

# The share of a claim's other terms that a passage must hold to speak of the same thing.
CLOSE = 0.7


class Conflict(NamedTuple):
    explanation: str
    passage: Passage
    quote: str | None = None
    is_certain: bool = True


def neighbours(sequence: list[str], term: str) -> set[str]:
    position = sequence.index(term)
    return set(sequence[max(position - 1, 0) : position + 2]) - MARKS - {term}
