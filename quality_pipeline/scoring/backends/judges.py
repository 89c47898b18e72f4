"""What every judge takes and gives."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from quality_pipeline.records import Exchange, Judgement, MetricValue

NEVER = 2**40  # a `not_before` that no sensor reaches


class Case(NamedTuple):
    turn_key: str
    exchange: Exchange
    may_pay: bool = True
    retry_failed_before: datetime | None = None  # a saved error older than this is asked again
    repeat: int = 0  # each repeat of a suite is asked, and saved, apart


class Skip(NamedTuple):
    """The question does not apply to the turn, or cannot be answered for it."""

    reason: str
    judgement: Judgement | None = None  # of an answer with no evidence: its claims
    values: Sequence[MetricValue] = ()  # one for each metric, if any has a value nonetheless


class Failure(NamedTuple):
    """The judge gave no judgement. This is never a score."""

    reason: str


class Pending(NamedTuple):
    """The judge has not been heard yet. The turn gets no row, and a later run takes it."""

    reason: str
    not_before: int  # the Unix time from which sensors may try again


class CostEstimate(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None when the prices are not set
    most_usd: float | None = 0.0  # without retries
    local_claims: int = 0  # those that the local model would read
    local_seconds: float = 0.0


Outcome = Judgement | Skip | Failure | Pending


class Judge(Protocol):
    version: str

    def judge_all(self, cases: Sequence[Case]) -> list[Outcome]:
        """One outcome for each case, in order."""

    def estimate(self, cases: Sequence[Case]) -> CostEstimate:
        """What `judge_all` would pay, saved replies aside."""
