"""The cut that best splits the labels, and how such a cut does on groups it has not seen."""

import numpy as np

from quality_pipeline.scoring.calibration.statistics import Codes, Flags, Floats

FOLDS = 5


def best_threshold(values: Floats, labels: Flags) -> float | None:
    """Flagging the values from here up gives the best balanced accuracy. None: no cut helps."""
    levels, ranks = np.unique(values, return_inverse=True)
    positive, negative = (np.bincount(ranks[own], None, len(levels)) for own in (labels, ~labels))
    gains = negative.cumsum() * positive.sum() - positive.cumsum() * negative.sum()
    if not (gains > 0).any():
        return None
    below = gains.argmax()
    return float(levels[below : below + 2].mean())


def held_out_calls(values: Floats, labels: Flags, groups: Codes) -> Flags | None:
    """Each turn's call by a cut chosen without its group. None: too few groups to tell."""
    if not len(labels):
        return None
    # Dealt in order of their labels, so that every fold gets its share of the rarer class.
    order = np.argsort(np.bincount(groups, labels) / np.bincount(groups), kind="stable")
    folds = (order.argsort() % FOLDS)[groups]
    calls = np.zeros_like(labels)
    for fold in np.unique(folds):
        seen = folds != fold
        if labels[seen].all() or not labels[seen].any():
            return None
        if (threshold := best_threshold(values[seen], labels[seen])) is not None:
            calls[~seen] = values[~seen] >= threshold
    return calls
