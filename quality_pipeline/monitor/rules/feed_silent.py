"""An app that usually sends logs has stopped."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache
from statistics import median_low

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.health import FORGOTTEN_AFTER, Feed
from quality_pipeline.monitor.firings import Firing

LEAST_HISTORY_DAYS = 3

_HOUR = timedelta(hours=1)


def check(feed: Feed, settings: RuleSettings) -> Iterator[Firing]:
    own = settings.feed_silent
    if feed.app in own.ignore:
        return
    until = min(feed.now - timedelta(minutes=own.delay_minutes), feed.last + FORGOTTEN_AFTER)
    if (missed := _usual_turns(feed, until)) >= own.min_count:
        yield Firing(
            rule="feed_silent",
            scope={"app": feed.app},
            window_end=feed.now,
            began=feed.last,
            metric="missed_turns",
            value=round(missed),
            threshold=own.min_count,
            facts={
                "hours": (feed.now - feed.last) / _HOUR,
                "last": f"{feed.last:%Y-%m-%d %H:%M} UTC",
                "backfill": not feed.was_live,
            },
        )


def _usual_turns(feed: Feed, until: datetime) -> float:
    """For each whole silent hour, the median of that hour on earlier days of the same kind."""
    first = min(feed.hours, default=feed.last).date()
    days = [first + timedelta(n) for n in range((feed.last.date() - first).days)]
    if len(days) < LEAST_HISTORY_DAYS:
        return 0

    @cache
    def like(day: date) -> list[date]:
        weekday = [past for past in days if past.weekday() == day.weekday()]
        kind = [past for past in days if (past.weekday() < 5) == (day.weekday() < 5)]
        return weekday if len(weekday) > 1 else kind or days

    usual, hour = 0.0, feed.last.replace(minute=0, second=0, microsecond=0) + _HOUR
    while hour < until:
        counts = (feed.hours.get(hour - (hour.date() - past), 0) for past in like(hour.date()))
        usual += median_low(counts) * min((until - hour) / _HOUR, 1)
        hour += _HOUR
    return usual
