"""95% intervals from a seeded bootstrap over whole groups."""

from math import sqrt

import numpy as np

from quality_pipeline.records import Json
from quality_pipeline.scoring.calibration.statistics import Codes, Flags, Statistic

RESAMPLES = 1000
SEED = 0
FEW_GROUPS = 20  # with fewer in either class, the bootstrap alone is too narrow
_Z = 1.96


class Bootstrap:
    """Turns about one document succeed and fail together, so they are drawn together."""

    def __init__(self, groups: Codes, labels: Flags) -> None:
        self._groups = groups
        self.rarer_groups = min(len(np.unique(groups[labels == side])) for side in (True, False))

    def estimate(self, name: str, statistic: Statistic | None, floor: float = 0.0) -> Json:
        """The fields `name`, `name_low` and `name_high` of a statistic from `floor` to 1."""
        value = low = high = None
        if statistic and (value := statistic(np.ones(len(self._groups)))) is not None:
            low, high = self._interval(statistic, value, floor)
        return {name: value, f"{name}_low": low, f"{name}_high": high}

    def _interval(self, statistic: Statistic, value: float, floor: float) -> tuple[float, float]:
        random, count = np.random.default_rng(SEED), int(self._groups.max()) + 1
        draws = (
            np.bincount(random.integers(count, size=count), minlength=count).astype(float)
            for _ in range(RESAMPLES)
        )
        found = [x for draw in draws if (x := statistic(draw[self._groups])) is not None]
        ends = [value, *np.quantile(found or [value], [0.025, 0.975]).tolist()]
        span, size = 1 - floor, self.rarer_groups
        if size < FEW_GROUPS:
            ends += [floor + span * end for end in _wilson((value - floor) / span, size)]
        elif min(ends) == max(ends):
            # No resample differed. Allow for the share of exceptions that the sample could miss.
            unseen = _wilson(0, size)[1]
            ends += [value - unseen * (value - floor), value + unseen * (1 - value)]
        return max(min(ends), floor), min(max(ends), 1.0)


def _wilson(share: float, size: int) -> tuple[float, float]:
    """Wilson's interval. SciPy's takes only whole counts, and an AUROC is none."""
    centre = size * share + _Z**2 / 2
    margin = _Z * sqrt(max(size * share * (1 - share), 0) + _Z**2 / 4)
    return (centre - margin) / (size + _Z**2), (centre + margin) / (size + _Z**2)
