"""What running a suite gives."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from quality_pipeline.errors import TargetError
from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import CheckResult, Status

Kind = Literal["gate", "trend"]

TARGET = "target"  # the check name under which a target's own failure is recorded


class CaseResult(NamedTuple):
    case_id: str
    checks: list[CheckResult]
    repeat: int = 0
    turn: Turn | None = None  # the answer, with its question, cost and latency

    @property
    def status(self) -> Status:
        found = {check.status for check in self.checks}
        order: tuple[Status, ...] = ("failed", "error", "passed", "scored")
        return next((status for status in order if status in found), "skipped")


@dataclass
class Run:
    """One suite on one variant."""

    cases: list[CaseResult]
    model: str | None = None
    prompt_version: str | None = None
    temperature: float | None = None
    judge_version: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)  # of the whole run, such as mrr
    notes: list[str] = field(default_factory=list)


def target_error(case_id: str, error: TargetError, repeat: int = 0) -> CaseResult:
    return CaseResult(case_id, [CheckResult(TARGET, "error", reason=str(error))], repeat)
