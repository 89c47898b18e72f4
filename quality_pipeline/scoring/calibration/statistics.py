"""How well scores and calls match labels. A statistic that is undefined is None, never NaN."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]
# Takes how often each turn counts, so that a resample needs no copying and no new sort.
Statistic = Callable[[Floats], float | None]


def auroc(values: ArrayLike, labels: ArrayLike) -> float | None:
    """The chance that a true label has a higher value than a false one; a tie counts as half."""
    return auroc_of(values, labels)(np.ones(np.size(labels)))


def auroc_of(values: ArrayLike, labels: ArrayLike) -> Statistic:
    levels, ranks = np.unique(np.asarray(values), return_inverse=True)
    cells = 2 * ranks + np.asarray(labels, dtype=bool)

    def statistic(weights: Floats) -> float | None:
        negative, positive = np.bincount(cells, weights, 2 * len(levels)).reshape(-1, 2).T
        pairs = positive.sum() * negative.sum()
        won = (positive * (negative.cumsum() - negative / 2)).sum()
        return float(won / pairs) if pairs else None

    return statistic


def balanced_accuracy_of(calls: Flags, labels: Flags) -> Statistic:
    cells = 2 * labels + calls

    def statistic(weights: Floats) -> float | None:
        cleared, false_alarms, missed, caught = np.bincount(cells, weights, 4).tolist()
        negative, positive = cleared + false_alarms, missed + caught
        return (cleared / negative + caught / positive) / 2 if negative and positive else None

    return statistic


def kappa_of(first: Flags, second: Flags) -> Statistic:
    cells = 2 * first + second

    def statistic(weights: Floats) -> float | None:
        neither, only_second, only_first, both = np.bincount(cells, weights, 4).tolist()
        by_chance = (both + only_first) * (neither + only_first)
        by_chance += (both + only_second) * (neither + only_second)
        return 2 * (both * neither - only_first * only_second) / by_chance if by_chance else None

    return statistic


def share_of(flags: Flags) -> Statistic:
    return lambda weights: float(weights[flags].sum() / weights.sum()) if len(flags) else None


def difference_of(first: Statistic, second: Statistic) -> Statistic:
    def statistic(weights: Floats) -> float | None:
        one, other = first(weights), second(weights)
        return None if one is None or other is None else one - other

    return statistic
