"""Finds groups of like vectors, with SciPy's Ward linkage."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quality_pipeline.insights.topics.ward import ward_tree
from quality_pipeline.insights.topics.words import Vectors, unit

Labels = NDArray[np.int64]

_TURNS_A_GROUP = 5  # at least, on average
_NEIGHBOURS = 8
_NEIGHBOURS_PULL = 2.5


class Limits(NamedTuple):
    """Those of one kind of vector. All but the first are cosines."""

    groups: float  # about this many times the square root of the number of questions
    apart: float  # two groups whose questions are less alike than this, on average, stay two
    alike: float  # from this on they are one, however many questions they have
    placed: float  # a question that is less like every topic gets none
    firm: float  # one that is less like its topic may still found a new one
    gain: float  # a new topic must fit its questions this much better than the known ones


def cluster(vectors: Vectors, limits: Limits, turns: int) -> Labels:
    """A group for each vector. What is like nothing else is a group of one.

    `turns` is how many the vectors stand for.
    """
    if len(vectors) < 2:
        return np.zeros(len(vectors), np.int64)
    wanted = min(limits.groups * len(vectors) ** 0.5, turns / _TURNS_A_GROUP)
    labels = _cut(_tree(_drawn_together(vectors, limits)), vectors, limits, round(wanted))
    # As later questions are placed, so that the same question has the same topic.
    labels = (vectors @ centres_of(vectors, labels).T).argmax(axis=1)
    return np.unique(labels, return_inverse=True)[1]


def sums_of(vectors: Vectors, labels: Labels) -> Vectors:
    """A row for each label from 0 to the highest."""
    order = labels.argsort(kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    sums = np.zeros((labels.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    for label, members in zip(present, np.split(order, starts[1:]), strict=False):
        sums[label] = vectors[members].sum(axis=0)
    return sums


def centres_of(vectors: Vectors, labels: Labels) -> Vectors:
    return unit(sums_of(vectors, labels))


def _drawn_together(vectors: Vectors, limits: Limits) -> Vectors:
    """Each one moved towards its nearest, which evens out the accidents of its wording."""
    cosines, count = vectors @ vectors.T, min(_NEIGHBOURS, len(vectors) - 1)
    moved = vectors.copy()
    for row, of_row in zip(moved, cosines, strict=True):
        nearest = np.argpartition(-of_row, count)[: count + 1]
        near = nearest[of_row[nearest] >= limits.placed]
        row += vectors[near].sum(axis=0) * (_NEIGHBOURS_PULL / (_NEIGHBOURS + 1))
    return unit(moved)


def _tree(vectors: Vectors) -> Labels:
    """The pairs that are joined, in order. The pair in row n makes the node len(vectors) + n."""
    distances = np.sqrt((2 - 2 * (vectors @ vectors.T)).clip(0)).astype(np.float64)
    for place, row in enumerate(distances):  # rounding may differ between the two halves
        row[:place] = distances[:place, place]
    return ward_tree(distances)


def _cut(pairs: Labels, vectors: Vectors, limits: Limits, wanted: int) -> Labels:
    """Makes the tree's joins, but for its last ones, as far as the limits agree."""
    count = len(vectors)
    early = count - wanted
    groups = {node: ([node], vectors[node]) for node in range(count)}
    for step, (one, other) in enumerate(pairs.tolist()):
        if one in groups and other in groups:
            (first, first_sum), (second, second_sum) = groups[one], groups[other]
            compared = len(first) * len(second)
            # A few questions are somewhat alike by chance, and so must be more so.
            many, two = (
                (limits.apart, limits.placed)
                if step < early
                else (limits.alike, limits.firm + limits.gain)
            )
            if first_sum @ second_sum / compared >= many + (two - many) / compared**0.5:
                groups[count + step] = first + second, first_sum + second_sum
                del groups[one], groups[other]
            elif step < early:  # the larger goes on, so that a stray one does not hold it back
                groups[count + step] = groups.pop(one if len(first) >= len(second) else other)
    labels = np.zeros(count, np.int64)
    for label, (members, _) in enumerate(groups.values()):
        labels[members] = label
    return labels
