"""The built-in judge, on many turns at once."""

from collections.abc import Sequence
from functools import partial

from quality_pipeline.config import Settings
from quality_pipeline.errors import describe
from quality_pipeline.process_pool import spread
from quality_pipeline.progress import Progress
from quality_pipeline.records import Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.judges import Case, CostEstimate, Failure, Outcome


class OfflineJudge:
    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._fields, self._processes = settings.judge.context_fields, settings.workers.processes
        self._progress = progress
        self.version = BuiltinJudge(self._fields).version

    def judge_all(self, cases: Sequence[Case]) -> list[Outcome]:
        seen = [case.exchange for case in cases]
        outcomes: list[Outcome] = []
        for found in spread(partial(_judge_part, self._fields), seen, self._processes):
            outcomes += found
            self._progress.advance(len(found))
        return outcomes

    def estimate(self, cases: Sequence[Case]) -> CostEstimate:
        return CostEstimate()


def _judge_part(context_fields: tuple[str, ...], exchanges: Sequence[Exchange]) -> list[Outcome]:
    judge = BuiltinJudge(context_fields)
    outcomes: list[Outcome] = []
    for exchange in exchanges:
        try:
            outcomes.append(judge.judge(exchange))
        except Exception as error:
            outcomes.append(Failure(f"judge_raised: {describe(error)}"))
    return outcomes
