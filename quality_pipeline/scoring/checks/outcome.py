"""What a check gives."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

# "scored" has a figure and no bar to pass. "error" and "skipped" have neither, and are no score.
Status = Literal["passed", "failed", "scored", "skipped", "error"]


class CheckResult(NamedTuple):
    check_name: str
    status: Status
    score: float | None = None
    reason: str | None = None
    expected: str | None = None
    actual: str | None = None
    turn: int | None = None  # from 1, if it is about one turn of a conversation

    @property
    def label(self) -> str:
        return f"{self.check_name} (turn {self.turn})" if self.turn else self.check_name


class Outcome(NamedTuple):
    passed: bool
    score: float
    reason: str
    expected: str
    actual: str


class CannotEvaluateError(Exception):
    """The turn lacks what the check reads. That is neither a pass nor a failure."""


def tally(total: int, wrong: Sequence[str], fault: str, expected: str, actual: str) -> Outcome:
    """Passes if no item is wrong. The score is the share that are right."""
    if wrong:
        return Outcome(False, 1 - len(wrong) / total, f"{fault}: {listed(wrong)}", expected, actual)
    reason = f"{total} of {total} as expected" if total else "none in the answer"
    return Outcome(True, 1.0, reason, expected, actual)


def listed(items: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(items)) or "none"
