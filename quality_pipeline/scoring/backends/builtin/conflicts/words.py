"""Where a claim swaps a word for a lookalike, an opposite or another name."""

import re
from difflib import SequenceMatcher
from functools import cache
from os.path import commonprefix

from quality_pipeline.scoring.backends.builtin.claim import Claim, names_in, word_for
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import (
    CLOSE,
    Conflict,
    neighbours,
    verdict_of,
)
from quality_pipeline.scoring.backends.builtin.languages import ENGLISH
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import NEGATIONS, is_figure, vocabulary_for
from quality_pipeline.text.wording.patterns import has_any

_MOST_CHANGES = 6
_SURE = re.compile(r"\b(?:will|must|always|guaranteed|[Aa]ll|[Ee]very)\b")
_SIGNS_OF_SURE = ("will", "All ", " all ", "must", "always", "guarantee", "very ")
_UNSURE = re.compile(r"\b(?:may|might|could|sometimes|occasionally|rarely|[Ss]ome|[Mm]ost)\b")


def swapped_word(
    claim: Claim, uncovered: set[str], best: Passage, passages: Passages, common: frozenset[str]
) -> Conflict | None:
    """`uncovered` holds the claim's terms that the best passage lacks."""
    is_only_change = len(uncovered) == 1 and len(claim.terms) > 2
    suspects = uncovered if is_only_change else uncovered - passages.terms
    if not suspects or len(uncovered) > _MOST_CHANGES:
        return None
    is_close = len(claim.terms) - len(uncovered) >= CLOSE * (len(claim.terms) - 1)
    opposites = _opposites()
    for term in sorted(suspects - claim.figures):
        if term in opposites:
            is_plain = is_close and NEGATIONS.isdisjoint([*claim.sequence, *best.terms])
            rivals = (
                _in_its_place(term, opposites[term] - claim.terms, claim, best) if is_plain else []
            )
        elif term in common:
            continue
        else:
            spare = best.terms - claim.terms - common
            ending = term[-3:] if len(term) > 5 else None
            rivals = [t for t in spare if t[-3:] == ending and _look_alike(term, t)]
            if not rivals and is_only_change and term not in passages.terms:
                rivals = _rival_names(term, claim, best, spare, passages)
        if rivals:
            quote = " ".join([best.quote, *(q for q, _ in best.fields), best.label])
            stated = word_for(term, claim.text, passages.vocabulary)
            known = word_for(min(rivals), quote, passages.vocabulary)
            explanation = f"The claim has {stated} where the context has {known}."
            is_plain = is_only_change and len(term) > 2  # "UK" may stand for the other name
            return Conflict(
                explanation, best, verdict=verdict_of(claim, best) if is_plain else None
            )
    return None


def hardened(claim: Claim, best: Passage, passages: Passages) -> Conflict | None:
    """Catches "You will get a refund" against "You may get a refund"."""
    if not has_any(claim.text, _SIGNS_OF_SURE) or not _UNSURE.search(best.quote):
        return None
    for sure in _SURE.finditer(claim.text):
        verb = passages.vocabulary.terms(claim.text[sure.end() :])[:1]
        for hedge in _UNSURE.finditer(best.quote):
            is_same = verb and verb == passages.vocabulary.terms(best.quote[hedge.end() :])[:1]
            if is_same and not _UNSURE.search(claim.text) and not _SURE.search(best.quote):
                explanation = f'The claim has "{sure[0]}" where the context has "{hedge[0]}".'
                return Conflict(explanation, best)
    return None


def _in_its_place(term: str, others: set[str], claim: Claim, passage: Passage) -> list[str]:
    """Those of `others` that have, in the passage, a neighbour that the term has in the claim."""
    beside = neighbours(claim.sequence, term)
    return [
        other
        for other in others.intersection(passage.sequence)
        if beside & neighbours(passage.sequence, other)
    ]


def _rival_names(
    term: str, claim: Claim, passage: Passage, spare: set[str], passages: Passages
) -> list[str]:
    """Names that stand in the passage where this name stands in the claim."""
    if term not in names_in(claim.text, passages.vocabulary, with_first=True):
        return []
    names = names_in(passage.quote, passages.vocabulary, with_first=True) & spare
    return _in_its_place(
        term, {n for n in names if len(n) > 2 and n[:4] != term[:4]}, claim, passage
    )


def _look_alike(term: str, other: str) -> bool:
    """Alike, but neither an inflection nor a slip of one letter."""
    if len(other) < 6 or is_figure(other):
        return False
    if term.endswith(other) or other.endswith(term):
        return False
    ending = len(commonprefix([term[::-1], other[::-1]]))  # noqa: RUF071
    if ending < 5 and term[:3] != other[:3]:
        return False
    matched = sum(block.size for block in SequenceMatcher(None, term, other).get_matching_blocks())
    longest = max(len(term), len(other))
    return 0.6 * longest <= matched <= longest - 2


@cache
def _opposites() -> dict[str, set[str]]:
    opposites: dict[str, set[str]] = {}
    for pair in ENGLISH["opposites"]:
        first, second = vocabulary_for("english").terms(pair)
        opposites.setdefault(first, set()).add(second)
        opposites.setdefault(second, set()).add(first)
    return opposites
