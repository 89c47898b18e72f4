"""What many topics do to the search for a slice."""

from datetime import UTC, date, datetime

import numpy as np

from quality_pipeline.config.rules import ShiftSettings
from quality_pipeline.monitor.figures.slices import SliceWindows
from quality_pipeline.monitor.root_cause import find_shifts


def found(*slices):
    """Each is a scope, its turns in a day, and today's refusals. A twentieth is usual."""
    now = np.array([[[[size, bad, bad]]] for _, size, bad in slices], dtype=float)
    before = now[..., :1] * [7, 0.35, 0.35]
    windows = SliceWindows(
        [{"app": "shop"} | scope for scope, *_ in slices],
        [datetime(2026, 3, 2, tzinfo=UTC)],
        *(
            ["refusal_rate"],
            now,
            before,
            [date(2026, 2, 28)],
            np.ones((len(slices), 1), bool),
            None,
        ),
    )
    return [firing.subject for firing in find_shifts(windows, "quality_drop", ShiftSettings())]


def topics(count, bad=1):
    return [({"topic": str(number)}, 20, bad) for number in range(count)]


def test_topics_take_no_power_from_the_other_slices():
    def least(others):
        return next(bad for bad in range(10, 200) if found(({}, 200, bad), *others))

    assert least(topics(500)) == least([]) > 15


def test_a_few_fallen_topics_are_told_each_and_many_as_their_app():
    assert found(({}, 1000, 50 + 3 * 19), *topics(3, 20)) == [f"shop topic={n}" for n in range(3)]
    assert found(({}, 2000, 100 + 4 * 19), *topics(4, 20)) == ["shop"]
