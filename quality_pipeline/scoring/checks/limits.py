"""max_latency_ms and max_cost_usd."""

from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import CannotEvaluateError, Outcome


def check_latency(limit: float, turn: Turn) -> Outcome:
    if turn.latency_ms is None:
        raise CannotEvaluateError("no latency was recorded")
    return _within(limit, turn.latency_ms, "ms")


def check_cost(limit: float, turn: Turn) -> Outcome:
    if turn.cost_usd is None:
        raise CannotEvaluateError("no cost was recorded, nor tokens of a model with a known price")
    return _within(limit, turn.cost_usd, "USD")


def _within(limit: float, used: float, unit: str) -> Outcome:
    passed = round(used, 12) <= limit  # a cost is a sum of floats
    reason = "within the limit" if passed else f"{used - limit:.6g} {unit} over the limit"
    expected, actual = f"at most {limit:.10g} {unit}", f"{used:.10g} {unit}"
    return Outcome(passed, float(passed), reason, expected, actual)
