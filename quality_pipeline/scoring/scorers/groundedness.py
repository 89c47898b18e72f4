"""Whether an answer rests on its evidence. A judge rules on each claim."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import polars as pl

from quality_pipeline.config import ScorerSettings
from quality_pipeline.metric_names import GROUNDEDNESS, GROUNDEDNESS_METRICS, ON_TOPIC_CAVEAT
from quality_pipeline.progress import Progress
from quality_pipeline.records import ClaimVerdict, Judgement, MetricValue
from quality_pipeline.scoring.backends import judges
from quality_pipeline.scoring.backends.judges import Skip
from quality_pipeline.scoring.backends.offline import NO_EVIDENCE, OfflineJudge
from quality_pipeline.scoring.backends.providers import Backends, judge_version
from quality_pipeline.scoring.evidence import exchange_of
from quality_pipeline.scoring.scorer import Metric, Outcome, Score, Scorer, Subject
from quality_pipeline.scoring.selection import (
    NO_CLAIMS,
    NOT_LOGGED,
    NOT_RETRIEVED,
    first_reason,
    no_answer_rules,
)
from quality_pipeline.warehouse.project import Project

METRICS = (
    Metric("faithfulness", "The share of an answer's claims that its evidence supports."),
    Metric("context_precision", "Whether the contexts that answer the question were ranked first."),
    Metric("answer_relevancy", "How far the answer addresses the question."),
    Metric("risk", "How likely an answer is to hold an unsupported claim.", higher_is_better=False),
    Metric(
        "claim_risk",
        "The mean of the risks of an answer's claims. An answer with no evidence has it too.",
        higher_is_better=False,
    ),
)
_LOCAL_TURNS_AT_ONCE = 200


class Groundedness(Scorer):
    kind = GROUNDEDNESS
    reads = (
        *("question", "answer", "contexts", "context_details", "history"),
        *("context_kinds", "instructions", "other_evidence"),
    )
    hash_column = None
    reads_evidence = True
    may_drift = True

    def __init__(self, project: Project, *, needs_evidence: bool = True) -> None:
        """Without `needs_evidence`, an answer that has none is judged like any other."""
        judge = project.settings.judge
        super().__init__(GROUNDEDNESS, ScorerSettings(sample_rate=judge.sample_rate), project)
        self._needs_evidence = needs_evidence
        self.free_versions = f"{judge.provider}-" if judge.is_offline else None
        if not judge.is_offline:
            from quality_pipeline.scoring.backends.llm.judge import reply_version  # slow to import

            self.former_version = reply_version(judge)
        if judge.provider == "local":
            self.turns_at_once = _LOCAL_TURNS_AT_ONCE

    @property
    def metrics(self) -> Sequence[Metric]:
        is_offline = self.project.settings.judge.is_offline
        caveats = {"answer_relevancy": ON_TOPIC_CAVEAT} if is_offline else {}
        return [metric._replace(caveat=caveats.get(metric.name)) for metric in METRICS]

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
            ]
        )

    def unscored_reason(self) -> pl.Expr:
        """An answer with no contexts gets its claim risk outside the sample too: it is free."""
        lack = pl.when("context_logged").then(pl.lit(NOT_RETRIEVED)).otherwise(pl.lit(NOT_LOGGED))
        bare = pl.lit(None, pl.String) if self.is_enabled else lack
        return pl.when("had_context").then(super().unscored_reason()).otherwise(bare)

    @classmethod
    def score_all(cls, asked: Sequence[tuple[Self, Subject]], backends: Backends) -> list[Outcome]:
        cases, settled = cls._screened(asked, backends)
        backends.progress.advance(len(settled))
        left = [case for place, case in enumerate(cases) if place not in settled]
        heard = iter(backends.judge.judge_all(left) if left else ())
        return [
            _outcome(settled[place] if place in settled else next(heard), subject)
            for place, (_, subject) in enumerate(asked)
        ]

    @classmethod
    def estimate(
        cls, asked: Sequence[tuple[Self, Subject]], backends: Backends
    ) -> judges.CostEstimate:
        if backends.project.settings.judge.provider == "builtin":
            return judges.CostEstimate()
        cases, settled = cls._screened(asked, backends)
        return backends.judge.estimate([c for place, c in enumerate(cases) if place not in settled])

    @classmethod
    def _screened(
        cls, asked: Sequence[tuple[Self, Subject]], backends: Backends
    ) -> tuple[list[judges.Case], dict[int, judges.Outcome]]:
        """The cases, and by place the outcomes of those that need no further judge.

        The built-in judge reads each answer that has no contexts first, whoever the judge is.
        """
        settings = backends.project.settings
        cases = [
            judges.Case(s.key, exchange_of(s.turn), s.may_pay, s.retry_failed_before, s.repeat)
            for _, s in asked
        ]
        bare = [
            at for at, (of, s) in enumerate(asked) if of._needs_evidence and not s.turn.contexts
        ]
        screen = OfflineJudge(settings, Progress(), needs_evidence=True)
        settled: dict[int, judges.Outcome] = {}
        for place, found in zip(bare, screen.judge_all([cases[at] for at in bare]), strict=True):
            if not isinstance(found, Judgement):
                settled[place] = found
            elif not settings.judge.sees_instructions and _rests_on_instructions(found):
                settled[place] = Skip(NO_EVIDENCE, found)
            elif not asked[place][1].is_wanted:
                settled[place] = Skip("not_sampled")
            elif settings.judge.provider == "builtin":
                settled[place] = found
        return cases, settled


def _rests_on_instructions(found: Judgement) -> bool:
    ruled = (claim for claim in found.claims if claim.verdict != "unsupported")
    return {claim.evidence_kind for claim in ruled} <= {"instructions"}


def _outcome(found: judges.Outcome, subject: Subject) -> Outcome:
    if isinstance(found, Skip) and found.reason == NO_EVIDENCE:
        reason = NOT_LOGGED if subject.turn.contexts is None else NOT_RETRIEVED
        if not (found.judgement and found.judgement.claims):
            return Skip(reason)
        values = (None, None, None, None, found.judgement.claim_risk)
        return Skip(reason, found.judgement, [*map(MetricValue, GROUNDEDNESS_METRICS, values)])
    if not isinstance(found, Judgement):
        return found
    if not found.claims:
        return Skip(NO_CLAIMS)
    precision = context_precision(found.useful_contexts) if found.useful_contexts else None
    figures = faithfulness(found.claims), precision, found.answer_relevancy, found.risk
    return Score([*map(MetricValue, GROUNDEDNESS_METRICS, (*figures, found.claim_risk))], found)


def faithfulness(claims: Sequence[ClaimVerdict]) -> float:
    """Supported claims / claims. An answer with no claims is skipped, not scored."""
    return sum(claim.verdict == "supported" for claim in claims) / len(claims)


def context_precision(useful: Sequence[bool]) -> float:
    """The mean, over the useful contexts, of the share of useful ones down to that rank.

    It is 0 when none is useful.
    """
    ranks = [rank for rank, is_useful in enumerate(useful, 1) if is_useful]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0.0
