"""A verdict from the model's reading and the lexical one. scripts/fit_local_judge.py fits it."""

from math import exp, log
from typing import NamedTuple

from quality_pipeline.records import Verdict
from quality_pipeline.scoring.backends.builtin import model
from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.model import Weights
from quality_pipeline.scoring.backends.builtin.verdicts import Ruling

SURE_CONTRADICTION = 0.95
SURE_ACROSS_SENTENCES = 0.995
SURE_ENTAILMENT = 0.9
_SAME_SUBJECT = 0.6  # the most of a claim's key words that its passage may lack


class Chances(NamedTuple):
    """What the model makes of a claim, given its premise."""

    entailment: float
    contradiction: float
    neutral: float


class Features(NamedTuple):
    lexical_doubt: float
    against_entailment: float  # in log-odds
    contradiction: float  # the log-odds against "neutral"


def chances_of(entailment: float, contradiction: float, neutral: float) -> Chances:
    """From the model's logits."""
    total = exp(entailment) + exp(contradiction) + exp(neutral)
    return Chances(exp(entailment) / total, exp(contradiction) / total, exp(neutral) / total)


def features(lexical: Ruling, chances: Chances) -> Features:
    entailment = min(max(chances.entailment, 1e-4), 1 - 1e-4)
    return Features(
        lexical.doubt,
        log((1 - entailment) / entailment),
        log(chances.contradiction / chances.neutral),
    )


def rule(
    comparison: Comparison, lexical: Ruling, chances: Chances | None, weights: Weights
) -> Ruling:
    if chances is None:
        return lexical
    doubt = weights.doubt(features(lexical, chances))
    verdict = ruled_verdict(comparison, chances)
    if verdict is None:
        verdict = "unsupported" if doubt > weights.unsupported_above else "supported"
    elif verdict != "supported":
        doubt = max(doubt, 0.0)  # a failed claim is at least as likely wrong as right
    return Ruling(verdict, doubt, _explanation(verdict, lexical, chances))


def ruled_verdict(comparison: Comparison, chances: Chances) -> Verdict | None:
    """None when the case is left to the fitted weights."""
    conflict = comparison.conflict
    if conflict and conflict.verdict and chances.entailment < SURE_ENTAILMENT:
        return conflict.verdict
    # The model also finds contradictions between sentences that are about different things.
    outside = comparison.features.outside_passage_share
    is_one_sentence = (
        comparison.best and comparison.claim.terms - comparison.unseen <= comparison.best.terms
    )
    sure = SURE_CONTRADICTION if is_one_sentence else SURE_ACROSS_SENTENCES
    if chances.contradiction > sure and outside <= _SAME_SUBJECT:
        return "unsupported"
    if chances.entailment > SURE_ENTAILMENT:
        return "supported"
    return None


def _explanation(verdict: Verdict, lexical: Ruling, chances: Chances) -> str:
    if verdict == "supported":
        return "The evidence implies it." if chances.entailment > 0.5 else lexical.explanation
    if lexical.verdict != "supported":
        return lexical.explanation
    if chances.contradiction > 0.5:
        return "The model reads the evidence as saying otherwise."
    return "The evidence has its words, but does not imply it."


def shipped_weights() -> Weights:
    return model.shipped_weights(__package__)
