"""Whether an answer rests on its contexts. The built-in judge or an LLM rules on each claim."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import polars as pl

from quality_pipeline.config import ScorerSettings
from quality_pipeline.extract.rows import exchange_of
from quality_pipeline.metric_names import GROUNDEDNESS, GROUNDEDNESS_METRICS
from quality_pipeline.records import ClaimVerdict, Judgement, MetricValue
from quality_pipeline.scoring.backends import judges
from quality_pipeline.scoring.backends.providers import FREE_VERSIONS, Backends, judge_version
from quality_pipeline.scoring.scorer import Metric, Outcome, Score, Scorer, Skip, Subject
from quality_pipeline.scoring.selection import NO_CLAIMS, first_reason, no_answer_rules
from quality_pipeline.warehouse.project import Project

METRICS = (
    Metric("faithfulness", "The share of an answer's claims that its contexts support."),
    Metric("context_precision", "Whether the useful contexts were ranked first."),
    Metric("answer_relevancy", "How far the answer addresses the question."),
    Metric("risk", "How likely an answer is to hold an unsupported claim.", higher_is_better=False),
)


class Groundedness(Scorer):
    kind = GROUNDEDNESS
    reads = ("question", "answer", "contexts", "context_details", "history")
    hash_column = None
    free_versions = FREE_VERSIONS
    may_drift = True

    def __init__(self, project: Project) -> None:
        options = ScorerSettings(sample_rate=project.settings.judge.sample_rate)
        super().__init__(GROUNDEDNESS, options, project)

    @property
    def metrics(self) -> Sequence[Metric]:
        return METRICS

    @cached_property
    def definition(self) -> str:
        return ""  # every judge answers the same question

    @cached_property
    def version(self) -> str:
        return judge_version(self.project.settings.judge)

    @property
    def is_enabled(self) -> bool:
        return self.project.settings.judge.enabled

    def skip_reason(self) -> pl.Expr:
        decision = pl.col("decision")
        return first_reason(
            [
                *no_answer_rules(),
                (decision == "abstain", pl.lit("refusal")),
                (decision == "clarify", pl.lit("clarifying_question")),
                (~pl.col("context_logged"), pl.lit("no_context_logged")),
                (~pl.col("had_context"), pl.lit("no_context_retrieved")),
            ]
        )

    @classmethod
    def score_all(cls, asked: Sequence[tuple[Self, Subject]], backends: Backends) -> list[Outcome]:
        outcomes = backends.judge.judge_all(_cases(asked))
        return [_scored(found) if isinstance(found, Judgement) else found for found in outcomes]

    @classmethod
    def estimate(
        cls, asked: Sequence[tuple[Self, Subject]], backends: Backends
    ) -> judges.CostEstimate:
        return backends.judge.estimate(_cases(asked))


def _cases(asked: Sequence[tuple[Scorer, Subject]]) -> list[judges.Case]:
    return [
        judges.Case(s.key, exchange_of(s.turn), s.may_pay, s.retry_failed_before, s.repeat)
        for _, s in asked
    ]


def _scored(found: Judgement) -> Score | Skip:
    if not found.claims:
        return Skip(NO_CLAIMS)
    values = (
        *(faithfulness(found.claims), context_precision(found.useful_contexts)),
        *(found.answer_relevancy, found.risk),
    )
    return Score([*map(MetricValue, GROUNDEDNESS_METRICS, values)], found)


def faithfulness(claims: Sequence[ClaimVerdict]) -> float:
    """Supported claims / claims. An answer with no claims is skipped, not scored."""
    return sum(claim.verdict == "supported" for claim in claims) / len(claims)


def context_precision(useful: Sequence[bool]) -> float:
    """The mean, over the useful contexts, of the share of useful ones down to that rank.

    It is 0 when none is useful.
    """
    ranks = [rank for rank, is_useful in enumerate(useful, 1) if is_useful]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0.0
