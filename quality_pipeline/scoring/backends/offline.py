"""The built-in judge, on many turns at once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from quality_pipeline.config import Settings
from quality_pipeline.errors import describe
from quality_pipeline.process_pool import spread
from quality_pipeline.progress import Progress
from quality_pipeline.records import Exchange
from quality_pipeline.scoring.backends import builtin
from quality_pipeline.scoring.backends.builtin.version import judge_version
from quality_pipeline.scoring.backends.judges import Case, CostEstimate, Failure, Outcome, Skip
from quality_pipeline.scoring.selection import OTHER_LANGUAGE

NO_EVIDENCE = "no_evidence"

Found = TypeVar("Found")


class OfflineJudge:
    def __init__(
        self, settings: Settings, progress: Progress, *, needs_evidence: bool = False
    ) -> None:
        self._fields, self._processes = settings.judge.context_fields, settings.workers.processes
        self._progress, self._needs_evidence = progress, needs_evidence
        self.version = judge_version(self._fields)

    def judge_all(self, cases: Sequence[Case]) -> list[Outcome]:
        seen = [case.exchange for case in cases]
        outcomes: list[Outcome] = []
        for found in spread(
            partial(_judge_part, self._fields, self._needs_evidence), seen, self._processes
        ):
            outcomes += found
            self._progress.advance(len(found))
        return outcomes

    def estimate(self, cases: Sequence[Case]) -> CostEstimate:
        return CostEstimate()


def _judge_part(
    context_fields: tuple[str, ...], needs_evidence: bool, exchanges: Sequence[Exchange]
) -> list[Outcome]:
    judge = builtin.BuiltinJudge(context_fields)

    def outcome(exchange: Exchange) -> Outcome:
        reading = judge.read(exchange)
        if needs_evidence and not reading.has_evidence:
            return Skip(NO_EVIDENCE, judge.ruled(reading))
        return Skip(OTHER_LANGUAGE) if reading.is_in_other_language else judge.ruled(reading)

    return [or_failure(partial(outcome, exchange)) for exchange in exchanges]


def or_failure(work: Callable[[], Found]) -> Found | Failure:
    """One turn's fault must not take the others down."""
    try:
        return work()
    except Exception as error:
        return Failure(f"judge_raised: {describe(error)}")
