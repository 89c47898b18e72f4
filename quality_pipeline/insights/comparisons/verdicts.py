"""Intervals that hold together, and what they say about B."""

from math import ceil, floor, log10, sqrt
from typing import Literal, NamedTuple

from scipy.special import ndtri, stdtrit

from quality_pipeline.insights.comparisons.differences import Difference

Verdict = Literal["better", "worse", "unclear"]

_CONFIDENCE = 0.95
_POWER = 0.8
SMALLEST = 0.01  # of a metric's scale: nobody is asked to wait for less


class Interval(NamedTuple):
    low: float
    high: float

    def verdict(self, higher_is_better: bool) -> Verdict:
        if self.low <= 0 <= self.high:
            return "unclear"
        return "better" if (self.low > 0) == higher_is_better else "worse"

    def within(self, bound: float) -> "Interval":
        return Interval(max(self.low, -bound), min(self.high, bound))


def interval(found: Difference, tests: int) -> Interval:
    """One of so many, which all hold in 95% of comparisons."""
    margin = float(stdtrit(found.freedom, _level(tests))) * found.error
    return Interval(found.change - margin, found.change + margin)


def growth_needed(found: Difference, tests: int, scale: float) -> float:
    """By what share both sides must grow for a change of this size to be clear four times in five.

    It is 0 if there are enough turns to have found the smallest change that matters.
    """
    size = max(abs(found.change), SMALLEST * scale)
    if not size:
        return 0.0
    critical = float(ndtri(_level(tests)))
    errors = (critical + float(ndtri(_POWER))) / size
    times = max(found.variance * errors**2, sqrt(found.least_variance) * errors)
    # Few conversations also widen the interval. This is Guenther's correction for that.
    return max(times + critical**2 / (2 * (found.freedom + 1)) - 1, 0.0)


def roughly(number: float) -> int:
    """Rounded up to two digits."""
    step = 10 ** max(floor(log10(max(number, 1))) - 1, 0)
    return int(ceil(number / step) * step)


def _level(tests: int) -> float:
    """Šidák's, which holds however the metrics are correlated."""
    return float(1 + _CONFIDENCE ** (1 / max(tests, 1))) / 2
