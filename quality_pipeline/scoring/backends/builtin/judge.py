"""Puts the parts together: claims, comparisons, verdicts and the turn's figures."""

from msgspec.structs import replace

from quality_pipeline.records import ClaimVerdict, Exchange, Judgement
from quality_pipeline.scoring.backends.builtin import relevance, verdicts
from quality_pipeline.scoring.backends.builtin.claim import Claim, read_claim
from quality_pipeline.scoring.backends.builtin.comparison import Comparison, Features, compare
from quality_pipeline.scoring.backends.builtin.conflicts import Conflict
from quality_pipeline.scoring.backends.builtin.languages import detect_language
from quality_pipeline.scoring.backends.builtin.model import Weights, shipped_weights
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.questions import is_yes_no_question
from quality_pipeline.scoring.backends.builtin.terms import MARKS, NEGATIONS, vocabulary_for
from quality_pipeline.scoring.backends.builtin.version import judge_version
from quality_pipeline.text.claims import BARE_REPLY, split_claims

_SAMPLE_LENGTH = 300


class BuiltinJudge:
    def __init__(
        self, context_fields: tuple[str, ...] = (), *, weights: Weights | None = None
    ) -> None:
        self.context_fields = context_fields
        self._weights = weights or shipped_weights()
        self._common = frozenset(self._weights.common_terms.split())
        self.version = judge_version(context_fields, self._weights)

    def judge(self, exchange: Exchange) -> Judgement:
        claims = split_claims(exchange.answer)
        passages, comparisons = self.compare(exchange, claims)
        rulings, doubts, supported = [], [], []
        for claim, comparison in zip(claims, comparisons, strict=True):
            ruling, doubt = self._rule(claim, comparison, exchange, passages)
            rulings.append(ruling)
            doubts.append(doubt)
            if ruling.verdict == "supported":
                supported.append(comparison)
        relevancy = None
        if exchange.question and not exchange.question.isspace():
            question = set(passages.vocabulary.terms(exchange.question)) - MARKS
            relevancy = round(relevance.answer_relevancy(question, comparisons, passages), 4)
        return Judgement(
            claims=rulings,
            useful_contexts=relevance.useful_contexts(supported, passages),
            answer_relevancy=relevancy,
            risk=round(self._weights.turn_risk(doubts), 6) if doubts else 0.0,
        )

    def compare(self, exchange: Exchange, claims: list[str]) -> tuple[Passages, list[Comparison]]:
        """The steps before the fitted weights apply; the fit script reads their features."""
        texts = [exchange.answer, *(context.text for context in exchange.contexts[:2])]
        vocabulary = vocabulary_for(detect_language(" ".join(t[:_SAMPLE_LENGTH] for t in texts)))
        passages = Passages(exchange.contexts, self.context_fields, vocabulary)
        question = exchange.question or ""
        asked = set(vocabulary.terms(question))
        for message in exchange.history:
            if message.role == "user":
                asked.update(vocabulary.terms(message.content))
        comparisons = []
        for claim in claims:
            reply = BARE_REPLY.match(claim) if len(claims) == 1 else None
            if reply and is_yes_no_question(question):
                comparisons.append(self._compare_reply(question, bool(reply["yes"]), passages))
            else:
                # To any other question, a bare reply says nothing.
                read = read_claim("" if reply else claim, vocabulary)
                comparisons.append(compare(read, passages, asked, self._common))
        return passages, comparisons

    def _compare_reply(self, question: str, agrees: bool, passages: Passages) -> Comparison:
        """A bare "Yes" asserts the question, and a bare "No" denies it."""
        asked = read_claim(question, passages.vocabulary)
        claim = Claim(
            asked.text,
            [t for t in asked.sequence if t not in NEGATIONS],
            asked.terms,
            asked.figures,
        )
        comparison = compare(claim, passages, set(), self._common)
        features = comparison.features._replace(first_person=0)
        if agrees:
            return replace(comparison, features=features)
        best, conflict = comparison.best, None
        is_stated = best and not comparison.conflict and claim.terms <= best.terms
        if best and is_stated and NEGATIONS.isdisjoint(best.terms):
            conflict = Conflict("The context states what the answer denies.", best)
        if comparison.conflict:  # the context denies it too
            features = Features(*[0.0] * len(features))
            comparison = replace(comparison, loose_share=0.0)
        features = features._replace(conflict=conflict is not None, unseen_number=0)
        return replace(comparison, features=features, conflict=conflict, unseen_numbers=set())

    def _rule(
        self, claim: str, comparison: Comparison, exchange: Exchange, passages: Passages
    ) -> tuple[ClaimVerdict, float]:
        verdict, doubt = verdicts.rule(comparison, self._weights)
        quote = source = None
        if found := verdicts.evidence(comparison, verdict):
            context = exchange.contexts[found[0].context]
            quote, source = found[1], context.source or context.title
        explanation = verdicts.explain(comparison, verdict, passages.vocabulary)
        return ClaimVerdict(claim, verdict, quote, source, explanation), doubt
