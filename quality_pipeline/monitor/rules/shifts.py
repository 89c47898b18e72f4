"""The three rules that compare each slice with its baseline. They differ only in their metrics."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.figures.slices import (
    JUDGED,
    SliceWindows,
    metric_windows,
    slice_windows,
)
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.root_cause import find_shifts


class ShiftRule(NamedTuple):
    name: str
    metrics: tuple[str, ...]

    def read(self, period: Period, day: date) -> Iterator[SliceWindows]:
        return slice_windows(period, day, self.name, self.metrics)

    def read_other_metrics(self, period: Period, day: date) -> Iterator[SliceWindows]:
        return metric_windows(period, day, self.name)

    def check(self, windows: SliceWindows, settings: RuleSettings) -> Iterator[Firing]:
        return find_shifts(windows, self.name, getattr(settings, self.name))


QUALITY_DROP = ShiftRule("quality_drop", (*JUDGED, "refusal_rate", "provider_failure_rate"))
RULES = (
    QUALITY_DROP,
    ShiftRule("retrieval_empty", ("answered_without_context_rate", "no_context_rate")),
    ShiftRule("parse_failures", ("parse_failure_rate",)),
)
