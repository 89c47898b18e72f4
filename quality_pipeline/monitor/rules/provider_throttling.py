"""The model's provider turns the bot's calls away."""

from collections.abc import Iterator
from datetime import date

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.figures.windows import CountWindow, count_windows
from quality_pipeline.monitor.firings import Firing, severity_at


def read(period: Period, day: date) -> list[CountWindow]:
    return count_windows(period, day, period.settings.provider_throttling.window_hours)


def check(window: CountWindow, settings: RuleSettings) -> Iterator[Firing]:
    own = settings.provider_throttling
    if window.throttled >= own.min_count:
        yield Firing(
            rule="provider_throttling",
            scope={"app": window.app},
            window_end=window.window_end,
            window_minutes=own.window_hours * 60,
            metric="throttled_calls",
            value=window.throttled,
            threshold=own.min_count,
            severity=severity_at(window.throttled, own.critical_count),
            facts={"turns": window.turns, "hours": own.window_hours},
        )
