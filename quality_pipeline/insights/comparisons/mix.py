"""An allowance for the part of a different mix of subjects that topics fail to show.

A topic holds several subjects, so the side with the harder subjects also has the harder questions
within topics. What adjusting for topics took away tells how much it may have left.
"""

from math import sqrt

import numpy as np

from quality_pipeline.insights.comparisons.differences import Codes, Difference, Numbers
from quality_pipeline.insights.comparisons.verdicts import Interval

# Powers of a question's similarity to its topic. On the banking questions they give about the
# usual, and about the least, share of the differences between intents that topics capture.
_USUAL, _LEAST = 1.5, 2.5
_LARGEST_FACTOR = 100


def captured_share(similarities: Numbers, explained: float) -> float:
    """The least is assumed if the mixes clearly differ. A turn with no topic has a NaN."""
    placed = np.clip(similarities[~np.isnan(similarities)], 0.5, 1)
    return float(np.mean(placed ** (_LEAST if explained else _USUAL))) if len(placed) else 1.0


def imbalance(overlap: float, strata: int, conversations: Codes) -> float:
    """The share of the variance of a turn's side that its topic explains, beyond chance."""
    sizes = np.bincount(conversations)
    chance = (strata + 3 * sqrt(2 * strata)) * int(sizes @ sizes) / len(conversations) ** 2
    return max(1 - overlap / (1 - chance), 0.0) if chance < 1 else 0.0


def with_allowance(
    plain: Interval, by_topic: Difference, without: Difference, captured: float, explained: float
) -> Interval:
    """Moves the end that faces zero, at most to the mirror of the other end.

    This is the correction for a covariate that is measured with error.
    """
    if plain.low <= 0 <= plain.high or captured == 1:
        return plain
    sign = 1 if plain.low > 0 else -1
    factor = (1 - captured) / max(captured - explained, 1 / _LARGEST_FACTOR)
    taken = sign * (without.change - by_topic.change)
    noise = 2 * float(np.linalg.norm(without.pulls - by_topic.pulls))
    beyond_chance = taken - noise**2 / taken if abs(taken) > noise else 0.0
    # The more the sides differ, the less a small `taken` proves.
    left = factor * beyond_chance + (factor - (1 - captured) / captured) * noise
    near, far = sorted(map(abs, plain))
    near = max(near - max(left, 0.0), -far)
    return Interval(*sorted((sign * near, sign * far)))
