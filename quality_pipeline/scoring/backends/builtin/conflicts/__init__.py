"""Where a claim says what a passage says, but for one number, name or negation."""

from collections.abc import Set

from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.conflicts.cells import cell_conflict
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import CLOSE, Conflict
from quality_pipeline.scoring.backends.builtin.conflicts.fields import flag_conflict, value_conflict
from quality_pipeline.scoring.backends.builtin.conflicts.figures import figure_conflict
from quality_pipeline.scoring.backends.builtin.conflicts.negation import (
    denied_elsewhere,
    flipped_negation,
)
from quality_pipeline.scoring.backends.builtin.conflicts.words import hardened, swapped_word
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Passage

__all__ = ["Conflict", "find_conflict"]

_SAME_TOPIC = 0.4  # the share of a claim's terms that a passage needs to be able to contradict it


def find_conflict(
    claim: Claim,
    ranked: list[Passage],
    passages: Passages,
    common: frozenset[str],
    asked: set[str],
    backed: Set[str] = frozenset(),
) -> Conflict | None:
    """`backed` has figures that a record, or an earlier claim, has shown to be right."""
    best = ranked[0]
    if best.table:
        return cell_conflict(claim, best, best.table, passages, asked)
    if passages.flags and (conflict := flag_conflict(claim, best, passages)):
        return conflict
    uncovered = claim.terms - best.terms
    covered = len(claim.terms) - len(uncovered)
    if covered < _SAME_TOPIC * len(claim.terms):
        return None
    if claim.figures and (conflict := figure_conflict(claim, ranked, passages, backed)):
        return conflict
    if uncovered and (conflict := swapped_word(claim, uncovered, best, passages, common)):
        return conflict
    if best.fields:
        return value_conflict(claim, best, passages)
    return (
        flipped_negation(claim, covered, ranked)
        or (denied_elsewhere(claim, uncovered, ranked) if len(uncovered) > 1 else None)
        or (hardened(claim, best, passages) if covered >= CLOSE * len(claim.terms) else None)
    )
