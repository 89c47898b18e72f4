"""From a comparison to a verdict. Plain cases are decided by rule, so no refit can change them."""

import msgspec

from quality_pipeline.records import Verdict
from quality_pipeline.scoring.backends.builtin.claim import word_for
from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.model import Weights
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import Vocabulary, is_unspaced

_MOSTLY_LOOSE = 0.6
_SHORT_CLAIM = 4  # terms; in so few, a new name or rare word is the point of the claim
_MOSTLY_SEEN = 0.25
_WORDS_SHOWN = 3


class Ruling(msgspec.Struct, frozen=True, gc=False):
    verdict: Verdict
    doubt: float  # the log-odds that the claim is unsupported
    explanation: str


def rule(comparison: Comparison, weights: Weights, vocabulary: Vocabulary) -> Ruling:
    doubt = weights.doubt(comparison.features)
    verdict = ruled_verdict(comparison)
    if verdict is None:
        verdict = "unsupported" if doubt > weights.unsupported_above else "supported"
    elif verdict != "supported":
        # A rule may fail a claim in which few words differ, and the model would find that safe.
        doubt = max(doubt, weights.unsupported_above if comparison.conflict else 0.0)
    return Ruling(verdict, doubt, explain(comparison, verdict, vocabulary))


def ruled_verdict(comparison: Comparison) -> Verdict | None:
    """None when the case is left to the fitted model."""
    features, conflict = comparison.features, comparison.conflict
    if conflict and conflict.verdict:
        return conflict.verdict
    if comparison.is_derived and not comparison.unseen:
        return "supported"
    if not comparison.claim.terms:  # with nothing to check, filler would always pass
        return "supported" if comparison.best else "unsupported"
    if comparison.unseen_numbers or comparison.loose_share >= _MOSTLY_LOOSE:
        return "unsupported"
    if _only_names_the_rows(comparison):
        return "supported"
    if comparison.unseen_names and len(comparison.claim.terms) <= _SHORT_CLAIM:
        return "unsupported"
    if features.unseen_rare_count and len(comparison.claim.terms) < _SHORT_CLAIM:
        return "unsupported"
    if features.outside_passage_share <= _MOSTLY_SEEN and not (conflict or comparison.unseen_names):
        return "supported"
    return None


def _only_names_the_rows(comparison: Comparison) -> bool:
    """A table leaves out the word for what its rows are: "Economy parcels are tracked"."""
    best, claim = comparison.best, comparison.claim
    if not (best and best.table) or len(comparison.unseen) != 1 or comparison.unseen_names:
        return False
    place, label = claim.sequence.index(min(comparison.unseen)), best.table.rows[best.row][1][0]
    # That word follows the row's name at once, and something of the table follows it.
    is_subject = 0 < place < len(claim.sequence) - 1 and claim.sequence[place - 1] in label.terms
    return is_subject and " than " not in claim.text


def explain(comparison: Comparison, verdict: Verdict, vocabulary: Vocabulary) -> str:
    claim = comparison.claim
    if comparison.is_derived and verdict == "supported":
        return "Its figure follows from those in the evidence."
    if not claim.terms and verdict == "supported":
        return "The evidence lists it."
    if not claim.terms:
        return "It has no key word that evidence could support."
    if verdict == "supported":
        found = len(claim.terms) - len(comparison.unseen)
        return f"The evidence has {found} of its {len(claim.terms)} key words."
    if comparison.conflict:
        return comparison.conflict.explanation
    missing = comparison.unseen_numbers or comparison.unseen_names or comparison.unseen
    if not missing:
        return "Its words are in the evidence, but not together."
    terms = [term for term in dict.fromkeys(claim.sequence) if term in missing]
    terms = [term for term in terms if len(term) > 1 or not is_unspaced(term)] or terms
    words = dict.fromkeys(word_for(term, claim.text, vocabulary) for term in terms[:_WORDS_SHOWN])
    more = f" and {len(terms) - _WORDS_SHOWN} more" if len(terms) > _WORDS_SHOWN else ""
    return f"No evidence has {', '.join(words)}{more}."


def evidence(comparison: Comparison, verdict: Verdict) -> tuple[Passage, str] | None:
    """The passage that bears most on the claim, and the words to quote from it."""
    conflict, passage = comparison.conflict, comparison.best
    if conflict and verdict != "supported":
        passage = conflict.passage
        if conflict.quote:
            return passage, conflict.quote
    if passage is None:
        return None
    if not passage.fields:
        return passage, passage.quote
    claim = comparison.claim
    return passage, max(
        passage.fields,
        key=lambda field: (len(claim.figures & field[1]), len(claim.terms & field[1])),
    )[0]
