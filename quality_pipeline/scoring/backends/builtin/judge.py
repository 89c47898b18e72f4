"""Puts the parts together: claims, comparisons, verdicts and the turn's figures."""

from collections.abc import Sequence

from quality_pipeline.records import ClaimVerdict, Exchange, Judgement
from quality_pipeline.scoring.backends.builtin import relevance, verdicts
from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.model import Weights, claim_risk, shipped_weights
from quality_pipeline.scoring.backends.builtin.reading import Reading, read_turn
from quality_pipeline.scoring.backends.builtin.version import judge_version
from quality_pipeline.text.claims import split_claims


class BuiltinJudge:
    def __init__(
        self, context_fields: tuple[str, ...] = (), *, weights: Weights | None = None
    ) -> None:
        self.context_fields = context_fields
        self.weights = weights or shipped_weights()
        self.common_terms = frozenset(self.weights.common_terms.split())
        self.version = judge_version(context_fields, self.weights)

    def read(self, exchange: Exchange, claims: list[str] | None = None) -> Reading:
        """The steps before the fitted weights apply."""
        claims = split_claims(exchange.answer) if claims is None else claims
        return read_turn(exchange, claims, self.context_fields, self.common_terms)

    def judge(self, exchange: Exchange) -> Judgement:
        return self.ruled(self.read(exchange))

    def ruled(self, reading: Reading) -> Judgement:
        return judgement(reading, self.rulings(reading), self.weights)

    def rulings(self, reading: Reading) -> list[verdicts.Ruling]:
        vocabulary = reading.passages.vocabulary
        return [verdicts.rule(c, self.weights, vocabulary) for c in reading.comparisons]


def judgement(reading: Reading, rulings: Sequence[verdicts.Ruling], weights: Weights) -> Judgement:
    doubts = [ruling.doubt for ruling in rulings]
    return Judgement(
        claims=[*map(_claim_verdict, reading.claims, reading.comparisons, rulings)],
        useful_contexts=relevance.useful_contexts(reading),
        answer_relevancy=relevance.on_topic(reading),
        risk=round(weights.turn_risk(doubts), 6) if doubts else 0.0,
        claim_risk=round(claim_risk(doubts), 6) if doubts else 0.0,
    )


def _claim_verdict(claim: str, comparison: Comparison, ruling: verdicts.Ruling) -> ClaimVerdict:
    if not (found := verdicts.evidence(comparison, ruling.verdict)):
        return ClaimVerdict(claim, ruling.verdict, explanation=ruling.explanation)
    context, quote = found[0].context, found[1]
    source = context.source or context.title
    return ClaimVerdict(
        claim, ruling.verdict, quote, source, ruling.explanation, False, context.kind
    )
