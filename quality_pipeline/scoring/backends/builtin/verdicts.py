"""From a comparison to a verdict. Plain cases are decided by rule, so no refit can change them."""

from quality_pipeline.records import Verdict
from quality_pipeline.scoring.backends.builtin.claim import word_for
from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.model import Weights
from quality_pipeline.scoring.backends.builtin.passages import Passage
from quality_pipeline.scoring.backends.builtin.terms import Vocabulary, is_unspaced

_MOSTLY_LOOSE = 0.6
_SHORT_CLAIM = 4  # terms; in so few, a new name or rare word is the point of the claim
_MOSTLY_SEEN = 0.25
_WORDS_SHOWN = 3


def rule(comparison: Comparison, weights: Weights) -> tuple[Verdict, float]:
    """The verdict, and the log-odds that the claim is unsupported."""
    doubt = weights.doubt(comparison.features)
    verdict = ruled_verdict(comparison)
    if verdict is None:
        return "unsupported" if doubt > weights.unsupported_above else "supported", doubt
    # A rule may fail a claim in which few words differ, and the model would find that safe.
    if verdict != "supported":
        doubt = max(doubt, weights.unsupported_above if verdict == "contradicted" else 0.0)
    return verdict, doubt


def ruled_verdict(comparison: Comparison) -> Verdict | None:
    """None when the case is left to the fitted model."""
    features, conflict = comparison.features, comparison.conflict
    if conflict and conflict.is_certain:
        return "contradicted"
    if not comparison.claim.terms:  # with nothing to check, filler would always pass
        return "unsupported"
    if comparison.unseen_numbers or comparison.loose_share >= _MOSTLY_LOOSE:
        return "unsupported"
    if comparison.unseen_names and len(comparison.claim.terms) <= _SHORT_CLAIM:
        return "unsupported"
    if features.unseen_rare_count and len(comparison.claim.terms) < _SHORT_CLAIM:
        return "unsupported"
    if features.outside_passage_share <= _MOSTLY_SEEN and not (conflict or comparison.unseen_names):
        return "supported"
    return None


def explain(comparison: Comparison, verdict: Verdict, vocabulary: Vocabulary) -> str:
    claim = comparison.claim
    if not claim.terms:
        return "It has no key word that a context could support."
    if verdict == "supported":
        found = len(claim.terms) - len(comparison.unseen)
        return f"The contexts have {found} of its {len(claim.terms)} key words."
    if comparison.conflict:
        return comparison.conflict.explanation
    missing = comparison.unseen_numbers or comparison.unseen_names or comparison.unseen
    if not missing:
        return "Its words are in the contexts, but not together."
    terms = [term for term in dict.fromkeys(claim.sequence) if term in missing]
    terms = [term for term in terms if len(term) > 1 or not is_unspaced(term)] or terms
    words = dict.fromkeys(word_for(term, claim.text, vocabulary) for term in terms[:_WORDS_SHOWN])
    more = f" and {len(terms) - _WORDS_SHOWN} more" if len(terms) > _WORDS_SHOWN else ""
    return f"No context has {', '.join(words)}{more}."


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
