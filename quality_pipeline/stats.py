"""Intervals for the figures that are shown."""

from collections.abc import Sequence
from math import erfc, exp, lgamma, log, log1p, sqrt
from typing import NamedTuple

Z_95 = 1.959964


class Mean(NamedTuple):
    """A mean of scores from 0 to 1, with its 95% interval and the number of scores."""

    mean: float
    low: float
    high: float
    n: int


def plus_four(count: float, total: float, total_of_squares: float) -> Mean:
    """The mean, with the interval of the sample after two zeros and two ones join it.

    For scores of 0 or 1 this is the Agresti-Coull interval. Unlike t and the bootstrap it keeps
    its coverage on small samples that are nearly all 1. `sql/macros/` holds the same formula.
    """
    centre, error = _plus_four_centre(count, total, total_of_squares)
    margin = Z_95 * error
    mean = total / count
    low, high = max(centre - margin, 0.0), min(centre + margin, 1.0)
    return Mean(mean, min(low, mean), max(high, mean), round(count))


def chance_of_mean(count: int, total: float, total_of_squares: float, true_mean: float) -> float:
    """The chance of a sample this far below `true_mean`, by the plus-four interval's reckoning."""
    centre, error = _plus_four_centre(count, total, total_of_squares)
    # The added scores pull the centre towards a half, which is no evidence of a fall.
    gap = true_mean - max(centre, total / count)
    return erfc(gap / error / sqrt(2)) / 2


def chance_of_count(count: int, trials: int, rate: float) -> float:
    """The chance of `count` or more in `trials`, each of which counts at this rate.

    SciPy's `bdtrc` gives the same, but every run with a rule past its limit would import it.
    """
    if count > trials or count <= 0 or not 0 < rate < 1:
        return float(count <= 0 or (count <= trials and rate >= 1))
    if count < trials * rate:  # the terms must fall, or the first could round to 0
        return 1 - chance_of_count(trials - count + 1, trials, 1 - rate)
    ways = lgamma(trials + 1) - lgamma(count + 1) - lgamma(trials - count + 1)
    term, total = exp(ways + count * log(rate) + (trials - count) * log1p(-rate)), 0.0
    while total + term > total:
        total += term
        term *= (trials - count) / (count + 1) * rate / (1 - rate)
        count += 1
    return total


def paired_difference(changes: Sequence[float]) -> Mean:
    """The mean of changes from -1 to 1, with the interval after a -1 and a 1 join them.

    For pass or fail this is Bonett and Price's interval, the plus-four of paired samples.
    """
    size = len(changes) + 2
    centre = sum(changes) / size
    margin = Z_95 * sqrt(max((sum(c * c for c in changes) + 2) / size - centre**2, 0.0) / size)
    mean = sum(changes) / len(changes)
    low, high = max(centre - margin, -1.0), min(centre + margin, 1.0)
    return Mean(mean, min(low, mean), max(high, mean), len(changes))


def sign_test(rises: int, falls: int) -> float:
    """The two-sided chance of a split this uneven, if a rise and a fall were equally likely."""
    from scipy.stats import binomtest

    return float(binomtest(rises, rises + falls).pvalue) if rises + falls else 1.0


def _plus_four_centre(count: float, total: float, total_of_squares: float) -> tuple[float, float]:
    """The mean and its standard error, after two zeros and two ones join the sample."""
    size = count + 4
    centre = (total + 2) / size
    variance = max((total_of_squares + 2) / size - centre**2, 0.0)
    return centre, sqrt(variance / size)
