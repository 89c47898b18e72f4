"""A rate among all of a period's answers, from the labels of a few and the judge's risk on all."""

from bisect import bisect_left
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quality_pipeline.scoring.calibration.statistics import Floats
from quality_pipeline.stats import Z_95

_MOST_WEIGHT = 2.0  # a sample whose risks hardly differ could give any slope
_DOUBT = 4.0  # as if so many labels of the rarer kind had shown the judge to be no help
_STEP = 0.3  # of one label, added at each end, since a count moves in whole steps


class Rate(NamedTuple):
    estimate: float
    low: float
    high: float
    labels: int
    more_to_halve: int  # the labels that would halve the interval; 0 once every answer has one


def estimate_rate(labels: ArrayLike, centred_risks: ArrayLike, answers: int) -> Rate:
    """The prediction-powered estimate, with a 95% interval, from a sample without replacement.

    A label is from 0 to 1. The labels' mean is corrected by how much riskier the sample is than
    all `answers`, at the weight that fits the labels best. A judge that is no help gets none.
    """
    values, risks = np.asarray(labels, dtype=float), np.asarray(centred_risks, dtype=float)
    count, found = len(values), float(values.sum())
    weight, unexplained = _fit(values, risks)
    # What has been seen bounds the rate, whatever the other answers hold.
    least, most = found / answers, (found + answers - count) / answers
    rate = min(max(found / count - weight * float(risks.mean()), least), most)

    def width(size: int) -> float:
        low, high = _interval(rate, size, answers, unexplained)
        return high - low

    more = bisect_left(range(count, answers), True, key=lambda n: width(n) <= width(count) / 2)
    low, high = _interval(rate, count, answers, unexplained)
    return Rate(rate, max(low, least), min(high, most), count, more)


def _fit(values: Floats, risks: Floats) -> tuple[float, float]:
    """The risk's weight, and the share of the labels' variance that it leaves.

    For that share, each label is predicted from the others, so that a lucky fit does not count.
    """
    count, label_gaps, risk_gaps = len(values), values - values.mean(), risks - risks.mean()
    label_squares, risk_squares = label_gaps @ label_gaps, risk_gaps @ risk_gaps
    if count < 3 or min(label_squares, risk_squares) < 1e-12:
        return 0.0, 1.0
    together, own = label_gaps @ risk_gaps, count / (count - 1)
    weights = (together - own * label_gaps * risk_gaps) / np.maximum(
        risk_squares - own * risk_gaps**2, 1e-12
    )
    misses = label_gaps - weights.clip(0, _MOST_WEIGHT) * risk_gaps
    explained = max(1 - misses @ misses / label_squares, 0.0)
    rarer = min(values.sum(), count - values.sum())
    trust = rarer / (rarer + _DOUBT)
    weight = trust * np.clip(together / risk_squares, 0, _MOST_WEIGHT)
    return float(weight), float(1 - trust * explained)


def _interval(rate: float, count: int, answers: int, unexplained: float) -> tuple[float, float]:
    """Wilson's interval, for as many independent labels as these are worth."""
    if count >= answers:
        return rate, rate
    worth = count * (answers - 1) / (answers - count) / unexplained

    def lower_end(share: float) -> float:
        share = max(share - _STEP / count, 0.0)
        margin = Z_95 * sqrt(worth * share * (1 - share) + Z_95**2 / 4)
        return max(worth * share + Z_95**2 / 2 - margin, 0.0) / (worth + Z_95**2)

    return min(lower_end(rate), rate), max(1 - lower_end(1 - rate), rate)
