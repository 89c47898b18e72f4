"""The difference between two sides' means, like with like, and how uncertain it is."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Codes = NDArray[np.int64]


class Sample(NamedTuple):
    """One metric's values. Only those of one stratum are held against each other."""

    values: Numbers
    is_b: NDArray[np.bool_]
    conversations: Codes  # numbered from 0
    scale: float  # how far one value that has not been seen could lie from the rest


class Difference(NamedTuple):
    counts: tuple[int, int]  # of A's and B's values in the strata that they share
    a: float  # A's mean at the shared mix
    change: float  # B's mean less that
    variance: float  # as the values show it
    least_variance: float  # for what so few conversations may not have shown
    freedom: float  # degrees of
    overlap: float  # the share of the sample's information that is left, from 0 to 1
    pulls: Numbers  # each conversation's share of the error

    @property
    def error(self) -> float:
        return sqrt(max(self.variance, self.least_variance))

    @property
    def figures(self) -> dict[str, float]:
        means = {"a": self.a, "b": self.a + self.change, "difference": self.change}
        return means | dict(zip(("n_a", "n_b"), self.counts, strict=True))


def difference(sample: Sample, strata: Codes) -> Difference | None:
    """A regression on the side, with a level for each stratum. None if no stratum has both sides.

    This weighs each stratum's difference as Mantel and Haenszel do.
    """
    stratum = numbered(strata)
    sizes = np.bincount(stratum)
    share_of_b = np.bincount(stratum, sample.is_b) / sizes
    is_shared = ((share_of_b > 0) & (share_of_b < 1))[stratum]
    if not is_shared.any():
        return None
    values, is_b, stratum = sample.values[is_shared], sample.is_b[is_shared], stratum[is_shared]
    conversation = sample.conversations[is_shared]
    side = is_b - share_of_b[stratum]
    information = side @ side
    centred = values - (np.bincount(stratum, values, len(sizes)) / sizes)[stratum]
    change = side @ centred / information
    residuals = centred - change * side
    weights = np.abs(side) / information  # they add up to 1 on each side
    fitted = int(np.count_nonzero(np.bincount(stratum))) + 1
    pulls = _pulls(side, residuals, conversation, stratum) / information
    # The pulls say too little if a small side missed a rare value, and this if it is the noisier.
    pooled = _pooled_variance(side, residuals, conversation, fitted) / information**2
    # For each side, one over its effective number of conversations.
    shares = [np.bincount(conversation[own], weights[own]) ** 2 for own in (~is_b, is_b)]
    parts = np.concatenate(shares)
    return Difference(
        counts=(int((~is_b).sum()), int(is_b.sum())),
        a=float(weights[~is_b] @ values[~is_b]),
        change=float(change),
        variance=float(max(pulls @ pulls, pooled)),
        least_variance=float(sum((sample.scale * share.sum()) ** 2 for share in shares)),
        freedom=max(float(parts.sum() ** 2 / (parts @ parts)) - 1, 1.0),
        overlap=float(information / (len(sample.is_b) * sample.is_b.var())),
        pulls=np.pad(pulls, (0, sample.conversations.max() + 1 - len(pulls))),
    )


def numbered(codes: Codes) -> Codes:
    """The codes as 0, 1, 2 and so on."""
    return np.unique(codes, return_inverse=True)[1]


def _pulls(side: Numbers, residuals: Numbers, conversation: Codes, stratum: Codes) -> Numbers:
    """The terms of the sandwich estimate, with Bell and McCaffrey's correction for small strata."""
    keys = conversation * (stratum.max() + 1) + stratum
    _, first, cell, counts = np.unique(keys, True, True, True)
    left = 1 - counts / np.bincount(stratum)[stratum[first]]
    gain = np.where(left > 0, left, 1) ** -0.5 - 1
    restored = gain * np.bincount(cell, side) * np.bincount(cell, residuals) / counts
    sums = np.bincount(conversation, side * residuals) + np.bincount(conversation[first], restored)
    leverage = np.bincount(conversation, side * side) / (side @ side)
    return np.asarray(sums / np.sqrt(np.maximum(1 - leverage, 0.1)))


def _pooled_variance(side: Numbers, residuals: Numbers, conversation: Codes, fitted: int) -> float:
    """As if both sides had one spread, and one likeness between a conversation's turns."""
    squares, counts = residuals @ residuals, np.bincount(conversation)
    spread = squares / max(len(side) - fitted, 1)
    products = np.sum(np.bincount(conversation, residuals) ** 2) - squares
    shared = np.clip(products / max(int(counts @ (counts - 1)), 1), 0, spread)
    together = np.sum(np.bincount(conversation, side) ** 2)
    return float((spread - shared) * (side @ side) + shared * together)
